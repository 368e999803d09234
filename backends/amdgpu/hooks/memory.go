package hooks

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Spaces and LegalSpaces describe memory to the optimiser, before and after legalisation.
var (
	Spaces      = alias.Spaces{Generic: target.Generic, Local: target.Local, Private: target.Private, Constant: target.Constant}
	LegalSpaces = alias.Spaces{Generic: target.Generic, Local: target.Local, Private: target.Private, Constant: target.Constant, Marked: true}
)
