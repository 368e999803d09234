package mirtest

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

var (
	// A word may hold a string, a list or a tuple, with its spaces.
	word     = regexp.MustCompile(`;.*|(?:"(?:[^"\\]|\\.)*"|\[[^]]*]|{[^}]*}|[^\s,;])+`)
	virtual  = regexp.MustCompile(`^([%$])([sv])(\d+)$`)
	physical = regexp.MustCompile(`^(exec|vcc|m0|null|scc|[sva])(?:(\d*)|\[(\d+):(\d+)])$`)
)

type parser struct {
	t    testing.TB
	f    *mir.Func
	line string
}

// Parse reads what mir.Func.String writes. A semicolon starts a comment, and a
// budget that is left out is the target's own. The function is a kernel unless
// its frame has a base.
func Parse(t testing.TB, text string) *mir.Func {
	t.Helper()
	p := parser{t: t, f: new(mir.Func)}
	for p.line = range strings.Lines(text) {
		words := word.FindAllString(p.line, -1)
		if n := len(words); n > 0 && words[n-1][0] == ';' {
			words = words[:n-1]
		}
		switch {
		case len(words) == 0:
		case words[0] == "target":
			p.header(words[1], words[2:])
		case words[0] == fmt.Sprintf("b%d:", len(p.f.Blocks)):
			p.block(words[1:])
		case len(words) == 4 && words[2] == "phi":
			b := p.current()
			b.Phis = append(b.Phis, mir.Phi{Dst: p.reg(words[0]), Args: p.regs(words[3])})
		default:
			p.current().Insts = append(p.current().Insts, p.inst(words))
		}
	}
	return p.f
}

func (p *parser) require(ok bool, problem string) {
	if !ok {
		p.t.Fatalf("%s: %s", problem, p.line)
	}
}

func (p *parser) current() *mir.Block {
	p.require(len(p.f.Blocks) > 0, "no block has begun")
	return &p.f.Blocks[len(p.f.Blocks)-1]
}

func (p *parser) header(id string, settings []string) {
	t, err := target.Parse(id)
	p.require(err == nil, "unknown target")
	if len(settings) > 0 && settings[0] == "wave64" {
		t.Wave64, settings = true, settings[1:]
	}
	t.Optimize = true
	p.f.Reset(&ir.Func{Global: new(ir.Global), Site: ir.Site{Conv: ir.ConvAMDGPUKernel}}, t)
	for _, setting := range settings {
		if base, ok := strings.CutPrefix(setting, "base:"); ok {
			p.f.Frame.Base, _ = p.operand(base)
			p.f.IR.Conv = ir.ConvC
		} else {
			p.set(setting, p.f)
		}
	}
}

func (p *parser) block(words []string) {
	p.require(len(words) >= 3 && words[1] == "->", "a block needs its edges")
	b := mir.Block{Loop: -1}
	p.assign(reflect.ValueOf(&b.Preds).Elem(), words[0])
	p.assign(reflect.ValueOf(&b.Succs).Elem(), words[2])
	for _, setting := range words[3:] {
		p.set(setting, &b)
	}
	p.f.Blocks = append(p.f.Blocks, b)
}

func (p *parser) inst(words []string) (in mir.Inst) {
	var group mir.Group
	var mods isa.Mods
	if group.Dst, words = p.operands(words); len(group.Dst) > 0 {
		p.require(len(words) > 1 && words[0] == "=", "an operation is missing")
		words = words[1:]
	}
	for in.Op = isa.Invalid + 1; mir.OpName(in.Op) != words[0]; in.Op++ {
		p.require(mir.OpName(in.Op) != "", "unknown operation")
	}
	group.Src, words = p.operands(words[1:])
	for _, setting := range words {
		switch name, value, _ := strings.Cut(setting, ":"); name {
		case "extra":
			p.assign(reflect.ValueOf(&in.Extra).Elem(), value)
		case "callee":
			group.Callee = &ir.Func{Global: new(ir.Global)}
			p.assign(reflect.ValueOf(&group.Callee.Name).Elem(), value)
		default:
			p.set(setting, &in, &mods, &group)
		}
	}
	if in.HasGroup() {
		in.Extra = p.f.AddGroup(group)
		return in
	}
	p.require(copy(in.Dst[:], group.Dst)+copy(in.Src[:], group.Src) == len(group.Dst)+len(group.Src), "too many operands")
	if mods != (isa.Mods{}) {
		in.Extra = p.f.AddMods(mods)
	}
	return in
}

