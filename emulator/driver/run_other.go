//go:build !linux || !amd64

package driver

import (
	"runtime"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

func run([]string, hsaco.Target, Options) error {
	return diag.Usagef("running a program on the emulator needs linux/amd64, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}
