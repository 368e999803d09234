package buffers

import (
	"fmt"

	"github.com/wavec-dev/wavec/internal/ir"
)

func (r *rewriter) i32(n uint64) ir.Value { return r.Const(ir.I32, n) }

func (r *rewriter) integerFor(t ir.Type) ir.Type { return ir.Int(32 * r.retype(t).Lanes()) }

func (r *rewriter) asInteger(p ir.Value) ir.Value {
	return r.Cast(ir.OpBitcast, p, r.integerFor(r.Type(p)))
}

func (r *rewriter) resize(x ir.Value, t ir.Type, extend ir.Op) ir.Value {
	switch from := r.Type(x).Bits(); {
	case from < t.Bits():
		return r.Cast(extend, x, t)
	case from > t.Bits():
		return r.Cast(ir.OpTrunc, x, t)
	}
	return x
}

func (r *rewriter) words(p ir.Value, from, to uint64) (words []ir.Value) {
	for i := from; i < to; i++ {
		words = append(words, r.Emit(ir.Inst{Op: ir.OpExtractElement, Type: ir.I32}, p, r.i32(i)))
	}
	return words
}

func (r *rewriter) withOffset(offset ir.Value, words []ir.Value) ir.Value {
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: fatPointer}, append([]ir.Value{offset}, words...)...)
}

func (r *rewriter) isMakeResource(call ir.Value) bool {
	args := r.Args(call)
	isScalar := func(i int, kind ir.Kind) bool { return r.Type(args[i]).Kind() == kind && !r.Type(args[i]).IsVector() }
	return len(args) == 5 && isBuffer(r.Type(call)) &&
		isScalar(0, ir.KindPtr) && isScalar(1, ir.KindInt) && isScalar(2, ir.KindInt) && isScalar(3, ir.KindInt)
}

// makeResource packs a 48-bit base, a stride, a number of records and flags.
func (r *rewriter) makeResource(t ir.Type, args []ir.Value) ir.Value {
	word := func(x ir.Value) ir.Value { return r.resize(x, ir.I32, ir.OpZExt) }
	base := r.Cast(ir.OpPtrToInt, args[0], ir.I64)
	high := r.Binary(ir.OpAnd, word(r.Binary(ir.OpLShr, base, r.Const(ir.I64, 32))), r.i32(0xffff))
	words := []ir.Value{word(base), r.Binary(ir.OpOr, high, r.Binary(ir.OpShl, word(args[1]), r.i32(16))), word(args[2]), word(args[3])}
	if t == fatPointer {
		return r.withOffset(r.i32(0), words)
	}
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: resource}, words...)
}

// distance returns the bytes that a GEP over t moves by.
func (r *rewriter) distance(t ir.Type, indices []ir.Value) ir.Value {
	m, sum := r.Module, r.i32(0)
	for i, index := range indices {
		if i > 0 && t.Kind() == ir.KindStruct {
			field, _ := r.Uint(index)
			sum, t = r.Binary(ir.OpAdd, sum, r.i32(m.OffsetOf(t, field))), m.Types.Member(t, field)
			continue
		}
		if i > 0 {
			t = m.Types.Member(t, 0)
		}
		sum = r.Binary(ir.OpAdd, sum, r.Binary(ir.OpMul, r.resize(index, ir.I32, ir.OpSExt), r.i32(m.SizeOf(t))))
	}
	return sum
}

var atomicNames = [ir.NumRMWs]string{
	ir.RMWXchg: "swap", ir.RMWAdd: "add", ir.RMWSub: "sub", ir.RMWAnd: "and", ir.RMWOr: "or", ir.RMWXor: "xor",
	ir.RMWMax: "smax", ir.RMWMin: "smin", ir.RMWUMax: "umax", ir.RMWUMin: "umin",
	ir.RMWFAdd: "fadd", ir.RMWFMax: "fmax", ir.RMWFMin: "fmin", ir.RMWUIncWrap: "inc", ir.RMWUDecWrap: "dec",
}

func (r *rewriter) access(in ir.Inst, args []ir.Value) ir.Value {
	const volatile = 1 << 31
	name, policy := in.Op.String(), uint64(0)
	if in.Op == ir.OpAtomicRMW {
		name = "atomic." + atomicNames[in.RMW()]
	}
	if in.Has(ir.Volatile) {
		policy = volatile
	}
	descriptor := r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: resourceWords}, r.words(args[0], 1, 5)...)
	operands := append(args[1:len(args):len(args)], descriptor, r.words(args[0], 0, 1)[0], r.i32(0), r.i32(policy))
	if in.Order.Releases() {
		r.Emit(ir.Inst{Op: ir.OpFence, Order: ir.Release, Scope: in.Scope})
	}
	result := r.call(name, in.Type, operands)
	if in.Order.Acquires() {
		r.Emit(ir.Inst{Op: ir.OpFence, Order: ir.Acquire, Scope: in.Scope})
	}
	return result
}

func (r *rewriter) call(name string, result ir.Type, args []ir.Value) ir.Value {
	params := make([]ir.Type, len(args))
	for i, arg := range args {
		params[i] = r.Type(arg)
	}
	t := r.types.Func(result, params...)
	name = fmt.Sprintf("llvm.amdgcn.raw.buffer.%s.t%x", name, uint32(t))
	callee := r.Module.Lookup(name)
	if callee == nil {
		callee = r.Module.AddFunc(name, t).Global
	}
	return r.Emit(ir.Inst{Op: ir.OpCall, Type: result, Aux: uint64(t)}, append(args, r.Address(callee))...)
}
