package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Print returns the module as text that LLVM reads. Dead globals are left
// out, and a body that is not loaded yet shows as a declaration.
func Print(m *ir.Module) []byte {
	p := newPrinter(m)
	for _, g := range m.Globals {
		if !g.Dead && g.Func == nil {
			p.variable(g)
		}
	}
	for _, g := range m.Globals {
		if !g.Dead && g.Func != nil {
			p.put("\n")
			p.function(g.Func)
		}
	}
	p.trailer()
	body := p.out
	p.out = nil
	p.header()
	return append(p.out, body...)
}

// FuncString returns one function, in whatever state a pass has left it.
func FuncString(f *ir.Func) string {
	p := newPrinter(f.Module)
	p.inline = true
	p.function(f)
	return string(p.out)
}

// InstString returns one instruction, or a constant or parameter with its
// type, named as FuncString would name it.
func InstString(f *ir.Func, v ir.Value) string {
	p := newPrinter(f.Module)
	p.inline = true
	p.enterFunc(f)
	if v = p.resolve(v); v != ir.None && f.Inst(v).Block != ir.NoBlock {
		p.instruction(v)
	} else {
		p.typed(v)
	}
	return string(p.out)
}

// BlockString returns a block's name with its %, as FuncString would give it.
func BlockString(f *ir.Func, b ir.Block) string {
	p := newPrinter(f.Module)
	p.enterFunc(f)
	return p.block(b)
}

// TypeString returns the spelling of a type.
func TypeString(m *ir.Module, t ir.Type) string {
	p := printer{m: m}
	p.typ(t)
	return string(p.out)
}

// GlobalString returns a global's name with its @.
func GlobalString(m *ir.Module, g *ir.Global) string {
	p := printer{m: m}
	p.global(g)
	return string(p.out)
}

type printer struct {
	m   *ir.Module
	out []byte
	// inline prints attributes and metadata in place, not by number.
	inline bool

	structs     []ir.Type
	structNames map[ir.Type]string
	takenNames  map[string]bool
	numbered    int                  // structs without a name
	unnamed     map[ir.Symbol]string // globals without one

	groups, nodes, intrinsics numbering

	pool           *ir.Pool
	f              *ir.Func
	values, blocks []string
	lanes          map[ir.Value][]string // the steps of each OpBuildVector
}

// A numbering numbers distinct texts in the order of their first use.
type numbering struct {
	texts   []string
	numbers map[string]int
}

func (n *numbering) of(text string) string {
	i, known := n.numbers[text]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int{}
		}
		i, n.numbers[text], n.texts = len(n.texts), len(n.texts), append(n.texts, text)
	}
	return strconv.Itoa(i)
}

func newPrinter(m *ir.Module) *printer { return &printer{m: m, pool: &m.Inits} }

func (p *printer) put(texts ...string) {
	for _, text := range texts {
		p.out = append(p.out, text...)
	}
}

func (p *printer) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *printer) putIf(cond bool, texts ...string) {
	if cond {
		p.put(texts...)
	}
}

// capture returns what write prints, instead of printing it.
func (p *printer) capture(write func()) string {
	start := len(p.out)
	write()
	text := string(p.out[start:])
	p.out = p.out[:start]
	return text
}

// escape writes the bytes that are not plain in hexadecimal.
func escape(s string, isPlain func(i int, c byte) bool) string {
	var out []byte
	for i, c := range []byte(s) {
		if isPlain(i, c) {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, `\%02X`, c)
		}
	}
	return string(out)
}

func quote(s string) string {
	return `"` + escape(s, func(_ int, c byte) bool { return ' ' <= c && c <= '~' && c != '"' && c != '\\' }) + `"`
}

// identifier quotes a name if it needs that.
func identifier(name string) string {
	for i := range len(name) {
		if !isNameByte(name[i]) || i == 0 && (isDigit(name[0]) || name[0] == '$' || name[0] == '-') {
			return quote(name)
		}
	}
	return name
}

// unique returns name, with a suffix if it is taken, and takes it.
func unique(taken map[string]bool, name string) string {
	for taken[name] {
		name += "." + strconv.Itoa(len(taken))
	}
	taken[name] = true
	return identifier(name)
}

