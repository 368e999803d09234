package explain

import (
	"cmp"
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// Builder makes a Report. It looks at the module before inference rewrites
// it, and then listens to the back end.
type Builder struct {
	m      *ir.Module
	target analysis.Target
	model  *analysis.SpaceModel
	report Report

	listings map[*ir.Func]*text.Listing
	newlines [][]uint32 // by source, once needed
	anchors  []int      // by symbol: the number of a variable, or of a function's value zero

	// marked describes each access that the back end may speak of.
	marked []Offset
	mu     sync.Mutex
	told   map[int]Offset
}

// New describes the generic accesses of m. The facts are nil if m has no
// generic pointer, and must otherwise be able to explain themselves.
func New(m *ir.Module, name string, target analysis.Target, facts *analysis.SpaceFacts, withPage bool) *Builder {
	b := &Builder{
		m: m, target: target, model: target.Spaces(), report: Report{Target: name, Accesses: []Access{}, Offsets: []Offset{}},
		listings: map[*ir.Func]*text.Listing{}, newlines: make([][]uint32, len(m.Sources)), told: map[int]Offset{},
	}
	next := 1
	for _, g := range m.Globals {
		b.anchors = append(b.anchors, next)
		if next++; g.Func != nil {
			next += g.Func.NumValues()
		}
	}
	for _, f := range m.Funcs() {
		for access := range analysis.Accesses(f, b.model.Generic) {
			b.addAccess(f, access, facts.Versions(f))
		}
	}
	if withPage {
		b.report.page = b.newPage(facts)
	}
	return b
}

// Report returns all that is known so far.
func (b *Builder) Report() *Report {
	b.report.Offsets = b.report.Offsets[:0]
	for i := range b.marked {
		if o, ok := b.told[i]; ok {
			b.report.Offsets = append(b.report.Offsets, o)
		}
	}
	return &b.report
}

func (b *Builder) addAccess(f *ir.Func, access analysis.Access, versions []*analysis.Version) {
	i := slices.IndexFunc(versions, func(v *analysis.Version) bool {
		_, ok := b.model.ForAccess(v.Through(access), access.Writes)
		return !ok
	})
	if i < 0 {
		b.report.Inferred++
		return
	}
	version, spaces := versions[i], versions[i].Through(access)&b.model.Members
	a := Access{Place: b.place(f, access.Inst), Operand: "address", Spaces: b.names(spaces), Chains: []Chain{}}
	if n, _ := analysis.Addresses(f, access.Inst); n == 2 {
		a.Operand = [...]string{"destination", "source"}[access.Arg]
	}
	for space := range spaces.All() {
		steps := version.Why(f.Arg(access.Inst, access.Arg), access.Inst, ir.Space(space))
		chain, cause := b.chain(steps, space)
		a.Advice = cmp.Or(a.Advice, cause.advice)
		if same := slices.IndexFunc(a.Chains, func(c Chain) bool { return slices.Equal(c.Steps, chain.Steps) }); same >= 0 {
			a.Chains[same].Spaces = append(a.Chains[same].Spaces, chain.Spaces...)
		} else {
			a.Chains = append(a.Chains, chain)
		}
	}
	switch {
	case a.Advice != "":
	case spaces == 0:
		a.Advice = spaceCauses[analysis.FromInteger].advice
	case version.OverBudget():
		a.Advice = budgetAdvice
	default:
		a.Advice = mixedAdvice
	}
	b.report.Accesses = append(b.report.Accesses, a)
}

func (b *Builder) names(spaces analysis.Spaces) []string {
	names := []string{}
	for space := range (spaces & b.model.Members).All() {
		names = append(names, b.model.Names[space])
	}
	return names
}

func (b *Builder) chain(steps []analysis.Step, space int) (Chain, wording) {
	cause := causeOf(steps[len(steps)-1])
	c := Chain{Spaces: []string{b.model.Names[space]}, Cause: cause.id, Reason: cause.reason}
	for _, step := range steps {
		c.Steps = append(c.Steps, b.step(step))
	}
	return c, cause
}

func causeOf(last analysis.Step) wording {
	if last.Cause == analysis.UnseenCaller && last.Func.IsKernel() {
		return kernelArgument
	}
	return spaceCauses[last.Cause]
}

func (b *Builder) step(s analysis.Step) Place {
	if s.Global == nil {
		return b.place(s.Func, s.Value)
	}
	p := b.locate(ir.Position{Source: s.Global.Source, Offset: s.Global.Offset})
	p.IR = text.GlobalString(b.m, s.Global)
	return p
}

func (b *Builder) listing(f *ir.Func) *text.Listing {
	if b.listings[f] == nil {
		b.listings[f] = text.List(f)
	}
	return b.listings[f]
}

func (b *Builder) anchor(f *ir.Func, v ir.Value) int { return b.anchors[f.Symbol] + int(v) }

func (b *Builder) place(f *ir.Func, v ir.Value) Place {
	at := ir.Position{Source: f.Source, Offset: f.Offset}
	if pos := f.Inst(v).Pos; pos != 0 {
		at = f.Positions[pos-1]
	} else if f.IsConstant(v) {
		at.Offset = 0
	}
	p := b.locate(at)
	if p.Function, p.IR = f.Name, b.listing(f).Value(v); !f.IsConstant(v) {
		p.anchor = b.anchor(f, v)
	}
	return p
}

func (b *Builder) locate(at ir.Position) Place {
	if at.Line != 0 {
		return Place{File: b.m.Sources[at.File].Name, Line: int(at.Line), Column: int(at.Column)}
	}
	source := b.m.Sources[at.Source]
	if at.Offset == 0 {
		return Place{File: source.Name}
	}
	if b.newlines[at.Source] == nil {
		b.newlines[at.Source] = []uint32{}
		for i, c := range source.Text {
			if c == '\n' {
				b.newlines[at.Source] = append(b.newlines[at.Source], uint32(i))
			}
		}
	}
	before, _ := slices.BinarySearch(b.newlines[at.Source], at.Offset)
	return Place{File: source.Name, Line: before + 1}
}

// MarkAccesses gives each access a position that stands for its description,
// which it keeps through the passes that follow. Their errors lose their place.
func (b *Builder) MarkAccesses() {
	for _, f := range b.m.Funcs() {
		first, positions := len(b.marked), []ir.Value(nil)
		for v := range f.Instructions {
			if n, _ := analysis.Addresses(f, v); n > 0 {
				b.marked = append(b.marked, Offset{Place: b.place(f, v), Steps: b.derivation(f, f.Arg(v, 0))})
				positions = append(positions, v)
			}
		}
		for i, v := range positions {
			f.Inst(v).Pos = f.AddPosition(ir.Position{Source: markSource, Offset: uint32(first + i)})
		}
	}
}

// markSource is the source of a position that MarkAccesses made.
const markSource = ^uint32(0)

// derivation lists the nearest steps of an address, each with its computed indices.
func (b *Builder) derivation(f *ir.Func, p ir.Value) []Place {
	const most = 8
	steps := []Place{b.place(f, p)}
	for ; len(steps) < most && !f.IsConstant(p) && (f.Op(p) == ir.OpGEP || f.Op(p) == ir.OpAddrSpaceCast); p = f.Arg(p, 0) {
		for _, index := range f.Args(p)[1:] {
			if !f.IsConstant(index) {
				steps = append(steps, b.place(f, index))
			}
		}
		steps = append(steps, b.place(f, f.Arg(p, 0)))
	}
	return steps
}

// Unfolded notes what the back end says of one access. It is safe for concurrent use.
func (b *Builder) Unfolded(f *ir.Func, u isel.Unfolded) {
	if u.Pos == 0 || f.Positions[u.Pos-1].Source != markSource {
		return
	}
	i, cause := int(f.Positions[u.Pos-1].Offset), offsetCauses[u.Why]
	o := b.marked[i]
	o.Space, o.Bytes, o.Cause, o.Reason, o.Advice = b.model.Names[u.Space], u.Offset, cause.id, cause.reason, cause.advice
	b.mu.Lock()
	defer b.mu.Unlock()
	// One access may become several, which are reported in any order.
	if old, ok := b.told[i]; !ok || cmp.Or(cmp.Compare(o.Bytes, old.Bytes), cmp.Compare(o.Space+o.Cause, old.Space+old.Cause)) < 0 {
		b.told[i] = o
	}
}
