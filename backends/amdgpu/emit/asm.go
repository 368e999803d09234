package emit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An assembler reads one piece of inline assembly. Its instructions get waits
// and hazard remedies like any others, and its labels start blocks.
type assembler struct {
	*Emitter
	at       ir.Pos
	labels   []label // each with the block that it starts
	branches []label // each with the block that it ends
}

type label struct {
	name  string
	block int32
}

func (e *Emitter) inlineAsm(in *mir.Inst) error {
	a := assembler{Emitter: e, at: in.Pos}
	e.asmCount++
	e.nextIsVerbatim = true
	g := &e.src.Groups[in.Extra]
	e.copyAGPRs(g, true)
	if err := a.assemble(g); err != nil {
		return e.src.IR.Errorf(asmCall(e.src.IR, in.Pos), "inline assembly: %v", err)
	}
	e.copyAGPRs(g, false)
	for _, r := range g.Clobbers {
		if r.IsAGPR() {
			e.f.Named.Add(listing.Run{First: r, End: r + 1})
		}
	}
	return nil
}

// copyAGPRs fills the AGPRs of the sources, or empties those of the destinations.
func (e *Emitter) copyAGPRs(g *mir.Group, sources bool) {
	for i, o := range slices.Concat(g.Dst, g.Src)[:len(g.AGPRs)] {
		for j := isa.Reg(0); g.AGPRs[i] != 0 && j < isa.Reg(o.N) && sources == (i >= len(g.Dst)); j++ {
			if agpr, vgpr := isa.R(g.AGPRs[i]+j, 1), isa.R(o.At+j, 1); sources {
				e.f.Put(e.f.New(isa.V_ACCVGPR_WRITE_B32, agpr, vgpr))
			} else {
				e.f.Put(e.f.New(isa.V_ACCVGPR_READ_B32, vgpr, agpr))
			}
		}
	}
}

// asmCall finds the call of inline assembly at pos, or returns None.
func asmCall(f *ir.Func, pos ir.Pos) ir.Value {
	for v := range f.Instructions {
		if args := f.Args(v); pos != 0 && f.Inst(v).Pos == pos && f.Op(v) == ir.OpCall && f.Op(args[len(args)-1]) == ir.OpAsm {
			return v
		}
	}
	return ir.None
}

func (a *assembler) assemble(g *mir.Group) error {
	text, err := a.expand(g)
	if err != nil {
		return err
	}
	for line := range strings.Lines(withoutComments(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := a.line(line); err != nil {
			return fmt.Errorf("%q: %w", line, err)
		}
	}
	for _, branch := range a.branches {
		to, ok := a.find(branch)
		if !ok {
			return fmt.Errorf("a branch must name a label of the same statement, and %q is none", branch.name)
		}
		a.f.Blocks[branch.block].Succs[0] = to
	}
	return nil
}

// expand substitutes the operands into the template.
func (a *assembler) expand(g *mir.Group) (string, error) {
	var out strings.Builder
	for rest := g.Text; ; {
		before, after, found := strings.Cut(rest, "$")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		var field string
		switch {
		case strings.HasPrefix(after, "$"):
			out.WriteByte('$')
			rest = after[1:]
			continue
		case strings.HasPrefix(after, "{"):
			if field, rest, found = strings.Cut(after[1:], "}"); !found {
				return "", errors.New("${ is not closed")
			}
		default:
			rest = strings.TrimLeft(after, digits)
			field = after[:len(after)-len(rest)]
		}
		text, ok := a.field(g, field)
		if !ok {
			return "", fmt.Errorf("${%s} is not one of its operands, or has a modifier that does not suit it", field)
		}
		out.WriteString(text)
	}
}

const digits = "0123456789"

func (a *assembler) field(g *mir.Group, field string) (string, bool) {
	switch field {
	case ":uid":
		return strconv.Itoa(a.asmCount), true
	case ":comment":
		return ";", true
	case ":private":
		return ".L", true
	}
	number, modifier, _ := strings.Cut(field, ":")
	operands := slices.Concat(g.Dst, g.Src)
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(operands) {
		return "", false
	}
	o := operands[i]
	if i < len(g.AGPRs) && g.AGPRs[i] != 0 {
		o.At = g.AGPRs[i]
	}
	switch {
	case o.Kind == mir.Physical:
		return o.At.Text(a.f.Target.Gen, int(o.N)), modifier == "" || modifier == "r"
	case !o.IsConstant():
		return "", false
	case modifier == "n":
		return strconv.FormatInt(-int64(a.src.Bits(o)), 10), true
	default:
		return strconv.FormatInt(int64(a.src.Bits(o)), 10), modifier == "" || modifier == "c"
	}
}

func withoutComments(text string) string {
	var out strings.Builder
	for text != "" {
		switch {
		case text[0] == ';' || strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
			out.WriteByte('\n')
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
			out.WriteByte(' ')
		default:
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String()
}

func (a *assembler) line(line string) error {
	for {
		name, rest, found := strings.Cut(line, ":")
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			break
		}
		if strings.Trim(name, digits) != "" && slices.ContainsFunc(a.labels, func(l label) bool { return l.name == name }) {
			return errors.New("the label is defined twice")
		}
		next := int32(len(a.f.Blocks)) + 1
		a.endBlock(next, listing.NoBlock)
		a.labels, line = append(a.labels, label{name, next}), strings.TrimSpace(rest)
	}
	switch words := strings.Fields(line); {
	case len(words) == 0:
		return nil
	case line[0] == '.':
		return errors.New("directives are not supported")
	case len(words) == 2 && strings.Contains(strings.ToLower(words[0]), "branch"):
		return a.instruction(words[0]+" 0", words[1])
	}
	return a.instruction(line, "")
}

func (a *assembler) instruction(text, target string) error {
	parsed, err := isa.Parse(a.f.Target.Arch(), text)
	if err != nil {
		parsed, err = isa.Parse(a.f.Target.Arch(), foldArithmetic(text))
	}
	if err != nil {
		return err
	}
	if t := a.f.Target; !t.Supports(parsed.Op) {
		return fmt.Errorf("%s does not have the instruction, and @%s uses it", t.Name, a.src.IR.Origin(asmCall(a.src.IR, a.at)).Name)
	}
	if parsed.Op == isa.S_SET_VGPR_MSB {
		return errors.New("the compiler sets the high bits of VGPRs' numbers: write the whole number, such as v300")
	}
	in := a.f.Blank(parsed.Op)
	in.Inst, in.Kind = parsed, listing.Verbatim
	if in.Op == isa.S_BRANCH {
		a.branches = append(a.branches, label{target, a.endBlock(listing.NoBlock, listing.NoBlock)})
		return nil
	}
	a.f.Put(a.f.Describe(in))
	if in.Op.Is(isa.Branch) {
		a.branches = append(a.branches, label{target, a.endBlock(listing.NoBlock, int32(len(a.f.Blocks))+1)})
	}
	return nil
}

// find returns the block that a branch leads to. The names 1b and 1f mean the
// nearest label 1 backwards and forwards.
func (a *assembler) find(branch label) (block int32, found bool) {
	for _, l := range a.labels {
		numbered := strings.Trim(l.name, digits) == ""
		switch {
		case !numbered && branch.name == l.name, numbered && branch.name == l.name+"f" && l.block > branch.block:
			return l.block, true
		case numbered && branch.name == l.name+"b" && l.block <= branch.block:
			block, found = l.block, true
		}
	}
	return block, found
}
