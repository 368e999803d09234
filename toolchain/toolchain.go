// Package toolchain compiles LLVM IR, as text or bitcode, into GPU code. It
// does the work of llvm-link, opt, llc, ld.lld and clang-offload-bundler.
//
// Its functions are safe for concurrent use, never change their inputs, and
// give the same bytes for any number of jobs. Every error is an *Error.
package toolchain

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// Input is a file of IR, and the name that messages call it by.
type Input struct {
	Name string
	Data []byte
}

// Compile links the inputs and compiles them for each target.
func Compile(inputs []Input, opts Options) ([]byte, error) {
	targets, err := opts.validate(inputs)
	if err != nil {
		return nil, classify(err)
	}
	if len(targets) > 1 && opts.Emit != EmitBinary {
		return nil, classify(diag.Usagef("text or a relocatable object needs a single target"))
	}
	entries := make([]hsaco.BundleEntry, len(targets))
	atOnce := opts.targetsAtOnce(inputs)
	for done := 0; done < len(targets); done += atOnce {
		batch, own := entries[done:min(done+atOnce, len(targets))], opts
		own.Jobs /= len(batch)
		err := parallel.Each(len(batch), len(batch), func(_, i int) (err error) {
			c := &compilation{opts: own, target: targets[done+i]}
			if batch[i].Data, err = c.guard(func() ([]byte, error) { return c.compile(inputs) }); err == nil {
				batch[i].Target = c.backend.Target()
			}
			return err
		})
		if err != nil {
			return nil, classify(err)
		}
		if len(targets) == 1 {
			return entries[0].Data, nil
		}
		if err := checkBundleSize(entries[:done+len(batch)]); err != nil {
			return nil, err
		}
	}
	return hsaco.Bundle(entries), nil
}

// Opt links the inputs, keeping all that they define, runs the named passes in
// the order given, and returns the IR as text.
func Opt(inputs []Input, passes []string, opts Options) ([]byte, error) {
	targets, err := opts.validate(inputs)
	if err != nil {
		return nil, classify(err)
	}
	if len(targets) > 1 {
		return nil, classify(diag.Usagef("text output needs a single target"))
	}
	if err := checkPassNames(passes, func(p Pass) bool { return p.OnIR }, "does not work from IR to IR"); err != nil {
		return nil, classify(err)
	}
	opts.Level = O2
	c := &compilation{opts: opts, target: targets[0], linkOnly: len(passes) == 0}
	return c.guard(func() ([]byte, error) {
		if err := c.link(inputs, link.Everything); err != nil {
			return nil, err
		}
		pipeline := c.pipeline()
		var chosen []pass.Module
		for _, name := range passes { // another back end's pass has nothing to do here
			if i := slices.IndexFunc(pipeline, func(p pass.Module) bool { return p.Name == name }); i >= 0 {
				pipeline[i].When = nil
				chosen = append(chosen, pipeline[i])
			}
		}
		if err := c.runner.Run(c.module, chosen...); err != nil {
			return nil, err
		}
		return text.Print(c.module), nil
	})
}
