package main

import (
	"fmt"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/inspect"
)

type inspectCommand struct {
	File, Output string
	JSON         bool
	inspect.Limits
}

func (c *inspectCommand) define(f *flagSet) {
	f.file(&c.File, "A code object, linked or not, or an offload bundle, or - for standard input.")
	f.BoolVar(&c.JSON, "json", false, "Print JSON.")
	f.StringVar(&c.Output, "o", standard, "Write the report to `OUT`.")
	f.UintVar(&c.MaxVGPRs, "max-vgprs", 0, "Fail if a kernel uses more than `N` vector registers, AGPRs included.")
	f.BoolVar(&c.NoScratch, "no-scratch", false, "Fail if a kernel uses scratch memory.")
}

// A codeObject is one of the code objects in a file.
type codeObject struct {
	*hsaco.Object
	bytes []byte
}

func readCodeObjects(path string, std *streams, read func([]byte) (*hsaco.Object, error)) (objects []codeObject, err error) {
	inputs, err := std.readInputs([]string{path})
	if err != nil {
		return nil, err
	}
	path, file := inputs[0].Name, inputs[0].Data
	parts, err := hsaco.Unbundle(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, part := range parts {
		object, err := read(part)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, codeObject{object, part})
	}
	return objects, nil
}

func (c *inspectCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, []string{c.File}); err != nil {
		return err
	}
	objects, err := readCodeObjects(c.File, std, hsaco.Inspect)
	if err != nil {
		return err
	}
	var report inspect.Report
	for _, o := range objects {
		report.Add(o.Object)
	}
	if err := c.Enforce(&report); err != nil {
		return err
	}
	format := report.Text
	if c.JSON {
		format = report.JSON
	}
	out, err := format()
	if err != nil {
		return err
	}
	return writeOutput(c.Output, out, std.out)
}
