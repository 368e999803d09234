package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in the release archives.
var release string

type versionCommand struct{}

func (versionCommand) define(*flagSet) {}

func (versionCommand) Run(std *streams) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); release != "" {
		version = release
	} else if ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	_, err := fmt.Fprintf(std.out, "wavec %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
