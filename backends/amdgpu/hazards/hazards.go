// Package hazards separates the instructions that the hardware does not keep
// apart by itself, and works round errata.
//
// A hazard is a row of rules: a first instruction, a second one that must not
// follow too soon, and a remedy. The first opens a window, which closes once the
// longest gap has passed. The open windows are the facts of a forward data-flow
// analysis, so a row holds across branches. On CDNA, for example,
//
//	v_readfirstlane_b32 s0, v0          ; opens VALUWriteSGPRVMEMRead, of 5 wait states
//	s_cbranch_scc0 next                 ; 1 has passed
//	next: global_load_dword v1, v2, s[0:1]
//
// gets an s_nop 3 before the load.
//
// The hardware knows nothing of functions, so a hazard also holds across a call
// or a return. As in Mesa's ACO, and unlike in LLVM, a function closes its windows
// before either.
package hazards

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A window is a rule's first instruction, while a second can still come too soon.
type window struct {
	rule       *rule
	first      *listing.Inst
	age, marks uint8
}

type state struct {
	windows []window
	sgprs   sgprState
}

// A fix is what one instruction needs around it.
type fix struct {
	nops, idles   uint8
	remedies      remedy
	before, after waitSet
}

// A Fixer holds the working memory of the pass.
type Fixer struct {
	f *listing.Func
	state
	rules       []*rule
	firsts      listing.Kind // of any of the rules
	tracksSGPRs bool

	entries []state // of each block
	starts  []int32
	fixes   []fix
	clause  clause
}

// Run inserts the remedies into a function that has been laid out.
func (p *Fixer) Run(f *listing.Func) {
	p.reset(f)
	if len(p.rules) == 0 && !p.tracksSGPRs && p.replayedUnits() == 0 {
		return
	}
	n := len(f.Blocks)
	p.entries, p.starts = slices.Grow(p.entries[:0], n)[:n], f.Number(p.starts)
	p.fixes = dense.Zeroed(p.fixes, int(p.starts[n]))
	for b := range p.entries {
		p.entries[b] = state{windows: p.entries[b].windows[:0]}
	}
	if !f.Kernel {
		p.entries[0].sgprs.read = allSGPRs
		p.entries[0].windows = p.arrive(p.entries[0].windows)
	}
	f.Solve(p.visit, p.flow)
	for b := range f.Blocks {
		p.rewrite(b)
	}
}

// reset picks the rules that the target has and the function can provoke.
func (p *Fixer) reset(f *listing.Func) {
	t := f.Target
	p.f, p.rules, p.firsts, p.clause = f, p.rules[:0], 0, clause{}
	for i := range rules {
		r := &rules[i]
		opens, matters := f.Kinds&r.first != 0 || r.atCalls == arriver, f.Kinds&r.second != 0 || r.atCalls == leaver && f.Kinds&leaves != 0
		if opens && matters && t.Has(r.on) && (t.Wave64 || !r.wave64) {
			p.rules, p.firsts = append(p.rules, r), p.firsts|r.first
		}
	}
	p.tracksSGPRs = t.Has(feature.SGPRReadHazard) || t.Has(feature.MaskWriteHazard) && t.Wave64
}

// replayedUnits returns the units whose clauses may be replayed whole. XCNT guards vector accesses one by one.
func (p *Fixer) replayedUnits() listing.Kind {
	switch {
	case !p.f.Target.MayReplay():
		return 0
	case p.f.Target.Has(feature.TranslationCounter):
		return listing.SMEM
	}
	return listing.SMEM | listing.VMEM
}

// arrive adds the windows that another function may have left open.
func (p *Fixer) arrive(open []window) []window {
	for _, r := range p.rules {
		if r.atCalls == arriver {
			open = append(open, window{rule: r})
		}
	}
	return open
}

func (p *Fixer) visit(b int32) {
	p.windows, p.sgprs = append(p.windows[:0], p.entries[b].windows...), p.entries[b].sgprs
	fixes := p.fixes[p.starts[b]:]
	for i, in := range p.f.Blocks[b].Insts {
		var x fix
		if len(p.windows) > 0 {
			x = p.check(in)
			p.pass(in.Kind, waitStates(in))
		}
		if in.Is(p.firsts) {
			for _, r := range p.rules {
				if in.Is(r.first) {
					p.windows = append(p.windows, window{rule: r, first: in})
				}
			}
		}
		if in.Is(listing.Call) {
			p.windows = p.arrive(p.windows[:0])
		}
		switch {
		case !p.tracksSGPRs:
		case p.f.Target.Has(feature.SGPRReadHazard):
			x.before |= p.sgprs.stepReads(in)
		default:
			x.after = p.sgprs.stepMasks(in)
		}
		fixes[i] = x
	}
}

