package ir

import "github.com/wavec-dev/wavec/internal/dense"

// Source is a file that was read, or one that debug information names.
type Source struct {
	Name string
	Text []byte // of IR read as text, for messages
	// IsLibrary is set for a file that only supplied what was missing.
	IsLibrary bool
	// IsInstrumented is set for a file that an address sanitizer has been through.
	IsInstrumented bool
}

// Pos is an index into Func.Positions, plus one. Zero is no position.
type Pos uint32

// Position says where an instruction came from.
type Position struct {
	Source, Offset uint32 // in IR text; Offset is zero for bitcode
	// File (an index into Module.Sources), Line and Column come from debug
	// information; Line is zero without it.
	File, Line, Column uint32
	// InlinedFrom is one more than the symbol of the function that it was written in, or zero.
	InlinedFrom uint32
}

// AddPosition records a position for an instruction to refer to.
func (f *Func) AddPosition(p Position) Pos {
	f.Positions = append(dense.Roomy(f.Positions), p)
	return Pos(len(f.Positions))
}

// Origin returns the function that v was written in: f, unless it was inlined.
func (f *Func) Origin(v Value) *Global {
	if v == None {
		return f.Global
	}
	if pos := f.Inst(v).Pos; pos != 0 && f.Positions[pos-1].InlinedFrom != 0 {
		return f.Module.Globals[f.Positions[pos-1].InlinedFrom-1]
	}
	return f.Global
}
