package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Front ends that know no address spaces leave their constants in space 0, which in
// SPIR-V is private and holds no global. One that is only read where it is named, as a
// look-up table is, can move to the constant space.

func isTable(g *ir.Global) bool {
	return g != nil && g.Func == nil && !g.Dead && g.Space == machine.Private && g.Constant && g.Init != ir.None && g.Linkage.IsLocal()
}

// moveTables moves all such constants, or refuses a use that would see the difference.
func moveTables(m *ir.Module) {
	if !slices.ContainsFunc(m.Globals, isTable) {
		return
	}
	for v := range m.Inits.Addresses() {
		if isTable(m.Globals[m.Inits.Inst(v).Aux]) {
			return // a variable holds its address, and it is refused where it is
		}
	}
	for _, f := range m.Funcs() {
		readTables(f)
	}
	for _, g := range m.Globals {
		if isTable(g) {
			g.Space = machine.Constant
		}
	}
}

func readTables(f *ir.Func) {
	root := func(v ir.Value) *ir.Global { return f.GlobalOf(f.Strip(v, ir.OpGEP)) }
	var check func(user, v ir.Value) // v is user, or a constant within it
	check = func(user, v ir.Value) {
		for i, arg := range f.Args(v) {
			op := f.Op(v)
			reads := op == ir.OpGEP && !f.Type(v).IsVector() || op == ir.OpLoad || i == 1 && f.Inst(v).Intrinsic().Is(ir.Transfer)
			if g := root(arg); isTable(g) && !reads {
				ir.Refuse(f.Errorf(user, "@%s is in address space 0, where SPIR-V has no globals, and this does more than read it", g.Name).
					WithHint("put it in address space 1 or 2"))
			}
			if f.IsConstant(arg) {
				check(user, arg)
			}
		}
	}
	for v := range f.Instructions {
		check(v, v)
	}
	for v := ir.Value(1); int(v) < f.NumValues(); v++ {
		if isTable(root(v)) {
			f.Inst(v).Type = ir.Ptr(machine.Constant)
		}
	}
}