func (p *printer) header() {
	for _, line := range [...][2]string{
		{"source_filename", p.m.SourceName}, {"target datalayout", p.m.DataLayout}, {"target triple", p.m.Triple},
	} {
		p.putIf(line[1] != "", line[0], " = ", quote(line[1]), "\n")
	}
	p.putIf(len(p.structs) > 0, "\n")
	for ; len(p.structs) > 0; p.structs = p.structs[1:] { // a body may name more
		p.put(p.structNames[p.structs[0]], " = type ")
		p.structBody(p.m.Types.Of(p.structs[0]))
		p.put("\n")
	}
	p.put("\n")
}

func (p *printer) trailer() {
	for _, declaration := range p.intrinsics.texts {
		p.put("\ndeclare ", declaration, "\n")
	}
	for i, group := range p.groups.texts {
		p.putIf(i == 0, "\n")
		p.printf("attributes #%d = {%s }\n", i, group)
	}
	p.putIf(len(p.m.Named) > 0, "\n")
	for _, list := range p.m.Named {
		p.put(metadataName(list.Name), " = ", p.tupleText(list.Items), "\n")
	}
	for i, node := range p.nodes.texts {
		p.putIf(i == 0, "\n")
		p.printf("!%d = %s\n", i, node)
	}
}

func (p *printer) global(g *ir.Global) {
	if g.Name != "" {
		p.put("@", identifier(g.Name))
		return
	}
	if p.unnamed == nil { // LLVM wants them numbered in the order of printing
		p.unnamed = map[ir.Symbol]string{}
		for _, isFunc := range [...]bool{false, true} {
			for _, other := range p.m.Globals {
				if other.Name == "" && !other.Dead && isFunc == (other.Func != nil) {
					p.unnamed[other.Symbol] = strconv.Itoa(len(p.unnamed))
				}
			}
		}
	}
	p.put("@", p.unnamed[g.Symbol])
}

func (p *printer) linkage(g *ir.Global) {
	p.putIf(g.Linkage != ir.External || g.Func == nil && g.Init == ir.None, linkageWords[g.Linkage], " ")
	p.putIf(g.DSOLocal && !g.Linkage.IsLocal() && g.Visibility == ir.Default, "dso_local ")
	p.putIf(g.Visibility != ir.Default && !g.Linkage.IsLocal(), visibilityWords[g.Visibility], " ")
}

func (p *printer) variable(g *ir.Global) {
	p.global(g)
	p.put(" = ")
	p.linkage(g)
	p.putIf(g.Unnamed != ir.AddrSignificant, unnamedWords[g.Unnamed], " ")
	if g.IsAlias {
		p.put("alias ")
		p.typ(g.ValueType)
		p.put(", ")
		if op := p.pool.Op(g.Init); op == ir.OpGlobal {
			p.typed(g.Init)
		} else {
			p.value(g.Init)
		}
		p.put("\n")
		return
	}
	p.putIf(g.Space != 0, spaceText(g.Space), " ")
	p.putIf(g.ExternallyInitialized, "externally_initialized ")
	p.putIf(g.Constant, "constant ")
	p.putIf(!g.Constant, "global ")
	if p.typ(g.ValueType); g.Init != ir.None {
		p.put(" ")
		p.value(g.Init)
	}
	p.putIf(g.NoSanitizeAddress, ", no_sanitize_address")
	p.properties(g, ", ")
	p.attachments(g, ", ")
	p.put("\n")
}

func (p *printer) properties(g *ir.Global, separator string) {
	p.putIf(g.Section != "", separator, "section ", quote(g.Section))
	p.putIf(g.Align != 0, separator, "align ", strconv.FormatUint(g.Align, 10))
}

func (p *printer) attachments(g *ir.Global, separator string) {
	for _, list := range g.Metadata {
		p.put(separator, metadataName(list.Name), " ", p.node(p.tupleText(list.Items)))
	}
}

func (p *printer) function(f *ir.Func) {
	p.enterFunc(f)
	defined := len(f.Blocks) > 0
	if defined {
		p.put("define ")
		p.linkage(f.Global)
	} else {
		p.put("declare")
		p.attachments(f.Global, " ")
		p.put(" ")
		declared := *f.Global
		if declared.Linkage != ir.ExternWeak {
			declared.Linkage = ir.External
		}
		p.linkage(&declared)
	}
	p.signature(f)
	p.putIf(f.Unnamed != ir.AddrSignificant, " ", unnamedWords[f.Unnamed])
	p.putIf(f.Space != 0, " ", spaceText(f.Space))
	p.funcAttrs(f.Attrs)
	p.properties(f.Global, " ")
	if defined {
		p.attachments(f.Global, " ")
		p.body()
	}
	p.put("\n")
}

