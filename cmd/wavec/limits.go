package main

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
)

// resourceLimits are promises about kernels that a build wants kept.
type resourceLimits struct {
	MaxVGPRs  uint
	NoScratch bool
}

func (l *resourceLimits) define(f *flagSet) {
	f.UintVar(&l.MaxVGPRs, "max-vgprs", 0, "Fail if a kernel uses more than `N` vector registers, AGPRs included.")
	f.BoolVar(&l.NoScratch, "no-scratch", false, "Fail if a kernel uses scratch memory.")
}

// enforce returns an error that lists every broken limit.
func (l *resourceLimits) enforce(all *inspection) error {
	var broken strings.Builder
	for _, o := range all.Objects {
		for i := range o.Kernels {
			for _, what := range l.brokenBy(&o.Kernels[i]) {
				fmt.Fprintf(&broken, "\n  kernel %s for %s %s", diag.Quoted(o.Kernels[i].Name), o.Target, what)
			}
		}
	}
	if broken.Len() > 0 {
		return fmt.Errorf("resource limits are broken:%s", broken.String())
	}
	return nil
}

func (l *resourceLimits) brokenBy(k *kernelFacts) (what []string) {
	if used := uint(k.VGPRs + k.AGPRs); l.MaxVGPRs > 0 && used > l.MaxVGPRs {
		what = append(what, fmt.Sprintf("uses %d VGPRs, and may use %d", used, l.MaxVGPRs))
	}
	if l.NoScratch && k.ScratchBytes > 0 {
		what = append(what, fmt.Sprintf("uses %d bytes of scratch per work-item (%d VGPR spills), and may use none", k.ScratchBytes, k.VGPRSpills))
	} else if l.NoScratch && k.DynamicStack {
		what = append(what, "has a dynamic stack, and may use no scratch")
	}
	return what
}
