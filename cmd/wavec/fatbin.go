package main

import (
	"fmt"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/fatbin"
	"github.com/wavec-dev/wavec/toolchain"
)

type fatbinCommand struct {
	Hosts, Code []string
	Output      string
}

func (c *fatbinCommand) define(f *flagSet) {
	f.inputs(&c.Hosts, "Objects that clang has compiled from HIP with --cuda-host-only.")
	f.repeated(&c.Code, "code", "A code object `FILE` with their device code. Give one for each target.")
	f.StringVar(&c.Output, "o", "", "Write the host object to `OUT`.")
	f.require("o")
}

func (c *fatbinCommand) Run(std *streams) error {
	paths := append(c.Hosts, c.Code...)
	if err := checkNotAnInput(c.Output, paths); err != nil {
		return err
	}
	files, err := std.readInputs(paths)
	if err != nil {
		return err
	}
	var object fatbin.Object
	for _, host := range files[:len(c.Hosts)] {
		if err := object.Serve(host.Data); err != nil {
			return fmt.Errorf("%s: %w", host.Name, err)
		}
	}
	if len(c.Code) == 0 {
		return hintdetail.WithHint(diag.Usagef("there is no device code for %s", c.Hosts[0]),
			"give --code; under Bazel, choose targets with --@rules_wavec//rules:targets=gfx1100")
	}
	bundle, err := toolchain.Bundle(files[len(c.Hosts):])
	if err != nil {
		return err
	}
	return writeOutput(c.Output, object.Write(bundle), std.out)
}
