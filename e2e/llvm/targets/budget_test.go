// Package targets_test checks what differs between processors: register
// budgets, AGPRs, faults and limits.
package targets_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

const lanes = 64

func build(t *testing.T, mode compiler.Mode, ir, target string) *device.Emulated {
	t.Helper()
	program, err := mode.Emulate([]byte(ir), target)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func kernelOf(p *device.Emulated) *hsaco.Kernel { return p.Object.Kernel("k") }

// run launches k(data) on small seeded numbers, and returns what it leaves there.
func run(t *testing.T, p *device.Emulated) []byte {
	t.Helper()
	data, random := make([]byte, 1<<18), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = byte(random.IntN(8))
	}
	size := [3]int{lanes, 1, 1}
	if want := kernelOf(p).ReqdWorkgroupSize; want != nil {
		size = [3]int(want)
	}
	if err := p.Run(&device.Launch{Kernel: "k", Dims: 3, Global: size, Local: size, Args: []device.Arg{{Kind: device.Buffer, Data: data}}}); err != nil {
		t.Fatal(err)
	}
	return data
}

// sameAsLLVM runs the program beside llc's code for ir.
func sameAsLLVM(t *testing.T, p *device.Emulated, ir, target string) {
	t.Helper()
	got := run(t, p)
	object, err := tools.LLVMCodeObject([]byte(ir), target)
	tools.Check(t, err)
	reference, err := device.Emulate(object)
	tools.Check(t, err)
	if err := device.SameBytes(got, run(t, reference)); err != nil {
		t.Error(err)
	}
}

// hungry returns instructions that keep 320 words of %data alive at once.
func hungry() string {
	var loads, stores strings.Builder
	loads.WriteString("%id = call i32 @llvm.amdgcn.workitem.id.x()\n%row = getelementptr [320 x i32], ptr addrspace(1) %data, i32 %id\n")
	for i := range 80 {
		fmt.Fprintf(&loads, "%%p%d = getelementptr <4 x i32>, ptr addrspace(1) %%row, i32 %[1]d\n%%v%[1]d = load volatile <4 x i32>, ptr addrspace(1) %%p%[1]d\n", i)
		fmt.Fprintf(&stores, "store volatile <4 x i32> %%v%d, ptr addrspace(1) %%p%d\n", i, 79-i)
	}
	return loads.String() + stores.String()
}

func kernel(attrs, body string) string {
	return "define amdgpu_kernel void @k(ptr addrspace(1) %data) " + attrs + " {\n" + body + "\nret void\n}\n"
}

func groupsOf(size int) string { return fmt.Sprintf(`"amdgpu-flat-work-group-size"="1,%d" `, size) }

// TestBudgetsMatchLLVM gives both compilers more values than fit.
func TestBudgetsMatchLLVM(t *testing.T) {
	tools.Each(t, tools.Sample(append(tools.Relatives(), tools.Targets...), 10), func(t *testing.T, target string) {
		for _, attrs := range []string{
			"", groupsOf(256), groupsOf(768), groupsOf(256) + `"amdgpu-waves-per-eu"="3"`, groupsOf(64) + `"amdgpu-waves-per-eu"="8,8"`,
		} {
			ir := kernel(attrs, hungry())
			ours := build(t, compiler.O2, ir, target)
			object, err := tools.LLVMCodeObject([]byte(ir), target)
			tools.Check(t, err)
			theirs, err := hsaco.Read(object)
			tools.Check(t, err)
			got, _ := theirs.Target.Occupancy(kernelOf(ours).Usage())
			want, _ := theirs.Target.Occupancy(theirs.Kernel("k").Usage())
			const slack = 12 // that spilling may leave of a budget, which can happen to admit another wave
			if got < want || got > want && kernelOf(ours).VGPRCount < theirs.Kernel("k").VGPRCount-slack {
				t.Errorf("%s: %d waves with %d registers, but llc has %d with %d", attrs, got, kernelOf(ours).VGPRCount, want, theirs.Kernel("k").VGPRCount)
			}
		}
	})
}

func TestBudgets(t *testing.T) {
	callee := func(name, attrs, body string) string {
		return "define internal void @" + name + "(ptr addrspace(1) %data) noinline " + attrs + " {\n" + body + "\nret void\n}\n"
	}
	const callF, callG = "call void @f(ptr addrspace(1) %data)\n", "call void @g(ptr addrspace(1) %data)\n"
	var manySGPRs, uses string
	for i := range 25 {
		manySGPRs += fmt.Sprintf(`%%s%d = call <4 x i32> asm sideeffect "", "=s"()`+"\n", i)
		uses += fmt.Sprintf(`call void asm sideeffect "", "s"(<4 x i32> %%s%d)`+"\n", i)
	}
	small := groupsOf(64)
	for _, c := range []struct {
		name, target, ir      string
		vectors, agprs, waves int // the most, the exact number, and the least
	}{
		{"spills go to AGPRs", "gfx90a", kernel(small, hungry()), 340, -1, 1},
		{"no AGPRs", "gfx90a", kernel(small+`"amdgpu-agpr-alloc"="0,0"`, hungry()), 256, 0, 2},
		{"the maximum is rounded up", "gfx942", kernel(small+`"amdgpu-agpr-alloc"="0,13"`, hungry()), 272, 16, 1},
		{"the minimum comes out of the share", "gfx942", kernel(`"amdgpu-agpr-alloc"="30"`, hungry()), 128, 32, 4},
		{"RDNA ignores it", "gfx1100", kernel(`"amdgpu-agpr-alloc"="200"`, hungry()), 192, 0, 8},
		{"required size", "gfx90a", kernel("!reqd_work_group_size !{i32 64, i32 1, i32 1}", hungry()), 340, -1, 1},
		{"SGPRs", "gfx942", kernel(small+`"amdgpu-waves-per-eu"="8"`, manySGPRs+uses+hungry()), 64, 0, 8},
		{"a callee fits its kernel", "gfx1100", kernel(`"amdgpu-waves-per-eu"="16"`, callF) + callee("f", small, hungry()), 96, 0, 16},
		{"at any depth", "gfx90a", kernel("", callG) + callee("g", small, callF) + callee("f", small, hungry()), 128, 0, 4},
		{"through a pointer", "gfx90a", "@table = addrspace(1) global ptr @f\n" + callee("f", small, hungry()) +
			kernel("", "%f = load volatile ptr, ptr addrspace(1) @table\ncall void %f(ptr addrspace(1) %data)"), 128, 0, 4},
		{"one callee leaves room for another's AGPRs", "gfx90a", kernel("", callF+callG) + callee("f", small, hungry()) +
			callee("g", "", `call void asm sideeffect "", "~{a47}"()`), 128, 48, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			program := build(t, compiler.O2, c.ir, c.target)
			k, agprs := kernelOf(program), 0
			if k.AGPRCount != nil {
				agprs = *k.AGPRCount
			}
			waves, _ := program.Object.Target.Occupancy(k.Usage())
			if k.VGPRCount > c.vectors || waves < c.waves || c.agprs >= 0 && agprs != c.agprs || c.agprs < 0 && k.PrivateSegmentSize > 0 {
				t.Errorf("%d vector registers, %d of them AGPRs; %d bytes of scratch; %d waves", k.VGPRCount, agprs, k.PrivateSegmentSize, waves)
			}
			if err := device.SameBytes(run(t, program), run(t, build(t, compiler.O0, kernel("", hungry()), tools.Primary))); err != nil {
				t.Error(err)
			}
		})
	}
}
