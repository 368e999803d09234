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

// vectorized is how a vector instruction runs on the host's vector unit.
type vectorized struct {
	program *simd.Program // nil if there is no recipe
	mode    uint32        // the MODE register that program is for
	runs    uint8         // up to 2, since an instruction that runs once is not worth a program
	byLane  func(*wave, *op)
}

func (w *wave) runVectorized(o *op) {
	if o.runs < 2 || o.mode != w.mode.Register {
		if o.runs = min(o.runs+1, 2); o.runs == 2 {
			o.program, o.mode = w.vectorize(o), w.mode.Register
		}
	}
	exec := w.exec()
	if o.program != nil && o.DPP.Kind != isa.NoDPP {
		var moved []lanes
		moved, exec = w.applyDPP(o, exec)
		copy(w.file[movedSource:], moved)
	}
	if o.program == nil || !o.program.Run(w.file, w.s[:], exec, w.waveSize) {
		o.byLane(w, o)
	}
}

// A vectorizer does with recipes what runVector does with values.
type vectorizer struct {
	*simd.Builder
	w *wave
}

func fileIndex(r isa.Reg) int { return firstVGPR + int(r-isa.V0) }

func (w *wave) vectorize(o *op) *simd.Program {
	v := vectorizer{&w.bench.builder, w}
	var merged simd.Value // what the first pass leaves in a register that both write
	for i := range o.passes {
		p := &o.passes[i]
		result := v.compute(p, o)
		if !p.dst.present {
			continue
		}
		dst, old := fileIndex(p.dst.reg), merged
		if p.dst.width == 64 {
			low, high := v.Halves(result)
			v.Store(dst, low)
			v.Store(dst+1, high)
			continue
		}
		if old == (simd.Value{}) {
			old = v.Register(dst)
		}
		if result = v.merge(&p.dst, old, result); i+1 < len(o.passes) && o.passes[i+1].dst.reg == p.dst.reg {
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
func (v vectorizer) compute(p *pass, o *op) (result simd.Value) {
	var storage [3]simd.Value
	args := storage[:len(p.src)]
	for i := range args {
		args[i] = v.source(p, &p.src[i], i == p.moved && o.DPP.Kind != isa.NoDPP)
	}
	class := classOf(p.T)
	if d := classOf(p.D); d != class {
		class += ">" + d
	}
	if p.UnderVCC != nil {
		v.Apply(class, "never", v.Mask(int(isa.VCC)))
	}
	if named := p.flagDst.Kind == isa.Register && p.flagDst.Reg != isa.Null; named || p.Exec != alu.KeepsExec {
		flag := v.Apply(class, p.Name+".flag", args...)
		if named {
			v.StoreMask(int(p.flagDst.Reg), flag)
		}
		if p.Exec != alu.KeepsExec {
			v.StoreMask(int(isa.Exec), flag)
		}
	}
	switch {
	case !p.dst.present:
	case p.Name == "bitop3":
		result = v.truthTable(uint8(o.Offset), args)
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
func (v vectorizer) words(s *source, moved bool) (low, high simd.Value) {
	word := func(i int) simd.Value {
		switch {
		case s.from == fromConstant:
			return v.Constant(uint32(s.constant >> (32 * i)))
		case i == 1 && !s.wide:
			return v.Constant(0)
		case s.from == fromScalar:
			return v.Scalar(int(s.reg) + i)
		case s.from == fromVector:
			return v.Register(choose(moved, movedSource, fileIndex(s.reg)) + i)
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
func (v vectorizer) source(p *pass, s *source, moved bool) simd.Value {
	if s.from == fromMask {
		return choose(s.reg == isa.Null, v.Constant(0), v.Mask(int(s.reg)))
	}
	n := s.number
	x, high := v.words(s, moved)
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
