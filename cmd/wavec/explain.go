package main

import (
	"cmp"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/toolchain"
)

type explainCommand struct {
	pipelineFlags
	Output, HTML string
	JSON         bool
}

func (c *explainCommand) define(f *flagSet) {
	c.pipelineFlags.define(f)
	f.StringVar(&c.Output, "o", "", "Write the report to `OUT`.")
	f.BoolVar(&c.JSON, "json", false, "Print the report as JSON.")
	f.StringVar(&c.HTML, "html", "", "Write the report to `FILE` as one web page, with the IR and its facts; - is standard output.")
}

func (c *explainCommand) Run(std *streams) error {
	format, output := toolchain.ReportText, cmp.Or(c.Output, standard)
	switch {
	case c.HTML != "" && (c.JSON || c.Output != ""):
		return diag.Usagef("--html can't be used together with --json or -o")
	case c.JSON:
		format = toolchain.ReportJSON
	case c.HTML != "":
		format, output = toolchain.ReportHTML, c.HTML
	}
	if err := checkNotAnInput(output, append(c.Inputs, c.LibFiles...)); err != nil {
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
