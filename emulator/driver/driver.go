// Package driver runs unmodified programs on AMD's own runtime, with the emulator as
// their GPU. It stands in for the amdgpu kernel driver, and needs no privilege.
//
// A seccomp filter hands it the program's calls of open, and of ioctl with a request of
// KFD or DRM. It answers those that concern the GPU, and lets the kernel run the rest.
// Its parts, under internal:
//
//	supervise  the program's processes: signals in, status out, nothing left behind
//	seccomp    the filter and its notifications
//	kfd        the device files, their ioctls, and the topology under sysfs
//	gpu        a process's device memory, and the processors of its queues
package driver

import (
	"io"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// Options describe the GPU and the checks.
type Options struct {
	// Target is a target ID, such as gfx942 or gfx90a:xnack+.
	Target string
	// Races makes a data race within a dispatch a fault.
	Races bool
	// MaxSteps bounds the instructions of each dispatch, as that of an emulator.Launch does.
	MaxSteps uint64
	// Warnings is told of each request that the driver refuses as not implemented.
	Warnings io.Writer
}

// Exec runs a command, and ends this process as that ends: with its status, or by its
// signal. It returns only with an error, such as a kernel's fault, and by then the command
// and all that it started are dead.
//
// Exec first starts the running executable again with the same arguments, which must lead
// to the same call. Whichever of the two outlives the other cleans up.
func Exec(command []string, opts Options) error {
	target, err := hsaco.ParseTarget(opts.Target)
	if err != nil {
		return hintdetail.WithHint(diag.Usagef("%v", err), "wavec targets lists the processors")
	}
	if target.Generic {
		return hintdetail.WithHint(diag.Usagef("%s is a family of processors, and a GPU is one of them", target.Name), "wavec targets lists the processors")
	}
	return run(command, target, opts)
}