func (p *printer) signature(f *ir.Func) {
	signature := f.Signature()
	p.resultOf(&f.Site, signature.Elem)
	p.global(f.Global)
	p.put("(")
	for i, t := range signature.Fields {
		p.putIf(i > 0, ", ")
		p.typ(t)
		p.attrs(f.AttrsOf(i))
		if len(f.Blocks) > 0 && i < len(f.Params) {
			p.put(" ", p.values[f.Params[i]])
		}
	}
	p.putIf(signature.Variadic && len(signature.Fields) > 0, ", ")
	p.putIf(signature.Variadic, "...")
	p.put(")")
}

// resultOf prints what precedes the name in a declaration or a call.
func (p *printer) resultOf(site *ir.Site, t ir.Type) {
	conv := "cc " + strconv.Itoa(int(site.Conv))
	for _, w := range convWords {
		if w.conv == site.Conv {
			conv = w.word
		}
	}
	p.putIf(site.Conv != ir.ConvC, conv, " ")
	if len(site.ResultAttrs) > 0 {
		p.put(p.capture(func() { p.attrs(site.ResultAttrs) })[1:], " ")
	}
	p.typ(t)
	p.put(" ")
}

func (p *printer) funcAttrs(attrs ir.Attrs) {
	if p.inline {
		p.attrs(attrs)
	} else if len(attrs) > 0 {
		text := p.capture(func() { p.attrs(attrs.Without("alignstack")) })
		if a, ok := attrs.Get("alignstack"); ok { // a group spells it differently
			text += fmt.Sprintf(" alignstack=%d", a.Int)
		}
		p.put(" #", p.groups.of(text))
	}
}

// attrs prints each attribute after a space.
func (p *printer) attrs(attrs ir.Attrs) {
	for _, a := range attrs {
		switch {
		case a.Quoted:
			p.put(" ", quote(a.Key))
			p.putIf(a.Value != "", "=", quote(a.Value))
		case a.Key == "align":
			p.printf(" align %d", a.Int)
		case a.Key == "memory":
			p.put(" memory(", memoryText(a.Int), ")")
		case a.Key == "range":
			bits := a.Type.Bits()
			p.printf(" range(i%d %d, %d)", bits, ir.SignExtend(a.Range.Lo, bits), ir.SignExtend(a.Range.Hi, bits))
		case a.Type != ir.Void:
			p.put(" ", a.Key, "(")
			p.typ(a.Type)
			p.put(")")
		case a.Int != 0:
			p.printf(" %s(%d)", a.Key, a.Int)
		default:
			p.put(" ", a.Key)
			p.putIf(a.Value != "", "(", a.Value, ")")
		}
	}
}

func memoryText(effects uint64) string {
	other := effects >> 6 & 3
	var parts []string
	if other != 0 || effects == 0 {
		parts = append(parts, accessWords[other])
	}
	for i, location := range locationWords {
		if access := effects >> (2 * i) & 3; access != other {
			parts = append(parts, location+": "+accessWords[access])
		}
	}
	return strings.Join(parts, ", ")
}

func metadataName(name string) string {
	return "!" + escape(name, func(i int, c byte) bool { return isNameByte(c) && (i > 0 || !isDigit(c)) })
}

// node returns a reference to the tuple with the given text.
func (p *printer) node(tuple string) string {
	if p.inline {
		return tuple
	}
	return "!" + p.nodes.of(tuple)
}

func (p *printer) tupleText(items []ir.Meta) string {
	texts := make([]string, len(items))
	for i, item := range items {
		switch {
		case item.IsTuple:
			texts[i] = p.node(p.tupleText(item.Items))
		case item.IsPoison:
			texts[i] = p.capture(func() { p.typ(item.Type) }) + " poison"
		case item.Type != ir.Void:
			texts[i] = TypeString(p.m, item.Type) + " " + scalarText(item.Type, item.Int)
		default:
			texts[i] = "!" + quote(item.Text)
		}
	}
	return "!{" + strings.Join(texts, ", ") + "}"
}
