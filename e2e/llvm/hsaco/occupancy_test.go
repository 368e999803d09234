// Package hsaco_test compares what wavec reads from code objects with what LLVM says of them.
package hsaco_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// hungryKernels returns kernels that each take much of one resource.
func hungryKernels(target, features string) []byte {
	var ir strings.Builder
	ir.WriteString(`target triple = "amdgcn-amd-amdhsa"` + "\n")
	// llc does not round LDS up to the unit of allocation, so these are multiples of the target's.
	ldsSizes := []int{2560, 5120, 10240, 30720, 64000}
	if strings.HasPrefix(target, "gfx125") {
		ldsSizes = []int{2048, 6144, 10240, 30720, 63488, 204800}
	}
	n := 0
	kernel := func(size int, body string) {
		n++
		fmt.Fprintf(&ir, `define amdgpu_kernel void @k%d() "amdgpu-flat-work-group-size"="%d,%[2]d" "target-features"=%q {`+"\n%s\nret void\n}\n", n, size, features, body)
	}
	for _, reg := range []string{"v31", "v63", "v64", "v95", "v96", "v120", "v168", "v255", "s70", "s93", "s95", "s101"} {
		kernel(64, fmt.Sprintf(`call void asm sideeffect "", "~{%s}"()`, reg))
	}
	for _, size := range []int{32, 64, 192, 256, 640, 1024} {
		for _, lds := range ldsSizes {
			fmt.Fprintf(&ir, "@lds%d = internal addrspace(3) global [%d x i8] poison\n", n, lds)
			kernel(size, fmt.Sprintf("store volatile i8 0, ptr addrspace(3) @lds%d", n))
		}
	}
	return []byte(ir.String())
}

func TestOccupancyAndDescriptors(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	for _, c := range [][2]string{
		{"gfx90a"}, {"gfx950"}, {"gfx1030"}, {"gfx1100"}, {"gfx1100", "+wavefrontsize64"}, {"gfx1102", "+cumode"}, {"gfx1200"}, {"gfx12-generic"}, {"gfx908"}, {"gfx1250"},
	} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			ir := hungryKernels(c[0], c[1])
			file, err := tools.LLVMCodeObject(ir, c[0])
			tools.Check(t, err)
			object, err := hsaco.Read(file)
			tools.Check(t, err)
			compareOccupancy(t, ir, c[0], object)
			for _, k := range object.Kernels {
				packed := k.Descriptor.Pack(object.Target.Gen)
				if want := object.Bytes(object.Symbol(k.Symbol).Addr, hsaco.DescriptorSize); string(packed[:]) != string(want) {
					t.Errorf("%s: the descriptor packs to %x, want %x", k.Name, packed, want)
				}
			}
		})
	}
}

// TestInspectAnyObject reads llc's unlinked objects, for processors that are no targets too.
func TestInspectAnyObject(t *testing.T) {
	tools.Need(t, tools.LLC)
	for _, c := range [][2]string{{"gfx942"}, {"gfx1100"}, {"gfx701"}, {"gfx1250"}, {"gfx803"}, {"gfx906"}, {"gfx908"}, {"gfx1010"}, {"gfx1012", "+wavefrontsize64"}} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			ir := hungryKernels(c[0], c[1])
			file := runLLC(t, ir, c[0], "-filetype=obj")
			object, err := hsaco.Inspect(file)
			tools.Check(t, err)
			compareOccupancy(t, ir, c[0], object)
			if _, err := hsaco.Read(file); err == nil {
				t.Error("an unlinked object passes for a loadable one")
			}
		})
	}
}

func runLLC(t *testing.T, ir []byte, target string, flags ...string) []byte {
	path, err := tools.RunCached(ir, tools.LLC, append(tools.LLCFlags(target), flags...)...)
	tools.Check(t, err)
	out, err := os.ReadFile(path)
	tools.Check(t, err)
	return out
}

func compareOccupancy(t *testing.T, ir []byte, target string, object *hsaco.Object) {
	comments := regexp.MustCompile(`; Occupancy: (\d+)`).FindAllSubmatch(runLLC(t, ir, target), -1)
	if len(comments) != len(object.Kernels) || object.Target.Name != target {
		t.Fatalf("%d occupancies for %d kernels of %v", len(comments), len(object.Kernels), object.Target)
	}
	for i, k := range object.Kernels {
		if waves, limit := object.Target.Occupancy(k.Usage()); strconv.Itoa(waves) != string(comments[i][1]) {
			t.Errorf("%+v: %d waves (%s), but llc says %s", k.Usage(), waves, limit, comments[i][1])
		}
	}
}
