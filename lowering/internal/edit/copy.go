package edit

import "github.com/wavec-dev/wavec/internal/ir"

// Copy adds a clone of from's instruction v to the function to. It is in no
// block, and still names the original's arguments and blocks.
func Copy(to, from *ir.Func, v ir.Value) ir.Value {
	clone := to.New(*from.Inst(v), from.Args(v)...)
	if op := from.Op(v); op == ir.OpPhi || op.IsTerminator() {
		to.SetTargets(clone, from.Targets(v)...)
	} else if !op.IsPure() {
		if r, ok := from.Ranges[v]; ok {
			if to.Ranges == nil {
				to.Ranges = map[ir.Value]ir.Range{}
			}
			to.Ranges[clone] = r
		}
	}
	return clone
}
