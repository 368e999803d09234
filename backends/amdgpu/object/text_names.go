package object

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
)

// quoted keeps a name from being read as a register, a comment or anything else.
func quoted(name string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), `"`, `\"`) + `"`
}

// Quoted or not, llvm-mc takes these for the current address, its sections, its
// temporary labels and its predefined symbols.
var (
	assemblerNames    = [...]string{".", ".text", ".rodata", ".data", ".bss", ".note", ".note.GNU-stack", ".symtab", ".strtab"}
	assemblerPrefixes = [...]string{".L", ".rela.", ".amdgcn.", "UC_VERSION_"}
)

func isAssemblers(name string) bool {
	return slices.Contains(assemblerNames[:], name) ||
		slices.ContainsFunc(assemblerPrefixes[:], func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// checkNamesForText refuses such a name if it matters outside the object. Otherwise a label replaces it.
func (b *builder) checkNamesForText() error {
	for i, g := range b.m.Globals {
		if b.defs[i] == undefined {
			continue
		}
		if d := &b.Defs[b.defs[i]]; isAssemblers(d.Name) && (d.Bind != elf.STB_LOCAL || g.Func != nil && g.Func.IsKernel()) {
			return g.Errorf("the name %q means something else in assembly text", d.Name).WithHint("rename it, or emit a code object")
		}
	}
	return nil
}

// nearName returns a name for a Def that a linker cannot bind to anything else.
func (p *printer) nearName(def int) string {
	d := &p.Defs[def]
	if d.Exported() && d.Visibility == elf.STV_DEFAULT || strings.Contains(d.Name, "@") || isAssemblers(d.Name) {
		return fmt.Sprintf(".Ldef%d", def)
	}
	return quoted(d.Name)
}
