package toolchain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/backends/amdgpu"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// A compilation takes the inputs to one target's output.
type compilation struct {
	opts   Options
	target *machine // nil for SPIR-V
	spirv  bool
	module *ir.Module
	// quickJobs is Jobs for the steps that do little to each instruction.
	quickJobs int

	optimisers optimisers
	// needsNoTarget lets target stay nil, for linking alone.
	needsNoTarget bool
	report        *reporting // nil unless it is for Explain
	sanitizer     sanitizer
}

func (c *compilation) compile(inputs []Input) ([]byte, error) {
	roots := link.Exported
	if c.opts.Internalize {
		roots = link.HostVisible
	} else if c.opts.Emit == EmitObject {
		roots = link.Everything
	}
	if err := c.link(inputs, roots); err != nil {
		return nil, err
	}
	if err := c.run(c.schedule()); err != nil {
		return nil, err
	}
	if c.opts.Emit == EmitLLVM {
		return text.Print(c.module), nil
	}
	return c.generate()
}

// schedule lists the passes to run. The sanitizer must see each access of the
// program as it was written, so optimisations wait until it is done.
func (c *compilation) schedule() []*pass {
	var passes, postponed []*pass
	postponing := sanitizes(c)
	for i := range pipeline {
		switch p := &pipeline[i]; {
		case p.when != nil && !p.when(c):
		case p.optional && (c.opts.Level == O0 || slices.Contains(c.opts.Disable, p.name)):
		case p.optional && postponing && p.name != inferPass && p.name != provePass:
			postponed = append(postponed, p)
		case p.name == releasePass:
			passes, postponed, postponing = append(append(passes, p), postponed...), nil, false
		default:
			passes = append(passes, p)
		}
	}
	return append(passes, postponed...)
}

func (c *compilation) link(inputs []Input, roots link.Roots) error {
	triple := ""
	if c.target != nil {
		triple = front.AMDGPU
	} else if len(c.opts.Targets) > 0 {
		triple = front.Family(c.opts.Targets[0])
	}
	l := link.New(triple)
	c.module, c.quickJobs = l.Module, c.opts.quickJobsFor(inputs)
	return diag.Guard(linkPass, "", func() error {
		for _, input := range inputs {
			if err := l.AddInput(link.File(input)); err != nil {
				return err
			}
		}
		c.spirv = isSPIRV(l.Triple())
		if err := c.chooseTarget(); err != nil {
			return err
		}
		if c.module.Triple == "" && (c.target != nil || c.spirv) {
			c.module.Triple = l.Triple()
		}
		if err := c.addLibraries(l); err != nil {
			return err
		}
		if err := c.addRuntimes(l, roots); err != nil {
			return err
		}
		if err := l.Finish(roots, c.quickJobs); err != nil {
			return err
		}
		if c.spirv && roots != link.Everything {
			c.unwrapKernels()
		}
		c.holdRuntime(roots)
		return c.dump(linkPass)
	})
}

func (c *compilation) run(passes []*pass) error {
	for _, p := range passes {
		if err := diag.Guard(p.name, "", func() error { return c.runPass(p) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *compilation) runPass(p *pass) error {
	if c.spirv && !p.anyTarget {
		return nil
	}
	if p.module != nil {
		if err := p.module(c); err != nil {
			return err
		}
	}
	if p.function != nil {
		if err := c.eachFunc(func(f *ir.Func) error { return p.function(c, f) }); err != nil {
			return err
		}
	}
	if err := c.dump(p.name); err != nil || !c.opts.Check {
		return err
	}
	return c.eachFunc(c.checkFunc)
}

// checkFunc blames the last pass for whatever is wrong with f.
func (c *compilation) checkFunc(f *ir.Func) error {
	if fault, ok := errors.AsType[*ir.Error](verify.Func(f)); ok {
		return diag.Bugf("it left invalid IR: %s: %s", fault.Message, text.InstString(f, fault.Value))
	}
	return nil
}

// eachFunc runs step on every function, in parallel.
func (c *compilation) eachFunc(step func(*ir.Func) error) error {
	funcs := c.module.Funcs()
	return parallel.Each(c.quickJobs, len(funcs), func(_, i int) error {
		return diag.Guard("", funcs[i].Name, func() error { return step(funcs[i]) })
	})
}

func (c *compilation) dump(pass string) error {
	if pass != c.opts.DumpAfter {
		return nil
	}
	for _, f := range c.module.Funcs() {
		if err := c.writeDump(f.Name, text.FuncString(f)); err != nil {
			return err
		}
	}
	return nil
}

func (c *compilation) writeDump(function, body string) error {
	if _, err := fmt.Fprintf(c.opts.Dump, "; %q after %s\n%s\n", function, c.opts.DumpAfter, body); err != nil {
		return usagef("cannot write the dump: %v", err)
	}
	return nil
}

// generate runs the back end. Its dumps come in any order, and are written
// sorted, even if it fails.
func (c *compilation) generate() (out []byte, err error) {
	if c.spirv {
		return c.generateSPIRV()
	}
	opts := amdgpu.Options{
		Target: c.target, Assembly: c.opts.Emit == EmitAssembly, Jobs: c.opts.Jobs,
		Check: c.opts.Check, Disabled: c.opts.Disable,
	}
	if c.report != nil {
		opts.Unfolded = c.report.Unfolded
	}
	var mu sync.Mutex
	var dumps [][2]string
	if c.opts.DumpAfter != "" && c.opts.DumpAfter != linkPass && passNamed(c.opts.DumpAfter) == nil {
		opts.DumpAfter, opts.Dump = c.opts.DumpAfter, func(function, body string) {
			mu.Lock()
			defer mu.Unlock()
			dumps = append(dumps, [2]string{function, body})
		}
	}
	err = diag.Guard("amdgpu", "", func() (err error) {
		out, err = amdgpu.Compile(c.module, opts)
		return err
	})
	slices.SortStableFunc(dumps, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	for _, dump := range dumps {
		if err := c.writeDump(dump[0], dump[1]); err != nil {
			return nil, err
		}
	}
	return out, err
}
