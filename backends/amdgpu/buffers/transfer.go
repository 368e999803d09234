package buffers

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

func (r *rewriter) isTransfer(v ir.Value) bool {
	return r.Inst(v).Intrinsic().Is(ir.Transfer) && (isPointer(r.Type(r.Arg(v, 0))) || isPointer(r.Type(r.Arg(v, 1))))
}

// transfer turns a memcpy, memmove or memset into loops of loads and stores. It moves four
// words at a time, if both pointers are aligned to one, and then the remaining bytes.
func (r *rewriter) transfer(v ir.Value) ir.Value {
	args := slices.Clone(r.Args(v))
	to, from, size := args[0], args[1], r.Resize(ir.OpZExt, args[2], ir.I32)
	access := ir.Inst{Op: ir.OpLoad}
	if volatile, _ := r.Uint(args[3]); volatile != 0 {
		access.Flags = ir.Volatile
	}
	move := func(t ir.Type, at, fill ir.Value) {
		load, store := access, access
		load.Type, store.Op = t, ir.OpStore
		if r.Type(from).IsPtr() {
			fill = r.Emit(load, r.step(from, at))
		}
		r.Emit(store, r.step(to, at), fill)
	}
	if r.Inst(v).Intrinsic() == ir.Memmove { // byte by byte, from the end if the bytes move up
		movesUp, last := r.Compare(ir.UGT, r.flatAddress(to), r.flatAddress(from)), r.Binary(ir.OpSub, size, r.i32(1))
		r.loop(r.i32(0), size, 1, func(at ir.Value) { move(ir.I8, r.Select(movesUp, r.Binary(ir.OpSub, last, at), at), from) })
		return ir.None
	}
	done := r.i32(0)
	if site := r.SiteOf(v); site.AttrsOf(0).Align() >= 4 && (!r.Type(from).IsPtr() || site.AttrsOf(1).Align() >= 4) {
		fill := ir.None
		if !r.Type(from).IsPtr() {
			word := r.Binary(ir.OpMul, r.Cast(ir.OpZExt, from, ir.I32), r.i32(0x01010101))
			fill = r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: resourceWords}, word, word, word, word)
		}
		done, access.AlignLog = r.Binary(ir.OpAnd, size, r.i32(1<<32-16)), 2
		r.loop(r.i32(0), done, 16, func(at ir.Value) { move(resourceWords, at, fill) })
	}
	access.AlignLog = 0
	r.loop(done, size, 1, func(at ir.Value) { move(ir.I8, at, from) })
	return ir.None
}

// flatAddress returns where p points, so that pointers from different resources compare.
func (r *rewriter) flatAddress(p ir.Value) ir.Value {
	if !isPointer(r.Type(p)) {
		return r.Cast(ir.OpPtrToInt, p, ir.I64)
	}
	wide := func(x ir.Value) ir.Value { return r.Cast(ir.OpZExt, x, ir.I64) }
	lane := func(i uint64) ir.Value { return r.words(p, i, i+1)[0] }
	first := leadingWords(r.Type(p))
	high := r.Binary(ir.OpShl, wide(r.Binary(ir.OpAnd, lane(first+1), r.i32(0xffff))), r.Const(ir.I64, 32))
	address := r.Binary(ir.OpAdd, r.Binary(ir.OpOr, high, wide(lane(first))), wide(lane(0)))
	if r.Type(p) == stridedPointer {
		stride := r.Binary(ir.OpAnd, r.Binary(ir.OpLShr, lane(first+1), r.i32(16)), r.i32(0x3fff))
		address = r.Binary(ir.OpAdd, address, r.Binary(ir.OpMul, wide(lane(1)), wide(stride)))
	}
	return address
}

func (r *rewriter) step(p, bytes ir.Value) ir.Value {
	if !isPointer(r.Type(p)) {
		bytes = r.Resize(ir.OpZExt, bytes, ir.Int(r.Module.BitsOf(r.Type(p))))
	}
	return r.PtrAdd(p, bytes, 0)
}

// loop runs body from start up to end, which it must reach exactly.
func (r *rewriter) loop(start, end ir.Value, step uint64, body func(at ir.Value)) {
	before, inside, after := r.Block, r.NewBlock(), r.NewBlock()
	r.CondBr(r.Compare(ir.NE, start, end), inside, after)
	r.Block = inside
	at := r.Phi(ir.I32, []ir.Value{start, start}, []ir.Block{before, inside})
	body(at)
	next := r.Binary(ir.OpAdd, at, r.i32(step))
	r.Args(at)[1] = next
	r.CondBr(r.Compare(ir.NE, next, end), inside, after)
	r.Block = after
}
