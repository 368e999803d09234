// Package ldstable moves onto the stack the constants that hold addresses in LDS.
//
// clang initialises int *tiles[2] = {a, b} from a constant global. If a and b are
// __shared__, no loader can fill that in: their addresses depend on the kernel, and a
// generic one on the device's aperture too. So each function that reads such a table
// builds a copy of its own, which the optimiser then mostly takes apart.
package ldstable

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

func holdsLDS(m *ir.Module, v ir.Value) bool {
	if in := m.Inits.Inst(v); in.Op == ir.OpGlobal {
		return m.Globals[in.Aux].Space == target.Local
	}
	return slices.ContainsFunc(m.Inits.Args(v), func(arg ir.Value) bool { return holdsLDS(m, arg) })
}

// Lower rewrites the uses of the module's tables. Any that another module, the host or
// another variable can name is left, for the writer of the object to refuse.
func Lower(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	tables := map[*ir.Global]bool{}
	for _, g := range m.Globals {
		isHidden := g.Linkage.IsLocal() || g.Linkage == ir.LinkOnceODR
		if g.Constant && !g.Dead && g.Init != ir.None && isHidden && !g.ExternallyInitialized && holdsLDS(m, g.Init) {
			tables[g] = true
		}
	}
	for v := range m.Inits.Addresses() {
		delete(tables, m.Globals[m.Inits.Inst(v).Aux])
	}
	if len(tables) == 0 {
		return nil
	}
	for _, f := range m.Funcs() {
		c := copier{Builder: ir.Builder{Func: f}, tables: tables, copies: map[ir.Value]ir.Value{}}
		c.rewrite()
	}
	for g := range tables {
		g.Dead = true
	}
	return nil
}

// A copier works on one function.
type copier struct {
	ir.Builder
	tables map[*ir.Global]bool
	copies map[ir.Value]ir.Value // by constant address within a table: the generic address within its copy
}

// tableOf returns the table that an address lies in, or nil.
func (c *copier) tableOf(v ir.Value) *ir.Global {
	if g := c.GlobalOf(c.Strip(v, ir.OpGEP, ir.OpAddrSpaceCast)); c.tables[g] {
		return g
	}
	return nil
}

func (c *copier) rewrite() {
	var users []ir.Value
	for v := range c.Instructions {
		if c.checkUses(v, v) {
			users = append(users, v)
		}
	}
	if users == nil {
		return
	}
	c.undoGlobalCasts(users)
	rest := c.Reopen(ir.Entry)
	for _, v := range users {
		for i, arg := range c.Args(v) {
			if c.IsConstant(arg) && c.tableOf(arg) != nil {
				arg = c.copyOf(arg)
				c.SetArg(v, i, arg)
			}
		}
		if c.Op(v) == ir.OpAddrSpaceCast {
			c.Replace(v, c.Arg(v, 0))
		} else if c.Op(v) == ir.OpGEP {
			c.Inst(v).Type = ir.Ptr(target.Generic)
		}
	}
	c.Blocks[ir.Entry].Insts = append(c.Blocks[ir.Entry].Insts, rest...)
	c.Sweep()
}

// checkUses reports whether v, which is user or a constant within it, uses an address in a
// table. A copy lasts as long as its function, so only in a kernel may the address be kept.
func (c *copier) checkUses(user, v ir.Value) (uses bool) {
	in := c.Inst(v)
	for i, arg := range c.Args(v) {
		table := c.tableOf(arg)
		if table == nil {
			if c.IsConstant(arg) {
				c.checkUses(user, arg)
			}
			continue
		}
		reads := in.Op == ir.OpLoad || in.Op == ir.OpGEP && !in.Type.IsVector() || in.Type == ir.Ptr(target.Generic) && in.Op == ir.OpAddrSpaceCast ||
			i == 1 && in.Intrinsic().Is(ir.Transfer)
		if isGeneric := c.Type(arg) == ir.Ptr(target.Generic); v != user || !reads && (!isGeneric || !c.IsKernel() && !isBorrowed(c.Func, v, i)) {
			ir.Refuse(c.Errorf(user, "@%s holds the address of a variable in LDS, so it can be read, but its own address cannot be kept", table.Name).
				WithHint("make it a local variable, and assign its elements"))
		}
		uses = true
	}
	return uses
}

// isBorrowed reports whether v is a call that does not keep its argument i.
func isBorrowed(f *ir.Func, v ir.Value, i int) bool {
	callee := f.Callee(v)
	return callee != nil && callee.AttrsOf(i).Value("captures") == "none"
}

// copyOf returns what stands for a constant address, and makes it in the entry block the first time.
func (c *copier) copyOf(address ir.Value) ir.Value {
	if c.copies[address] != ir.None {
		return c.copies[address]
	}
	var made ir.Value
	switch in := *c.Inst(address); in.Op {
	case ir.OpAddrSpaceCast:
		made = c.copyOf(c.Arg(address, 0))
	case ir.OpGEP:
		in.Type = ir.Ptr(target.Generic)
		made = c.Emit(in, append([]ir.Value{c.copyOf(c.Arg(address, 0))}, c.Args(address)[1:]...)...)
	default:
		table := c.GlobalOf(address)
		slot := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(target.Private), Aux: uint64(table.ValueType)}
		slot.SetAlign(c.Module.AlignOfVariable(table))
		made = c.Emit(slot, c.Const(ir.I32, 1))
		c.fill(made, 0, c.Import(&c.Module.Inits, table.Init))
		made = c.Cast(ir.OpAddrSpaceCast, made, ir.Ptr(target.Generic))
	}
	c.copies[address] = made
	return made
}

// fill stores a constant member by member, which lets address-space inference follow each.
func (c *copier) fill(slot ir.Value, offset uint64, x ir.Value) {
	if t := c.Type(x); c.Op(x) == ir.OpAggregate && t.IsAggregate() {
		for i, member := range c.Args(x) {
			c.fill(slot, offset+c.Module.OffsetOf(t, uint64(i)), member)
		}
		return
	}
	c.StoreTo(c.PtrAdd(slot, c.Const(ir.I32, offset), ir.InBounds|ir.NUSW), x, c.Inst(slot).Align()|offset)
}
