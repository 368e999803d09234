// Package spirv compiles IR into SPIR-V for OpenCL.
//
// Its stages are the sub-packages builtin, legalize, pointee, emit and asm, in that order.
package spirv

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/builtin"
	"github.com/wavec-dev/wavec/backends/spirv/emit"
	"github.com/wavec-dev/wavec/backends/spirv/legalize"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/internal/spirv/asm"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// Options controls Compile.
type Options struct {
	// Version counts only with FixedVersion. Without, it is the lowest that will do.
	Version      spec.Version
	FixedVersion bool
	Assembly     bool
	Jobs         int
}

// Compile uses up m, which is linked, loaded and verified. It blames the input
// with an *ir.Error.
func Compile(m *ir.Module, opts Options) ([]byte, error) {
	calls, err := legalize.Module(m)
	if err != nil {
		return nil, err
	}
	funcs, builtins := m.Funcs(), builtin.Find(m, opts.Version)
	hasVariables := slices.ContainsFunc(m.Globals, legalize.IsBuiltInVariable)
	legalizers := make([]legalize.Legalizer, opts.Jobs)
	err = parallel.Each(opts.Jobs, len(funcs), func(worker, i int) error {
		return diag.Guard("spirv-legalize", funcs[i].Name, func() error {
			if err := builtins.Lower(funcs[i]); err != nil {
				return err
			}
			legalizers[worker].HasBuiltInVariables = hasVariables
			return legalizers[worker].Run(funcs[i])
		})
	})
	if err != nil {
		return nil, err
	}
	words, err := emit.Module(m, calls, opts.Version, opts.FixedVersion)
	switch {
	case err != nil:
		return nil, err
	case opts.Assembly:
		return asm.Print(words), nil
	}
	return binary.Append(nil, binary.LittleEndian, words)
}
