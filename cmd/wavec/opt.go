package main

import (
	"github.com/wavec-dev/wavec/toolchain"
)

type optCommand struct {
	pipelineFlags
	Passes []string `placeholder:"P" help:"The passes to run, in order; see wavec passes. With none, the inputs are only linked."`
	Output string   `short:"o" default:"-" placeholder:"OUT.ll" help:"The file to write. By default standard output."`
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
