package buffers

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A vector of buffer pointers becomes the words of one after those of another,
// which serves phis, calls, loads and stores as they are.

func isBufferVector(t ir.Type) bool { return t.IsVector() && isBuffer(t.Scalar()) }

// scalarise leaves extractelement and buildvector as the only operations that tell the lanes apart.
func (r *rewriter) scalarise() {
	hasVector := func(v ir.Value) bool { return isBufferVector(r.Type(v)) }
	r.Rewrite(func(v ir.Value) bool {
		switch r.Op(v) {
		case ir.OpPtrToInt, ir.OpIntToPtr, ir.OpAddrSpaceCast, ir.OpICmp, ir.OpSelect, ir.OpGEP, ir.OpInsertElement, ir.OpShuffle:
			return hasVector(v) || slices.ContainsFunc(r.Args(v), hasVector)
		}
		return false
	}, func(v ir.Value) ir.Value {
		in, args := *r.Inst(v), slices.Clone(r.Args(v))
		lanes := make([]ir.Value, in.Type.Lanes())
		for i := range lanes {
			lanes[i] = r.computeLane(in, args, i)
		}
		return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: in.Type}, lanes...)
	})
}

func (r *rewriter) computeLane(in ir.Inst, args []ir.Value, i int) ir.Value {
	switch in.Op {
	case ir.OpInsertElement:
		return r.Select(r.isLane(args[2], i), args[1], r.lane(args[0], i))
	case ir.OpShuffle:
		from, _ := r.Uint(r.lane(args[2], i))
		n := r.Type(args[0]).Lanes()
		return r.lane(args[int(from)/n], int(from)%n)
	}
	scalars := make([]ir.Value, len(args))
	for j, arg := range args {
		scalars[j] = r.lane(arg, i)
	}
	in.Type = in.Type.Scalar()
	return r.Emit(in, scalars...)
}

func (r *rewriter) isLane(index ir.Value, i int) ir.Value {
	return r.Compare(ir.EQ, r.Resize(ir.OpZExt, index, ir.I32), r.i32(uint64(i)))
}

// lane returns an element of x, or x itself if it is a scalar. That of a constant is a constant.
func (r *rewriter) lane(x ir.Value, i int) ir.Value {
	switch t, op := r.Type(x), r.Op(x); {
	case !t.IsVector():
		return x
	case op == ir.OpAggregate:
		return r.Arg(x, i)
	case op.IsConstant():
		return r.Zero(t.Scalar())
	default:
		return r.Emit(ir.Inst{Op: ir.OpExtractElement, Type: t.Scalar()}, x, r.i32(uint64(i)))
	}
}

// extract rewrites an extractelement.
func (r *rewriter) extract(t ir.Type, vector, index ir.Value) ir.Value {
	n := leadingWords(t) + 4
	at := func(i uint64) ir.Value {
		return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, r.words(vector, i*n, (i+1)*n)...)
	}
	lanes := r.Type(vector).Lanes()
	if i, ok := r.Uint(index); ok {
		return at(i % uint64(lanes))
	}
	result := at(0)
	for i := 1; i < lanes; i++ {
		result = r.Select(r.isLane(index, i), at(uint64(i)), result)
	}
	return result
}

// concatenate rewrites a buildvector.
func (r *rewriter) concatenate(t ir.Type, pointers []ir.Value) ir.Value {
	var words []ir.Value
	for _, p := range slices.Clone(pointers) {
		words = append(words, r.words(p, 0, leadingWords(t.Scalar())+4)...)
	}
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, words...)
}
