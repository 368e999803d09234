package passtest

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A lane is a scalar. A value is its lanes, with vectors and aggregates flattened.
type lane struct {
	bits   uint64
	poison bool
}

type value = []lane

// A machine interprets one work-item. Undefined memory and undef are poison,
// the strictest reading of what a pass may leave.
type machine struct {
	m       *ir.Module
	objects [][]lane // a byte each
	globals map[ir.Symbol]uint64
	events  []lane // what barriers and volatile accesses saw, in order
	steps   int
}

// undefined is the panic of a program that has no meaning.
type undefined string

const (
	objectShift = 16
	maxSteps    = 20000
)

func (mc *machine) allocate(size uint64, fill func(i uint64) lane) uint64 {
	bytes := make([]lane, size)
	for i := range size {
		bytes[i] = fill(i)
	}
	mc.objects = append(mc.objects, bytes)
	return uint64(len(mc.objects)) << objectShift
}

func (mc *machine) bytes(address lane, size uint64) []lane {
	object, offset := address.bits>>objectShift-1, address.bits&ir.Mask(objectShift)
	if address.poison || object >= uint64(len(mc.objects)) || offset+size > uint64(len(mc.objects[object])) {
		panic(undefined("stray access"))
	}
	return mc.objects[object][offset:][:size]
}

// eachLane visits the scalars of type t with their offsets in memory.
func (mc *machine) eachLane(t ir.Type, at uint64, visit func(offset, size uint64)) {
	if !t.IsAggregate() && !t.IsVector() {
		visit(at, mc.m.StoreSize(t))
		return
	}
	for i := range mc.m.Types.NumMembers(t) {
		mc.eachLane(mc.m.Types.Member(t, i), at+mc.m.OffsetOf(t, i), visit)
	}
}

func (mc *machine) decode(t ir.Type, bytes []lane) (x value) {
	mc.eachLane(t, 0, func(offset, size uint64) {
		var l lane
		for i, b := range bytes[offset:][:size] {
			l = lane{l.bits | b.bits<<(8*i), l.poison || b.poison}
		}
		x = append(x, l)
	})
	return x
}

func (mc *machine) encode(t ir.Type, x value, bytes []lane) {
	mc.eachLane(t, 0, func(offset, size uint64) {
		for i := range size {
			bytes[offset+i] = lane{x[0].bits >> (8 * i) & 0xff, x[0].poison}
		}
		x = x[1:]
	})
}

func (mc *machine) filled(t ir.Type, l lane) (x value) {
	mc.eachLane(t, 0, func(_, _ uint64) { x = append(x, l) })
	return x
}

// A frame is a running function.
type frame struct {
	*machine
	*ir.Pool
	f      *ir.Func
	values []value
}

func (mc *machine) call(f *ir.Func, args []value) value {
	fr := frame{mc, &f.Pool, f, make([]value, f.NumValues())}
	for i, p := range f.Params {
		fr.values[p] = args[i]
	}
	for from, b := ir.NoBlock, ir.Entry; ; {
		var incoming []value
		for _, phi := range f.Phis(b) {
			incoming = append(incoming, fr.value(f.Incoming(phi, from)))
		}
		for i, v := range f.Blocks[b].Insts {
			if mc.steps++; mc.steps > maxSteps {
				panic(undefined("endless"))
			}
			switch op := f.Op(v); {
			case op == ir.OpPhi:
				fr.values[v] = incoming[i]
			case op == ir.OpRet:
				return slices.Concat(fr.operands(v)...)
			case op.IsTerminator():
				from, b = b, fr.successor(v)
			default:
				fr.values[v] = fr.execute(v)
			}
		}
	}
}

func (fr *frame) successor(end ir.Value) ir.Block {
	args, targets := fr.operands(end), fr.f.Targets(end)
	switch op := fr.Op(end); {
	case op == ir.OpBr:
		return targets[0]
	case op == ir.OpUnreachable || args[0][0].poison:
		panic(undefined("unreachable, or a branch on poison"))
	case op == ir.OpCondBr:
		return targets[1-args[0][0].bits]
	}
	return targets[1+slices.IndexFunc(args[1:], func(c value) bool { return c[0] == args[0][0] })]
}

func (fr *frame) operands(v ir.Value) (args []value) {
	for _, arg := range fr.Args(v) {
		args = append(args, fr.value(arg))
	}
	return args
}

func (fr *frame) value(v ir.Value) value {
	switch in := fr.Inst(v); {
	case !fr.IsConstant(v):
		return fr.values[v]
	case in.Op == ir.OpInt || in.Op == ir.OpFloat:
		return value{{bits: in.Aux}}
	case in.Op == ir.OpZero || fr.IsUndefined(v):
		return fr.filled(in.Type, lane{poison: in.Op != ir.OpZero})
	case in.Op == ir.OpGlobal:
		return value{{bits: fr.address(fr.m.Globals[in.Aux])}}
	case in.Op == ir.OpData:
		var bytes []lane
		for _, b := range fr.Data(v) {
			bytes = append(bytes, lane{bits: uint64(b)})
		}
		return fr.decode(in.Type, bytes)
	}
	return fr.execute(v)
}

