package readers

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestHugeBitcodeIsRefused(t *testing.T) {
	var source bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintf(&source, "define amdgpu_kernel void @k%d() { ret void }\n", i)
	}
	bitcode, err := tools.Run(source.Bytes(), tools.Opt, "-f", "-o", "-")
	tools.Check(t, err)
	_, err = toolchain.Compile([]toolchain.Input{{Name: "k.bc", Data: bitcode}}, toolchain.Options{Targets: []string{"gfx1100"}})
	if want := "k.bc: error: the program is past the limit"; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("the error is %v, want %s", err, want)
	}
}

func TestBundlerReadsOurBundle(t *testing.T) {
	inputs := []toolchain.Input{{Name: "k.ll", Data: []byte("define amdgpu_kernel void @k() { ret void }")}}
	targets := []string{"gfx1100", "gfx90a:xnack-", "gfx90a:xnack+"}
	bundle, err := toolchain.Compile(inputs, toolchain.Options{Targets: targets})
	tools.Check(t, err)
	path, err := tools.Store("k.hipfb", bundle)
	tools.Check(t, err)
	for _, target := range targets {
		want, err := toolchain.Compile(inputs, toolchain.Options{Targets: []string{target}})
		tools.Check(t, err)
		out := filepath.Join(t.TempDir(), "k.hsaco")
		_, err = tools.Run(nil, "clang-offload-bundler-22", "--unbundle", "--type=o",
			"--targets=hipv4-amdgcn-amd-amdhsa--"+target, "--input="+path, "--output="+out)
		if !bytes.Equal(load(t)(out, err), want) {
			t.Errorf("the entry for %s is not its code object", target)
		}
	}
}

func TestDeviceLibrariesLinkAndRun(t *testing.T) {
	const source = `__kernel void k(__global float *x) {
		size_t i = get_global_id(0);
		x[i] = sqrt(x[i]) + exp2((float)get_local_size(0)) + sub_group_reduce_add(1) + cospi(x[i]);
	}`
	dir, err := tools.DeviceLibs()
	tools.Check(t, err)
	ir := load(t)(tools.Bitcode([]byte(source), "-xcl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2"))
	for _, target := range []string{"gfx1100", "gfx90a"} {
		for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
			opts := toolchain.Options{Targets: []string{target}, Level: level, DeviceLibs: dir, Check: true}
			object, err := toolchain.Compile([]toolchain.Input{{Name: "k.bc", Data: ir}}, opts)
			tools.Check(t, err)
			if got, want := runOn(t, object, 0, 1, 4, 9), []float32{21, 20, 23, 22}; !slices.Equal(got, want) {
				t.Errorf("%s at level %d: got %v, want %v", target, level, got, want)
			}
		}
	}
}

// runOn runs the kernel k with a work-item for each float.
func runOn(t *testing.T, object []byte, floats ...float32) []float32 {
	gpu, err := emulator.Load(object)
	tools.Check(t, err)
	data, err := binary.Append(nil, binary.LittleEndian, floats)
	tools.Check(t, err)
	size := [3]uint32{uint32(len(floats))}
	_, err = gpu.Run(context.Background(), emulator.Launch{
		Kernel: "k", Grid: size, Block: size, Args: []emulator.Arg{emulator.Pointer(gpu.NewBuffer(data))},
	})
	tools.Check(t, err)
	for i := range floats {
		floats[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return floats
}
