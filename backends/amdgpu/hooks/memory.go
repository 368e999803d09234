package hooks

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Spaces describes memory to the optimiser before legalisation. There is no target while passes are only listed.
func Spaces(t *target.Target) alias.Spaces {
	return alias.Spaces{
		Generic: target.Generic, Local: target.Local, Private: target.Private, Constant: target.Constant,
		SharesPrivate: t != nil && t.Has(feature.SharedScratch),
	}
}

// LegalSpaces describes it afterwards.
func LegalSpaces(t *target.Target) alias.Spaces {
	spaces := Spaces(t)
	spaces.Marked = true
	return spaces
}
