package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

func isTrap(in *ir.Inst) bool { return in.Intrinsic() == ir.Trap || in.Intrinsic() == ir.Ubsantrap }

// trap aborts. The message is the kind of a sanitizer's check, or else all ones.
func (l *Legalizer) trap(v ir.Value, args []ir.Value) ir.Value {
	if !l.Environment.Allows(spec.CapabilityAbortKHR) {
		ir.Refuse(l.b.Errorf(v, "core SPIR-V has no trap, so @llvm.%s could not stop the kernel", l.b.Inst(v).Intrinsic().Name()).
			WithHint("if the driver has it, give --spirv-ext=+SPV_KHR_abort; --spirv-trap=return ends the work-item, but the host sees no failure"))
	}
	if len(args) > 0 {
		return l.abort(l.resize(args[0], 32, false))
	}
	return l.abort(l.ones(ir.I32))
}

// abort ends the block, as OpAbortKHR is a terminator. What follows goes to a block that nothing reaches.
func (l *Legalizer) abort(message ir.Value) ir.Value {
	l.b.Access(spec.OpAbortKHR, ir.Void, ir.I8, message)
	l.b.Emit(ir.Inst{Op: ir.OpUnreachable})
	l.b.Block = l.b.NewBlock()
	return ir.None
}

// returnAtTraps makes a trap return from the kernel. A function that may trap gains a
// parameter, the address of a flag in the kernel's frame. It sets that and returns, and
// each caller in turn tests it and returns.
func returnAtTraps(m *ir.Module, calls *cfg.CallGraph) {
	traps := map[*ir.Func]bool{}
	var trapping []*ir.Func
	for _, group := range calls.BottomUp {
		f := group[0]
		if f.Contains(func(v ir.Value) bool { return isTrap(f.Inst(v)) || traps[f.Callee(v)] }) {
			traps[f], trapping = true, append(trapping, f)
		}
	}
	for _, f := range trapping {
		if f.IsKernel() {
			leaveAtTraps(f, ir.None, traps)
			continue
		}
		if !f.Linkage.IsLocal() { // other modules call it as it was, and go on when it returns
			leaveAtTraps(separateEntry(f), ir.None, traps)
		}
		signature, flag := f.Signature(), ir.Ptr(machine.Private)
		f.Params = append(f.Params, f.New(ir.Inst{Op: ir.OpParam, Type: flag, Aux: uint64(len(f.Params))}))
		f.ValueType = m.Types.Func(signature.Elem, append(slices.Clip(signature.Fields), flag)...)
		leaveAtTraps(f, f.Params[len(f.Params)-1], traps)
	}
}

// leaveAtTraps rewrites f, whose callees have their new parameter. Without a flag, f makes its own.
func leaveAtTraps(f *ir.Func, flag ir.Value, traps map[*ir.Func]bool) {
	b, blocks, exit := ir.Builder{Func: f}, len(f.Blocks), f.NewBlock()
	if flag == ir.None {
		rest := b.Reopen(ir.Entry)
		flag = b.Emit(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(machine.Private), Aux: uint64(ir.I8)}, f.Const(ir.I32, 1))
		b.StoreTo(flag, f.Zero(ir.I8), 1)
		f.Blocks[ir.Entry].Insts = append(f.Blocks[ir.Entry].Insts, rest...)
	}
	for block := range ir.Block(blocks) {
		for _, v := range b.Reopen(block) {
			switch callee := f.Callee(v); {
			case isTrap(f.Inst(v)):
				b.Br(exit)
				b.Block = f.NewBlock()
			case traps[callee]:
				f.SetArgs(v, slices.Insert(slices.Clone(f.Args(v)), len(f.Args(v))-1, flag)...)
				f.Inst(v).Aux = uint64(callee.ValueType)
				b.Keep(v)
				next := f.NewBlock()
				b.CondBr(b.Compare(ir.NE, b.LoadFrom(ir.I8, flag, 1), f.Zero(ir.I8)), exit, next)
				b.Block = next
			default:
				b.Keep(v)
			}
		}
		f.MoveEdges(block, b.Block)
	}
	b.Block = exit
	b.StoreTo(flag, f.Const(ir.I8, 1), 1)
	if t := f.Signature().Elem; t == ir.Void {
		b.Emit(ir.Inst{Op: ir.OpRet})
	} else {
		b.Emit(ir.Inst{Op: ir.OpRet}, f.Zero(t))
	}
	f.Reorder(cfg.New(f).RPO())
	f.Sweep()
}
