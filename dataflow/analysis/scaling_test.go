package analysis_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/shape"
)

// repeat writes format n times, with %[1]d counting from 0 and %[2]d one ahead.
func repeat(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

func kernel(body string, last int) string {
	return `@tile = internal addrspace(3) global i32 poison
define amdgpu_kernel void @k(ptr %p0, i1 %c) {
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %b0
b0:
` + body + fmt.Sprintf("  store i32 0, ptr %%p%d\n  ret void\nexit:\n  ret void\n}", last)
}

func pointerChain(n int) string {
	return kernel(repeat(n, `  %%q%[1]d = getelementptr i8, ptr %%p%[1]d, i32 1
  %%p%[2]d = select i1 %%c, ptr %%q%[1]d, ptr %%p%[1]d
`), n)
}

func loopsAndExits(n int) string {
	return kernel(repeat(n, `  br label %%l%[1]d
l%[1]d:
  %%q%[1]d = phi ptr [ %%p%[1]d, %%b%[1]d ], [ %%p%[2]d, %%m%[1]d ]
  %%p%[2]d = getelementptr i8, ptr %%q%[1]d, i32 %%id
  %%z%[1]d = icmp eq ptr %%p%[2]d, null
  br i1 %%z%[1]d, label %%exit, label %%m%[1]d
m%[1]d:
  br i1 %%c, label %%l%[1]d, label %%b%[2]d
b%[2]d:
`), n)
}

func cellChain(n int) string {
	return kernel(repeat(n, `  %%c%[1]d = alloca ptr, addrspace(5)
  store ptr %%p%[1]d, ptr addrspace(5) %%c%[1]d
  %%p%[2]d = load ptr, ptr addrspace(5) %%c%[1]d
`), n)
}

func oneTable(n int) string {
	return kernel(fmt.Sprintf("  %%table = alloca [%d x ptr], addrspace(5)\n", n)+
		repeat(n, `  %%c%[1]d = getelementptr ptr, ptr addrspace(5) %%table, i32 %[1]d
  store ptr %%p%[1]d, ptr addrspace(5) %%c%[1]d
  %%p%[2]d = load ptr, ptr addrspace(5) %%c%[1]d
`), n)
}

func callDepth(n int) string {
	return repeat(n, `define internal ptr @f%[1]d(ptr %%p) {
  store i32 0, ptr %%p
  %%q = call ptr @f%[2]d(ptr %%p)
  ret ptr %%q
}
`) + fmt.Sprintf("define internal ptr @f%d(ptr %%p) {\n  ret ptr %%p\n}\n", n) +
		kernel("  %near = call ptr @f0(ptr %tile)\n  %p1 = call ptr @f0(ptr %p0)\n", 1)
}

func spaces(f *ir.Func) { analysis.AddressSpaces(f.Module, amdgpu, analysis.SpaceOptions{}) }

func withinFunction(f *ir.Func) {
	g := cfg.New(f)
	analysis.Uniformity(f, g, amdgpu).Release()
	ints := analysis.Integers(f, g, amdgpu)
	analysis.Bounds(ints)
	ints.Release()
}

// BenchmarkScaling reports as "growth" how many times longer an analysis takes
// on ten times the program: the ratio of the fastest samples, taken in turn. A
// sample of the small program is ten runs, so that both are as exposed to other
// processes, and the collector runs only between samples.
func BenchmarkScaling(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const small = 500
	for _, test := range []struct {
		name    string
		program func(int) string
		analyse func(*ir.Func)
	}{
		{"spaces/pointers", pointerChain, spaces}, {"spaces/loops", loopsAndExits, spaces},
		{"spaces/cells", cellChain, spaces}, {"spaces/table", oneTable, spaces}, {"spaces/call-depth", callDepth, spaces},
		{"others/pointers", pointerChain, withinFunction}, {"others/loops", loopsAndExits, withinFunction},
	} {
		b.Run(test.name, func(b *testing.B) {
			var funcs [2]*ir.Func
			for i, n := range [...]int{small, 10 * small} {
				funcs[i], _ = parse(b, test.program(n))
				shape.Structure(funcs[i])
			}
			fastest := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, f := range funcs {
					runtime.GC()
					start, runs := time.Now(), [...]time.Duration{10, 1}[i]
					for range runs {
						test.analyse(f)
					}
					fastest[i] = min(fastest[i], time.Since(start)/runs)
				}
			}
			b.ReportMetric(float64(fastest[1])/float64(fastest[0]), "growth")
			b.ReportMetric(float64(fastest[1].Nanoseconds())/(10*small), "ns/step")
		})
	}
}

func TestLongProgramsKeepTheirSpaces(t *testing.T) {
	for _, program := range []func(int) string{pointerChain, loopsAndExits, cellChain, oneTable, callDepth} {
		f, _ := parse(t, program(3000))
		shape.Structure(f)
		version := analysis.AddressSpaces(f.Module, amdgpu, analysis.SpaceOptions{}).Versions(f)[0]
		for access := range analysis.Accesses(f, 0) {
			if space, _ := amdgpu.Spaces().Only(version.Through(access)); space != 1 {
				t.Errorf("space %d, want 1, in programs like\n%s", space, program(1))
			}
		}
	}
}
