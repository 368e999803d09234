package engine

import (
	"cmp"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A wave's file starts with the temporaries of simd programs, and then the source that DPP has moved.
const (
	movedSource = simd.Temporaries
	firstVGPR   = movedSource + 2
)

// A vectorizer does with recipes what runVector does with values.
type vectorizer struct {
	*simd.Builder
	w    *wave
	dual bool
}

func fileIndex(r isa.Reg) int { return firstVGPR + int(r-isa.V0) }

// vectorize returns the steps of an instruction whose operands are markers, or nil.
func (w *wave) vectorize(in *isa.Inst, passes []pass) simd.Template {
	v := vectorizer{new(simd.Builder), w, in.Op == isa.V_DUAL}
	var merged simd.Value // what the first pass leaves in a register that both write
	for i := range passes {
		p := &passes[i]
		result := v.compute(p, in)
		if !p.dst.present {
			continue
		}
		dst, old := slotOf(p.dst.reg), merged
		if p.dst.width == 64 {
			low, high := v.Halves(result)
			v.Store(dst, low)
			v.Store(dst+1, high)
			continue
		}
		if old == (simd.Value{}) {
			old = v.Register(dst)
		}
		if result = v.merge(&p.dst, old, result); i+1 < len(passes) && passes[i+1].dst.reg == p.dst.reg {
			merged = result
		} else {
			v.Store(dst, result)
		}
	}
	return v.Finish()
}

// classOf returns the letter by which recipes know a type.
func classOf(n alu.Number) string {
	switch {
	case n == alu.BF16:
		return "b"
	case n.IsFloat():
		return choose(n.Bits == 16, "h", choose(n.Bits == 32, "f", "d"))
	case n.Bits == 64:
		return choose(n.Kind == alu.Signed, "I", "U")
	}
	return choose(n.Kind == alu.Signed, "i", "u")
}

// compute returns the bits of a pass's result, and stores its mask.
func (v vectorizer) compute(p *pass, in *isa.Inst) (result simd.Value) {
	var storage [3]simd.Value
	args := storage[:len(p.src)]
	for i := range args {
		args[i] = v.source(p, &p.src[i])
	}
	class := classOf(p.T)
	if d := classOf(p.D); d != class {
		class += ">" + d
	}
	if p.UnderVCC != nil {
		v.Apply(class, "never", v.Mask(slotOf(isa.VCC)))
	}
	if named := p.flagDst.Kind == isa.Register && p.flagDst.Reg != isa.Null; named || p.Exec != alu.KeepsExec {
		flag := v.Apply(class, p.Name+".flag", args...)
		if named {
			v.StoreMask(slotOf(p.flagDst.Reg), v.w.arch.Wave64, flag)
		}
		if p.Exec != alu.KeepsExec {
			v.StoreMask(slotOf(isa.Exec), v.w.arch.Wave64, flag)
		}
	}
	switch {
	case !p.dst.present:
	case p.Name == "bitop3":
		result = v.truthTable(uint8(in.Offset), args)
	case p.Floats != nil && p.D.IsFloat():
		result = v.round(p, v.Apply(class, p.Name, args...))
	case p.dst.clamp || p.Floats != nil && p.D.Bits < 32: // both saturate
		v.Fail()
	default:
		result = v.Apply(class, p.Name, args...)
	}
	return result
}

// truthTable is Shannon's expansion of a function of the bits of args.
func (v vectorizer) truthTable(table uint8, args []simd.Value) simd.Value {
	if len(args) == 0 {
		return v.Constant(-uint32(table & 1))
	}
	set, unset := v.truthTable(table>>(1<<(len(args)-1)), args[1:]), v.truthTable(table, args[1:])
	if set == unset {
		return set
	}
	return v.Apply("u", "bfi", args[0], set, unset)
}

// words returns the registers or constant of a source. high is unset unless it has 64 bits.
func (v vectorizer) words(s *source) (low, high simd.Value) {
	word := func(i int) simd.Value {
		switch {
		case s.from == fromConstant && s.reg != isa.Null && v.dual:
			return v.Uniform(slotOf(marker(immediate)))
		case s.from == fromConstant || i == 1 && !s.wide:
			return v.Constant(0)
		case s.from == fromScalar:
			return v.Uniform(slotOf(s.reg) + simd.Slot(i))
		case s.from == fromVector:
			return v.Register(slotOf(s.reg) + simd.Slot(i))
		}
		v.Fail()
		return simd.Value{}
	}
	if s.number.Bits == 64 {
		return word(0), word(1)
	}
	return word(int(s.shift / 32)), high
}

// source is source.value for all lanes.
func (v vectorizer) source(p *pass, s *source) simd.Value {
	if s.from == fromMask {
		return choose(s.reg == isa.Null, v.Constant(0), v.Mask(slotOf(s.reg)))
	}
	n := s.number
	x, high := v.words(s)
	if n.Bits == 64 {
		x = v.Pair(x, v.changeSign(high, uint32(s.abs>>32), uint32(s.neg>>32)))
	} else {
		x = v.changeSign(v.field(x, s.shift%32, cmp.Or(s.part, alu.U32)), uint32(s.abs), uint32(s.neg))
	}
	if !n.IsFloat() {
		if n.Bits < 32 {
			x = v.field(x, 0, n)
		}
		if p.T.Bits == 16 && p.Sources == "uT" && s == &p.src[0] { // recipes take counts modulo 32
			x = v.Apply("u", "and", x, v.Constant(15))
		}
		return x
	}
	if v.w.format(p, n, 0).FlushIn {
		x = v.Apply(classOf(n), "flush", x)
	}
	if n.Bits == 16 {
		x = v.Apply(classOf(n), "widen", x)
	}
	return x
}

// field returns the integer of type n that starts at a bit of x.
func (v vectorizer) field(x simd.Value, at uint8, n alu.Number) simd.Value {
	if at+n.Bits < 32 {
		if n.Kind == alu.Unsigned && at == 0 {
			return v.Apply("u", "and", x, v.Constant(uint32(n.Ones())))
		}
		x, at = v.Apply("u", "shl", x, v.Constant(uint32(32-at-n.Bits))), 32-n.Bits
	}
	if at == 0 {
		return x
	}
	return v.Apply(classOf(n), "shr", x, v.Constant(uint32(at)))
}

func (v vectorizer) changeSign(x simd.Value, abs, neg uint32) simd.Value {
	if abs != 0 {
		x = v.Apply("u", "and", x, v.Constant(^abs))
	}
	if neg != 0 {
		x = v.Apply("u", "xor", x, v.Constant(neg))
	}
	return x
}

// round is destination.floatBits for all lanes, in the modes that the host shares.
func (v vectorizer) round(p *pass, x simd.Value) simd.Value {
	compute, f := v.w.floatFormats(p)
	if f.Round != hsaco.RoundNearestEven || f.ClampOverflow || compute != nil && compute.Round != f.Round || p.dst.scale != 0 {
		v.Fail()
	}
	class := classOf(p.D)
	if p.dst.clamp {
		x = v.Apply(class, "clamp", x)
	}
	if p.D.Bits == 16 {
		x = v.Apply(class, "narrow", x)
	}
	if f.FlushOut {
		x = v.Apply(class, "flush", x)
	}
	return x
}

// merge is destination.merge for all lanes.
func (v vectorizer) merge(d *destination, old, x simd.Value) simd.Value {
	if d.width == 32 {
		return x
	}
	if d.rest != keepRest {
		x = v.field(x, 0, alu.Number{Kind: choose(d.rest == extendSign, alu.Signed, alu.Unsigned), Bits: d.width})
	}
	if d.shift != 0 {
		x = v.Apply("u", "shl", x, v.Constant(uint32(d.shift)))
	}
	if d.rest == keepRest {
		x = v.Apply("u", "bfi", v.Constant(d.merge(0, -1)), x, old)
	}
	return x
}