// set gives a value to the first of the structures that has the setting.
func (p *parser) set(setting string, structures ...any) {
	wanted, value, _ := strings.Cut(setting, ":")
	for _, s := range structures {
		for name, field := range mir.Settings(s) {
			if name == wanted {
				p.assign(field, value)
				return
			}
		}
	}
	p.require(false, "unknown setting "+wanted)
}

func (p *parser) assign(field reflect.Value, text string) {
	switch field.Kind() {
	case reflect.Bool:
		field.SetBool(true)
	case reflect.String:
		s, err := strconv.Unquote(text)
		p.require(err == nil, "bad string")
		field.SetString(s)
	case reflect.Slice, reflect.Array:
		for i, element := range strings.Fields(strings.Trim(text, "[]")) {
			if field.Kind() == reflect.Slice {
				field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
			}
			p.assign(field.Index(i), element)
		}
	default:
		n, err := strconv.ParseInt(text, 0, 64)
		field.Set(reflect.ValueOf(n).Convert(field.Type()))
		for ; err != nil && fmt.Sprint(field) != text; n++ { // a type that prints names
			p.require(n < 1<<8, "bad value "+text)
			field.Set(reflect.ValueOf(n + 1).Convert(field.Type()))
		}
	}
}

// operands reads operands for as long as the words are some.
func (p *parser) operands(words []string) (list []mir.Operand, rest []string) {
	for ; len(words) > 0; words = words[1:] {
		o, ok := p.operand(words[0])
		if !ok {
			break
		}
		list = append(list, o)
	}
	return list, words
}

func (p *parser) operand(text string) (mir.Operand, bool) {
	if bits, err := strconv.ParseUint(text, 0, 64); err == nil {
		return p.f.Imm64(bits), true
	}
	if !strings.ContainsAny(text[:1], "%$_{") {
		o, ok := physicalOperand(text)
		return o, ok || text == "off"
	}
	names, pin, isPinned := strings.Cut(text, "@")
	o := p.f.Tuple(p.regs(names)...)
	if isPinned {
		at, ok := physicalOperand(pin)
		p.require(ok, "bad pin")
		o = o.Pin(at.At)
	}
	return o, true
}

func physicalOperand(text string) (mir.Operand, bool) {
	m := physical.FindStringSubmatch(text)
	if m == nil {
		return mir.Operand{}, false
	}
	base := map[string]isa.Reg{"s": isa.S0, "v": isa.V0, "a": isa.A0}[m[1]]
	for _, special := range mir.SpecialRegs {
		if special.Name == m[1] {
			base = special.Reg
		}
	}
	first, _ := strconv.Atoi(m[2] + m[3])
	last, _ := strconv.Atoi(m[2] + m[4])
	return mir.Fixed(base+isa.Reg(first), last-first+1), true
}

func (p *parser) regs(text string) (regs []mir.Reg) {
	for name := range strings.FieldsSeq(strings.Trim(text, "{}")) {
		regs = append(regs, p.reg(name))
	}
	return regs
}

func (p *parser) reg(name string) mir.Reg {
	if name == "_" {
		return mir.NoReg
	}
	m := virtual.FindStringSubmatch(name)
	p.require(m != nil, "bad register "+name)
	r, _ := strconv.Atoi(m[3])
	for len(p.f.Regs) <= r {
		p.f.NewReg(mir.SGPR)
	}
	p.f.Regs[r] = mir.RegInfo{Bank: mir.Bank(strings.Index("sv", m[2])), Mutable: m[1] == "$"}
	return mir.Reg(r)
}