func (p *Fixer) flow(to int32) bool {
	entry := &p.entries[to]
	changed := entry.sgprs.join(&p.sgprs)
	for _, w := range p.windows {
		if !slices.Contains(entry.windows, w) {
			entry.windows, changed = append(entry.windows, w), true
		}
	}
	return changed
}

// check returns the remedies that in needs, and lets them take effect.
func (p *Fixer) check(in *listing.Inst) (x fix) {
	for _, w := range p.windows {
		if !in.Is(w.rule.second | leaves) {
			continue
		}
		switch short := (pair{p, w, in}).gap() - int(w.age); {
		case short <= 0:
		case w.rule.remedy == nops:
			x.nops = max(x.nops, uint8(short))
		case w.rule.remedy == idleVALU:
			x.idles = max(x.idles, uint8(short))
		default:
			x.remedies |= w.rule.remedy
		}
	}
	for range x.idles {
		p.pass(valu, 1)
	}
	if x.nops > 0 {
		p.pass(listing.Control, int(x.nops))
	}
	if x.remedies != 0 {
		// Each of these closes every window that asks for it.
		p.windows = slices.DeleteFunc(p.windows, func(w window) bool { return w.rule.remedy&x.remedies != 0 })
	}
	if x.remedies&drainVALU != 0 {
		x.before = 1 << isa.VaVdst
	}
	return x
}

// gap returns the ticks that must lie between the two. If the second is a jump to
// another function, it answers for whatever that may do first.
func (p pair) gap() (ticks int) {
	switch r := p.rule; {
	case p.second.Is(r.second):
		ticks = r.gap(p)
	case r.atCalls == leaver:
		ticks = int(r.longest)
	}
	switch {
	case p.rule.clock != 0:
	case p.second.Is(listing.Call):
		ticks -= 2 // the jump, and the wait with which every function starts
	case p.second.Is(listing.Return):
		ticks--
	}
	return ticks
}

func waitStates(in *listing.Inst) int {
	if in.Op == isa.S_NOP {
		return int(in.Offset&(longestNop-1)) + 1
	}
	return 1
}

const longestNop = 16

// pass ages the windows by one instruction, and drops those that it closes.
func (p *Fixer) pass(kind listing.Kind, ticks int) {
	kept := p.windows[:0]
	for _, w := range p.windows {
		r := w.rule
		switch {
		case r.clock == 0:
			w.age += uint8(ticks)
		case kind&r.clock != 0:
			w.age++
		}
		if kind&r.marks != 0 && w.marks < mostMarks {
			w.marks++
		}
		if w.age < r.longest && kind&r.ends == 0 && (r.endingMarks == 0 || w.marks < r.endingMarks) {
			kept = append(kept, w)
		}
	}
	p.windows = kept
}

func (p *Fixer) rewrite(b int) {
	f, block, fixes := p.f, &p.f.Blocks[b], p.fixes[p.starts[b]:]
	replayed := p.replayedUnits()
	for i, in := range block.Insts {
		x := fixes[i]
		if replayed != 0 && p.clause.mustBreak(in, in.Kind&replayed, x.nops > 0) {
			x.nops = 1
		}
		if x != (fix{}) {
			p.putRemedies(x, in)
		}
		f.Put(in)
		p.putWait(x.after)
	}
	block.Insts = f.Take()
}

func (p *Fixer) putRemedies(x fix, in *listing.Inst) {
	f := p.f
	for left := int32(x.nops); left > 0; left -= longestNop {
		f.Put(f.Immediate(isa.S_NOP, min(left, longestNop)-1))
	}
	p.putWait(x.before)
	for range x.idles {
		f.Put(f.Immediate(isa.V_NOP, 0))
	}
	if x.remedies&moveSource != 0 {
		f.Put(f.New(isa.V_MOV_B32, in.Src[0], in.Src[0]))
	}
	if x.remedies&rewriteVCC != 0 {
		f.Put(f.New(isa.S_MOV_B64, isa.R(isa.VCC, 2), isa.R(isa.VCC, 2)))
	}
}

// A waitSet has the bit 1<<k for each isa.DepCounter k that must reach zero.
type waitSet uint8

func (p *Fixer) putWait(w waitSet) {
	if w == 0 {
		return
	}
	d := isa.NoDepctr
	for k := range isa.NumDepCounters {
		if w>>k&1 != 0 {
			d = d.With(k, 0)
		}
	}
	p.f.Put(p.f.Immediate(isa.S_WAITCNT_DEPCTR, int32(d)))
}
