package main

import (
	"github.com/wavec-dev/wavec/toolchain"
)

type optCommand struct {
	pipelineFlags
	Passes []string
	Output string
}

func (c *optCommand) define(f *flagSet) {
	c.pipelineFlags.define(f)
	f.list(&c.Passes, "passes", "The `LIST` of passes to run, in order; see wavec passes. With none, the inputs are only linked.")
	f.StringVar(&c.Output, "o", standard, "Write to `OUT.ll`. By default standard output.")
}

func (c *optCommand) Run(std *streams) error {
	inputs, opts, err := c.load(std)
	if err != nil {
		return err
	}
	out, err := toolchain.Opt(inputs, c.Passes, opts)
	if err != nil {
		return err
	}
	return writeOutput(c.Output, out, std.out)
}
