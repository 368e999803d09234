package interp

import (
	"bytes"
	"slices"
	"strings"
)

// A step computes the result of an instruction, and has its effect.
type step func(*frame) value

func (f *frame) get(o operand) value     { return f.slots[o.slot] }
func (f *frame) scalar(o operand) uint64 { return f.slots[o.slot][0] }

func (p *parser) instruction(result int, opcode string) {
	switch opcode {
	case "phi":
		t, from := p.typ(), make(map[*block]int)
		for p.accept("[") {
			in := p.untyped(t)
			from[p.blockNamed(p.next())] = in.slot
			p.expect("]")
		}
		p.block.phis = append(p.block.phis, phi{result, from})
	case "br", "switch", "ret":
		p.block.next = p.terminator(opcode)
	default:
		step := p.step(opcode)
		p.block.steps = append(p.block.steps, func(f *frame) { f.slots[result] = step(f) })
	}
}

func (p *parser) terminator(opcode string) func(*frame) *block {
	switch {
	case p.accept("void"):
		return func(*frame) *block { return nil }
	case len(p.tokens) == 1:
		to := p.blockNamed(p.next())
		return func(*frame) *block { return to }
	}
	x := p.operand()
	if opcode == "ret" {
		return func(f *frame) *block { f.result = f.get(x); return nil }
	}
	otherwise, cases := p.blockNamed(p.next()), make(map[uint64]*block)
	if opcode == "br" {
		cases[0] = p.blockNamed(p.next())
	}
	for p.accept("["); len(p.tokens) > 1; {
		cases[p.constant(p.typ())[0]] = p.blockNamed(p.next())
	}
	return func(f *frame) *block { to := cases[f.scalar(x)]; return choose(to != nil, to, otherwise) }
}

// lanewise makes a value of type t a lane at a time.
func lanewise(t typ, lane func(f *frame, i int) uint64) step {
	return func(f *frame) value {
		v := make(value, t.lanes)
		for i := range v {
			v[i] = lane(f, i) & t.ones()
		}
		return v
	}
}

func apply(name string, args ...operand) step {
	op, t := laneOps[name], args[0].typ
	if t.isWide() {
		return applyWide(wideOps[name], args...)
	}
	return lanewise(t, func(f *frame, i int) uint64 {
		var in [3]uint64
		for j, arg := range args {
			in[j] = f.get(arg)[i%arg.lanes]
		}
		return op(t, in[0], in[1], in[2])
	})
}

func (p *parser) step(opcode string) step {
	switch opcode {
	case "call":
		return p.call()
	case "alloca", "getelementptr", "load", "store", "atomicrmw", "cmpxchg":
		return p.memoryStep(opcode)
	case "icmp", "fcmp":
		predicate, x := p.next(), p.operand()
		y := p.untyped(x.typ)
		return lanewise(typ{bits: 1, lanes: x.lanes}, func(f *frame, i int) uint64 {
			return bit(holds(predicate, x.typ, x.lane(f.get(x), i), x.lane(f.get(y), i)))
		})
	}
	x := p.operand()
	switch {
	case opcode == "bitcast" && p.accept("to"):
		to := p.typ()
		return func(f *frame) value { return x.bitcast(f.get(x), to) }
	case p.accept("to"):
		return convert(casts[opcode], x, p.typ())
	case opcode == "fneg" || opcode == "freeze":
		return apply(opcode, x)
	case laneOps[opcode] != nil:
		return apply(opcode, x, p.untyped(x.typ))
	}
	return p.movingStep(opcode, x)
}

// movingStep reads the rest of an instruction that only moves lanes about.
func (p *parser) movingStep(opcode string, x operand) step {
	index := func() operand {
		if strings.HasSuffix(opcode, "value") {
			return p.untyped(typ{bits: 32, lanes: 1})
		}
		return p.operand()
	}
	switch opcode {
	case "select":
		yes, no := p.operand(), p.operand()
		return wideLanewise(yes.typ, func(f *frame, i int) value { return yes.lane(f.get(choose(f.get(x)[i%x.lanes] != 0, yes, no)), i) })
	case "extractelement", "extractvalue":
		at := index()
		return func(f *frame) value { return x.lane(f.get(x), int(f.scalar(at))) }
	case "insertelement", "insertvalue":
		element, at := p.operand(), index()
		return func(f *frame) value {
			v := slices.Clone(f.get(x))
			copy(x.lane(v, int(f.scalar(at))), f.get(element))
			return v
		}
	case "shufflevector":
		y, mask := p.operand(), p.operand()
		return wideLanewise(mask.typ, func(f *frame, i int) value {
			return x.lane(slices.Concat(f.get(x), f.get(y)), int(f.get(mask)[i]))
		})
	}
	panic("unknown instruction " + opcode)
}

