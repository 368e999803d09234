package ldstable

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// LLVM takes any pointer that is loaded from constant memory to be global, and its
// optimiser casts it so. For one from these tables that is false, and must be undone.

// derived returns the roots, and the values that are copies of them or lie an offset away.
func (c *copier) derived(uses *cfg.Uses, roots []ir.Value) (all []ir.Value, isDerived []bool) {
	all, isDerived = roots, make([]bool, c.NumValues())
	for _, v := range roots {
		isDerived[v] = true
	}
	for i := 0; i < len(all); i++ {
		for _, user := range uses.Of(all[i]) {
			switch c.Op(user) {
			case ir.OpGEP, ir.OpPhi, ir.OpSelect, ir.OpFreeze, ir.OpExtractElement, ir.OpExtractValue:
				if !isDerived[user] && (c.Type(user).IsPtr() || c.Type(user).IsAggregate()) {
					all, isDerived[user] = append(all, user), true
				}
			}
		}
	}
	return all, isDerived
}

// undoGlobalCasts keeps generic the pointers that the users of tables load.
func (c *copier) undoGlobalCasts(users []ir.Value) {
	uses := new(cfg.Uses).Build(c.Func)
	loads := slices.DeleteFunc(slices.Clone(users), func(v ir.Value) bool { return c.Op(v) != ir.OpLoad || c.Type(v).IsInt() })
	loaded, _ := c.derived(uses, loads)
	var casts []ir.Value
	for _, v := range loaded {
		for _, user := range uses.Of(v) {
			if c.Op(user) == ir.OpAddrSpaceCast && c.Type(user).Space() == target.Global {
				casts = append(casts, user)
			}
		}
	}
	assumed, isAssumed := c.derived(uses, casts)
	for _, v := range assumed {
		for _, user := range uses.Of(v) {
			if !c.takesGeneric(user, isAssumed) {
				ir.Refuse(c.Errorf(user, "LLVM has taken for global a pointer from a table that holds addresses in LDS").
					WithHint("make the IR with -Xclang -disable-llvm-passes, or assign the table's elements one by one"))
			}
			if c.Op(user) == ir.OpAddrSpaceCast {
				casts = append(casts, user)
			}
		}
	}
	for _, v := range assumed {
		c.Inst(v).Type = c.Type(v).WithScalar(ir.Ptr(target.Generic))
	}
	for _, cast := range casts {
		if c.Op(cast) == ir.OpAddrSpaceCast {
			c.Replace(cast, c.Arg(cast, 0))
		}
	}
	c.Sweep()
}

// takesGeneric reports whether v is still well formed when its assumed arguments are generic.
func (c *copier) takesGeneric(v ir.Value, isAssumed []bool) bool {
	in, args := c.Inst(v), c.Args(v)
	switch in.Op {
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return !slices.ContainsFunc(args[1:], func(arg ir.Value) bool { return isAssumed[arg] })
	case ir.OpAddrSpaceCast:
		return in.Type.Space() == target.Generic
	case ir.OpGEP, ir.OpPhi, ir.OpSelect, ir.OpFreeze, ir.OpExtractElement, ir.OpICmp:
		return !slices.ContainsFunc(args, func(arg ir.Value) bool { return c.Type(arg).IsPtr() && !isAssumed[arg] })
	}
	return in.Intrinsic().Is(ir.Transfer)
}
