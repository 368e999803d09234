package emulator

import "github.com/wavec-dev/wavec/internal/isa"

// A pass applies an operation once in each lane. Packed, dual and swapping
// instructions have two, which both read before either writes.
type pass struct {
	*semantics
	ints    func(t number, a, b, c int64) int64
	src     []source
	dst     destination
	flagDst isa.Operand // for a vector operation's mask
}

// planArithmetic works out once what an arithmetic instruction reads and writes.
func (p *program) planArithmetic(o *op) {
	if o.Op == isa.V_DUAL {
		x, y := o.Halves()
		o.passes = append(p.passesOf(&x), p.passesOf(&y)...)
	} else {
		o.passes = p.passesOf(&o.Inst)
	}
	first := &o.passes[0]
	onWords := len(o.passes) == 1 && o.DPP.Kind == isa.NoDPP && first.onWords()
	if o.Op.Format().IsSALU() || first.dst.present && first.dst.reg < isa.V0 {
		o.run = choose(onWords, (*wave).runScalarWords, (*wave).runScalar)
	} else {
		o.run = choose(onWords, (*wave).runVectorWords, (*wave).runVector)
	}
}

func (p *program) passesOf(in *isa.Inst) []pass {
	s := p.semantics[in.Op]
	if s == nil {
		if s = semanticsOf(in.Op.String()); s == nil {
			raise(ErrUnsupported)
		}
		p.semantics[in.Op] = s
	}
	b := passBuilder{in, s, p.gen}
	switch s.shape {
	case packed, paired:
		return []pass{b.build(0), b.build(1)}
	case swapped:
		back := *in
		back.Dst[0], back.Src[0] = in.Src[0], in.Dst[0]
		back.OpSel = in.OpSel&1*isa.OpSelDst | in.OpSel/isa.OpSelDst
		return []pass{b.build(0), passBuilder{&back, s, p.gen}.build(0)}
	}
	return []pass{b.build(0)}
}

type passBuilder struct {
	*isa.Inst
	s   *semantics
	gen *generation
}

// build returns the pass for the low (0) or the high (1) half of the result.
func (b passBuilder) build(half uint8) pass {
	s := b.s
	p := pass{semantics: s, ints: s.ints, flagDst: b.Dst[1], src: make([]source, len(s.sources))}
	if s.bind != nil {
		p.ints = s.bind(b.Inst, s)
	}
	if p.ints == nil && s.floats == nil {
		p.flagDst = b.Dst[0] // a comparison
	} else {
		p.dst = b.destination(half)
	}
	next := choose(s.shape == paired, int(half), 0)
	for i, letter := range []byte(s.sources) {
		p.src[i], next = b.input(letter, next, half, &p.dst)
		p.src[i].toFloat = s.floats != nil
	}
	return p
}

// input returns what a letter of operation.sources stands for, and the index of
// the operand to use after it.
func (b passBuilder) input(letter byte, next int, half uint8, dst *destination) (source, int) {
	s := b.s
	narrow := s.t.bits == 16
	var n number
	switch letter {
	case 'k':
		return source{constant: uint64(b.Offset), number: number{s.t.kind, 16}}, next
	case 'l':
		return source{from: fromLane}, next
	case 'e':
		return source{from: fromScalar, reg: isa.Exec, wide: s.t.bits == 64, number: s.t}, next
	case 'm':
		if b.Op.Format().IsSALU() {
			return source{from: fromSCC, number: u32}, next
		}
		return b.mask(b.Src[next]), next + 1
	case 'd', 'r':
		old := newSource(isa.R(dst.reg, int(dst.width+31)/32))
		old.shift, old.number = dst.shift, choose(letter == 'd', s.d, number{unsigned, s.d.bits})
		return old, next
	case 'T', 'H':
		n = s.t
	case 'D':
		n = s.d
	case 'u':
		n = u32
	case 'S':
		n = choose(narrow, u16, u32)
	case 'I':
		n = choose(narrow, i16, i32)
	case 'B':
		n = number{unsigned, s.t.bits}
	case 'R':
		n = number{unsigned, s.d.bits}
	}
	src := b.operand(next, n, half)
	if letter == 'H' {
		src.shift = 16
	}
	return src, next + 1
}

func (b passBuilder) mask(o isa.Operand) source {
	if o.Kind != isa.Register || o.Reg > isa.ExecHi {
		raise(ErrUnsupported)
	}
	return source{from: fromMask, reg: o.Reg}
}

// operand returns source i with its modifiers.
func (b passBuilder) operand(i int, n number, half uint8) source {
	src := newSource(b.Src[i])
	has := func(set uint8) uint8 { return set >> i & 1 }
	selected, abs, neg := has(b.OpSel), has(b.Abs), has(b.Neg)
	switch {
	case b.s.shape == mixed || b.s.shape == mixedHigh:
		n, abs = choose(has(b.OpSelHi) != 0, f16, f32), has(b.NegHi)|abs
	case b.s.shape == packed && half == 1 && b.Op.Format() == isa.VOP3P:
		selected, neg = has(b.OpSelHi), has(b.NegHi)
	case b.s.shape == packed && half == 1:
		selected = 1
	}
	if n.bits == 16 || b.Op.Info().Src[i].Type == isa.PkF32 {
		src.shift = selected * n.bits
	}
	if b.SDWA.On && i < len(b.SDWA.Src) && b.SDWA.Src[i] != isa.Dword {
		src.shift, src.part.bits = partOf(b.SDWA.Src[i])
		src.part.kind = numberKind(has(b.SDWA.Sext))
	}
	if b.s.bind == nil { // bound operations give the modifiers their own meaning
		src.abs, src.neg = uint64(abs)<<(n.bits-1), uint64(neg)<<(n.bits-1)
	}
	src.number = n
	return src
}

func partOf(sel isa.Sel) (shift, width uint8) {
	if sel < isa.Word0 {
		return uint8(sel) * 8, 8
	}
	return uint8(sel-isa.Word0) * 16, 16
}

func (b passBuilder) destination(half uint8) destination {
	s := b.s
	d := destination{present: true, reg: b.Dst[0].Reg, number: s.d, width: s.d.bits, rest: keepRest}
	d.scale = [...]float64{0, 2, 4, 0.5}[b.OMod&3]
	d.clamp = (b.Clamp || s.saturates) && (s.floats != nil || !s.d.isFloat())
	if d.clamp && s.floats == nil && d.width == 64 {
		raise(ErrUnsupported)
	}
	halves := s.shape == packed || s.shape == paired
	switch {
	case b.SDWA.On && b.SDWA.Dst != isa.Dword:
		d.shift, d.width = partOf(b.SDWA.Dst)
		d.rest = restRule(b.SDWA.Unused)
	case halves && d.width == 32:
		d.reg += isa.Reg(half)
	case halves:
		d.shift = 16 * half
	case d.width != 16:
	case s.shape == mixedHigh || s.shape != mixed && b.OpSel&isa.OpSelDst != 0:
		d.shift = 16
	case d.reg < isa.V0 || b.SDWA.On || b.gen.zeroesHighHalf && b.Op.FlagsOn(b.gen.id)&isa.HasOpSel == 0:
		d.rest = zeroRest
	}
	return d
}
