package engine

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

// crowd moves an instruction's vector registers to the first few, so that operands and neighbours share them.
func crowd(arch isa.Arch, in isa.Inst) isa.Inst {
	crowded := in
	for i := range immediate {
		if o := crowded.Operand(i); o.Reg >= isa.V0 {
			o.Reg = o.Reg&^255 | o.Reg%4
		}
	}
	_, err := isa.Size(arch, &crowded)
	return choose(err == nil, crowded, in)
}

// Superinstructions leave the registers and counts that their instructions do one by one, lane by lane.
func TestFusingChangesNothing(t *testing.T) {
	const length = 6
	r := rand.New(rand.NewPCG(9, 10))
	for _, processor := range testProcessors {
		w, fused := newBareWave(t, processor, ""), 0
		var all []isa.Inst
		for _, code := range isatest.Ops(w.arch) {
			for _, in := range isatest.Legal(w.arch, code, choose(code == isa.V_DUAL, 100, 5)*int(bit(traitsOf(code).fusible))) {
				if w.try(in) == nil {
					all = append(all, crowd(w.arch, in))
				}
			}
		}
		r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		for run := range slices.Chunk(all, length) {
			w.load(t, run)
			w.compareFused(t, r, run)
			fused += int(bit(w.first.fused != nil && w.first.fused.length > 2))
		}
		if fused < 50 {
			t.Errorf("%s: only %d runs were fused", processor, fused)
		}
	}
}

// Each scalar step gives the result and SCC of its instruction, also at the edges of its type.
func TestScalarStepsAgreeWithPortable(t *testing.T) {
	if simd.Host == simd.Portable {
		t.Skip("needs AVX2")
	}
	r := rand.New(rand.NewPCG(11, 12))
	for _, processor := range testProcessors {
		w, stepped := newBareWave(t, processor, ""), map[isa.Op]bool{}
		w.v = w.v[:5] // for short snapshots
		for _, code := range isatest.Ops(w.arch) {
			for _, in := range isatest.Legal(w.arch, code, 12*int(bit(code.Format().IsSALU() && traitsOf(code).fusible))) {
				if w.try(in) != nil {
					continue
				}
				w.load(t, []isa.Inst{in})
				for range 24 {
					if w.compareFused(t, r, []isa.Inst{in}); w.first.fused == nil {
						break
					}
					stepped[code] = true
				}
			}
		}
		if len(stepped) < 60 {
			t.Errorf("%s: only %d operations had steps", processor, len(stepped))
		}
	}
}

// compareFused runs the loaded instructions both ways, from a random state.
func (w bareWave) compareFused(t *testing.T, r *rand.Rand, run []isa.Inst) {
	t.Helper()
	kind := r.IntN(wordKinds)
	for _, words := range [][]uint32{w.S[:isa.Null], w.S[isa.M0:], w.v[0][:], w.v[1][:], w.v[2][:], w.v[3][:], w.v[4][:]} {
		for i := range words {
			words[i] = testWord(r, kind)
		}
	}
	w.SCC = r.IntN(2) == 0
	w.setMask(isa.Exec, choose(r.IntN(2) == 0, w.allLanes, r.Uint64()))
	start, steps := w.snapshot(), uint64(len(run))+1
	got := w.finalState(start, func() { w.advance(steps, steps) })
	want := w.finalState(start, func() { w.runByLane(len(run) + 1) })
	if got.s != want.s || got.scc != want.scc || got.counters != want.counters || !slices.Equal(got.v, want.v) {
		var text []string
		for _, in := range run {
			text = append(text, in.Text(w.arch))
		}
		t.Fatalf("%v: the results differ after\n%s", w.arch, strings.Join(text, "\n"))
	}
}

// load replaces the wave's code. It ends well before its segment does, so that the decoder uses patterns.
func (w *bareWave) load(t *testing.T, run []isa.Inst) {
	run = slices.Concat(run, slices.Repeat([]isa.Inst{{Op: isa.S_ENDPGM}}, 4))
	text := &w.code.Object.Segments[0]
	text.Data = nil
	for i := range run {
		var err error
		if text.Data, err = isa.Encode(w.arch, text.Data, &run[i]); err != nil {
			t.Fatal(err)
		}
	}
	clear(w.ops)
	w.page, w.text = nil, *text
	w.first = w.at(text.Addr)
}

type waveSnapshot struct {
	counters
	s   [isa.ExecHi + 2]uint32
	v   []lanes
	scc bool
}

func (w bareWave) snapshot() waveSnapshot {
	return waveSnapshot{w.counters, w.S, slices.Clone(w.v), w.SCC}
}

func (w bareWave) finalState(from waveSnapshot, run func()) waveSnapshot {
	w.counters, w.S, w.SCC, w.next, w.state, w.group.live = from.counters, from.s, from.scc, w.first, running, 1
	copy(w.v, from.v)
	w.keepingFile(run)
	return w.snapshot()
}

func (w bareWave) runByLane(n int) {
	for o := w.first; n > 0; o, n = w.successor(o), n-1 {
		one := w.single(o)
		w.steps++
		w.executed[one.unit]++
		choose(one.byLane != nil, one.byLane, one.run)(w.wave, one)
	}
}
