package inspect

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
)

// Limits are promises about kernels that a build wants kept.
type Limits struct {
	MaxVGPRs  uint
	NoScratch bool
}

// Enforce returns an error that lists every broken limit.
func (l *Limits) Enforce(r *Report) error {
	var broken strings.Builder
	for _, o := range r.Objects {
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

func (l *Limits) brokenBy(k *kernelFacts) (what []string) {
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
