package objects

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// Zig exports a private kernel by an alias (llvm/llvm-project#214835).
const aliasedKernel = triple + `@first = alias void (ptr, i32), ptr @module.k
@k = alias void (ptr, i32), ptr @first
define %s amdgpu_kernel void @module.k(ptr %%out, i32 %%n) {
  %%i = call i32 @llvm.amdgcn.workitem.id.x()
  %%v = add i32 %%i, %%n
  %%slot = getelementptr inbounds i32, ptr %%out, i32 %%i
  store i32 %%v, ptr %%slot
  ret void
}`

func TestKernelIsLaunchedByItsAlias(t *testing.T) {
	tools.Need(t, tools.LLD, tools.MC)
	for _, linkage := range []string{"private", "protected"} {
		for name, opts := range map[string]toolchain.Options{
			"loadable": {}, "internalized": {Internalize: true}, "object": {Emit: toolchain.EmitObject}, "assembly": {Emit: toolchain.EmitAssembly},
		} {
			t.Run(linkage+"/"+name, func(t *testing.T) {
				opts.Targets = []string{"gfx1100"}
				code := must(toolchain.Compile([]toolchain.Input{{Name: "in.ll", Data: fmt.Appendf(nil, aliasedKernel, linkage)}}, opts))(t)
				if name == "assembly" {
					code = must(tools.Run(code, tools.MC, "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj"))(t)
				}
				if name == "assembly" || name == "object" {
					code = link(t, code)
				}
				out := must(launch(t, code, lanes))(t)
				for i := range uint32(lanes) {
					if got := binary.LittleEndian.Uint32(out[4*i:]); got != i+5 {
						t.Fatalf("out[%d] is %d", i, got)
					}
				}
			})
		}
	}
}

// Another object's kernel reserves no place for the variable, which would overlap its own.
func TestLDSOfAnotherObjectFailsToLink(t *testing.T) {
	tools.Need(t, tools.LLD)
	const library = triple + `@cell = internal addrspace(3) global i32 poison
@other = hidden alias void (), ptr @outer
define internal void @inner() noinline { store volatile i32 1, ptr addrspace(3) @cell ret void }
define hidden void @outer() { call void @inner() ret void }`
	for _, callee := range []string{"outer", "other"} {
		caller := fmt.Appendf(nil, triple+"declare hidden void @%s()\ndefine amdgpu_kernel void @k() { call void @%[1]s() ret void }", callee)
		args := []string{"-shared", "-o", "-"}
		for _, source := range [][]byte{caller, []byte(library)} {
			args = append(args, save(t, must(compile(source, "gfx1100", toolchain.EmitObject))(t)))
		}
		if _, err := tools.Run(nil, tools.LLD, args...); err == nil || !strings.Contains(err.Error(), "symbol: "+callee) {
			t.Errorf("got %v, want %s to be undefined", err, callee)
		}
	}
}
