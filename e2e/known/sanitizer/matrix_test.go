// Package sanitizer_test holds software LDS and the address sanitizer to their
// promises: every stray access is reported, and nothing else changes.
package sanitizer_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

var (
	targets = []string{"gfx90a", "gfx942", "gfx1100"}

	sanitized = []compiler.Mode{
		{Name: "O0", Options: toolchain.Options{SanitizeAddress: true, Level: toolchain.O0}},
		{Name: "O2", Options: toolchain.Options{SanitizeAddress: true}},
		{Name: "no-inference", Options: toolchain.Options{SanitizeAddress: true, Disable: []string{"infer-address-spaces"}}},
	}
	software = []compiler.Mode{
		{Name: "software-O0", Options: toolchain.Options{SoftwareLDS: true, Level: toolchain.O0}},
		{Name: "software-O2", Options: toolchain.Options{SoftwareLDS: true}},
	}
	allModes = append(software[:2:2], sanitized...)
)

// A way is a kernel of testdata/matrix.ll and testdata/matrix.hip. It touches
// element n of an array of five ints, in work-item 37 of the second workgroup.
type way struct {
	kernel, victim string
	access         string // "read" or "write"
	// An access of several elements has size bytes. It starts at element n if
	// that is at most zero, and otherwise ends there.
	size int
}

const lds = `LDS variable "victim"`

var ways = []way{
	{"direct_load", lds, "read", 4},
	{"direct_store", lds, "write", 4},
	{"constant_cast", lds, "write", 4},
	{"mixed_spaces", lds, "write", 4},
	{"callee_argument", lds, "write", 4},
	{"callee_variable", lds, "write", 4},
	{"pointer_in_memory", lds, "write", 4},
	{"dynamic", `LDS variable "dynamic_victim"`, "write", 4},
	{"atomic", lds, "write", 4},
	{"compare_exchange", lds, "write", 4},
	{"fill", lds, "write", 12},
	{"copy_to", lds, "write", 12},
	{"copy_from", lds, "read", 12},
	{"vector", lds, "write", 16},
	{"buffer", `argument 1 "buffer"`, "write", 4},
	{"variable", `global variable "global_victim"`, "write", 4},
}

const (
	groups, items = 2, 96
	victimBytes   = 20
)

func (w way) launch(n int32) *device.Launch {
	return device.Linear(w.kernel, groups, items,
		device.BufferOf(make([]int32, groups*items)...), device.BufferOf[int32](1, 2, 3, 4, 5), device.ValueOf(n))
}

