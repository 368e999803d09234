package main

import "github.com/wavec-dev/wavec/toolchain"

type bundleCommand struct {
	Inputs []string
	Output string
}

func (c *bundleCommand) define(f *flagSet) {
	f.inputs(&c.Inputs, "Code objects, each for another target.")
	f.StringVar(&c.Output, "o", "", "Write to `OUT`; - is standard output.")
	f.require("o")
}

func (c *bundleCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, c.Inputs); err != nil {
		return err
	}
	objects, err := std.readInputs(c.Inputs)
	if err != nil {
		return err
	}
	out, err := toolchain.Bundle(objects)
	if err != nil {
		return err
	}
	return writeOutput(c.Output, out, std.out)
}
