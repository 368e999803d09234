package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/wavec-dev/wavec/toolchain/lld"
)

// linkAsLLD is what wavec does under the names lld and ld.lld.
func linkAsLLD(args []string, std *streams) error {
	command, err := lld.Parse(args, func(path string) ([]byte, error) {
		data, err := readFile(path)
		if err != nil {
			return nil, fileError("read", path, err)
		}
		return data, nil
	})
	if err != nil {
		return err
	}
	if command.WantsVersion {
		if _, err := fmt.Fprintf(std.out, "wavec %s as lld for AMDGPU (compatible with GNU linkers)\n", version()); err != nil || !command.HasInput() {
			return err
		}
	}
	out, inputs, err := command.Link()
	if err == nil {
		err = checkNotAnInput(command.Output, inputs)
	}
	if err != nil {
		return err
	}
	return writeOutput(command.Output, out, std.out)
}

type linksCommand struct{ Folder string }

func (c *linksCommand) define(f *flagSet) {
	f.file(&c.Folder, "The folder to make, in which lld and ld.lld are then links to this wavec.")
	f.operands = "FOLDER"
}

func (c *linksCommand) Run(std *streams) error {
	folder, err := filepath.Abs(c.Folder)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := lld.MakeLinks(folder, self); err != nil {
		return err
	}
	_, err = fmt.Fprintln(std.out, lld.ClangFlags(folder))
	return err
}
