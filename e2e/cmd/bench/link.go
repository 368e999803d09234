package main

import (
	"log"
	"path/filepath"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const libraryKernel = `define amdgpu_kernel void @one(ptr addrspace(1) %out, float %x) {
  %i = call i64 @__ockl_get_global_id(i32 0)
  %y = call float @__ocml_exp_f32(float %x)
  %at = getelementptr float, ptr addrspace(1) %out, i64 %i
  store float %y, ptr addrspace(1) %at
  ret void
}
declare i64 @__ockl_get_global_id(i32)
declare float @__ocml_exp_f32(float)
`

// link measures what a function of each library adds to a one-line kernel, compiling them included.
func (b *bench) link(target string) error {
	libraries, err := tools.DeviceLibs()
	if err != nil {
		return err
	}
	var jobs [2]*job
	for i, source := range [...][2]string{{"one.ll", oneLineKernel}, {"library.ll", libraryKernel}} {
		path, err := b.store(source[0], []byte(source[1]))
		if err != nil {
			return err
		}
		jobs[i] = b.wavecJob(target, path)
	}
	alone, linked := jobs[0], jobs[1]
	linked.commands[0] = append(linked.commands[0], "--lib", filepath.Join(libraries, "ocml.bc"), "--lib", filepath.Join(libraries, "ockl.bc"))
	if err := race(10**runs, alone, linked); err != nil {
		return err
	}
	log.Printf("\n%s, with and without device libraries: %v/%v", target, linked.cost().wall, alone.cost().wall)
	b.figures.adder(target)("Milliseconds to link a function of ocml and one of ockl", factor, 1000*(linked.cost().wall-alone.cost().wall).Seconds())
	return nil
}
