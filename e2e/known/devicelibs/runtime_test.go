package devicelibs_test

import (
	"os"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	tools.Check(t, err)
	return data
}

// withLibraries runs check on the IR for each target and mode, with the device libraries linked by wavec.
func withLibraries(t *testing.T, ir func(target string) []byte, check func(*testing.T, *device.Emulated)) {
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	for _, target := range []string{"gfx942", "gfx1100"} {
		for _, mode := range []compiler.Mode{compiler.O0, compiler.O2} {
			mode.Options.DeviceLibs = libraries
			program, err := mode.Emulate(ir(target), target)
			tools.Check(t, err)
			t.Run(target+"/"+mode.Name, func(t *testing.T) { check(t, program) })
		}
	}
}

func services(program *device.Emulated) (kinds []hsaco.ValueKind) {
	for _, arg := range program.Object.Kernel("k").Args {
		switch arg.ValueKind {
		case hsaco.HiddenHostcallBuffer, hsaco.HiddenHeapV1, hsaco.HiddenMultigridSyncArg,
			hsaco.HiddenDefaultQueue, hsaco.HiddenCompletionAction, hsaco.HiddenQueuePtr:
			kinds = append(kinds, arg.ValueKind)
		}
	}
	return kinds
}

func TestBlockDimNeedsNoService(t *testing.T) {
	tools.Need(t, tools.Clang)
	withLibraries(t, func(target string) []byte {
		path, err := tools.Bitcode(readFile(t, "testdata/needless_hidden_arguments.hip"),
			"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "--offload-arch="+target, "-nogpuinc", "-nogpulib", "-O2")
		tools.Check(t, err)
		return readFile(t, path)
	}, func(t *testing.T, program *device.Emulated) {
		out := device.BufferOf(make([]int32, 6)...)
		tools.Check(t, program.Run(device.Linear("k", 2, 3, out)))
		if got := device.Items[int32](out); !slices.Equal(got, []int32{0, 1, 4, 9, 16, 25}) || services(program) != nil {
			t.Errorf("it gives %v, and asks for %v", got, services(program))
		}
	})
}

func TestMalloc(t *testing.T) {
	withLibraries(t, func(string) []byte { return readFile(t, "testdata/device_malloc.ll") }, func(t *testing.T, program *device.Emulated) {
		out := device.BufferOf[uint64](0)
		tools.Check(t, program.Run(device.Linear("k", 1, 1, out)))
		if device.Items[uint64](out)[0] == 0 || program.Stats.Allocations != 1 {
			t.Errorf("malloc gives %x in %d allocations", out.Data, program.Stats.Allocations)
		}
		if want := []hsaco.ValueKind{hsaco.HiddenHostcallBuffer, hsaco.HiddenHeapV1}; !slices.Equal(services(program), want) {
			t.Errorf("it asks for %v, want %v", services(program), want)
		}
	})
}