// address gives variables their memory when first used. Those without contents start as zero.
func (mc *machine) address(g *ir.Global) uint64 {
	if g.Func == nil && mc.globals[g.Symbol] == 0 {
		mc.globals[g.Symbol] = mc.allocate(mc.m.SizeOf(g.ValueType), func(uint64) lane { return lane{} })
		if inits := (frame{machine: mc, Pool: &mc.m.Inits}); !inits.IsUndefined(g.Init) {
			mc.encode(g.ValueType, inits.value(g.Init), mc.objects[len(mc.objects)-1])
		}
	}
	return mc.globals[g.Symbol]
}

func (fr *frame) execute(v ir.Value) value {
	in, args := fr.Inst(v), fr.operands(v)
	switch in.Op {
	case ir.OpAlloca:
		return value{{bits: fr.allocate(fr.m.SizeOf(in.AuxType())*args[0][0].bits, func(uint64) lane { return lane{poison: true} })}}
	case ir.OpLoad:
		return fr.observe(in, fr.decode(in.Type, fr.bytes(args[0][0], fr.m.StoreSize(in.Type))))
	case ir.OpStore:
		t := fr.Type(fr.Arg(v, 1))
		fr.encode(t, fr.observe(in, args[1]), fr.bytes(args[0][0], fr.m.StoreSize(t)))
		return nil
	case ir.OpCall:
		return fr.call(fr.f.Callee(v), fr.copyByValue(v, args))
	case ir.OpGEP:
		return value{fr.gep(v, args)}
	case ir.OpBitcast:
		bytes := make([]lane, fr.m.StoreSize(in.Type))
		fr.encode(fr.Type(fr.Arg(v, 0)), args[0], bytes)
		return fr.decode(in.Type, bytes)
	case ir.OpAggregate, ir.OpBuildVector:
		return slices.Concat(args...)
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle, ir.OpExtractValue, ir.OpInsertValue:
		return fr.rearrange(v, args)
	}
	if in.Intrinsic().Is(ir.Effect) {
		fr.effect(in.Intrinsic(), args)
		return nil
	}
	return fr.lanewise(v, args)
}

func (fr *frame) observe(in *ir.Inst, x value) value {
	if in.Has(ir.Volatile) {
		fr.events = append(fr.events, x...)
	}
	return x
}

func (fr *frame) copyByValue(call ir.Value, args []value) []value {
	for i := range args {
		if attr, ok := fr.f.SiteOf(call).AttrsOf(i).Get("byval"); ok {
			from := fr.bytes(args[i][0], fr.m.SizeOf(attr.Type))
			args[i] = value{{bits: fr.allocate(uint64(len(from)), func(i uint64) lane { return from[i] })}}
		}
	}
	return args
}

func (fr *frame) effect(id ir.Intrinsic, args []value) {
	switch id {
	case ir.Memcpy, ir.Memmove:
		copy(fr.bytes(args[0][0], args[2][0].bits), fr.bytes(args[1][0], args[2][0].bits))
	case ir.Memset:
		copy(fr.bytes(args[0][0], args[2][0].bits), slices.Repeat(args[1], int(args[2][0].bits)))
	case ir.AMDSBarrier: // stands for other work-items, which read and change the first buffer
		fr.events = append(fr.events, fr.objects[0]...)
		for i := range fr.objects[0] {
			fr.objects[0][i].bits ^= 0x55
		}
	default:
		if !id.Is(ir.Hint) {
			panic(fmt.Sprintf("cannot interpret llvm.%s", id.Name()))
		}
	}
}

func (fr *frame) gep(v ir.Value, args []value) lane {
	p, t := args[0][0], fr.Inst(v).AuxType()
	for i, arg := range fr.Args(v)[1:] {
		index := args[i+1][0]
		n := uint64(ir.SignExtend(index.bits, fr.Type(arg).Bits()))
		if p.poison = p.poison || index.poison; i == 0 {
			p.bits += n * fr.m.SizeOf(t)
		} else {
			p.bits, t = p.bits+fr.m.OffsetOf(t, n), fr.m.Types.Member(t, n)
		}
	}
	p.bits &= ir.Mask(fr.m.ScalarBits(fr.Type(v)))
	if base := args[0][0].bits; fr.Inst(v).Has(ir.InBounds) && p.bits != base {
		object := base>>objectShift - 1
		p.poison = p.poison || object >= uint64(len(fr.objects)) ||
			max(p.bits-(object+1)<<objectShift, base&ir.Mask(objectShift)) > uint64(len(fr.objects[object]))
	}
	return p
}

func (fr *frame) rearrange(v ir.Value, args []value) value {
	op, whole := fr.Op(v), slices.Clone(args[0])
	if op == ir.OpShuffle {
		var x value
		for _, i := range args[2] {
			l := slices.Concat(args[0], args[1])[i.bits]
			x = append(x, lane{l.bits, l.poison || i.poison})
		}
		return x
	}
	inserts, path := op == ir.OpInsertElement || op == ir.OpInsertValue, args[1:]
	if inserts {
		path = args[2:]
	}
	t, part := fr.Type(fr.Arg(v, 0)), whole
	for _, index := range path {
		if index[0].poison || index[0].bits >= fr.m.Types.NumMembers(t) {
			return fr.filled(fr.Type(v), lane{poison: true})
		}
		for i := range index[0].bits {
			part = part[len(fr.filled(fr.m.Types.Member(t, i), lane{})):]
		}
		t = fr.m.Types.Member(t, index[0].bits)
	}
	if part = part[:len(fr.filled(t, lane{}))]; !inserts {
		return part
	}
	copy(part, args[1])
	return whole
}
