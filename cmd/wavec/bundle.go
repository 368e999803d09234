package main

import "github.com/wavec-dev/wavec/toolchain"

type bundleCommand struct {
	Inputs []string `arg:"" name:"input" help:"Code objects, each for another target."`
	Output string   `short:"o" required:"" placeholder:"OUT" help:"The file to write; - is standard output."`
}

func (c *bundleCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, c.Inputs); err != nil {
		return err
	}
	objects, err := readInputs(c.Inputs, std.in)
	if err != nil {
		return err
	}
	out, err := toolchain.Bundle(objects)
	if err != nil {
		return err
	}
	return writeOutput(c.Output, out, std.out)
}