// report returns what the sanitizer must say of element n.
func (w way) report(n int) string {
	offset, how := 4*n, "before its start"
	if n > 0 {
		offset, how = 4*(n+1)-w.size, "past its end"
	}
	return fmt.Sprintf("%s of %d bytes at offset %d of %s, which has 20 bytes: 4 bytes %s", w.access, w.size, offset, w.victim, how)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func emulate(t *testing.T, mode compiler.Mode, ir []byte, target string) *device.Emulated {
	t.Helper()
	program, err := mode.Emulate(ir, target)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func wantReport(t *testing.T, err error, text string) emulator.Fault {
	t.Helper()
	fault, ok := errors.AsType[*emulator.Fault](err)
	if !ok || !errors.Is(err, emulator.ErrSanitizer) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got: %v\nwant a report of: %s", err, text)
	}
	return *fault
}

// wantSame runs a launch on both programs.
func wantSame(t *testing.T, program, plain *device.Emulated, launch *device.Launch) {
	t.Helper()
	want := launch.Clone()
	if err := errors.Join(plain.Run(want), program.Run(launch)); err != nil {
		t.Fatal(err)
	}
	for i := range launch.Args {
		if err := device.SameBytes(launch.Args[i].Data, want.Args[i].Data); err != nil {
			t.Errorf("argument %d: %v", i, err)
		}
	}
	wantNoLeak(t, program)
}

func wantNoLeak(t *testing.T, program *device.Emulated) {
	t.Helper()
	if s := program.Stats; s.Allocations != s.Frees {
		t.Errorf("%d allocations, but %d frees", s.Allocations, s.Frees)
	}
}

func (w way) checkTwins(t *testing.T, program, plain *device.Emulated) {
	program.DynamicLDS, plain.DynamicLDS = victimBytes, victimBytes
	for _, n := range []int32{0, 4} {
		if wantSame(t, program, plain, w.launch(n)); program.Stats.Allocations != groups {
			t.Errorf("%d allocations, want one for each workgroup", program.Stats.Allocations)
		}
	}
}

func (w way) checkStray(t *testing.T, program *device.Emulated, n int) emulator.Fault {
	program.DynamicLDS = victimBytes
	fault := wantReport(t, program.Run(w.launch(int32(n))), w.report(n))
	if fault.Kernel != w.kernel || fault.Workgroup != [3]uint32{1} || fault.WorkItem != [3]uint32{37} {
		t.Errorf("it blames another work-item: %v", &fault)
	}
	return fault
}

func TestMatrix(t *testing.T) {
	ir, targets := matrixIR(t), targets
	if tools.Full() {
		targets = append(targets, "gfx1030", "gfx1200")
	}
	for _, target := range targets {
		plain := emulate(t, compiler.O2, ir, target)
		for _, mode := range allModes {
			program := emulate(t, mode, ir, target)
			for _, w := range ways {
				t.Run(target+"/"+mode.Name+"/"+w.kernel, func(t *testing.T) {
					if w.checkTwins(t, program, plain); mode.Options.SanitizeAddress {
						w.checkStray(t, program, 5)
						w.checkStray(t, program, -1)
					}
				})
			}
		}
	}
}

// TestOtherStrays has accesses that no instruction shows, or that a false promise covers.
func TestOtherStrays(t *testing.T) {
	const frame = `@victim = internal addrspace(3) global [5 x i32] poison
define internal void @take(ptr byval([3 x i32]) %%copy) noinline { ret void }
define amdgpu_kernel void @k(i32 %%n) {
  %%at = getelementptr inbounds i32, ptr addrspace(3) @victim, i32 %%n
  %%generic = addrspacecast ptr addrspace(3) %%at to ptr
  %%inside = icmp ult i32 %%n, 5
  %s
  ret void
}`
	for _, c := range []struct {
		body string
		last int32 // that is in bounds
		way
	}{
		{"call void @llvm.assume(i1 %inside)\nstore i32 7, ptr addrspace(3) %at", 4, way{"assumed", lds, "write", 4}},
		{"call void @take(ptr byval([3 x i32]) %generic)", 2, way{"byval", lds, "read", 12}},
		{"call void @take(ptr %generic)", 2, way{"declared_byval", lds, "read", 12}},
	} {
		for _, mode := range sanitized {
			t.Run(c.kernel+"/"+mode.Name, func(t *testing.T) {
				program := emulate(t, mode, fmt.Appendf(nil, frame, c.body), target)
				run := func(n int32) error { return program.Run(device.Linear("k", 1, 1, device.ValueOf(n))) }
				tools.Check(t, run(c.last))
				wantReport(t, run(c.last+1), c.report(5))
				wantReport(t, run(-1), c.report(-1))
			})
		}
	}
}

// matrixIR puts the frame of testdata/matrix.ll around each of its fragments.
func matrixIR(t *testing.T) []byte {
	parts := strings.Split(string(read(t, "testdata/matrix.ll")), "\n; -- ")
	ir, frame := parts[0], strings.TrimPrefix(parts[1], "frame")
	for _, part := range parts[2:] {
		name, body, _ := strings.Cut(part, "\n")
		ir += strings.NewReplacer("NAME", name, "BODY", body).Replace(frame)
	}
	return []byte(ir)
}
