package builtin

import (
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// param is what a mangled name says about a parameter and the IR does not.
type param struct {
	elem      ir.Type // the number or vector that it is or points to; Void for any other
	unsigned  bool
	class     string // the name of any other type that it is or points to
	isPointer bool
}

// demangle splits an Itanium name of a function outside any namespace. Any other
// name is returned whole. The parameters end at the first that is not understood.
func demangle(symbol string) (name string, params []param, mangled bool) {
	rest, ok := strings.CutPrefix(symbol, "_Z")
	d := demangler{rest: rest}
	if name = d.name(); !ok || name == "" {
		return symbol, nil, false
	}
	for d.rest != "" {
		p, ok := d.param(0)
		if !ok {
			break
		}
		params = append(params, p)
	}
	return name, params, true
}

type demangler struct {
	rest string
	seen []param // what S_, S0_ and so on stand for
}

var scalars = [...]struct {
	code string
	param
}{
	{"v", param{}}, {"z", param{}}, {"b", param{elem: ir.I8, unsigned: true}},
	{"c", param{elem: ir.I8}}, {"a", param{elem: ir.I8}}, {"h", param{elem: ir.I8, unsigned: true}},
	{"s", param{elem: ir.I16}}, {"t", param{elem: ir.I16, unsigned: true}}, {"i", param{elem: ir.I32}}, {"j", param{elem: ir.I32, unsigned: true}},
	{"l", param{elem: ir.I64}}, {"m", param{elem: ir.I64, unsigned: true}}, {"x", param{elem: ir.I64}}, {"y", param{elem: ir.I64, unsigned: true}},
	{"Dh", param{elem: ir.F16}}, {"DF16_", param{elem: ir.F16}}, {"DF16b", param{elem: ir.BF16}}, {"f", param{elem: ir.F32}}, {"d", param{elem: ir.F64}},
}

func (d *demangler) take(prefix string) (ok bool) {
	d.rest, ok = strings.CutPrefix(d.rest, prefix)
	return ok
}

func (d *demangler) number() int {
	rest := strings.TrimLeft(d.rest, "0123456789")
	n, _ := strconv.Atoi(d.rest[:len(d.rest)-len(rest)])
	d.rest = rest
	return n
}

func (d *demangler) name() (name string) {
	if n := d.number(); n <= len(d.rest) {
		name, d.rest = d.rest[:n], d.rest[n:]
	}
	return name
}

func (d *demangler) qualifiers() (found bool) {
	for strings.HasPrefix(d.rest, "U") && !strings.HasPrefix(d.rest, "U7_Atomic") && d.take("U") {
		found = d.name() != ""
	}
	for d.take("r") || d.take("V") || d.take("K") {
		found = true
	}
	return found
}

func (d *demangler) param(depth int) (p param, ok bool) {
	const maxDepth = 8
	for _, s := range scalars {
		if d.take(s.code) {
			return s.param, true
		}
	}
	switch {
	case depth > maxDepth:
	case d.take("S"):
		return d.substitution()
	case d.take("Dv"):
		lanes := d.number()
		if d.take("_") && lanes <= ir.MaxLanes {
			p, ok = d.param(depth + 1)
			p.elem = ir.Vector(p.elem.Scalar(), lanes)
		}
	case d.take("P") || d.take("R"):
		p, ok = d.param(depth + 1)
		p.isPointer = true
	case d.take("U7_Atomic") || d.qualifiers():
		p, ok = d.param(depth + 1)
	case d.take("N"): // such as __spv::Scope::Flag
		if d.take("S") {
			d.substitution()
		}
		for d.name() != "" {
			d.seen = append(d.seen, param{})
		}
		return param{}, d.take("E")
	default:
		p.class = d.name()
		ok = p.class != ""
	}
	d.seen = append(d.seen, p)
	return p, ok
}

func (d *demangler) substitution() (param, bool) {
	digits, rest, ok := strings.Cut(d.rest, "_")
	index, err := strconv.ParseUint(digits, 36, 16)
	if d.rest = rest; digits != "" {
		index, ok = index+1, ok && err == nil
	}
	if !ok || index >= uint64(len(d.seen)) {
		return param{}, false
	}
	return d.seen[index], true
}
