package emit_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// copiesArguments stores its n arguments of 32 bits, and a byte. The first few are inreg.
func copiesArguments(n, inRegisters int, more string) []byte {
	var params, body strings.Builder
	for i := range n + 1 {
		t, attr := "i32", ""
		if i == n {
			t = "i8"
		}
		if i < inRegisters {
			attr = "inreg"
		}
		fmt.Fprintf(&params, ", %s %s %%a%d", t, attr, i)
		fmt.Fprintf(&body, "%%p%[1]d = getelementptr i32, ptr addrspace(1) %%out, i32 %[1]d\nstore %[2]s %%a%[1]d, ptr addrspace(1) %%p%[1]d\n", i, t)
	}
	return fmt.Appendf(nil, "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k(ptr addrspace(1) inreg %%out%s) {\n%s%s\nret void\n}", &params, &body, more)
}

// withoutPreloading returns the object as firmware that knows no preloading sees it.
func withoutPreloading(t *testing.T, object []byte) []byte {
	o := read(t, object)
	d := o.Kernel("k").Descriptor
	old := d.Pack(o.Target.Gen)
	d.PreloadLength = 0
	patched := d.Pack(o.Target.Gen)
	if !bytes.Contains(object, old[:]) {
		t.Fatal("the descriptor is not found")
	}
	return bytes.Replace(object, old[:], patched[:], 1)
}

func TestPreloadedArguments(t *testing.T) {
	const usesStack = "%cell = alloca i32, addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %cell"
	for _, c := range []struct {
		target         string
		n, inRegisters int
		more           string
		want           uint8
	}{
		{"gfx942", 0, 0, "", 2}, {"gfx942", 4, 1, "", 3}, {"gfx942", 6, 7, "", 9}, {"gfx950", 20, 21, "", 14},
		{"gfx9-4-generic", 9, 4, usesStack, 6}, {"gfx90a", 20, 21, usesStack, 12}, {"gfx1100", 4, 5, "", 0},
	} {
		source := copiesArguments(c.n, c.inRegisters, c.more)
		checkAssembly(t, source, c.target)
		for _, mode := range []compiler.Mode{compiler.O2, compiler.Tight} {
			object := must[[]byte](t)(mode.Compile(source, c.target))
			if got := read(t, object).Kernel("k").Descriptor.PreloadLength; got != c.want {
				t.Errorf("%+v: %d dwords are preloaded", c, got)
			}
			for _, object := range [][]byte{object, withoutPreloading(t, object)} {
				args, want := []device.Arg{device.BufferOf(make([]uint32, c.n+1)...)}, []uint32{}
				for i := range uint32(c.n) {
					args, want = append(args, device.ValueOf(1000+i)), append(want, 1000+i)
				}
				launch := device.Linear("k", 1, 1, append(args, device.ValueOf(uint8(77)))...)
				tools.Check(t, must[*device.Emulated](t)(device.Emulate(object)).Run(launch))
				if got := device.Items[uint32](launch.Args[0]); !slices.Equal(got, append(want, 77)) {
					t.Errorf("%+v, %s: the arguments are %v", c, mode.Name, got)
				}
			}
		}
	}
}

func TestCUMode(t *testing.T) {
	kernel := func(name, features string) string {
		return fmt.Sprintf(`define amdgpu_kernel void @%s(ptr addrspace(1) %%p) "target-features"=%q {
			%%id = call i32 @llvm.amdgcn.workitem.id.x()
			%%q = getelementptr <128 x i32>, ptr addrspace(1) %%p, i32 %%id
			%%x = load volatile <128 x i32>, ptr addrspace(1) %%q
			store volatile <128 x i32> %%x, ptr addrspace(1) %%q
			ret void
		}
		`, name, features)
	}
	for _, c := range []struct {
		source   string
		features []string
		want     bool
	}{
		{kernel("k", ""), nil, false}, {kernel("k", "+cumode"), nil, true}, {kernel("k", ""), []string{"+cumode"}, true},
		{kernel("k", "+cumode"), []string{"-cumode"}, false}, {kernel("k", "+cumode") + kernel("other", ""), nil, false},
	} {
		object := read(t, compile(t, []byte(c.source), toolchain.Options{Targets: []string{"gfx1100"}, Features: c.features}))
		k := object.Kernel("k")
		if k.Descriptor.WGPMode == c.want || (*k.WorkgroupProcessorMode == 0) != c.want {
			t.Errorf("%s with %v: CU mode should be %t", c.source, c.features, c.want)
		}
		// On two SIMDs, 1024 work-items leave each wave 96 VGPRs.
		if k.MaxFlatWorkgroupSize != 1024 || (k.VGPRCount <= 96) != c.want {
			t.Errorf("%s with %v: %d VGPRs for %d work-items", c.source, c.features, k.VGPRCount, k.MaxFlatWorkgroupSize)
		}
	}
}

// TestLoadsThatAreSpared looks at what a kernel has after any code for firmware that does not preload.
func TestLoadsThatAreSpared(t *testing.T) {
	for _, c := range []struct{ file, target, has, lacks string }{
		{"narrow_loads", "gfx1100", "global_load_b128", "global_load_u16"},
		{"kernarg_preload", "gfx942", "s[4:5]", "s_load"},
	} {
		source := must[[]byte](t)(os.ReadFile("testdata/" + c.file + ".ll"))
		text := string(compile(t, source, toolchain.Options{Targets: []string{c.target}, Emit: toolchain.EmitAssembly}))
		if _, body, ok := strings.Cut(text, "s_branch"); ok {
			text = body
		}
		if !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s should have %s, and no %s:\n%s", c.file, c.has, c.lacks, text)
		}
	}
}
