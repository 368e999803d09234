package ir

// The limits on input. They bound every recursion over types and constants.
const (
	MaxFileSize = 1 << 28
	MaxNesting  = 256     // of a type, a constant or metadata
	MaxParts    = 1 << 24 // of a type or a constant, were it written out in full
	MaxAlignLog = 32
)

// Extent measures a tree whose parts may be shared. A leaf's is zero.
type Extent struct{ Depth, Parts uint32 }

// With returns the extent of e's tree with one more child.
func (e Extent) With(child Extent) Extent {
	return Extent{max(e.Depth, child.Depth+1), min(e.Parts+child.Parts+1, MaxParts+1)}
}

// Exceeds reports whether the tree is past the limits.
func (e Extent) Exceeds() bool { return e.Depth > MaxNesting || e.Parts > MaxParts }

// Extent measures the type t. An array's element counts once.
func (ts *Types) Extent(t Type) Extent {
	if t.Kind() < KindArray {
		return Extent{}
	}
	return ts.Of(t).extent
}
