package object

import (
	"debug/elf"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A printer writes a program as text for llvm-mc. Code is decoded from its
// bytes, so the text cannot say anything that the object does not.
type printer struct {
	*hsaco.Program
	target *target.Target
	out    []byte
}

func printProgram(program *hsaco.Program, t *target.Target) ([]byte, error) {
	p := printer{Program: program, target: t}
	p.directive(".amdgcn_target %q", p.Metadata.Target)
	p.directive(".amdhsa_code_object_version %d", p.Version)
	for _, section := range [...]hsaco.Section{hsaco.Text, hsaco.ReadOnly, hsaco.Data, hsaco.Zeroed} {
		p.out = append(p.out, '\n')
		p.directive(".section %v", section)
		for i := range p.Defs {
			if p.Defs[i].Section != section || p.Defs[i].Undefined {
				continue
			}
			if err := p.def(i); err != nil {
				return nil, err
			}
		}
		if padding := p.Target.CodePadding(); section == hsaco.Text {
			p.directive(".p2alignl %d, %#x", bits.TrailingZeros64(padding.Align), padding.Word)
			p.directive(".fill %d, 4, %#x", padding.Size/4, padding.Word)
		}
	}
	err := p.metadata()
	return p.out, err
}

func (p *printer) directive(format string, args ...any) {
	p.out = append(fmt.Appendf(append(p.out, '\t'), format, args...), '\n')
}

func (p *printer) label(name string) { p.out = append(append(p.out, name...), ":\n"...) }

func (p *printer) def(i int) error {
	d := &p.Defs[i]
	name := quoted(d.Name)
	if isAssemblers(d.Name) {
		name = p.nearName(i)
	}
	p.out = append(p.out, '\n')
	// .amdhsa_kernel does not undo escapes, so a name that needs them has its descriptor as data.
	if d.Kernel != nil && !strings.ContainsAny(d.Name, `"\`) {
		p.descriptor(d)
		return nil
	}
	p.attributes(d, name)
	names := slices.Compact([]string{name, p.nearName(i)})
	if d.Alias != nil {
		for _, name := range names {
			p.directive(".set %s, %s%+d", name, p.nearName(d.Alias.To), d.Alias.Addend)
		}
		return nil
	}
	p.directive(".p2align %d", bits.TrailingZeros64(d.Align))
	for _, name := range names {
		p.label(name)
	}
	if d.Section == hsaco.Text {
		return p.code(i)
	}
	p.data(d)
	return nil
}

func (p *printer) attributes(d *hsaco.Def, name string) {
	switch d.Bind {
	case elf.STB_GLOBAL:
		p.directive(".globl %s", name)
	case elf.STB_WEAK:
		p.directive(".weak %s", name)
	}
	switch d.Visibility {
	case elf.STV_HIDDEN:
		p.directive(".hidden %s", name)
	case elf.STV_PROTECTED:
		p.directive(".protected %s", name)
	}
	if d.Section == hsaco.Text {
		p.directive(".type %s,@function", name)
	} else {
		p.directive(".type %s,@object", name)
	}
	p.directive(".size %s, %d", name, d.Size)
}

func (p *printer) data(d *hsaco.Def) {
	if d.Bytes == nil {
		p.directive(".zero %d", d.Size)
		return
	}
	at := uint64(0)
	for _, ref := range d.Refs {
		p.bytes(d.Bytes[at:ref.At])
		if ref.Kind == hsaco.Distance64 {
			p.directive(".quad %s%+d-.", p.nearName(ref.To), ref.Addend)
		} else {
			p.directive(".quad %s%+d", p.nearName(ref.To), ref.Addend)
		}
		at = ref.At + 8
	}
	p.bytes(d.Bytes[at:])
}

func (p *printer) bytes(b []byte) {
	for line := range slices.Chunk(b, 16) {
		p.directive(".byte %s", strings.ReplaceAll(fmt.Sprintf("% #x", line), " ", ","))
	}
}

// walk calls visit for each instruction of a function, with where it starts and ends.
func (p *printer) walk(d *hsaco.Def, visit func(in *isa.Inst, start, end int)) error {
	var in isa.Inst
	for at := 0; at < len(d.Bytes); {
		size, err := isa.Decode(p.target.Arch(), d.Bytes[at:], &in)
		if err != nil {
			return diag.Bugf("cannot decode %s+%#x: %w", d.Name, at, err)
		}
		visit(&in, at, at+size)
		at += size
	}
	return nil
}

func (p *printer) code(def int) error {
	d := &p.Defs[def]
	var targets []int
	if err := p.walk(d, func(in *isa.Inst, _, end int) {
		if in.Op.Is(isa.Branch) {
			targets = append(targets, end+4*int(in.Offset))
		}
	}); err != nil {
		return err
	}
	slices.Sort(targets)
	targets, refs := slices.Compact(targets), d.Refs
	labelAt := func(offset int) (string, bool) {
		if n, found := slices.BinarySearch(targets, offset); found {
			return fmt.Sprintf(".LBB%d_%d", def, n), true
		}
		return "", false
	}
	return p.walk(d, func(in *isa.Inst, start, end int) {
		if name, ok := labelAt(start); ok {
			p.label(name)
		}
		symbol := ""
		switch {
		case in.Op.Is(isa.Branch):
			symbol, _ = labelAt(end + 4*int(in.Offset))
		case len(refs) > 0 && refs[0].At < uint64(end):
			symbol, in.Literal, refs = p.distance(refs[0]), 1<<1, refs[1:]
		}
		p.out = append(isa.AppendSymbolic(p.target.Arch(), append(p.out, '\t'), in, symbol), '\n')
	})
}

func (p *printer) distance(ref hsaco.Ref) string {
	half := "lo"
	if ref.Kind == hsaco.DistanceHigh {
		half = "hi"
	}
	return fmt.Sprintf("%s@rel32@%s%+d", p.nearName(ref.To), half, ref.Addend)
}
