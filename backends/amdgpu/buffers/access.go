package buffers

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

func (r *rewriter) i32(n uint64) ir.Value { return r.Const(ir.I32, n) }

func (r *rewriter) integerFor(t ir.Type) ir.Type { return ir.Int(32 * r.retype(t).Lanes()) }

func (r *rewriter) asInteger(p ir.Value) ir.Value {
	return r.Cast(ir.OpBitcast, p, r.integerFor(r.Type(p)))
}

func (r *rewriter) words(p ir.Value, from, to uint64) (words []ir.Value) {
	for i := from; i < to; i++ {
		words = append(words, r.Emit(ir.Inst{Op: ir.OpExtractElement, Type: ir.I32}, p, r.i32(i)))
	}
	return words
}

func (r *rewriter) changeOffset(op ir.Op, p, by ir.Value) ir.Value {
	words := r.words(p, 0, leadingWords(r.Type(p))+4)
	words[0] = r.Binary(op, words[0], by)
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: r.Type(p)}, words...)
}

// widen casts p to a space with more words. Those that it lacks are zero.
func (r *rewriter) widen(p ir.Value, t ir.Type) ir.Value {
	words := []ir.Value{r.i32(0), r.i32(0)}[:leadingWords(t)]
	if r.Type(p) == fatPointer {
		words[0] = r.words(p, 0, 1)[0]
	}
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, append(words, r.resourceOf(p)...)...)
}

func (r *rewriter) resourceOf(p ir.Value) []ir.Value {
	first := leadingWords(r.Type(p))
	return r.words(p, first, first+4)
}

func (r *rewriter) isMakeResource(call ir.Value) bool {
	args := r.Args(call)
	isScalar := func(i int, kind ir.Kind) bool { return r.Type(args[i]).Kind() == kind && !r.Type(args[i]).IsVector() }
	return len(args) == 5 && isBuffer(r.Type(call)) &&
		isScalar(0, ir.KindPtr) && isScalar(1, ir.KindInt) && isScalar(2, ir.KindInt) && isScalar(3, ir.KindInt)
}

// makeResource packs a 48-bit base, a stride, a number of records and flags. With a wide size there
// are 57 bits of base, 45 of records, 6 spare, 16 of stride and 4 of flags.
func (r *rewriter) makeResource(t ir.Type, args []ir.Value) ir.Value {
	word := func(x ir.Value) ir.Value { return r.Resize(ir.OpZExt, x, ir.I32) }
	base := r.Cast(ir.OpPtrToInt, args[0], ir.I64)
	high := r.Binary(ir.OpAnd, word(r.Binary(ir.OpLShr, base, r.Const(ir.I64, 32))), r.i32(0xffff))
	words := []ir.Value{word(base), r.Binary(ir.OpOr, high, r.Binary(ir.OpShl, word(args[1]), r.i32(16))), word(args[2]), word(args[3])}
	if r.wideSize {
		shl := func(x ir.Value, n uint64) ir.Value { return r.Binary(ir.OpShl, word(x), r.Const(ir.I32, n)) }
		bits := func(x ir.Value, at uint64, width uint) ir.Value {
			return r.Binary(ir.OpAnd, word(r.Binary(ir.OpLShr, x, r.Const(ir.I64, at))), r.Const(ir.I32, 1<<width-1))
		}
		records := r.Resize(ir.OpZExt, args[2], ir.I64)
		words[1] = r.Binary(ir.OpOr, bits(base, 32, 25), shl(records, 25))
		words[2] = bits(records, 7, 32)
		words[3] = r.Binary(ir.OpOr, bits(records, 39, 6), r.Binary(ir.OpOr, shl(args[1], 12), shl(args[3], 28)))
	}
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, append([]ir.Value{r.i32(0), r.i32(0)}[:leadingWords(t)], words...)...)
}

// distance returns the bytes that a GEP with these arguments moves by.
func (r *rewriter) distance(gep ir.Value, args []ir.Value) ir.Value {
	sum := r.i32(0)
	for step := range r.Module.Steps(&r.Pool, gep) {
		term := r.i32(step.Bytes)
		if step.Index != ir.None {
			term = r.Binary(ir.OpMul, r.Resize(ir.OpSExt, args[step.Arg], ir.I32), term)
		}
		sum = r.Binary(ir.OpAdd, sum, term)
	}
	return sum
}

// access returns what stands for a load, store or atomic. Its calls keep the
// ordering, the scope and the flags, which no call in the input has.
func (r *rewriter) access(in ir.Inst, args []ir.Value) ir.Value {
	switch p := args[0]; in.Op {
	case ir.OpLoad:
		return r.load(in, p, in.Type, 0)
	case ir.OpStore:
		return r.store(in, p, args[1], 0)
	case ir.OpAtomicRMW:
		return r.atomic("atomic.rmw", in, p, args[1])
	}
	result := r.Poison(in.Type)
	in.Order, in.Type = in.Order.Join(ir.Ordering(in.Aux)), r.Type(args[1])
	old := r.atomic("atomic.cmpswap", in, args[0], args[2], args[1])
	return r.insert(r.insert(result, old, 0), r.Compare(ir.EQ, old, args[1]), 1)
}

