// Package backends says what the toolchain asks of a back end. The packages
// below it are the back ends.
package backends

import (
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/optimise"
)

// A Backend compiles one module for one target. Its methods are called in the
// order in which they stand here.
type Backend interface {
	// Configure settles the target from the options and m, which holds only the inputs.
	Configure(m *ir.Module) error
	// Target returns the target's ID. It is empty if none was needed or given.
	Target() string
	// Libraries returns what the back end supplies, after the user's libraries.
	Libraries(m *ir.Module) (Libraries, error)
	// Linked is told when m holds the program, loaded and verified.
	Linked(m *ir.Module)

	// Hooks tell the shared passes about the target.
	Hooks() analysis.Target
	// Memory tells the optimiser which address spaces may overlap.
	Memory() alias.Spaces
	// Pipeline returns the passes from IR to IR: the shared ones, among the back end's own.
	Pipeline(Shared) []pass.Module

	// Emit uses m up to make the output. Stages lists the passes that it runs.
	Emit(m *ir.Module) ([]byte, error)
	Stages() []pass.Info
}

// Options are the choices that every back end takes.
type Options struct {
	Runner   *pass.Runner
	Assembly bool // emit text
	// Whole says that nothing more will be linked with the module.
	Whole bool
}

// Shared are the passes that every pipeline has.
type Shared struct {
	Optimiser *optimise.Optimiser
	// Spaces infer address spaces, and then refuse generic accesses if asked to.
	Spaces []pass.Module
}

// Libraries are files of IR for the linker to search, in order.
type Libraries struct {
	// Files are opened only when a symbol is missing from all before them.
	Files []Library
	// Required are definitions to keep, for the calls that a pass will add.
	Required []string
}

// A Library is a file of IR that the back end makes or, without Data, the one at the path Name.
type Library struct {
	Name string
	Data func() []byte
}

// A Processor is a target that a back end lists.
type Processor struct {
	Name     string
	WaveSize int
	Features []string
}

// RefuseConstructors is for an output that no loader runs constructors in.
func RefuseConstructors(m *ir.Module) error {
	for _, name := range [...]string{"llvm.global_ctors", "llvm.global_dtors"} {
		if list := m.Lookup(name); list != nil && list.Init != ir.None && len(m.Inits.Args(list.Init)) > 0 {
			return list.Errorf("only an AMDGPU code object can have global constructors or destructors")
		}
	}
	return nil
}
