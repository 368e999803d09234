package amdgpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/globaldce"
)

// checkSymbols refuses globals that a code object has no place for.
func (b *Backend) checkSymbols(m *ir.Module) error {
	if version := inputVersion(m); version != 0 && version < 5 {
		if err := checkHiddenArguments(m, version); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(m.Globals, isMisplaced); i >= 0 {
		g := m.Globals[i]
		return g.Errorf("@%s cannot be in address space %d", g.Name, g.Space).
			WithHint("a function is in space 0; a variable in 0, 1 (global), 3 (LDS) or 4 (constant)")
	}
	if !b.Relocatable {
		b.hasUndefined = checkUses(m, isMissing, undefined) != nil
		return nil
	}
	return cmp.Or(b.checkLinkable(m), checkUses(m, func(g *ir.Global) bool { return g.Linkage == ir.ExternWeak }, undecided))
}

// checkUndefined refuses code that uses what neither a file nor a loader defines. As after
// link-time optimisation, code that has been found dead does not count.
func (b *Backend) checkUndefined(m *ir.Module) error {
	if !b.hasUndefined {
		return nil
	}
	globaldce.Run(m)
	err := checkUses(m, isMissing, undefined)
	if err != nil && b.Runner.O0 {
		return hintdetail.WithHint(err, "if the use cannot run, -O2 may find that out")
	}
	return err
}

// checkUses reports the first use of a global that isMissing.
func checkUses(m *ir.Module, isMissing func(*ir.Global) bool, report func(user *ir.Global, v ir.Value, missing *ir.Global) error) error {
	if !slices.ContainsFunc(m.Globals, isMissing) {
		return nil
	}
	for _, g := range m.Globals {
		if g.Dead {
			continue
		}
		if g.Init != ir.None {
			if missing := missingIn(m, isMissing, &m.Inits, g.Init); missing != nil {
				return report(g, ir.None, missing)
			}
		}
		if g.Func == nil {
			continue
		}
		for v := range g.Func.Instructions {
			if missing := missingIn(m, isMissing, &g.Func.Pool, g.Func.Args(v)...); missing != nil {
				return report(g, v, missing)
			}
		}
	}
	return nil
}

func isMisplaced(g *ir.Global) bool {
	holdsData := g.Space == target.Global || g.Space == target.Local || g.Space == target.Constant
	return !g.Dead && g.Space != target.Generic && (g.Func != nil || !holdsData)
}

// isMissing reports whether a use of g is an error. Intrinsics are the back
// end's to judge, and a loader may define a visible variable.
func isMissing(g *ir.Global) bool {
	switch {
	case g.IsDefined() || g.Linkage == ir.ExternWeak || strings.HasPrefix(g.Name, "llvm."):
		return false
	case g.Func != nil:
		return true
	}
	return g.Space != target.Local && g.Visibility != ir.Default
}

// missingIn returns a missing global that the constants among values mention.
func missingIn(m *ir.Module, isMissing func(*ir.Global) bool, pool *ir.Pool, values ...ir.Value) *ir.Global {
	for _, v := range values {
		if in := pool.Inst(v); in.Op == ir.OpGlobal && isMissing(m.Globals[in.Aux]) {
			return m.Globals[in.Aux]
		}
		if pool.IsConstant(v) {
			if missing := missingIn(m, isMissing, pool, pool.Args(v)...); missing != nil {
				return missing
			}
		}
	}
	return nil
}

func undefined(user *ir.Global, v ir.Value, missing *ir.Global) error {
	hint := "add the file that defines it, as an input or with --lib"
	for _, prefix := range [...]string{"__ocml_", "__ockl_", "__opencl_", "_Z"} {
		if strings.HasPrefix(missing.Name, prefix) {
			hint = "for ROCm's device libraries, give --rocm-device-libs DIR; otherwise " + hint
		}
	}
	return (&ir.Error{Global: user, Value: v, Message: "undefined symbol @" + missing.Name}).WithHint(hint)
}

// checkHiddenArguments refuses IR that would look for the hidden kernel
// arguments where an old code object version kept them.
func checkHiddenArguments(m *ir.Module, version int) error {
	for _, f := range m.Funcs() {
		if m.Sources[f.Source].IsLibrary {
			continue // it asks __oclc_ABI_version
		}
		for v := range f.Instructions {
			if f.Inst(v).Intrinsic() == ir.AMDImplicitargPtr {
				return f.Errorf(v, "the IR reads hidden arguments as code object version %d lays them out; wavec writes versions 5 and 6", version).
					WithHint("make the IR again with -mcode-object-version=5")
			}
		}
	}
	return nil
}

// undecided refuses a weak reference in a relocatable object, whose code reaches symbols by distance.
func undecided(user *ir.Global, v ir.Value, weak *ir.Global) error {
	fault := &ir.Error{Global: user, Value: v, Message: fmt.Sprintf("@%s is extern_weak, and would be null even if another object defined it", weak.Name)}
	return fault.WithHint("give wavec all the files at once, or declare it without extern_weak")
}