// atomic gives one on 8 or 16 bits the dword that holds them, and their position in it as a last operand.
func (r *rewriter) atomic(name string, in ir.Inst, p ir.Value, data ...ir.Value) ir.Value {
	if r.Module.BitsOf(in.Type) < 32 {
		data = append(data, r.Binary(ir.OpShl, r.Binary(ir.OpAnd, r.words(p, 0, 1)[0], r.i32(3)), r.i32(3)))
		p = r.changeOffset(ir.OpAnd, p, r.i32(1<<32-4))
	}
	return r.call(name, in, p, 0, data...)
}

func (r *rewriter) insert(aggregate, member ir.Value, i uint64) ir.Value {
	return r.Emit(ir.Inst{Op: ir.OpInsertValue, Type: r.Type(aggregate)}, aggregate, member, r.i32(i))
}

// inMemory returns the type of whole bytes that holds a scalar.
func (r *rewriter) inMemory(t ir.Type) ir.Type {
	if t.IsInt() && !t.IsVector() {
		return ir.Int(8 * int(r.Module.StoreSize(t)))
	}
	return t
}

// load and store recurse as deep as the readers let types nest.
func (r *rewriter) load(in ir.Inst, p ir.Value, t ir.Type, at uint64) ir.Value {
	if !t.IsAggregate() {
		in.Type = r.inMemory(t)
		return r.Resize(ir.OpZExt, r.call("load", in, p, at), t)
	}
	result := r.Poison(t)
	for i := range r.membersOf(t) {
		result = r.insert(result, r.load(in, p, r.types.Member(t, i), at+r.Module.OffsetOf(t, i)), i)
	}
	return result
}

func (r *rewriter) store(in ir.Inst, p, x ir.Value, at uint64) ir.Value {
	t := r.Type(x)
	if !t.IsAggregate() {
		return r.call("store", in, p, at, r.Resize(ir.OpZExt, x, r.inMemory(t)))
	}
	for i := range r.membersOf(t) {
		r.store(in, p, r.Emit(ir.Inst{Op: ir.OpExtractValue, Type: r.types.Member(t, i)}, x, r.i32(i)), at+r.Module.OffsetOf(t, i))
	}
	return x // anything but None: a store has no uses
}

func (r *rewriter) membersOf(t ir.Type) uint64 {
	if r.Module.StoreSize(t) == 0 {
		return 0
	}
	return r.types.NumMembers(t)
}

// call emits a buffer intrinsic for the bytes at that distance from p.
func (r *rewriter) call(name string, in ir.Inst, p ir.Value, at uint64, data ...ir.Value) ir.Value {
	descriptor, address := r.address(p, at)
	return r.callWith(name, in, p, slices.Concat(data, []ir.Value{descriptor}, address, []ir.Value{r.i32(0), r.i32(0)}))
}

// address returns the resource of p, and its index, if any, and offset.
func (r *rewriter) address(p ir.Value, at uint64) (descriptor ir.Value, address []ir.Value) {
	address = r.words(p, 0, leadingWords(r.Type(p)))
	if at != 0 {
		address[0] = r.Binary(ir.OpAdd, address[0], r.i32(at))
	}
	slices.Reverse(address)
	return r.Emit(ir.Inst{Op: ir.OpBuildVector, Type: resourceWords}, r.resourceOf(p)...), address
}

// loadIntoLDS rewrites llvm.amdgcn.load.to.lds.
func (r *rewriter) loadIntoLDS(in ir.Inst, args []ir.Value) ir.Value {
	p, to, size, offset, policy := args[0], args[1], args[2], args[3], args[4]
	descriptor, address := r.address(p, 0)
	return r.callWith("load.lds", in, p, slices.Concat([]ir.Value{descriptor, to, size}, address, []ir.Value{r.i32(0), offset, policy}))
}

func (r *rewriter) callWith(name string, in ir.Inst, p ir.Value, args []ir.Value) ir.Value {
	addressing := "raw"
	if r.Type(p) == stridedPointer {
		addressing = "struct"
	}
	params := make([]ir.Type, len(args))
	for i, arg := range args {
		params[i] = r.Type(arg)
	}
	t := r.types.Func(in.Type, params...)
	name = fmt.Sprintf("llvm.amdgcn.%s.buffer.%s.t%x", addressing, name, uint32(t))
	callee := r.Module.Lookup(name)
	if callee == nil {
		callee = r.Module.AddFunc(name, t).Global
	}
	call := ir.Inst{Op: ir.OpCall, Type: in.Type, Aux: uint64(t), Sub: in.Sub, Order: in.Order, Scope: in.Scope, Flags: in.Flags}
	return r.Emit(call, append(args, r.Address(callee))...)
}
