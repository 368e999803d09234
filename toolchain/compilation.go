package toolchain

import (
	"bytes"
	"errors"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/filekind"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/mapping"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/lowering/optimise"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// A compilation takes the inputs to one target's output.
type compilation struct {
	opts     Options
	target   string     // empty if the input is to name it
	linkOnly bool       // no pass will run
	report   *reporting // nil unless it is for Explain

	runner    pass.Runner
	module    *ir.Module
	backend   backends.Backend
	optimiser optimise.Optimiser
}

func (c *compilation) compile(inputs []Input) ([]byte, error) {
	roots := link.Exported
	if c.opts.Internalize {
		roots = link.HostVisible
	} else if c.opts.Emit == EmitObject {
		roots = link.Everything
	}
	err := c.lower(inputs, roots)
	if errors.Is(err, ir.ErrTooLarge) && c.opts.Level != O0 { // growth that wavec chose is no reason to refuse
		c.optimiser = optimise.Optimiser{Frugal: func(*ir.Func) bool { return false }, KeepsLoops: true}
		err = c.lower(inputs, roots)
	}
	if err != nil {
		return nil, err
	}
	if c.opts.Emit == EmitLLVM {
		return text.Print(c.module), nil
	}
	return c.backend.Emit(c.module)
}

// lower links the inputs, and runs the passes that come before the back end's stages.
func (c *compilation) lower(inputs []Input, roots link.Roots) error {
	if err := c.link(inputs, roots); err != nil {
		return err
	}
	return c.runner.Run(c.module, c.pipeline()...)
}

// pipeline returns the passes between linking and the back end's stages.
func (c *compilation) pipeline() []pass.Module {
	o := &c.optimiser
	o.Runner, o.Module, o.Target, o.Memory = &c.runner, c.module, c.backend.Hooks(), c.backend.Memory()
	return c.backend.Pipeline(backends.Shared{Optimiser: o, Spaces: []pass.Module{
		{Name: inferPass, Need: pass.Optional, Run: c.inferAddressSpaces},
		{Name: "check-flat", When: func() bool { return c.opts.FailOnFlat }, Run: c.forbidGenericAccesses},
	}})
}

// link reads the inputs, chooses the back end, and resolves the symbols that the roots reach.
func (c *compilation) link(inputs []Input, roots link.Roots) error {
	o := &c.opts
	c.runner = pass.Runner{
		O0: o.Level == O0, Disabled: o.Disable, Check: o.Check, DumpAfter: o.DumpAfter, Timed: o.TimePasses, Only: o.Function,
		Jobs: o.Jobs, JobsBySize: o.jobsChosen,
	}
	l := link.New(familyOf(c.target))
	c.module = l.Module
	return c.runner.Run(c.module, pass.Module{Name: linkPass, Run: func(m *ir.Module) error {
		for _, input := range inputs {
			if err := l.AddInput(link.File(input)); err != nil {
				return err
			}
		}
		if err := c.chooseBackend(l.Triple(), roots); err != nil {
			return err
		}
		var files mapping.Files
		defer files.Close()
		if err := c.addLibraries(l, &files); err != nil {
			return err
		}
		if err := l.Finish(roots, o.readingJobs(inputs)); err != nil {
			return err
		}
		c.backend.Linked(m)
		return c.checkSelection()
	}})
}

func (c *compilation) chooseBackend(triple string, roots link.Roots) (err error) {
	if c.backend, err = c.newBackend(triple, roots != link.Everything); err != nil {
		return err
	}
	err = c.backend.Configure(c.module)
	if c.module.Triple == "" && c.backend.Target() != "" {
		c.module.Triple = triple
	}
	return err
}

// addLibraries gives the linker the user's libraries, and then the back end's.
func (c *compilation) addLibraries(l *link.Linker, files *mapping.Files) error {
	for _, lib := range c.opts.Libs {
		if err := l.AddLibrary(link.File(lib)); err != nil {
			return err
		}
	}
	libs, err := c.backend.Libraries(c.module)
	l.Require(libs.Required...)
	for _, lib := range libs.Files {
		l.DeferLibrary(func() (link.File, error) { return openLibrary(lib, files) })
	}
	return err
}

func openLibrary(lib backends.Library, files *mapping.Files) (link.File, error) {
	if lib.Data != nil {
		return link.File{Name: lib.Name, Data: lib.Data()}, nil
	}
	data, err := files.Open(lib.Name)
	if err != nil {
		return link.File{}, &diag.Error{Message: err.Error()}
	}
	if filekind.Of(data) != filekind.Bitcode { // the module keeps text, which must outlive the mapping
		data = bytes.Clone(data)
	}
	return link.File{Name: lib.Name, Data: data}, nil
}
