package toolchain

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	gpu "github.com/wavec-dev/wavec/internal/isa/feature"
)

const flatScratchFeature = "+enable-flat-scratch"

// applyFeatures changes the target as Options.Features asks.
func (c *compilation) applyFeatures(funcs []*ir.Func) error {
	t := c.target
	for _, item := range c.opts.Features {
		sign, name := item[:min(len(item), 1)], item[min(len(item), 1):]
		switch {
		case sign != "+" && sign != "-":
			return usagef("the feature %q does not start with + or -", item)
		case name == "xnack" || name == "sramecc":
			if !t.Set(name+sign) && !strings.Contains(t.String(), ":"+name+sign) {
				return usagef("the target %s cannot have the feature %s", t, item)
			}
		case name == "wavefrontsize32" || name == "wavefrontsize64":
			if err := c.forceWaveSize(funcs, (name == "wavefrontsize64") == (sign == "+")); err != nil {
				return err
			}
		case item != flatScratchFeature:
			return usagef("the feature %q is not supported", item).
				withHint("wavec knows xnack, sramecc, wavefrontsize32, wavefrontsize64 and " + flatScratchFeature)
		}
	}
	return nil
}

func (c *compilation) forceWaveSize(funcs []*ir.Func, wave64 bool) error {
	if !wave64 && c.target.CDNA() {
		return usagef("%s has no waves of 32 lanes", c.target.Name)
	}
	other := "wavefrontsize64"
	if c.target.Wave64 = wave64; wave64 {
		other = "wavefrontsize32"
	}
	for _, f := range funcs {
		if feature(f, other) == "+" {
			f = preferKernel(funcs, f, other)
			return f.Errorf(ir.None, "@%s was made for another wave size than %d", f.Name, c.target.WaveSize())
		}
	}
	return nil
}

// contract lets every multiply and add fuse, as Options.FuseMultiplyAdd asks.
func contract(c *compilation, f *ir.Func) error {
	for b := 0; c.opts.FuseMultiplyAdd && b < len(f.Blocks); b++ {
		for _, v := range f.Blocks[b].Insts {
			if in := f.Inst(v); in.Op >= ir.OpFAdd && in.Op <= ir.OpFMul {
				in.Flags |= ir.AllowContract
			}
		}
	}
	return nil
}

// checkLinkable refuses a function of a relocatable object that llc's code
// would call, or be called as, in another way than wavec's.
func checkLinkable(c *compilation) error {
	sameStack := c.target.Has(gpu.ArchitectedScratch) || slices.Contains(c.opts.Features, flatScratchFeature)
	for _, g := range c.module.Globals {
		f := g.Func
		switch {
		case f == nil || g.Dead || f.IsKernel() || g.Linkage.IsLocal() || strings.HasPrefix(g.Name, "llvm."):
		case !sameStack:
			return f.Errorf(ir.None, "on %s, llc's default stack is not the one that wavec's functions use", c.target.Name).
				WithHint("give -mattr=" + flatScratchFeature + " to wavec and to llc")
		}
	}
	return nil
}
