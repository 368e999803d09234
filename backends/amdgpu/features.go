package amdgpu

import (
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const flatScratchFeature = "+enable-flat-scratch"

// applyFeatures changes the target as Options.Features asks.
func (b *Backend) applyFeatures(funcs []*ir.Func) error {
	t := b.target
	for _, item := range b.Features {
		sign, name := item[:min(len(item), 1)], item[min(len(item), 1):]
		switch {
		case sign != "+" && sign != "-":
			return diag.Usagef("the feature %q does not start with + or -", item)
		case name == "xnack" || name == "sramecc":
			if !t.Set(name+sign) && !strings.Contains(t.String(), ":"+name+sign) {
				return diag.Usagef("the target %s cannot have the feature %s", t, item)
			}
		case name == "wavefrontsize32" || name == "wavefrontsize64":
			if err := b.forceWaveSize(funcs, (name == "wavefrontsize64") == (sign == "+")); err != nil {
				return err
			}
		case name == "cumode": // CDNA has no other mode
			t.CUMode = sign == "+" && t.Has(feature.WGPMode)
		case item != flatScratchFeature:
			return hintdetail.WithHint(diag.Usagef("the feature %q is not supported", item),
				"wavec knows xnack, sramecc, cumode, wavefrontsize32, wavefrontsize64 and "+flatScratchFeature)
		}
	}
	return nil
}

func (b *Backend) forceWaveSize(funcs []*ir.Func, wave64 bool) error {
	if !wave64 && !b.target.Has(feature.Wave32) {
		return diag.Usagef("%s has no waves of 32 lanes", b.target.Name)
	}
	if wave64 && b.target.Has(feature.NoWave64) {
		return diag.Usagef("%s has no waves of 64 lanes", b.target.Name)
	}
	other := "wavefrontsize64"
	if b.target.Wave64 = wave64; wave64 {
		other = "wavefrontsize32"
	}
	for _, f := range funcs {
		if featureSign(f, other) == "+" {
			f = preferKernel(funcs, f, other)
			return f.Errorf(ir.None, "@%s was made for another wave size than %d", f.Name, b.target.WaveSize())
		}
	}
	return nil
}

// contract lets every multiply and add fuse, as Options.FuseMultiplyAdd asks.
func contract(f *ir.Func) error {
	for v := range f.Instructions {
		if in := f.Inst(v); in.Op >= ir.OpFAdd && in.Op <= ir.OpFMul {
			in.Flags |= ir.AllowContract
		}
	}
	return nil
}

// checkLinkable refuses a function of a relocatable object that llc's code
// would call, or be called as, in another way than wavec's.
func (b *Backend) checkLinkable(m *ir.Module) error {
	sameStack := b.target.Has(feature.ArchitectedScratch) || slices.Contains(b.Features, flatScratchFeature)
	for _, g := range m.Globals {
		f := g.Func
		switch {
		case f == nil || g.Dead || f.IsKernel() || g.Linkage.IsLocal() || strings.HasPrefix(g.Name, "llvm."):
		case !sameStack:
			return f.Errorf(ir.None, "on %s, llc's default stack is not the one that wavec's functions use", b.target.Name).
				WithHint("give -mattr=" + flatScratchFeature + " to wavec and to llc")
		}
	}
	return nil
}
