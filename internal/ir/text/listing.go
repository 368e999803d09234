package text

import "github.com/wavec-dev/wavec/internal/ir"

// Listing is a function's text in pieces, named as FuncString names them.
type Listing struct {
	Name   string   // with its @
	Header string   // "define" and the signature
	Labels []string // by block
	Names  []string // by value, with their %; empty for a constant

	p *printer
}

// List returns the listing of f, which is good until f changes.
func List(f *ir.Func) *Listing {
	p := newPrinter(f.Module)
	p.inline = true
	p.enterFunc(f)
	l := &Listing{Name: p.capture(func() { p.global(f.Global) }), Names: p.values, p: p}
	l.Header = "define " + p.capture(func() { p.linkage(f.Global); p.signature(f) })
	for _, label := range p.blocks {
		l.Labels = append(l.Labels, label[1:])
	}
	return l
}

// Value is like InstString, and takes no longer for a long function.
func (l *Listing) Value(v ir.Value) string {
	if l.p.f.Inst(v).Block == ir.NoBlock {
		return l.p.capture(func() { l.p.typed(v) })
	}
	return l.p.capture(func() { l.p.instruction(v) })
}
