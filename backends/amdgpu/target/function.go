package target

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// MaxWorkgroupSize is the most work-items that a workgroup can have.
const MaxWorkgroupSize = 1024

// Attributes is what a function's attributes and metadata ask of its code.
type Attributes struct {
	// FlushF32 and FlushF64 are the denormal modes; halves follow doubles.
	FlushF32, FlushF64 bool
	// DynamicF32 and DynamicF64 say that only the caller knows the mode.
	DynamicF32, DynamicF64 bool
	MinWorkgroupSize       int // from amdgpu-flat-work-group-size or reqd_work_group_size
	MaxWorkgroupSize       int
	RequiredSize           [3]int // zero unless a kernel has reqd_work_group_size
	MinWaves               int    // for each SIMD, from amdgpu-waves-per-eu
	NumVGPRs, NumSGPRs     int    // from amdgpu-num-vgpr and amdgpu-num-sgpr
	MinAGPRs, MaxAGPRs     int    // from amdgpu-agpr-alloc
	ClusterSize            [3]int // from amdgpu-cluster-dims; zero unless that fixes it
	NoClusters             bool
	PreloadWords           int // of a kernel's leading inreg arguments
}

// PreloadAttribute holds PreloadWords once legalisation has laid the arguments out.
const PreloadAttribute = "wavec-preload-words"

// AttributesOf reads the attributes of f.
func AttributesOf(f *ir.Func) Attributes {
	flushes := func(mode string) bool { return mode == "preserve-sign" || mode == "preserve-sign,preserve-sign" }
	isDynamic := func(mode string) bool { return strings.Contains(mode, "dynamic") && !f.IsKernel() }
	rest := f.Attrs.Value("denormal-fp-math")
	single := cmp.Or(f.Attrs.Value("denormal-fp-math-f32"), rest)
	a := Attributes{
		FlushF32: flushes(single), FlushF64: flushes(rest), DynamicF32: isDynamic(single), DynamicF64: isDynamic(rest),
		MaxWorkgroupSize: MaxWorkgroupSize,
	}
	if least, most := numbers(f, "amdgpu-flat-work-group-size"); most > 0 {
		a.MaxWorkgroupSize = min(most, MaxWorkgroupSize)
		a.MinWorkgroupSize = min(least, a.MaxWorkgroupSize)
	}
	if size := ir.FindMetadata(f.Metadata, "reqd_work_group_size"); len(size) == len(a.RequiredSize) && f.IsKernel() {
		for i := range size {
			a.RequiredSize[i] = int(min(size[i].Int, MaxWorkgroupSize))
		}
		a.MaxWorkgroupSize = lower(a.MaxWorkgroupSize, a.RequiredSize[0]*a.RequiredSize[1]*a.RequiredSize[2])
		a.MinWorkgroupSize = a.MaxWorkgroupSize
	}
	if f.IsKernel() {
		a.PreloadWords, _ = numbers(f, PreloadAttribute)
	}
	if dims := f.Attrs.Value("amdgpu-cluster-dims"); dims != "" {
		a.readClusterSize(dims)
	}
	a.MinWaves, _ = numbers(f, "amdgpu-waves-per-eu")
	a.NumVGPRs, _ = numbers(f, "amdgpu-num-vgpr")
	a.NumSGPRs, _ = numbers(f, "amdgpu-num-sgpr")
	a.MinAGPRs, a.MaxAGPRs = numbers(f, "amdgpu-agpr-alloc")
	if !strings.Contains(f.Attrs.Value("amdgpu-agpr-alloc"), ",") {
		a.MaxAGPRs = fileSize
	}
	a.MinAGPRs, a.MaxAGPRs = min(a.MinAGPRs, fileSize), min(a.MaxAGPRs, fileSize)
	return a
}

// readClusterSize leaves the size open for "1024,1024,1024", and for what is no size.
func (a *Attributes) readClusterSize(dims string) {
	const largest = 16
	var x, y, z uint8
	if _, err := fmt.Sscanf(dims, "%d,%d,%d", &x, &y, &z); err != nil {
		return
	}
	if n := int(x) * int(y) * int(z); n > 0 && n <= largest {
		a.ClusterSize = [3]int{int(x), int(y), int(z)}
	}
	a.NoClusters = x|y|z == 0
}

// numbers reads an attribute of the form "a" or "a,b". What is not a number is zero.
func numbers(f *ir.Func, key string) (a, b int) {
	first, second, _ := strings.Cut(f.Attrs.Value(key), ",")
	number := func(s string) int {
		if s == "" {
			return 0
		}
		n, _ := strconv.Atoi(strings.TrimSpace(s))
		return max(n, 0)
	}
	return number(first), number(second)
}

// MaxWorkItemID returns the greatest id that a work-item can have in dimension dim.
func (a *Attributes) MaxWorkItemID(dim int) int {
	if a.RequiredSize[dim] > 0 {
		return a.RequiredSize[dim] - 1
	}
	return a.MaxWorkgroupSize - 1
}
