package randkernel

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// IR returns the program as LLVM IR text, without its dead statements. Its
// first line describes the input, for [LaunchOf].
func (p *Program) IR() []byte {
	text := p.functions[len(p.functions)-1].ssa()
	for _, f := range slices.Backward(p.functions[:len(p.functions)-1]) {
		if mentions(text, f.name) {
			text = f.ssa() + "\n" + text
		}
	}
	for _, g := range p.globals {
		if mentions(text, g.name) {
			text = g.text + "\n" + text
		}
	}
	comments := p.input.comment()
	if p.target != "" {
		comments += fmt.Sprintf(targetFormat, p.target)
	}
	return []byte(comments + "target triple = \"amdgcn-amd-amdhsa\"\n\n" + text + loopMetadata(text))
}

func mentions(text, name string) bool {
	return slices.ContainsFunc([]string{"(", ",", " ", "\n"}, func(end string) bool {
		return strings.Contains(text, "@"+name+end)
	})
}

// values gives the SSA value that each variable holds at some point.
type values map[*variable]string

func (v values) of(x *variable) string {
	if value, ok := v[x]; ok {
		return value
	}
	return x.initial
}

type printer struct {
	strings.Builder
	blocks  []*block
	preds   map[*block][]*block
	needed  map[*statement]bool
	liveIn  map[*block][]*variable
	in, out map[*block]values
}

func (f *function) ssa() string {
	p := &printer{blocks: f.reachable()}
	p.preds = predecessors(p.blocks)
	p.findLive()
	p.placePhis()
	p.WriteString(expand(f.header, "", f.params, nil) + " {\n")
	for _, b := range p.blocks {
		p.block(b)
	}
	return p.String() + "}\n"
}

// findLive finds the statements that matter, and the variables that they need
// on entry to each block.
func (p *printer) findLive() {
	p.needed, p.liveIn = make(map[*statement]bool), make(map[*block][]*variable)
	assigned := make(map[*variable]int) // to order them by
	for _, b := range p.blocks {
		for _, s := range b.statements {
			if s.dst != nil && assigned[s.dst] == 0 {
				assigned[s.dst] = len(assigned) + 1
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(p.blocks) {
			live := p.liveAbove(b)
			maps.DeleteFunc(live, func(v *variable, _ bool) bool { return assigned[v] == 0 })
			if len(live) > len(p.liveIn[b]) {
				changed = true
				p.liveIn[b] = slices.SortedFunc(maps.Keys(live), func(x, y *variable) int { return assigned[x] - assigned[y] })
			}
		}
	}
}

func (p *printer) liveAbove(b *block) map[*variable]bool {
	live := map[*variable]bool{b.exit.value: true}
	for _, target := range b.exit.targets {
		for _, v := range p.liveIn[target] {
			live[v] = true
		}
	}
	for _, s := range slices.Backward(b.statements) {
		if s.effect || s.dst != nil && live[s.dst] {
			p.needed[s] = true
			delete(live, s.dst)
			for _, arg := range s.args {
				live[arg] = true
			}
		}
	}
	return live
}

// placePhis assumes that the edges into a block agree on a variable until they
// are seen not to.
func (p *printer) placePhis() {
	p.in, p.out = make(map[*block]values), make(map[*block]values)
	for changed := true; changed; {
		changed = false
		for i, b := range p.blocks {
			in := p.merge(b)
			if i > 0 && in == nil || p.out[b] != nil && maps.Equal(in, p.in[b]) {
				continue
			}
			out := values{}
			maps.Copy(out, in)
			for _, s := range b.statements {
				p.assign(s, out)
			}
			p.in[b], p.out[b], changed = in, out, true
		}
	}
}

// merge returns nil if no predecessor has been visited.
func (p *printer) merge(b *block) (in values) {
	for _, pred := range p.preds[b] {
		out := p.out[pred]
		if out == nil {
			continue
		}
		if in == nil {
			in = values{}
		}
		for i, v := range p.liveIn[b] {
			value, phi := out.of(v), phiName(b, i)
			if other, ok := in[v]; ok && other != value || p.in[b][v] == phi {
				value = phi
			}
			in[v] = value
		}
	}
	return in
}

func phiName(b *block, i int) string { return fmt.Sprintf("%%p%d.%d", b.id, i) }

func (s *statement) name() string { return "%v" + strconv.Itoa(s.id) }

func (p *printer) assign(s *statement, current values) {
	switch {
	case !p.needed[s] || s.dst == nil:
	case s.text == "":
		current[s.dst] = current.of(s.args[0])
	default:
		current[s.dst] = s.name()
	}
}

func (p *printer) block(b *block) {
	fmt.Fprintf(p, "b%d:\n", b.id)
	for i, v := range p.liveIn[b] {
		if p.in[b][v] != phiName(b, i) || v.typ == void {
			continue
		}
		var edges []string
		for _, pred := range p.preds[b] {
			edges = append(edges, fmt.Sprintf("[ %s, %%b%d ]", p.out[pred].of(v), pred.id))
		}
		fmt.Fprintf(p, "  %s = phi %s %s\n", phiName(b, i), v.typ, strings.Join(edges, ", "))
	}
	current := values{}
	maps.Copy(current, p.in[b])
	for _, s := range b.statements {
		if p.needed[s] && s.text != "" {
			fmt.Fprintf(p, "  %s\n", strings.ReplaceAll(expand(s.text, s.name(), s.args, current), "\n", "\n  "))
		}
		p.assign(s, current)
	}
	fmt.Fprintf(p, "  %s\n", expand(b.exit.text(), "", []*variable{b.exit.value}, current))
}

func (e *exit) text() string {
	switch {
	case len(e.targets) == 0 && e.value == nil:
		return "ret void"
	case len(e.targets) == 0:
		return "ret #0"
	case len(e.targets) == 1:
		return fmt.Sprintf("br label %%b%d", e.targets[0].id)
	case e.cases == nil:
		return fmt.Sprintf("br #0, label %%b%d, label %%b%d%s", e.targets[0].id, e.targets[1].id, e.metadata)
	}
	text := fmt.Sprintf("switch #0, label %%b%d [", e.targets[0].id)
	for i, n := range e.cases {
		text += fmt.Sprintf(" %s %d, label %%b%d", e.value.typ, n, e.targets[i+1].id)
	}
	return text + " ]"
}

var placeholder = regexp.MustCompile(`\$d|[$#]\d+`)

// expand replaces $d by dst, $N by an argument, and #N by its type and it.
func expand(text, dst string, args []*variable, current values) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		n, err := strconv.Atoi(match[1:])
		switch {
		case err != nil:
			return dst
		case match[0] == '#':
			return args[n].typ.String() + " " + current.of(args[n])
		}
		return current.of(args[n])
	})
}
