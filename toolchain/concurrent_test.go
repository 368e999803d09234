package toolchain

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"testing"
)

// TestConcurrentCalls has every kind of call share its inputs and options with
// others. CI runs it under the race detector.
func TestConcurrentCalls(t *testing.T) {
	bitcode, err := os.ReadFile("testdata/saxpy.bc")
	if err != nil {
		t.Fatal(err)
	}
	const (
		body = `(ptr addrspace(1) %p) { call void @store(ptr addrspace(1) %p) ret void }` + "\n"
		decl = "declare void @store(ptr addrspace(1))\n"
	)
	amdgpu := append(files('a', decl+"define amdgpu_kernel void @a"+body+"define amdgpu_kernel void @b"+body), Input{"saxpy.bc", bitcode})
	spirv := files('a', decl+"define spir_kernel void @a"+body+"define spir_kernel void @b"+body)
	libs := files('l', "define void @store(ptr addrspace(1) %p) noinline { store i32 1, ptr addrspace(1) %p ret void }")
	compile := func(inputs []Input, change func(*Options)) func(Options) ([]byte, error) {
		return func(o Options) ([]byte, error) { change(&o); return Compile(inputs, o) }
	}
	var running sync.WaitGroup
	for name, call := range map[string]func(Options) ([]byte, error){
		"bundle": compile(amdgpu, func(o *Options) { o.Targets = []string{"gfx90a", "gfx1200"} }),
		"targets at once": compile(append(files('c', strings.Repeat("; large enough\n", 2000)), amdgpu...),
			func(o *Options) { o.Targets = []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"} }),
		"assembly":  compile(amdgpu, func(o *Options) { o.Emit = EmitAssembly }),
		"object":    compile(amdgpu, func(o *Options) { o.Emit = EmitObject }),
		"sanitizer": compile(amdgpu, func(o *Options) { o.SanitizeAddress = true }),
		"SPIR-V":    compile(spirv, func(o *Options) { o.Targets, o.Emit = []string{"spirv64"}, EmitAssembly }),
		"opt":       func(o Options) ([]byte, error) { return Opt(amdgpu, []string{"simplify", inferPass}, o) },
		"explain":   func(o Options) ([]byte, error) { return Explain(amdgpu, ReportHTML, o) },
	} {
		// No call comes first, so that they also meet in what is built on first use.
		running.Go(func() {
			var calls sync.WaitGroup
			var outputs [3][]byte
			for i := range outputs {
				calls.Go(func() {
					var err error
					if outputs[i], err = call(Options{Targets: gfx1100, Libs: libs, Jobs: 1 + 2*i}); err != nil {
						t.Errorf("%s: %v", name, err)
					}
				})
			}
			if calls.Wait(); !bytes.Equal(outputs[0], outputs[1]) || !bytes.Equal(outputs[0], outputs[2]) {
				t.Errorf("%s depends on the number of jobs", name)
			}
		})
	}
	running.Wait()
}
