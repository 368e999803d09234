package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/wavec-dev/wavec/toolchain"
)

type targetsCommand struct{}

func (targetsCommand) define(*flagSet) {}

func (targetsCommand) Run(std *streams) error {
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	for _, target := range toolchain.Targets() {
		row := target.Name + "\tOpenCL"
		if target.WaveSize != 0 {
			row = fmt.Sprintf("%s\twave%d", target.Name, target.WaveSize)
		}
		if len(target.Features) > 0 {
			row += "\t" + strings.Join(target.Features, " ")
		}
		fmt.Fprintln(table, row)
	}
	return table.Flush()
}

type passesCommand struct{}

func (passesCommand) define(*flagSet) {}

func (passesCommand) Run(std *streams) error {
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	for _, pass := range toolchain.Passes() {
		flags := "--dump-after"
		if pass.OnIR {
			flags += " --passes"
		}
		if pass.Optional {
			flags += " --disable"
		}
		fmt.Fprintf(table, "%s\t%s\n", pass.Name, flags)
	}
	return table.Flush()
}
