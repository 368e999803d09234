package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/wavec-dev/wavec/internal/carray"
	"github.com/wavec-dev/wavec/internal/diag"
)

type embedCommand struct{ File, Symbol, Header, Source string }

func (c *embedCommand) define(f *flagSet) {
	f.file(&c.File, "A code object, a bundle or a SPIR-V module, or - for standard input.")
	f.StringVar(&c.Symbol, "symbol", "", "The array's `NAME`. Its size is NAME_size.")
	f.StringVar(&c.Header, "header", "", "Write the declarations, for C and C++, to `OUT.h`.")
	f.StringVar(&c.Source, "source", "", "Write the definition, in C++, to `OUT.cc`.")
	f.require("symbol", "header", "source")
}

// maxEmbedded is half of a file's limit, since the source is four times as long.
const maxEmbedded = 128 << 20

func (c *embedCommand) Run(std *streams) error {
	if err := carray.CheckSymbol(c.Symbol); err != nil {
		return err
	}
	if filepath.Clean(c.Header) == filepath.Clean(c.Source) {
		return diag.Usagef("the header and the source are the same file")
	}
	for _, output := range []string{c.Header, c.Source} {
		if err := checkNotAnInput(output, []string{c.File}); err != nil {
			return err
		}
	}
	if fileSize(c.File) > maxEmbedded {
		return fmt.Errorf("%s is larger than the limit of %d MiB for an array", c.File, maxEmbedded>>20)
	}
	inputs, err := std.readInputs([]string{c.File})
	if err != nil {
		return err
	}
	data := inputs[0].Data
	if len(data) == 0 {
		return fmt.Errorf("%s is empty, which a C array cannot be", inputs[0].Name)
	}
	if err := writeOutput(c.Source, carray.Source(c.Symbol, data), std.out); err != nil {
		return err
	}
	if err = writeOutput(c.Header, carray.Header(c.Symbol, data), std.out); err != nil {
		// An earlier header would give the new array a wrong size.
		if info, missing := os.Lstat(c.Source); missing == nil && c.Source != standard && info.Mode().IsRegular() {
			os.Remove(c.Source)
		}
	}
	return err
}
