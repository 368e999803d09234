package text

import (
	"sync"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// The keywords that reader and printer share, indexed by what they stand for.
var (
	linkageWords = []string{
		ir.External: "external", ir.Private: "private", ir.Internal: "internal",
		ir.AvailableExternally: "available_externally", ir.LinkOnce: "linkonce", ir.LinkOnceODR: "linkonce_odr",
		ir.WeakAny: "weak", ir.WeakODR: "weak_odr", ir.Common: "common", ir.Appending: "appending",
		ir.ExternWeak: "extern_weak",
	}
	visibilityWords = []string{ir.Default: "default", ir.Hidden: "hidden", ir.Protected: "protected"}
	unnamedWords    = []string{ir.AddrUnnamed: "unnamed_addr", ir.AddrLocallyUnnamed: "local_unnamed_addr"}
	orderingWords   = []string{
		ir.Unordered: "unordered", ir.Monotonic: "monotonic", ir.Acquire: "acquire", ir.Release: "release",
		ir.AcqRel: "acq_rel", ir.SeqCst: "seq_cst",
	}
	floatPredWords = []string{
		"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
	}
	intPredWords = []string{"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"} // from ir.EQ
	rmwWords     = []string{
		"xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
		"uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum", "fmaximumnum", "fminimumnum",
	}
	denormalWords = []string{"ieee", "preservesign", "positivezero", "dynamic"}
	accessWords   = []string{"none", "read", "write", "readwrite"}
	locationWords = []string{"argmem", "inaccessiblemem", "errnomem"} // two bits each; then the rest
)

var convWords = [...]struct {
	word string
	conv ir.Conv
}{
	{"ccc", ir.ConvC}, {"fastcc", ir.ConvFast}, {"coldcc", ir.ConvCold}, {"ptx_kernel", 71}, {"ptx_device", 72},
	{"spir_func", ir.ConvSPIRFunc}, {"spir_kernel", ir.ConvSPIRKernel}, {"amdgpu_kernel", ir.ConvAMDGPUKernel},
	{"amdgpu_vs", 87}, {"amdgpu_gs", 88}, {"amdgpu_ps", 89}, {"amdgpu_cs", 90}, {"amdgpu_hs", 93},
	{"amdgpu_ls", 95}, {"amdgpu_es", 96}, {"amdgpu_gfx", 100},
}

// flagWords is in the order of printing; a word that covers others is first.
var flagWords = [...]struct {
	word  string
	flags ir.Flags
}{
	{"inbounds", ir.InBounds | ir.NUSW}, {"nusw", ir.NUSW}, {"nuw", ir.NUW}, {"nsw", ir.NSW}, {"exact", ir.Exact},
	{"disjoint", ir.Disjoint}, {"nneg", ir.NonNeg}, {"samesign", ir.SameSign},
	{"fast", ir.FastMath}, {"reassoc", ir.AllowReassoc}, {"nnan", ir.NoNaNs}, {"ninf", ir.NoInfs},
	{"nsz", ir.NoSignedZeros}, {"arcp", ir.AllowReciprocal}, {"contract", ir.AllowContract}, {"afn", ir.ApproxFunc},
	{"weak", ir.Weak}, {"volatile", ir.Volatile},
}

// flagsOf returns the keyword flags that op may have.
func flagsOf(op ir.Op) ir.Flags {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpTrunc:
		return ir.NUW | ir.NSW
	case ir.OpUDiv, ir.OpSDiv, ir.OpLShr, ir.OpAShr:
		return ir.Exact
	case ir.OpOr:
		return ir.Disjoint
	case ir.OpZExt, ir.OpUIToFP:
		return ir.NonNeg
	case ir.OpICmp:
		return ir.SameSign
	case ir.OpGEP:
		return ir.InBounds | ir.NUSW | ir.NUW
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFRem, ir.OpFNeg, ir.OpFPTrunc, ir.OpFPExt,
		ir.OpFCmp, ir.OpSelect, ir.OpPhi, ir.OpCall, ir.OpIntrinsic:
		return ir.FastMath
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW:
		return ir.Volatile
	case ir.OpCmpXchg:
		return ir.Weak | ir.Volatile
	}
	return 0
}

var simpleTypes = [...]struct {
	word, mangled string
	t             ir.Type
}{
	{"float", "f32", ir.F32}, {"void", "isVoid", ir.Void}, {"double", "f64", ir.F64}, {"half", "f16", ir.F16},
	{"bfloat", "bf16", ir.BF16}, {"label", "label", ir.Label}, {"metadata", "Metadata", ir.Metadata},
	{"token", "token", ir.Token}, {"fp128", "f128", ir.F128}, {"x86_fp80", "f80", ir.X86F80},
	{"ppc_fp128", "ppcf128", ir.PPCF128},
}

var fpClassWords = [...]struct {
	word string
	mask uint64
}{
	{"all", 0x3ff}, {"nan", 0x3}, {"snan", 0x1}, {"qnan", 0x2}, {"inf", 0x204}, {"ninf", 0x4}, {"pinf", 0x200},
	{"norm", 0x108}, {"nnorm", 0x8}, {"pnorm", 0x100}, {"sub", 0x90}, {"nsub", 0x10}, {"psub", 0x80},
	{"zero", 0x60}, {"nzero", 0x20}, {"pzero", 0x40},
}

var opsByWord = sync.OnceValue(func() map[string]ir.Op {
	ops := map[string]ir.Op{"ptrtoaddr": ir.OpPtrToInt}
	for op := ir.OpAdd; op <= ir.OpUnreachable; op++ {
		if op != ir.OpBuildVector && op != ir.OpIntrinsic && op != ir.OpCondBr {
			ops[op.String()] = op
		}
	}
	return ops
})

var attrsByWord = sync.OnceValue(func() map[string]string {
	attrs := make(map[string]string, len(front.AttrNames))
	for _, name := range front.AttrNames[1:] {
		attrs[name] = name
	}
	return attrs
})
