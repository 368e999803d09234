// Package object gathers a module's finished functions and its variables into
// a code object, or into assembly text for one.
package object

import (
	"debug/elf"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
)

const undefined = -1

type builder struct {
	hsaco.Program
	m     *ir.Module
	t     *target.Target
	plan  *legalize.Plan
	codes []*emit.Code      // by symbol
	files map[string]uint32 // indices into Files
	defs  []int             // by symbol: its index in Defs, or undefined

	initialised uint64 // bytes of variables in the file so far
}

// Write returns the loadable code object that holds codes and m's variables, or
// else its text. A fault in the module is an *ir.Error.
func Write(m *ir.Module, plan *legalize.Plan, codes []*emit.Code, assembly bool) ([]byte, error) {
	t := plan.Target
	b := builder{m: m, t: t, plan: plan, files: map[string]uint32{}, codes: make([]*emit.Code, len(m.Globals))}
	b.Version, b.Target = t.Version, t.Target
	for _, code := range codes {
		b.codes[code.Func.Symbol] = code
	}
	for _, step := range []func() error{b.declare, b.defineAliases, b.define, b.describeKernels, b.annotate} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	switch {
	case assembly:
		if err := b.checkNamesForText(); err != nil {
			return nil, err
		}
		return printProgram(&b.Program, t)
	case t.Relocatable:
		return hsaco.WriteRelocatable(&b.Program)
	}
	return hsaco.Write(&b.Program)
}

// isWritten reports whether g takes a place in the object.
func (b *builder) isWritten(g *ir.Global) bool {
	if g.Func != nil {
		return b.codes[g.Symbol] != nil
	}
	return !g.Dead && g.Init != ir.None && g.Space != target.Local && g.Space != target.Region &&
		g.Section != "llvm.metadata" && !strings.HasPrefix(g.Name, "llvm.")
}

// isExternal reports whether a linker could supply g.
func (b *builder) isExternal(g *ir.Global) bool {
	isDefined := g.IsDefined()
	if g.Linkage == ir.AvailableExternally { // a copy serves only for calls
		isDefined = g.Func != nil && !b.plan.Of(g.Func).IsReplaceable
	}
	return !isDefined && !g.Dead && g.Linkage != ir.ExternWeak && g.Space != target.Local && !strings.HasPrefix(g.Name, "llvm.")
}

// symbolName drops the byte by which LLVM marks a name as not to be mangled.
func symbolName(g *ir.Global) string {
	if name := strings.TrimPrefix(g.Name, "\x01"); name != "" {
		return name
	}
	return "__unnamed_" + strconv.Itoa(int(g.Symbol))
}

var visibilities = [...]elf.SymVis{ir.Default: elf.STV_DEFAULT, ir.Hidden: elf.STV_HIDDEN, ir.Protected: elf.STV_PROTECTED}

func binding(l ir.Linkage) elf.SymBind {
	switch l {
	case ir.Private, ir.Internal, ir.AvailableExternally:
		return elf.STB_LOCAL
	case ir.LinkOnce, ir.LinkOnceODR, ir.WeakAny, ir.WeakODR:
		return elf.STB_WEAK
	}
	return elf.STB_GLOBAL
}

func (b *builder) declare() error {
	b.defs = make([]int, len(b.m.Globals))
	for i, g := range b.m.Globals {
		external := (b.t.Relocatable || g.Name == hsaco.EmulatorOnly) && b.isExternal(g)
		if b.defs[i] = undefined; !external && !b.isWritten(g) {
			continue
		}
		if strings.ContainsAny(g.Name, "\x00\n") {
			return g.Errorf("a symbol's name cannot hold a zero byte or a line break")
		}
		if twin := b.m.Lookup(symbolName(g)); twin != nil && twin != g && !external && b.isWritten(twin) {
			return g.Errorf("the symbol would have the same name as that of @%s", twin.Name)
		}
		b.defs[i] = len(b.Defs)
		b.Defs = append(b.Defs, hsaco.Def{Name: symbolName(g), Bind: binding(g.Linkage), Visibility: visibilities[g.Visibility], Undefined: external})
		if external {
			b.Defs[b.defs[i]].Bind = elf.STB_GLOBAL
		}
	}
	return nil
}

// resolve returns the Def of a symbol that user refers to.
func (b *builder) resolve(user *ir.Global, s ir.Symbol) (int, error) {
	switch g := b.m.Globals[s]; {
	case b.defs[s] != undefined:
		return b.defs[s], nil
	case g.Space == target.Local:
		return 0, user.Errorf("the address of the LDS variable @%s is not a constant, since it depends on the kernel", g.Name)
	default:
		return 0, user.Errorf("undefined symbol @%s", g.Name).WithHint("give the file that defines it as another input, or with --lib")
	}
}

func (b *builder) define() error {
	for i, g := range b.m.Globals {
		var err error
		switch {
		case b.defs[i] == undefined || g.IsAlias || b.Defs[b.defs[i]].Undefined:
		case g.Func != nil:
			err = b.defineFunc(&b.Defs[b.defs[i]], b.codes[i])
		default:
			err = b.defineVariable(&b.Defs[b.defs[i]], g)
		}
		if err != nil {
			return err
		}
	}
	for i := range b.Defs {
		if d := &b.Defs[i]; d.Alias != nil {
			if d.Section = b.Defs[d.Alias.To].Section; d.Section == hsaco.Text {
				d.Size = b.Defs[d.Alias.To].Size
			}
		}
	}
	return nil
}

func (b *builder) defineFunc(d *hsaco.Def, code *emit.Code) error {
	g := code.Func.Global
	if err := checkAlign(g, g.Align); err != nil {
		return err
	}
	d.Section, d.Bytes, d.Size, d.Align = hsaco.Text, code.Bytes, uint64(len(code.Bytes)), max(g.Align, 4)
	d.Lines = b.lines(code)
	if code.Func.IsKernel() {
		d.Align = max(d.Align, hsaco.EntryAlign)
	}
	for _, fixup := range code.Fixups {
		to, err := b.resolve(g, fixup.Symbol)
		if err != nil {
			return err
		}
		ref := hsaco.Ref{At: uint64(fixup.At), Kind: hsaco.DistanceLow, To: to, Addend: fixup.Addend}
		if fixup.High {
			ref.Kind = hsaco.DistanceHigh
		}
		if f := b.m.Globals[fixup.Symbol].Func; f != nil && b.Defs[to].Bind == elf.STB_WEAK {
			ref.IsOwn = !f.IsKernel() && !b.plan.Of(f).IsReplaceable
		}
		d.Refs = append(d.Refs, ref)
	}
	return nil
}

// defineAliases follows each alias to the function or variable that it names.
func (b *builder) defineAliases() error {
	for i, g := range b.m.Globals {
		if b.defs[i] == undefined || !g.IsAlias {
			continue
		}
		at := value{base: g}
		for steps := 0; at.base != nil && at.base.IsAlias && steps < len(b.m.Globals); steps++ {
			next, err := b.evaluate(g, at.base.Init)
			if err != nil {
				return err
			}
			at = value{next.base, at.bits + next.bits}
		}
		if at.base == nil || at.base.IsAlias {
			return g.Errorf("an alias must lead to a function or a variable")
		}
		to, err := b.resolve(g, at.base.Symbol)
		if err != nil {
			return err
		}
		d := &b.Defs[b.defs[i]]
		if d.Alias = (&hsaco.Ref{To: to, Addend: int64(at.bits)}); g.ValueType.Kind() != ir.KindFunc {
			d.Size = b.m.SizeOf(g.ValueType)
		}
	}
	return nil
}