func (p *parser) memoryStep(opcode string) step {
	switch opcode {
	case "alloca":
		size := p.typ().size()
		return func(f *frame) value { return value{f.memory.add(make([]byte, size))} }
	case "getelementptr":
		size, base, index := p.typ().size(), p.operand(), p.operand()
		return func(f *frame) value { return value{f.scalar(base) + uint64(index.signed(f.scalar(index))*int64(size))} }
	case "load":
		t, at := p.typ(), p.operand()
		return func(f *frame) value { return t.load(f.memory.at(f.scalar(at), t.size())) }
	case "store":
		x, at := p.operand(), p.operand()
		return func(f *frame) value { x.store(f.memory.at(f.scalar(at), x.size()), f.get(x)); return nil }
	case "cmpxchg":
		at, expected, x := p.operand(), p.operand(), p.operand()
		return func(f *frame) value {
			old := f.update(at, x.typ, func(old uint64) uint64 { return choose(old == f.scalar(expected), f.scalar(x), old) })
			return value{old, bit(old == f.scalar(expected))}
		}
	}
	name, at, x := p.next(), p.operand(), p.operand()
	op := laneOps[choose(name == "min" || name == "max", "s", "")+name]
	return func(f *frame) value {
		return value{f.update(at, x.typ, func(old uint64) uint64 { return op(x.typ, old, f.scalar(x), 0) })}
	}
}

func (f *frame) update(at operand, t typ, change func(old uint64) uint64) uint64 {
	cell := f.memory.at(f.scalar(at), t.size())
	old := t.load(cell)[0]
	t.store(cell, value{change(old)})
	return old
}

func (p *parser) call() step {
	t := p.typ()
	if name, ok := strings.CutPrefix(p.tokens[0], "@llvm."); ok {
		p.next()
		return intrinsic(name, t, p.arguments())
	}
	target, args := p.untyped(namedTypes["ptr"]), p.arguments()
	return func(f *frame) value {
		values := make([]value, len(args))
		for i, arg := range args {
			if values[i] = f.get(arg); arg.byValue > 0 {
				values[i] = value{f.memory.add(bytes.Clone(f.memory.at(f.scalar(arg), arg.byValue)))}
			}
		}
		return f.call(f.module.functions[f.scalar(target)], values)
	}
}

func intrinsic(name string, t typ, args []operand) step {
	base, rest, _ := strings.Cut(name, ".")
	if strings.HasPrefix(rest, "sat.") {
		base += ".sat"
	}
	switch {
	case base == "amdgcn":
		return amdgpuIntrinsic(rest, t, args)
	case base == "vector":
		return reduction(strings.Split(rest, ".")[1], t, args[0]) // reduce.OP.TYPE
	case laneOps[base] != nil:
		return apply(base, args...)
	case casts[base] != nil:
		return convert(casts[base], args[0], t)
	case strings.HasPrefix(rest, "with.overflow."):
		return func(f *frame) value {
			t, x, y := args[0].typ, f.scalar(args[0]), f.scalar(args[1])
			_, overflows := saturating(base, t, x, y)
			return value{laneOps[base[1:]](t, x, y, 0) & t.ones(), bit(overflows)}
		}
	case base == "memset" || base == "memmove" || base == "memcpy":
		return func(f *frame) value {
			size := int(f.scalar(args[2]))
			if to := f.memory.at(f.scalar(args[0]), size); base == "memset" {
				copy(to, bytes.Repeat([]byte{byte(f.scalar(args[1]))}, size))
			} else {
				copy(to, f.memory.at(f.scalar(args[1]), size))
			}
			return nil
		}
	}
	panic("unknown intrinsic " + name)
}

// reduction folds the lanes in a frame of its own, whose slots are the total and the next lane.
func reduction(name string, t typ, x operand) step {
	combine := apply(name, operand{typ: t, slot: 0}, operand{typ: t, slot: 1})
	return func(f *frame) value {
		total := x.lane(f.get(x), 0)
		for i := 1; i < x.lanes; i++ {
			total = combine(&frame{slots: []value{total, x.lane(f.get(x), i)}})
		}
		return total
	}
}
