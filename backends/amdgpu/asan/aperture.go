package asan

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/internal/ir"
)

// An aperture test skips a check if the address is in the hardware's LDS aperture, which
// has no shadow. It looks like the program's own question whether a pointer
// is into LDS, but inference must not answer it and software LDS must not
// translate it, or the check would vanish. Until they are done, it is a call
// of this function.
const hiddenTest = "__wavec_in_lds_aperture"

func hideApertureTests(f *ir.Func, instrumented bool) {
	hide := func(v ir.Value) {
		b := ir.Builder{Func: f, Block: f.Inst(v).Block, Pos: f.Inst(v).Pos}
		block := &f.Blocks[b.Block]
		own := instrument.Call(&b, hiddenTest, ir.I1, f.Arg(v, 0))
		block.Insts = block.Insts[:len(block.Insts)-1]
		*f.Inst(v) = *f.Inst(own)
		f.Remove(own)
	}
	switch {
	case strings.HasPrefix(f.Name, "__asan_"):
		instrument.Each(f, func(v ir.Value) {
			if callee := f.Callee(v); f.Inst(v).Intrinsic() == ir.AMDIsShared || callee != nil && callee.Name == "__ockl_is_local_addr" {
				hide(v)
			}
		})
	case instrumented:
		for b := range ir.Block(len(f.Blocks)) {
			if either, i := findApertureTest(f, b); either != ir.None {
				// The program may share the test, so the check gets a copy.
				test := f.Arg(either, i)
				own, at := f.New(*f.Inst(test), f.Arg(test, 0)), f.Inst(either).Block
				f.Insert(at, slices.Index(f.Blocks[at].Insts, either), own)
				f.SetArg(either, i, own)
				hide(own)
			}
		}
	}
}

// findApertureTest recognises a block that ends in clang's aperture test: a branch on
// is.shared(p) | is.private(p) to a block that looks up p's shadow. It
// returns the or, and which of its operands is is.shared.
func findApertureTest(f *ir.Func, b ir.Block) (either ir.Value, operand int) {
	branch := f.Terminator(b)
	if f.Op(branch) != ir.OpCondBr {
		return ir.None, 0
	}
	if either = f.Arg(branch, 0); f.Op(either) == ir.OpXor {
		either = f.Arg(either, 0)
	}
	for i := 0; i < 2 && f.Op(either) == ir.OpOr; i++ {
		shared, private := f.Arg(either, i), f.Arg(either, 1-i)
		if f.Inst(shared).Intrinsic() == ir.AMDIsShared && f.Inst(private).Intrinsic() == ir.AMDIsPrivate &&
			slices.ContainsFunc(f.Succs(b), func(next ir.Block) bool { return startsCheck(f, next, f.Arg(shared, 0)) }) {
			return either, i
		}
	}
	return ir.None, 0
}

// startsCheck reports whether block b computes the shadow address of p, or
// hands p to the runtime.
func startsCheck(f *ir.Func, b ir.Block, p ir.Value) bool {
	isAddress := func(x ir.Value) bool {
		return f.Op(x) == ir.OpPtrToInt && (f.Arg(x, 0) == p || f.IsConstant(x) && f.IsConstant(p))
	}
	return slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool {
		if callee := f.Callee(v); callee != nil {
			return strings.HasPrefix(callee.Name, "__asan_") && isAddress(f.Arg(v, 0))
		}
		if f.Op(v) != ir.OpAdd || f.Op(f.Arg(v, 0)) != ir.OpLShr {
			return false
		}
		offset, _ := f.Uint(f.Arg(v, 1))
		return offset == shadowOffset && isAddress(f.Arg(f.Arg(v, 0), 0))
	})
}

// RestoreApertureTests makes the calls that Prepare left test the aperture again.
func RestoreApertureTests(m *ir.Module) {
	hidden := m.Lookup(hiddenTest)
	if hidden == nil {
		return
	}
	for _, f := range m.Funcs() {
		instrument.Each(f, func(v ir.Value) {
			if f.Callee(v) == hidden.Func {
				in := f.Inst(v)
				in.Op, in.Aux, in.Extra = ir.OpIntrinsic, uint64(ir.AMDIsShared), 0
				f.SetArgs(v, f.Arg(v, 0))
			}
		})
	}
	hidden.Dead = true
}

// reportFromStart corrects a report of clang's: where it tests the last byte of an
// unaligned access, it passes that byte's address with the whole size.
func reportFromStart(f *ir.Func, v ir.Value) {
	callee := f.Callee(v)
	if callee == nil || !strings.HasPrefix(callee.Name, "__asan_report_") || len(f.Args(v)) != 3 {
		return
	}
	last := f.Arg(v, 0)
	for f.Op(last) == ir.OpPtrToInt || f.Op(last) == ir.OpIntToPtr {
		last = f.Arg(last, 0)
	}
	if size, known := f.Uint(f.Arg(v, 1)); known && f.Op(last) == ir.OpAdd && f.Type(last) == f.Type(f.Arg(v, 0)) {
		if step, known := f.Uint(f.Arg(last, 1)); known && step == size-1 {
			f.SetArg(v, 0, f.Arg(last, 0))
		}
	}
}
