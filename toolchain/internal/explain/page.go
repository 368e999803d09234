package explain

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

//go:embed page.html
var pageTemplate string

// page is what page.html shows. Its script sets all of it as text, never as markup.
type page struct {
	Summary   string         `json:"summary"`
	Findings  []finding      `json:"findings"`
	Functions []pageFunction `json:"functions"`
	// Links are the steps of all chains, which share their tails. The first is unused.
	Links []link `json:"links"`
}

type finding struct {
	Anchor   int           `json:"anchor"`
	Where    string        `json:"where"`
	Headline string        `json:"headline"`
	Advice   string        `json:"advice"`
	Chains   []chainOnPage `json:"chains"`
}

type pageFunction struct {
	Header string `json:"header"`
	Lines  []line `json:"lines"`
}

// line is a label, which has no anchor, a parameter or an instruction.
type line struct {
	Anchor int           `json:"anchor,omitempty"`
	Name   string        `json:"name,omitempty"`
	IR     string        `json:"ir"`
	Fact   string        `json:"fact,omitempty"`
	Mixed  bool          `json:"mixed,omitempty"`
	Chains []chainOnPage `json:"chains,omitempty"`
}

type chainOnPage struct {
	Title string `json:"title"`
	First int    `json:"first"`
}

type link struct {
	Anchor int    `json:"anchor,omitempty"`
	IR     string `json:"ir"`
	Where  string `json:"where"`
	Next   int    `json:"next,omitempty"`
	Reason string `json:"reason,omitempty"` // in the last
}

// HTML returns the report as one page that needs nothing else. The Builder must
// have been asked for a page.
func (r *Report) HTML() ([]byte, error) {
	p := r.page
	p.Summary, p.Findings = r.summary(), []finding{}
	known := map[link]int{}
	for _, a := range r.Accesses {
		f := finding{Anchor: a.anchor, Where: a.where(), Headline: a.headline(), Advice: a.Advice}
		for _, c := range a.Chains {
			f.Chains = append(f.Chains, chainOnPage{oneOf(c.Spaces), p.addChain(known, c.Steps, "which "+c.Reason)})
		}
		p.Findings = append(p.Findings, f)
	}
	for _, o := range r.Offsets {
		chain := chainOnPage{"the address", p.addChain(known, o.Steps, o.Reason)}
		p.Findings = append(p.Findings, finding{o.anchor, o.where(), o.headline(), o.Advice, []chainOnPage{chain}})
	}
	data, err := json.Marshal(p) // which escapes <, > and &
	return []byte(strings.Replace(pageTemplate, "{{data}}", string(data), 1)), err
}

// addChain returns the first link of a chain.
func (p *page) addChain(known map[link]int, steps []Place, reason string) (next int) {
	for _, s := range slices.Backward(steps) {
		l := link{s.anchor, s.IR, s.where(), next, reason}
		if next, reason = known[l], ""; next == 0 {
			next, known[l], p.Links = len(p.Links), len(p.Links), append(p.Links, l)
		}
	}
	return next
}

// pageMaker lists functions with their facts.
type pageMaker struct {
	*Builder
	page  *page
	known map[link]int
	// heads remembers the tail of each chain as that of the value where it starts.
	heads map[head]int
}

type head struct{ anchor, space int }

func (b *Builder) newPage(facts *analysis.SpaceFacts) *page {
	m := pageMaker{b, &page{Functions: []pageFunction{}, Links: make([]link, 1)}, map[link]int{}, map[head]int{}}
	for _, f := range b.m.Funcs() {
		var versions []*analysis.Version
		if facts != nil {
			versions = facts.Versions(f)
		}
		m.page.Functions = append(m.page.Functions, pageFunction{b.listing(f).Header, m.lines(f, versions)})
	}
	return m.page
}

func (m *pageMaker) lines(f *ir.Func, versions []*analysis.Version) (lines []line) {
	listing, ints := m.listing(f), analysis.Integers(f, cfg.New(f), m.target)
	defer ints.Release()
	add := func(values []ir.Value) {
		for _, v := range slices.Backward(values) {
			l := line{Anchor: m.anchor(f, v), Name: listing.Names[v], IR: listing.Value(v)}
			switch t := f.Type(v); {
			case t == ir.Ptr(m.model.Generic):
				m.describePointer(&l, v, versions)
			case t.IsInt() && !t.IsVector() && t.Bits() <= 64:
				l.Fact = describeInteger(ints.Of(v), t.Bits())
			}
			lines = append(lines, l)
		}
	}
	// Backwards, so that long chains come first and short ones are their tails.
	for b, block := range slices.Backward(f.Blocks) {
		add(block.Insts)
		lines = append(lines, line{IR: listing.Labels[b] + ":"})
	}
	add(f.Params)
	slices.Reverse(lines)
	return lines
}

func describeInteger(x lattice.Int, width int) string {
	all := lattice.AnyInt(width)
	switch n, isConstant := x.Constant(); {
	case isConstant:
		return fmt.Sprint(n)
	case x.Unsigned.Hi-x.Unsigned.Lo <= all.Unsigned.Hi/2:
		return fmt.Sprintf("%d to %d", x.Unsigned.Lo, x.Unsigned.Hi)
	case uint64(x.Signed.Hi-x.Signed.Lo) <= all.Unsigned.Hi/2:
		return fmt.Sprintf("%d to %d", x.Signed.Lo, x.Signed.Hi)
	}
	return ""
}

// describePointer gives a line the spaces of v in each copy of its function.
func (m *pageMaker) describePointer(l *line, v ir.Value, versions []*analysis.Version) {
	var facts []string
	var explained analysis.Spaces
	for _, version := range versions {
		spaces := version.Of(v) & m.model.Members
		fact := oneOf(m.names(spaces))
		switch _, ok := m.model.Only(spaces); {
		case spaces == 0:
			fact = "null or undefined"
		case spaces == m.model.Members:
			fact, l.Mixed = "any space", true
		case !ok:
			l.Mixed = true
		}
		if !slices.Contains(facts, fact) {
			facts = append(facts, fact)
		}
		for space := range (spaces &^ explained).All() {
			l.addChain(m.model.Names[space], m.chainOf(version, v, space))
		}
		explained |= spaces
	}
	l.Fact = strings.Join(facts, " | ")
}

func (l *line) addChain(space string, first int) {
	if i := slices.IndexFunc(l.Chains, func(c chainOnPage) bool { return c.First == first }); i >= 0 {
		l.Chains[i].Title += " or " + space
	} else {
		l.Chains = append(l.Chains, chainOnPage{space, first})
	}
}

func (m *pageMaker) chainOf(version *analysis.Version, v ir.Value, space int) int {
	if first := m.heads[head{m.anchor(version.Func, v), space}]; first != 0 {
		return first
	}
	steps := version.Why(v, v, ir.Space(space))
	chain, _ := m.chain(steps, space)
	first := m.page.addChain(m.known, chain.Steps, "which "+chain.Reason)
	for i, at := 0, first; i < len(steps) && !steps[i].Holder; i, at = i+1, m.page.Links[at].Next {
		m.heads[head{chain.Steps[i].anchor, space}] = at
	}
	return first
}
