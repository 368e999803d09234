package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A vector that goes from a load or a matrix product straight into another
// product stays whole, as dwords. Its lanes would be most of such a kernel's code, and all dead.

// takesWholeVectors reports whether in is an intrinsic on vectors that goes to selection as it is.
func takesWholeVectors(in *ir.Inst) bool {
	id := in.Intrinsic()
	return id != ir.NotIntrinsic && in.Type.IsVector() && !id.Is(ir.Lanewise|ir.Hint) &&
		expansionOf(id) == nil && laneExpansionOf(id) == nil && !intrinsic.Of(id).Wave64Only
}

// staysWhole reports whether v is a vector of several dwords whose lanes nothing needs.
func (l *lowerer) staysWhole(v value) bool {
	t := l.Type(v)
	if l.needsLanes[v] || !t.IsVector() || t.IsPtr() || t.Bits()%8 != 0 || 64%t.Bits() != 0 {
		return false
	}
	bits := l.Module.BitsOf(t)
	return bits%32 == 0 && bits > 32 && bits <= 32*maxDwords
}
