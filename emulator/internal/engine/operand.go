package engine

import (
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A column holds a value for each lane, as operations see it.
type column [maxLanes]int64

// A source says where an input comes from and how its bits become a value.
type source struct {
	from     origin
	reg      isa.Reg
	wide     bool       // two registers
	constant uint64     // for fromConstant
	shift    uint8      // to the selected part
	part     alu.Number // SDWA's part, which is extended to the operand's width
	abs, neg uint64     // sign bits to clear, then to flip
	number   alu.Number
	toFloat  bool // an integer input of a floating-point operation
}

type origin uint8

const (
	fromConstant origin = iota
	fromScalar
	fromSCC
	fromVCCZ
	fromExecZ
	fromVector // this and the following differ by lane
	fromMask
	fromLane
)

// newSource returns the whole of an operand as bits. An absent one reads zero.
func newSource(o isa.Operand) source {
	s := source{reg: o.Reg, wide: o.N > 1, number: alu.U64}
	switch {
	case o.Kind != isa.Register:
		s.constant = o.Bits
	case o.Reg >= isa.V0:
		s.from = fromVector
	case o.Reg >= isa.SharedBase && o.Reg <= isa.PrivateLimit:
		s.constant = [...]uint64{memory.SharedAperture, memory.SharedAperture | math.MaxUint32, memory.PrivateAperture, memory.PrivateAperture | math.MaxUint32}[o.Reg-isa.SharedBase]
	case o.Reg == isa.ScratchBase || o.Reg == isa.ScratchBaseHi:
		s.constant = memory.SharedScratch >> (32 * (o.Reg - isa.ScratchBase))
	case o.Reg == isa.SCC:
		s.from = fromSCC
	case o.Reg == isa.VCCZ:
		s.from = fromVCCZ
	case o.Reg == isa.ExecZ:
		s.from = fromExecZ
	case o.Reg != isa.Null:
		s.from = fromScalar
	}
	return s
}

// bits returns the operand's raw bits in one lane.
func (s *source) bits(w *wave, lane int) uint64 {
	switch s.from {
	case fromScalar:
		return w.scalar(s.reg, s.wide)
	case fromVector:
		v := uint64(w.vector(s.reg)[lane])
		if s.wide {
			v |= uint64(w.vector(s.reg + 1)[lane]) << 32
		}
		return v
	case fromSCC:
		return uint64(bit(w.SCC))
	case fromVCCZ:
		return uint64(bit(w.mask(isa.VCC) == 0))
	case fromExecZ:
		return uint64(bit(w.exec() == 0))
	}
	return s.constant
}

// value turns raw bits into a value. f is the format of a float source.
func (s *source) value(v uint64, f *alu.Format) int64 {
	v >>= s.shift & 63
	if s.part.Bits != 0 {
		v = uint64(s.part.Extend(v))
	}
	x := s.number.Extend(v&^s.abs ^ s.neg)
	switch {
	case s.number.IsFloat():
		return alu.AsValue(f.Widen(uint64(x)))
	case s.toFloat:
		return alu.AsValue(float64(x))
	}
	return x
}

// fetch fills out with the source's values in the lanes from first on.
func (s *source) fetch(w *wave, out []int64, first int, f *alu.Format) {
	switch s.from {
	case fromVector:
		s.fetchVector(w.v[s.reg-isa.V0:], out, first, f)
	case fromMask:
		mask := w.mask(s.reg) >> first
		for i := range out {
			out[i] = int64(mask >> (i & 63) & 1)
		}
	case fromLane:
		for i := range out {
			out[i] = int64(first + i)
		}
	default:
		v := s.value(s.bits(w, 0), f)
		for i := range out {
			out[i] = v
		}
	}
}

// fetchVector has loops of its own for the common types. regs starts with the
// source's registers.
func (s *source) fetchVector(regs []lanes, out []int64, first int, f *alu.Format) {
	low := regs[0][first:][:len(out)]
	switch {
	case s.wide:
		high := regs[1][first:][:len(out)]
		asIs := s.number.Bits == 64 && (!s.number.IsFloat() || !f.FlushIn)
		for i := range out {
			if v := uint64(high[i])<<32 | uint64(low[i]); asIs {
				out[i] = int64(v&^s.abs ^ s.neg)
			} else {
				out[i] = s.value(v, f)
			}
		}
	case s.number == alu.F32 && s.part.Bits == 0:
		abs, neg := uint32(s.abs), uint32(s.neg)
		for i, v := range low {
			const smallestNormal, infinity = 0x00800000, 0x7f800000
			if v = v&^abs ^ neg; v&infinity-smallestNormal < infinity-smallestNormal {
				out[i] = alu.AsValue(float64(math.Float32frombits(v)))
			} else {
				out[i] = alu.AsValue(f.Widen(uint64(v)))
			}
		}
	case s.number.IsFloat() || s.toFloat || s.part.Bits != 0 || s.abs|s.neg != 0 || s.shift != 0:
		for i, v := range low {
			out[i] = s.value(uint64(v), f)
		}
	case s.number == alu.U32:
		for i, v := range low {
			out[i] = int64(v)
		}
	default:
		for i, v := range low {
			out[i] = s.number.Extend(uint64(v))
		}
	}
}

// A destination says where a result goes and how a value becomes its bits.
type destination struct {
	present      bool
	reg          isa.Reg
	number       alu.Number
	shift, width uint8 // the part of the register that is written
	rest         restRule
	clamp        bool
	scale        float64 // the output modifier, or zero
}

// A restRule says what happens to the rest of a register, numbered as in SDWA.
type restRule uint8

const (
	zeroRest restRule = iota
	extendSign
	keepRest
)

// floatBits applies the output modifiers to x and rounds it to the destination's type.
func (d *destination) floatBits(x float64, f *alu.Format, mode *alu.FloatMode) int64 {
	if !d.number.IsFloat() {
		return d.number.Truncate(x)
	}
	// Output modifiers only work outside IEEE mode and with denormals flushed.
	if d.scale != 0 && !f.IEEE && f.FlushOut {
		x = choose(x == 0, 0, x*d.scale)
	}
	if d.clamp {
		switch {
		case x == x:
			x = min(max(x, 0), 1)
		case mode.ClampsNaN:
			x = 0
		}
	}
	return int64(f.Narrow(x))
}

// isPlainSingle reports whether Go's conversion to float32 gives floatBits of a number.
func (d *destination) isPlainSingle(f *alu.Format) bool {
	return d.number == alu.F32 && d.scale == 0 && !d.clamp && f.Round == hsaco.RoundNearestEven
}

// merge returns a register's new content.
func (d *destination) merge(old uint32, v int64) uint32 {
	field := uint32(1<<d.width-1) << d.shift
	switch d.rest {
	case extendSign:
		return uint32(alu.Number{Kind: alu.Signed, Bits: d.width}.Extend(uint64(v))) << d.shift
	case keepRest:
		return old&^field | uint32(v)<<d.shift&field
	}
	return uint32(v) << d.shift & field
}

func (d *destination) storeVector(w *wave, results *column, exec uint64) {
	low := w.vector(d.reg)
	switch d.width {
	case 32:
		for lane := range simd.Each(exec) {
			low[lane] = uint32(results[lane])
		}
	case 64:
		high := w.vector(d.reg + 1)
		for lane := range simd.Each(exec) {
			low[lane], high[lane] = uint32(results[lane]), uint32(results[lane]>>32)
		}
	default:
		for lane := range simd.Each(exec) {
			low[lane] = d.merge(low[lane], results[lane])
		}
	}
}

func (d *destination) storeScalar(w *wave, v int64) {
	if d.width < 32 {
		v = int64(d.merge(w.S[d.reg], v))
	}
	w.setScalar(d.reg, d.width == 64, uint64(v))
}
