package amdgpu

import (
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Processors lists the processors, oldest first.
func Processors() (targets []backends.Processor) {
	for i := range hsaco.Processors {
		if t, err := target.Parse(hsaco.Processors[i].Name); err == nil {
			targets = append(targets, backends.Processor{Name: t.Name, WaveSize: t.WaveSize(), Features: featuresOf(t)})
		}
	}
	return targets
}

func featuresOf(t *target.Target) (features []string) {
	if t.SRAMECC != hsaco.Unsupported {
		features = append(features, "sramecc")
	}
	if t.XNACK != hsaco.Unsupported && !t.Has(feature.FixedXNACK) {
		features = append(features, "xnack")
	}
	return features
}

const seeTargets = "wavec targets lists the processors"

// CheckTargets refuses unknown target IDs, and those that cannot share a bundle.
func CheckTargets(ids []string) error {
	var targets []*target.Target
	for _, id := range ids {
		t, err := target.Parse(id)
		if err != nil {
			return hintdetail.WithHint(diag.Usagef("%v", err),
				seeTargets)
		}
		if i := slices.IndexFunc(targets, func(other *target.Target) bool { return overlap(t, other) }); i >= 0 {
			return diag.Usagef("the targets %s and %s overlap, so a loader could not choose between them", ids[i], id)
		}
		targets = append(targets, t)
	}
	return nil
}

// overlap reports whether two targets may not share a bundle: entries for one
// processor must all set or all omit each feature, and must differ.
func overlap(a, b *target.Target) bool {
	return a.Processor == b.Processor && (a.Target == b.Target ||
		(a.XNACK == hsaco.Any) != (b.XNACK == hsaco.Any) || (a.SRAMECC == hsaco.Any) != (b.SRAMECC == hsaco.Any))
}

// Configure implements backends.Backend.
func (b *Backend) Configure(m *ir.Module) (err error) {
	funcs := m.Funcs()
	if b.ID != "" {
		b.target, err = target.Parse(b.ID)
	} else {
		err = b.targetOfInput(funcs)
	}
	if err != nil || b.target == nil {
		return err
	}
	t := b.target
	t.Optimize, t.MaxVGPRs, t.MaxSGPRs = !b.Runner.O0, b.MaxVGPRs, b.MaxSGPRs
	if b.CodeObjectVersion != 0 {
		t.Version = b.CodeObjectVersion
	} else if inputVersion(m) == 5 && !t.Generic {
		t.Version = 5
	}
	if t.Generic && t.Version < 6 {
		return diag.Usagef("%s needs code object version 6", t.Name)
	}
	t.Relocatable = b.Relocatable
	if err := b.chooseWaveSize(funcs); err != nil {
		return err
	}
	t.CUMode = t.Has(feature.WGPMode) && b.allAskForCUMode(funcs)
	return b.applyFeatures(funcs)
}

// allAskForCUMode asks the functions that can be entered from outside. Code for WGP mode serves the rest of a mixed module.
func (b *Backend) allAskForCUMode(funcs []*ir.Func) (all bool) {
	for _, f := range funcs {
		if f.IsKernel() || b.Relocatable {
			if all = featureSign(f, "cumode") == "+"; !all {
				break
			}
		}
	}
	return all
}

func (b *Backend) targetOfInput(funcs []*ir.Func) error {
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
		if b.LinkOnly {
			return nil
		}
		return hintdetail.WithHint(diag.Usagef("the input names no processor"),
			"give one with --target; "+seeTargets)
	}
	t, err := target.Parse(first.Attrs.Value("target-cpu"))
	if err == nil {
		t, err = target.Parse(t.Name + featureSuffix(t, first))
	}
	if err != nil && !b.LinkOnly {
		return first.Errorf(ir.None, "%v", err).WithHint("choose another with --target; " + seeTargets)
	}
	b.target = t
	return nil
}

// featureSuffix returns the settings of a target ID that f's attributes make.
func featureSuffix(t *target.Target, f *ir.Func) (suffix string) {
	for _, name := range featuresOf(t) {
		if sign := featureSign(f, name); sign != "" {
			suffix += ":" + name + sign
		}
	}
	return suffix
}

// featureSign returns "+" or "-" as f last turns a target feature on or off, or "".
func featureSign(f *ir.Func, name string) (sign string) {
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
		if kernel.IsKernel() && featureSign(kernel, name) == "+" {
			return kernel
		}
	}
	return f
}

func (b *Backend) chooseWaveSize(funcs []*ir.Func) error {
	var first *ir.Func
	for _, f := range funcs {
		wave32, wave64 := featureSign(f, "wavefrontsize32") == "+", featureSign(f, "wavefrontsize64") == "+"
		switch {
		case wave32 == wave64:
		case wave32 && !b.target.Has(feature.Wave32), wave64 && b.target.Has(feature.NoWave64):
			lanes := "32"
			if wave64 {
				lanes = "64"
			}
			f = preferKernel(funcs, f, "wavefrontsize"+lanes)
			return f.Errorf(ir.None, "@%s was made for waves of %s lanes, which %s does not have", f.Name, lanes, b.target.Name).
				WithHint("make the IR again with -mcpu=" + b.target.Name)
		case first == nil:
			first, b.target.Wave64 = f, wave64
		case wave64 != b.target.Wave64:
			return f.Errorf(ir.None, "@%s and @%s were made for different wave sizes", f.Name, first.Name)
		}
	}
	return nil
}

// inputVersion returns the code object version that the input was made for, or zero.
func inputVersion(m *ir.Module) int {
	version, ok := m.Flag("amdhsa_code_object_version")
	if !ok {
		version, _ = m.Flag("amdgpu_code_object_version")
	}
	return int(version / 100)
}
