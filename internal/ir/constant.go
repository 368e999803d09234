package ir

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
)

// Const returns the integer or float of type t with the given bits, cut to
// t's width or zero-extended. For a vector type it is the splat.
func (p *Pool) Const(t Type, bits uint64) Value {
	switch {
	case t.IsVector():
		return p.Splat(t, p.Const(t.Scalar(), bits))
	case t.IsFloat():
		return p.intern(OpFloat, t, bits)
	case t.Bits() > 64:
		data := make([]byte, (t.Bits()+63)/64*8)
		binary.LittleEndian.PutUint64(data, bits)
		return p.NewData(OpInt, t, data)
	}
	return p.intern(OpInt, t, bits&Mask(t.Bits()))
}

// Splat returns the constant vector of type t whose elements are all elem.
func (p *Pool) Splat(t Type, elem Value) Value {
	elems := make([]Value, t.Lanes())
	for i := range elems {
		elems[i] = elem
	}
	return p.New(Inst{Op: OpAggregate, Type: t}, elems...)
}

// Bool returns true or false as an i1.
func (p *Pool) Bool(b bool) Value {
	if b {
		return p.intern(OpInt, I1, 1)
	}
	return p.intern(OpInt, I1, 0)
}

// Zero returns the value of type t whose bits are all zero.
func (p *Pool) Zero(t Type) Value {
	if (t.IsInt() || t.IsFloat()) && !t.IsVector() {
		return p.Const(t, 0)
	}
	return p.intern(OpZero, t, 0)
}

// Undef returns undef of type t.
func (p *Pool) Undef(t Type) Value { return p.intern(OpUndef, t, 0) }

// Poison returns poison of type t.
func (p *Pool) Poison(t Type) Value { return p.intern(OpPoison, t, 0) }

// Address returns the address of a global.
func (p *Pool) Address(g *Global) Value { return p.intern(OpGlobal, Ptr(g.Space), uint64(g.Symbol)) }

// Leaf returns the one constant that has no arguments and these fields.
func (p *Pool) Leaf(op Op, t Type, aux uint64) Value { return p.intern(op, t, aux) }

// IsUndefined reports whether v is undef or poison.
func (p *Pool) IsUndefined(v Value) bool { return p.Op(v) == OpUndef || p.Op(v) == OpPoison }

// IsManifest reports whether v is a constant that depends on no address, as llvm.is.constant asks.
// The readers bound its depth.
func (p *Pool) IsManifest(v Value) bool {
	return p.IsConstant(v) && p.Op(v) != OpGlobal && !slices.ContainsFunc(p.Args(v), func(arg Value) bool { return !p.IsManifest(arg) })
}

// Uint returns the value of a scalar integer constant of at most 64 bits.
func (p *Pool) Uint(v Value) (uint64, bool) {
	in := &p.insts[v]
	return in.Aux, in.Op == OpInt && in.Type.Bits() <= 64
}

// IsUint reports whether Uint would give n.
func (p *Pool) IsUint(v Value, n uint64) bool {
	c, ok := p.Uint(v)
	return ok && c == n
}

// AreZero reports whether all the indices are the number zero.
func (p *Pool) AreZero(indices []Value) bool {
	return !slices.ContainsFunc(indices, func(index Value) bool { return !p.IsUint(index, 0) })
}

// Int is like Uint, but sign-extends.
func (p *Pool) Int(v Value) (int64, bool) {
	bits, ok := p.Uint(v)
	if !ok {
		return 0, false
	}
	return SignExtend(bits, p.Type(v).Bits()), true
}

// Mask returns the number whose low n bits are set.
func Mask(n int) uint64 { return 1<<uint(n) - 1 }

// SignExtend reads the low n bits of x as a signed number.
func SignExtend(x uint64, n int) int64 { return int64(x<<uint(64-n)) >> uint(64-n) }

func (p *Pool) intern(op Op, t Type, aux uint64) Value {
	if 2*p.interned >= len(p.constants) {
		old := p.constants
		p.constants = make([]Value, max(64, 4*len(old)))
		for _, v := range old {
			if v != None {
				*p.constantSlot(p.insts[v].Op, p.insts[v].Type, p.insts[v].Aux) = v
			}
		}
	}
	slot := p.constantSlot(op, t, aux)
	if *slot == None {
		*slot = p.New(Inst{Op: op, Type: t, Aux: aux})
		p.interned++
	}
	return *slot
}

func (p *Pool) constantSlot(op Op, t Type, aux uint64) *Value {
	hash := (aux ^ aux>>32 ^ uint64(t)<<8 ^ uint64(op)<<48) * 0x9e3779b97f4a7c15
	for i := dense.Slot(hash, len(p.constants)); ; i++ {
		slot := &p.constants[i&(len(p.constants)-1)]
		if *slot == None {
			return slot
		}
		if in := &p.insts[*slot]; in.Op == op && in.Type == t && in.Aux == aux {
			return slot
		}
	}
}

// Import copies the constant v of another pool of the same module into p.
// The readers bound the depth of its recursion.
func (p *Pool) Import(from *Pool, v Value) Value {
	in := *from.Inst(v)
	switch {
	case in.HasData():
		return p.NewData(in.Op, in.Type, from.Data(v))
	case in.numArgs == 0:
		return p.intern(in.Op, in.Type, in.Aux)
	}
	args := make([]Value, in.numArgs)
	for i, arg := range from.Args(v) {
		args[i] = p.Import(from, arg)
	}
	return p.New(in, args...)
}
