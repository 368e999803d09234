package engine

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/emulator/internal/texel"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A workbench holds the values of the instruction that is running. All waves
// of a worker share one.
type workbench struct {
	inputs  [3]column
	results [2]column
	zeros   column
	words   [3]lanes
	noWords lanes
	fuser   fuser
	window  window
	// These hold the parts of addresses, and data on its way to or from memory.
	offsets, low, high, spare lanes
	address                   [2]lanes
	data                      texel.Texels
	saved                     [5]lanes
	compared                  [2][4]lanes
	texture                   texture
	planes                    [3][]float64  // of the operands of a matrix instruction
	formats                   [5]alu.Format // for three sources, the operation and the result
}

// format returns type n's format for the pass. slot tells the formats in use apart.
func (w *wave) format(p *pass, n alu.Number, slot int) *alu.Format {
	if !n.IsFloat() {
		return nil
	}
	usual := w.mode.Format(n)
	if p.Denormals == alu.ByMode && !p.RoundsToZero && !p.RoundsAsSource {
		return usual
	}
	f := &w.bench.formats[slot]
	*f = *usual
	switch {
	case p.RoundsToZero:
		f.Round = hsaco.RoundToZero
	case p.RoundsAsSource:
		f.Round = w.mode.Format(p.T).Round
	case p.Denormals == alu.KeptInSources:
		f.FlushIn = false
	case p.Denormals == alu.Flushed || n == alu.F32:
		f.FlushIn, f.FlushOut = true, true
	}
	return f
}

// floatFormats returns the formats in which the pass computes and stores its result.
func (w *wave) floatFormats(p *pass) (compute, result *alu.Format) {
	return w.format(p, p.T, 3), w.format(p, p.D, 4)
}

// propagateNaN picks the NaN that an operation returns, since hosts differ in that.
func (p *pass) propagateNaN(r, a, b, c float64) float64 {
	switch {
	case p.PicksNaN:
		return r
	case a != a:
		return alu.Quiet(a)
	case b != b:
		return alu.Quiet(b)
	case c != c:
		return alu.Quiet(c)
	}
	return math.Float64frombits(alu.DefaultNaN)
}

func (w *wave) runScalar(o *op) {
	var results [2]int64
	for i := range o.passes {
		results[i] = w.computeScalar(&o.passes[i])
	}
	for i := range o.passes {
		p, r := &o.passes[i], results[i]
		if p.Exec != alu.KeepsExec {
			r = w.replaceExec(p, r)
		}
		if p.dst.present {
			p.dst.storeScalar(w, r)
		}
	}
}

// replaceExec makes r the exec mask, and returns what the destination gets.
func (w *wave) replaceExec(p *pass, r int64) int64 {
	wide := p.T.Bits == 64
	old := w.scalar(isa.Exec, wide)
	w.setScalar(isa.Exec, wide, uint64(r))
	return choose(p.Exec == alu.SavesExec, int64(old), r)
}

func (w *wave) computeScalar(p *pass) (r int64) {
	var in [3]int64
	for i := range p.src {
		s := &p.src[i]
		in[i] = s.value(s.bits(w, 0), w.format(p, s.number, i))
	}
	switch {
	case p.ints != nil:
		if r = p.ints(p.T, in[0], in[1], in[2]); p.dst.clamp {
			r = p.D.Saturate(r)
		}
	case p.Floats != nil:
		compute, result := w.floatFormats(p)
		a, b, c := alu.AsFloat(in[0]), alu.AsFloat(in[1]), alu.AsFloat(in[2])
		x := p.Floats(compute, a, b, c)
		if x != x {
			x = p.propagateNaN(x, a, b, c)
		}
		r = p.dst.floatBits(x, result, &w.mode)
	}
	if p.flag != nil {
		w.SCC = p.flag(p.D, in[0], in[1], in[2], r)
	}
	return r
}

func (w *wave) runVector(o *op) {
	exec := w.exec()
	var moved []lanes
	if o.DPP.Kind != isa.NoDPP {
		moved, exec = w.applyDPP(o, exec)
	}
	var flags uint64
	if exec != 0 {
		for i := range o.passes {
			flags = w.computeVector(&o.passes[i], &w.bench.results[i], exec, moved)
		}
	}
	for i := range o.passes {
		if d := &o.passes[i].dst; d.present {
			d.storeVector(w, &w.bench.results[i], exec)
		}
	}
	p := &o.passes[0]
	if p.flagDst.Kind == isa.Register {
		w.setMask(p.flagDst.Reg, flags)
	}
	if p.Exec != alu.KeepsExec {
		w.setMask(isa.Exec, flags)
	}
}

// computeVector leaves the bits of each active lane's result in out, and returns
// the lanes' flags. If moved is set, it stands for the registers of the source that DPP moves.
func (w *wave) computeVector(p *pass, out *column, exec uint64, moved []lanes) (flags uint64) {
	first, end := bits.TrailingZeros64(exec), bits.Len64(exec)
	zeros := &w.bench.zeros
	in := [3]*column{zeros, zeros, zeros}
	for i := range p.src {
		s := &p.src[i]
		in[i] = &w.bench.inputs[i]
		if f := w.format(p, s.number, i); i == p.moved && moved != nil {
			s.fetchVector(moved, in[i][first:end], first, f)
		} else {
			s.fetch(w, in[i][first:end], first, f)
		}
	}
	a, b, c := in[0], in[1], in[2]
	if ints, t := p.ints, p.T; ints != nil {
		for lane := range simd.Each(exec) {
			out[lane] = ints(t, a[lane], b[lane], c[lane])
		}
	} else if p.Floats != nil {
		w.computeFloats(p, out, exec, a, b, c)
	}
	if flag, d := p.flag, p.D; p.flagDst.Kind == isa.Register && p.flagDst.Reg != isa.Null || p.Exec != alu.KeepsExec {
		for lane := range simd.Each(exec) {
			flags |= uint64(bit(flag(d, a[lane], b[lane], c[lane], out[lane]))) << lane
		}
	}
	if p.dst.clamp && p.ints != nil {
		for lane := range simd.Each(exec) {
			out[lane] = p.D.Saturate(out[lane])
		}
	}
	return flags
}

func (w *wave) computeFloats(p *pass, out *column, exec uint64, a, b, c *column) {
	compute, result := w.floatFormats(p)
	plainSingle := p.dst.isPlainSingle(result)
	var vcc uint64
	if p.UnderVCC != nil {
		vcc = w.mask(isa.VCC)
	}
	for lane := range simd.Each(exec) {
		x, y, z := alu.AsFloat(a[lane]), alu.AsFloat(b[lane]), alu.AsFloat(c[lane])
		r := choose(vcc>>lane&1 != 0, p.UnderVCC, p.Floats)(compute, x, y, z)
		if magnitude := math.Abs(r); plainSingle && magnitude >= 0x1p-126 && magnitude <= math.MaxFloat32 {
			out[lane] = int64(math.Float32bits(float32(r)))
			continue
		}
		if r != r {
			r = p.propagateNaN(r, x, y, z)
		}
		out[lane] = p.dst.floatBits(r, result, &w.mode)
	}
}
