//go:build linux && amd64

package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/driver/internal/gpu"
	"github.com/wavec-dev/wavec/emulator/driver/internal/kfd"
	"github.com/wavec-dev/wavec/emulator/driver/internal/seccomp"
	"github.com/wavec-dev/wavec/emulator/driver/internal/supervise"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// settings are ROCm's variables in the program's environment. One without a value is removed.
var settings = [...]string{
	"HSA_USERPTR_FOR_PAGED_MEM=0",      // host memory comes from the driver, so both sides can map it
	"HSA_DISABLE_FRAGMENT_ALLOCATOR=1", // each allocation has its own pages, between unmapped ones
	// These choose among the machine's own GPUs, and would hide or misname the emulated one.
	"HSA_OVERRIDE_GFX_VERSION=", "ROCR_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=",
}

func environment() []string {
	env, all := os.Environ(), settings[:]
	if os.Getenv("AMD_LOG_LEVEL") == "" { // otherwise the log is the user's
		all = slices.Concat(all, gpu.LogSettings)
	}
	for _, setting := range all {
		name, value, _ := strings.Cut(setting, "=")
		if env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); value != "" {
			env = append(env, setting)
		}
	}
	return env
}

func run(command []string, target hsaco.Target, opts Options) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return supervise.Twice(func(ctx context.Context, scratch string) (supervise.Status, error) {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		config := gpu.Config{Target: target, Races: opts.Races, MaxSteps: opts.MaxSteps, Warnings: cmp.Or(opts.Warnings, io.Discard), Fail: fail}
		driver, err := kfd.New(config, scratch)
		if err != nil {
			return 0, err
		}
		defer driver.Finish()
		serve := func(listener *seccomp.Listener) {
			fail(diag.Guard("driver", "", func() error { return driver.Serve(listener) }))
		}
		return supervise.Run(ctx, func() (pid int, err error) {
			err = seccomp.Filtered(kfd.RequestTypes, serve, func() (err error) {
				pid, err = supervise.Start(path, command, environment())
				return err
			})
			if err != nil {
				return 0, fmt.Errorf("cannot run %s: %w", command[0], err)
			}
			return pid, nil
		})
	})
}
