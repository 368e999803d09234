package amdgpu

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

const (
	denormalMode    = "denormal-fp-math"
	denormalModeF32 = "denormal-fp-math-f32"
	loweredHint     = "give wavec the IR from before LLVM's code generation or link-time optimisation"
)

// checkAttributes refuses what would change the meaning of an AMDGPU program
// and is not honoured, and then settles the denormal modes that are open.
func (b *Backend) checkAttributes(m *ir.Module) error {
	if front.Family(m.Triple) != front.AMDGPU {
		return nil
	}
	for _, g := range m.Globals {
		if g.Dead {
			continue
		}
		if err := checkPlacement(g); err != nil {
			return err
		}
		if g.Func != nil && g.Func.IsDefined() {
			if err := checkFunction(g.Func); err != nil {
				return err
			}
		}
	}
	if !b.Relocatable {
		inheritDenormalModes(m.Funcs())
	}
	return nil
}

func checkPlacement(g *ir.Global) error {
	switch {
	case strings.HasPrefix(g.Section, ".init_array"), strings.HasPrefix(g.Section, ".fini_array"):
		return g.Errorf("no loader runs the constructors in this section").WithHint("list them in llvm.global_ctors or llvm.global_dtors")
	case g.Section == ".amdgpu.kernel.runtime.handle", g.Func != nil && g.Func.Attrs.Has("enqueued-block"): // before LLVM 21, the latter
		return g.Errorf("enqueue_kernel is not supported").WithHint("launch the kernel from the host")
	case ir.FindMetadata(g.Metadata, "absolute_symbol") != nil:
		return g.Errorf("a variable cannot have a fixed address").WithHint(loweredHint)
	}
	return nil
}

// maxInstructions bounds one function to what compiles in about 1 GiB, were it one block that spills.
const maxInstructions = 600_000

func checkFunction(f *ir.Func) error {
	if size := f.Size(); size > maxInstructions {
		return f.Errorf(ir.None, "@%s has %d instructions, and the limit is %d", f.Name, size, maxInstructions).
			WithHint("unroll less, or keep some calls with noinline")
	}
	if f.Attrs.Has("naked") {
		return f.Errorf(ir.None, "naked functions are not supported")
	}
	if size, _, _ := strings.Cut(f.Attrs.Value("amdgpu-lds-size"), ","); size != "" && size != "0" {
		return f.Errorf(ir.None, "the function's LDS is already laid out").WithHint(loweredHint)
	}
	if slices.ContainsFunc(f.ParamAttrs, func(as ir.Attrs) bool { return as.Has("inalloca") || as.Has("preallocated") }) {
		return f.Errorf(ir.None, "inalloca and preallocated parameters are not supported")
	}
	if slices.ContainsFunc(f.ParamAttrs, func(as ir.Attrs) bool { return as.Has("amdgpu-hidden-argument") }) {
		return f.Errorf(ir.None, "the kernel's hidden arguments are already among its parameters").WithHint(loweredHint)
	}
	for _, mode := range denormalModes(f) {
		// Results may always be kept. Inputs are flushed only along with them.
		output, input, _ := strings.Cut(mode, ",")
		if input = cmp.Or(input, output); input != "ieee" && input != "dynamic" && (input != "preserve-sign" || output != input) {
			return f.Errorf(ir.None, "the denormal mode %q is not supported", mode).WithHint(`use "ieee" or "preserve-sign"`)
		}
	}
	return nil
}

// denormalModes returns f's mode for floats, and that for the other types.
func denormalModes(f *ir.Func) [2]string {
	rest := cmp.Or(f.Attrs.Value(denormalMode), "ieee")
	return [2]string{cmp.Or(f.Attrs.Value(denormalModeF32), rest), rest}
}

// inheritDenormalModes gives library functions, whose mode is "dynamic", that
// of the kernels if all agree: exact division takes other steps in each mode.
func inheritDenormalModes(funcs []*ir.Func) {
	first := slices.IndexFunc(funcs, (*ir.Func).IsKernel)
	if first < 0 {
		return
	}
	inherited := denormalModes(funcs[first])
	if slices.ContainsFunc(funcs, func(f *ir.Func) bool { return f.IsKernel() && denormalModes(f) != inherited }) {
		return
	}
	for _, f := range funcs {
		own := denormalModes(f)
		modes := own
		for i, mode := range own {
			if mode == "dynamic" || mode == "dynamic,dynamic" {
				modes[i] = inherited[i]
			}
		}
		if modes != own {
			f.Attrs = f.Attrs.With(ir.Attr{Key: denormalModeF32, Quoted: true, Value: modes[0]}).
				With(ir.Attr{Key: denormalMode, Quoted: true, Value: modes[1]})
		}
	}
}
