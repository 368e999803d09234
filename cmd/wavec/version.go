package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in the release archives.
var release string

type versionCommand struct{}

func (versionCommand) define(*flagSet) {}

func (versionCommand) Run(std *streams) error {
	_, err := fmt.Fprintf(std.out, "wavec %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}
