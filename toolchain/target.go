package toolchain

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Target describes a processor that wavec compiles for.
type Target struct {
	Name     string
	WaveSize int // unless the input asks for another; zero for SPIR-V
	// Features may follow the name in a target ID, as in "gfx90a:xnack-".
	Features []string
}

// Targets lists the AMDGPU processors, oldest first, and then the SPIR-V targets.
func Targets() []Target {
	var targets []Target
	for i := range hsaco.Processors {
		if t, err := target.Parse(hsaco.Processors[i].Name); err == nil {
			targets = append(targets, Target{Name: t.Name, WaveSize: t.WaveSize(), Features: featuresOf(t)})
		}
	}
	return append(targets, Target{Name: spirv32}, Target{Name: spirv64})
}

func featuresOf(t *target.Target) (features []string) {
	if t.SRAMECC != hsaco.Unsupported {
		features = append(features, "sramecc")
	}
	if t.XNACK != hsaco.Unsupported {
		features = append(features, "xnack")
	}
	return features
}

// A machine is the target of one compilation.
type machine = target.Target

const seeTargets = "wavec targets lists the processors"

func parseTargets(ids []string) ([]*machine, error) {
	if len(ids) == 0 {
		return []*machine{nil}, nil
	}
	var targets []*machine
	for _, id := range ids {
		if isSPIRV(id) {
			if len(ids) > 1 {
				return nil, usagef("%s must be the only target: a bundle holds AMDGPU code", id)
			}
			return []*machine{nil}, nil
		}
		t, err := target.Parse(id)
		if err != nil {
			return nil, usagef("%v", err).withHint(seeTargets)
		}
		if i := slices.IndexFunc(targets, func(other *machine) bool { return overlap(t, other) }); i >= 0 {
			return nil, usagef("the targets %s and %s overlap, so a loader could not choose between them", ids[i], id)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// overlap reports whether two targets may not share a bundle: entries for one
// processor must all set or all omit each feature, and must differ.
func overlap(a, b *machine) bool {
	return a.Processor == b.Processor && (a.Target == b.Target ||
		(a.XNACK == hsaco.Any) != (b.XNACK == hsaco.Any) || (a.SRAMECC == hsaco.Any) != (b.SRAMECC == hsaco.Any))
}

// chooseTarget settles the target from the options and the inputs, which are
// all that the module holds so far.
func (c *compilation) chooseTarget() error {
	if err := c.checkFamily(); err != nil || c.spirv {
		return err
	}
	funcs := c.module.Funcs()
	if c.target == nil {
		if err := c.targetOfInput(funcs); err != nil || c.target == nil {
			return err
		}
	}
	t := c.target
	t.Optimize, t.MaxVGPRs, t.MaxSGPRs = c.opts.Level != O0, c.opts.MaxVGPRs, c.opts.MaxSGPRs
	if c.opts.CodeObjectVersion != 0 {
		t.Version = c.opts.CodeObjectVersion
	} else if c.inputVersion() == 5 && !t.Generic {
		t.Version = 5
	}
	if t.Generic && t.Version < 6 {
		return usagef("%s needs code object version 6", t.Name)
	}
	t.Relocatable = c.opts.Emit == EmitObject
	if err := c.chooseWaveSize(funcs); err != nil {
		return err
	}
	return c.applyFeatures(funcs)
}

func (c *compilation) targetOfInput(funcs []*ir.Func) error {
	var first *ir.Func
	for _, f := range funcs {
		switch cpu := f.Attrs.Value("target-cpu"); {
		case cpu == "" || cpu == "generic" || cpu == "generic-hsa":
		case first == nil:
			first = f
		case cpu != first.Attrs.Value("target-cpu"):
			return f.Errorf(ir.None, "the function is for %s, but @%s is for %s", cpu, first.Name, first.Attrs.Value("target-cpu")).
				WithHint("choose one with --target")
		}
	}
	if first == nil {
		if c.needsNoTarget {
			return nil
		}
		return usagef("the input names no processor").withHint("give one with --target; " + seeTargets)
	}
	t, err := target.Parse(first.Attrs.Value("target-cpu"))
	if err == nil {
		t, err = target.Parse(t.Name + featureSuffix(t, first))
	}
	if err != nil && !c.needsNoTarget {
		return first.Errorf(ir.None, "%v", err).WithHint("choose another with --target; " + seeTargets)
	}
	c.target = t
	return nil
}

// featureSuffix returns the settings of a target ID that f's attributes make.
func featureSuffix(t *machine, f *ir.Func) (suffix string) {
	for _, name := range featuresOf(t) {
		if sign := feature(f, name); sign != "" {
			suffix += ":" + name + sign
		}
	}
	return suffix
}

// feature returns "+" or "-" as f last turns a target feature on or off, or "".
func feature(f *ir.Func, name string) (sign string) {
	for item := range strings.SplitSeq(f.Attrs.Value("target-features"), ",") {
		if item != "" && item[1:] == name {
			sign = item[:1]
		}
	}
	return sign
}

// preferKernel returns a kernel that has the feature, for a message to name, or else f.
func preferKernel(funcs []*ir.Func, f *ir.Func, name string) *ir.Func {
	for _, kernel := range funcs {
		if kernel.IsKernel() && feature(kernel, name) == "+" {
			return kernel
		}
	}
	return f
}

func (c *compilation) chooseWaveSize(funcs []*ir.Func) error {
	var first *ir.Func
	for _, f := range funcs {
		wave32, wave64 := feature(f, "wavefrontsize32") == "+", feature(f, "wavefrontsize64") == "+"
		switch {
		case wave32 == wave64:
		case wave32 && c.target.CDNA():
			f = preferKernel(funcs, f, "wavefrontsize32")
			return f.Errorf(ir.None, "@%s was made for waves of 32 lanes, which %s does not have", f.Name, c.target.Name).
				WithHint("make the IR again with -mcpu=" + c.target.Name)
		case first == nil:
			first, c.target.Wave64 = f, wave64
		case wave64 != c.target.Wave64:
			return f.Errorf(ir.None, "@%s and @%s were made for different wave sizes", f.Name, first.Name)
		}
	}
	return nil
}

// inputVersion returns the code object version that the input was made for, or zero.
func (c *compilation) inputVersion() int {
	version, ok := c.module.Flag("amdhsa_code_object_version")
	if !ok {
		version, _ = c.module.Flag("amdgpu_code_object_version")
	}
	return int(version / 100)
}
