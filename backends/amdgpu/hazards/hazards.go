// Package hazards separates the instructions that the hardware does not keep
// apart by itself. A hazard is a row: a first instruction, a second one that
// must not follow too soon, and a remedy. The first instructions that are still
// recent flow forwards over the graph, so a row holds across branches.
package hazards

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A threat is a rule's first instruction, while it can still do harm.
type threat struct {
	rule       *rule
	first      *listing.Inst
	age, marks uint8
}

type state struct {
	threats []threat
	sgprs   sgprState
}

// A fix is what one instruction needs around it.
type fix struct {
	nops          uint8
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
	if len(p.rules) == 0 && !p.tracksSGPRs && !f.Target.MayReplay() {
		return
	}
	n := len(f.Blocks)
	p.entries, p.starts = slices.Grow(p.entries[:0], n)[:n], f.Number(p.starts)
	p.fixes = dense.Zeroed(p.fixes, int(p.starts[n]))
	for b := range p.entries {
		p.entries[b] = state{threats: p.entries[b].threats[:0]}
	}
	if !f.Kernel {
		p.entries[0].sgprs.read = allSGPRs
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
		if r.on>>t.Gen&1 != 0 && (t.Wave64 || !r.wave64) && f.Kinds&r.first != 0 && f.Kinds&r.second != 0 {
			p.rules, p.firsts = append(p.rules, r), p.firsts|r.first
		}
	}
	p.tracksSGPRs = t.Gen == isa.GFX12 || rdna3>>t.Gen&1 != 0 && t.Wave64
}

func (p *Fixer) visit(b int32) {
	p.threats, p.sgprs = append(p.threats[:0], p.entries[b].threats...), p.entries[b].sgprs
	fixes := p.fixes[p.starts[b]:]
	for i, in := range p.f.Blocks[b].Insts {
		var x fix
		if len(p.threats) > 0 {
			x = p.check(in)
			p.pass(in.Kind, waitStates(in))
		}
		if in.Is(p.firsts) {
			for _, r := range p.rules {
				if in.Is(r.first) {
					p.threats = append(p.threats, threat{rule: r, first: in})
				}
			}
		}
		switch {
		case !p.tracksSGPRs:
		case p.f.Target.Gen == isa.GFX12:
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
	for _, t := range p.threats {
		if !slices.Contains(entry.threats, t) {
			entry.threats, changed = append(entry.threats, t), true
		}
	}
	return changed
}

// check returns the remedies that in needs, and lets them take effect.
func (p *Fixer) check(in *listing.Inst) (x fix) {
	for _, t := range p.threats {
		if !in.Is(t.rule.second) {
			continue
		}
		if short := t.rule.gap(pair{p, t, in}) - int(t.age); short > 0 && t.rule.remedy == nops {
			x.nops = max(x.nops, uint8(short))
		} else if short > 0 {
			x.remedies |= t.rule.remedy
		}
	}
	if x.nops > 0 {
		p.pass(listing.Control, int(x.nops))
	}
	if x.remedies != 0 {
		// Each of these cures every threat that asks for it.
		p.threats = slices.DeleteFunc(p.threats, func(t threat) bool { return t.rule.remedy&x.remedies != 0 })
	}
	if x.remedies&drainVALU != 0 {
		x.before = 1 << isa.VaVdst
	}
	return x
}

func waitStates(in *listing.Inst) int {
	if in.Op == isa.S_NOP {
		return int(in.Offset&(longestNop-1)) + 1
	}
	return 1
}

const longestNop = 16

// pass ages the threats by one instruction, and drops those that it ends.
func (p *Fixer) pass(kind listing.Kind, ticks int) {
	kept := p.threats[:0]
	for _, t := range p.threats {
		r := t.rule
		switch {
		case r.clock == everything:
			t.age += uint8(ticks)
		case kind&r.clock != 0:
			t.age++
		}
		if kind&r.marks != 0 && t.marks < mostMarks {
			t.marks++
		}
		if t.age < r.life && kind&r.ends == 0 && (r.endingMarks == 0 || t.marks < r.endingMarks) {
			kept = append(kept, t)
		}
	}
	p.threats = kept
}

func (p *Fixer) rewrite(b int) {
	f, block, fixes := p.f, &p.f.Blocks[b], p.fixes[p.starts[b]:]
	replays := f.Target.MayReplay()
	for i, in := range block.Insts {
		x := fixes[i]
		if replays && p.clause.mustBreak(in, x.nops > 0) {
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
	if x.remedies&idleVALU != 0 {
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

// A clause is a run of memory instructions of one unit. After a page fault the
// whole run may be replayed, so none of it may overwrite a source of any of it.
type clause struct {
	unit          listing.Kind
	loads         bool
	overlaps      bool
	read, written listing.RegSet
}

// mustBreak adds in, and reports whether it has to start a new clause that
// nothing separates from the old one yet.
func (c *clause) mustBreak(in *listing.Inst, separated bool) bool {
	unit := in.Kind & (listing.SMEM | listing.VMEM)
	if unit == 0 {
		c.unit = 0
		return false
	}
	continues, own := unit == c.unit && !separated, listing.Overlap(in.Writes(), in.Reads())
	breaks := continues && c.loads &&
		(in.Is(listing.Stores) || own || c.overlaps || c.written.Meets(in.Reads()) || c.read.Meets(in.Writes()))
	if breaks || !continues {
		*c = clause{unit: unit}
	}
	c.overlaps = c.overlaps || own || c.read.Meets(in.Writes())
	for _, run := range in.Reads() {
		c.read.Add(run)
	}
	for _, run := range in.Writes() {
		c.written.Add(run)
		c.loads = true
	}
	return breaks
}
