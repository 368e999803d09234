package emulator

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A workbench holds the values of the instruction that is running. All waves
// of a dispatch share one.
type workbench struct {
	inputs  [3]column
	results [2]column
	zeros   column
	moved   [2]lanes // after a move across lanes
	words   [3]lanes
	noWords lanes
	formats [5]format // for three sources, the operation and the result
}

// format returns type n's format for the pass. slot tells the formats in use apart.
func (w *wave) format(p *pass, n number, slot int) *format {
	if !n.isFloat() {
		return nil
	}
	usual := w.mode.format(n)
	if p.denormals == byMode && !p.roundsToZero {
		return usual
	}
	f := &w.bench.formats[slot]
	*f = *usual
	switch {
	case p.roundsToZero:
		f.round = hsaco.RoundToZero
	case p.denormals == keptInSources:
		f.flushIn = false
	case p.denormals == flushed || n == f32:
		f.flushIn, f.flushOut = true, true
	}
	return f
}

// floatFormats returns the formats in which the pass computes and stores its result.
func (w *wave) floatFormats(p *pass) (compute, result *format) {
	return w.format(p, p.t, 3), w.format(p, p.d, 4)
}

// propagateNaN picks the NaN that an operation returns, since hosts differ in that.
func (p *pass) propagateNaN(r, a, b, c float64) float64 {
	switch {
	case p.picksNaN:
		return r
	case a != a:
		return quiet(a)
	case b != b:
		return quiet(b)
	case c != c:
		return quiet(c)
	}
	return math.Float64frombits(defaultNaN)
}

func (w *wave) runScalar(o *op) {
	var results [2]int64
	for i := range o.passes {
		results[i] = w.computeScalar(&o.passes[i])
	}
	for i := range o.passes {
		p, r := &o.passes[i], results[i]
		if p.exec != keepsExec {
			wide := p.t.bits == 64
			old := w.scalar(isa.Exec, wide)
			w.setScalar(isa.Exec, wide, uint64(r))
			r = choose(p.exec == savesExec, int64(old), r)
		}
		if p.dst.present {
			p.dst.storeScalar(w, r)
		}
	}
}

func (w *wave) computeScalar(p *pass) (r int64) {
	var in [3]int64
	for i := range p.src {
		s := &p.src[i]
		in[i] = s.value(s.bits(w, 0), w.format(p, s.number, i))
	}
	switch {
	case p.ints != nil:
		if r = p.ints(p.t, in[0], in[1], in[2]); p.dst.clamp {
			r = p.d.saturate(r)
		}
	case p.floats != nil:
		compute, result := w.floatFormats(p)
		a, b, c := asFloat(in[0]), asFloat(in[1]), asFloat(in[2])
		x := p.floats(compute, a, b, c)
		if x != x {
			x = p.propagateNaN(x, a, b, c)
		}
		r = p.dst.floatBits(x, result, &w.mode)
	}
	if p.flag != nil {
		w.scc = p.flag(p.d, in[0], in[1], in[2], r)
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
	if p.exec != keepsExec {
		w.setMask(isa.Exec, flags)
	}
}

// computeVector leaves the bits of each active lane's result in out, and returns
// the lanes' flags. If moved is set, it stands for the first source's registers.
func (w *wave) computeVector(p *pass, out *column, exec uint64, moved []lanes) (flags uint64) {
	first, end := bits.TrailingZeros64(exec), bits.Len64(exec)
	zeros := &w.bench.zeros
	in := [3]*column{zeros, zeros, zeros}
	for i := range p.src {
		s := &p.src[i]
		in[i] = &w.bench.inputs[i]
		if f := w.format(p, s.number, i); i == 0 && moved != nil {
			s.fetchVector(moved, in[i][first:end], first, f)
		} else {
			s.fetch(w, in[i][first:end], first, f)
		}
	}
	a, b, c := in[0], in[1], in[2]
	if ints, t := p.ints, p.t; ints != nil {
		for lane := range eachLane(exec) {
			out[lane] = ints(t, a[lane], b[lane], c[lane])
		}
	} else if p.floats != nil {
		w.computeFloats(p, out, exec, a, b, c)
	}
	if flag, d := p.flag, p.d; p.flagDst.Kind == isa.Register && p.flagDst.Reg != isa.Null || p.exec != keepsExec {
		for lane := range eachLane(exec) {
			flags |= uint64(bit(flag(d, a[lane], b[lane], c[lane], out[lane]))) << lane
		}
	}
	if p.dst.clamp && p.ints != nil {
		for lane := range eachLane(exec) {
			out[lane] = p.d.saturate(out[lane])
		}
	}
	return flags
}

func (w *wave) computeFloats(p *pass, out *column, exec uint64, a, b, c *column) {
	compute, result := w.floatFormats(p)
	plainSingle := p.dst.isPlainSingle(result)
	var vcc uint64
	if p.underVCC != nil {
		vcc = w.mask(isa.VCC)
	}
	for lane := range eachLane(exec) {
		x, y, z := asFloat(a[lane]), asFloat(b[lane]), asFloat(c[lane])
		r := choose(vcc>>lane&1 != 0, p.underVCC, p.floats)(compute, x, y, z)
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
