package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

var testProcessors = []string{"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1150/64", "gfx1200", "gfx1200/64", "gfx1250"}

// testWord returns a word of one of several kinds, so that recipes both run and decline.
func testWord(r *rand.Rand, kind int) uint32 {
	switch kind {
	case 0:
		return r.Uint32()
	case 1:
		return uint32(r.IntN(70) - 3)
	case 2:
		return uint32(edgeFloat(r, &alu.Single))
	case 3:
		return uint32(edgeFloat(r, &alu.Half)<<16 | edgeFloat(r, &alu.Half))
	case 4:
		return choose(r.IntN(2) == 0, uint32(edgeFloat(r, &alu.Double)>>32), 0)
	case 5:
		return [...]uint32{0, 1 << 31, math.MaxUint32, 1, math.MaxInt32, 0x0c0d0407, 0x3f800000, 0x8000, 0x7f817f81}[r.IntN(9)]
	case 6:
		return uint32(alu.Half.Narrow(r.NormFloat64())<<16 | alu.Half.Narrow(r.NormFloat64()))
	}
	return math.Float32bits(float32(math.Ldexp(r.NormFloat64(), r.IntN(12)-4)))
}

const wordKinds = 8

// The host's vector instructions give the bits that the portable code does, for
// every vector instruction, with modifiers, in several modes and under any mask.
func TestHostAgreesWithPortable(t *testing.T) {
	best := simd.Host
	if best == simd.Portable {
		t.Skip("needs AVX2")
	}
	defer func() { simd.Host = best }()
	r := rand.New(rand.NewPCG(5, 6))
	var pools [wordKinds][1 << 12]uint32
	for kind := range pools {
		for i := range pools[kind] {
			pools[kind][i] = testWord(r, kind)
		}
	}
	for _, processor := range testProcessors {
		w, vectorized := newBareWave(t, processor, ""), 0
		modes := [...]uint32{w.mode.Register, w.mode.Register &^ (3 << alu.ModeDenormShift), w.mode.Register | 5, 0}
		for _, code := range isatest.Ops(w.arch) {
			if !code.Format().IsVALU() {
				continue
			}
			matrix := code.Is(isa.MatrixOp)
			for _, in := range isatest.Legal(w.arch, code, choose(code == isa.V_DUAL, 200, choose(matrix, 2, 5))) {
				o := w.prepare(&op{Inst: in})
				if o.byLane == nil && (!matrix || o.Op == isa.Invalid) {
					continue
				}
				for round := range choose(matrix, 2, 2*wordKinds) {
					w.mode = alu.NewFloatMode(modes[choose(round < 12, round/wordKinds, r.IntN(len(modes)))], w.gen.fixedNaNRules)
					w.scramble(r, o, pools[choose(matrix, 6*round, round%wordKinds)][:])
					if diff := w.compareLevels(o, choose(r.IntN(2) == 0, best, simd.AVX2)); diff != "" {
						t.Errorf("%s: %s in mode %#x: %s", processor, in.Text(w.arch), w.mode.Register, diff)
						break
					}
					vectorized += int(bit(o.fused != nil && len(o.fused.steps) > 0))
				}
			}
		}
		if vectorized < 5000 {
			t.Errorf("%s: only %d runs had a program", processor, vectorized)
		}
	}
}

func vectorOperands(o *op) (regs []isa.Reg) {
	for _, operand := range slices.Concat(o.Dst[:], o.Src[:]) {
		for i := range isa.Reg(operand.N) {
			if operand.Kind == isa.Register && operand.Reg >= isa.V0 {
				regs = append(regs, operand.Reg+i)
			}
		}
	}
	return regs
}

// scramble gives o new inputs, and all lanes, some lanes or few.
func (w bareWave) scramble(r *rand.Rand, o *op, pool []uint32) {
	copy(w.S[:], pool[r.IntN(len(pool)-len(w.S)):])
	w.S[isa.Null] = 0
	for _, reg := range vectorOperands(o) {
		copy(w.vector(reg)[:], pool[r.IntN(len(pool)-maxLanes):])
	}
	if r.IntN(2) == 0 {
		w.setMask(isa.VCC, 0)
	}
	w.setMask(isa.Exec, [...]uint64{math.MaxUint64, r.Uint64(), 1 << r.IntN(w.waveSize), 0x11 << r.IntN(28)}[r.IntN(4)])
}

// compareLevels runs o twice from the same state, and describes the first difference.
func (w bareWave) compareLevels(o *op, level simd.Level) string {
	regs, scalars := vectorOperands(o), w.S
	snapshot := func() (values []lanes) {
		for _, reg := range regs {
			values = append(values, *w.vector(reg))
		}
		return values
	}
	before := snapshot()
	simd.Host = simd.Portable
	choose(o.byLane != nil, o.byLane, o.run)(w.wave, o)
	want, wantScalars := snapshot(), w.S
	for i, reg := range regs {
		*w.vector(reg) = before[i]
	}
	w.S, simd.Host = scalars, level
	o.run(w.wave, o)
	for i, got := range snapshot() {
		for lane := range w.waveSize {
			if got[lane] != want[i][lane] {
				var inputs []uint32
				for _, reg := range before {
					inputs = append(inputs, reg[lane])
				}
				return fmt.Sprintf("lane %d has %#x, want %#x, from %#x", lane, got[lane], want[i][lane], inputs)
			}
		}
	}
	return choose(w.S != wantScalars, "the masks differ", "")
}

// The series for exp and log round as the math package's functions do.
func TestSeriesAgreeWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	w := newBareWave(t, "gfx942", "v_exp_f32 v1, v2; v_log_f32 v1, v2")
	for _, o := range []*op{w.single(w.first), w.single(w.successor(w.first))} {
		for range 4000 {
			for lane := range maxLanes {
				x := r.NormFloat64() * float64(lane)
				w.v[2][lane] = math.Float32bits(float32(choose(o.pc == w.first.pc, x, math.Exp2(x/4))))
			}
			if diff := w.compareLevels(o, simd.Host); diff != "" {
				t.Fatalf("%v: %s", o.Op, diff)
			}
		}
	}
}
