package main

import (
	"cmp"

	"github.com/wavec-dev/wavec/toolchain"
)

type explainCommand struct {
	pipelineFlags
	Output string `short:"o" xor:"output" placeholder:"OUT" help:"Write the report to a file."`
	JSON   bool   `xor:"format" help:"Print the report as JSON."`
	HTML   string `xor:"format,output" placeholder:"FILE" help:"Write the report as one web page, with the IR and its facts; - is standard output."`
}

func (c *explainCommand) Run(std *streams) error {
	format, output := toolchain.ReportText, cmp.Or(c.Output, standard)
	switch {
	case c.JSON:
		format = toolchain.ReportJSON
	case c.HTML != "":
		format, output = toolchain.ReportHTML, c.HTML
	}
	if err := checkNotAnInput(output, append(c.Inputs, c.Libs...)); err != nil {
		return err
	}
	inputs, opts, err := c.load(std)
	if err != nil {
		return err
	}
	out, err := toolchain.Explain(inputs, format, opts)
	if err != nil {
		return err
	}
	return writeOutput(output, out, std.out)
}
