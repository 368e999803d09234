package emit_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestTheAssemblersOwnNames(t *testing.T) {
	names := strings.Fields(`. .text .rodata .data .bss .note .note.GNU-stack .symtab .strtab .rela.text .Ldef0 .LBB0_0
		.amdgcn.gfx_generation_number .amdgcn.next_free_vgpr UC_VERSION_GFX10`)
	var variables, copies strings.Builder
	for i, name := range names {
		fmt.Fprintf(&variables, "@%q = internal addrspace(1) global i8 %d\n", name, i+1)
		fmt.Fprintf(&copies, `%%x%d = load volatile i8, ptr addrspace(1) @%q
			%%p%[1]d = getelementptr i8, ptr addrspace(1) %%out, i32 %[1]d
			store i8 %%x%[1]d, ptr addrspace(1) %%p%[1]d
			`, i, name)
		for _, exported := range []string{"@%q = addrspace(1) global i32 1", "define amdgpu_kernel void @%q() { ret void }"} {
			_, err := toolchain.Compile([]toolchain.Input{{Name: "input", Data: fmt.Appendf(nil, exported, name)}},
				toolchain.Options{Targets: []string{"gfx1100"}, Emit: toolchain.EmitAssembly})
			if refusal, ok := errors.AsType[*toolchain.Error](err); !ok || !strings.Contains(refusal.Message, "means something else") {
				t.Errorf(exported+": got %v, want a refusal", name, err)
			}
		}
	}
	source := fmt.Appendf(nil, "%sdefine amdgpu_kernel void @k(ptr addrspace(1) %%out) {\n%sret void\n}", &variables, &copies)
	module := must[*emulator.Module](t)(emulator.Load(assemble(t, source, "gfx1100")))
	got := make([]byte, len(names))
	launch := emulator.Launch{Kernel: "k", Grid: [3]uint32{1}, Args: []emulator.Arg{emulator.Pointer(module.NewBuffer(got))}}
	must[emulator.Stats](t)(module.Run(t.Context(), launch))
	for i, name := range names {
		if int(got[i]) != i+1 {
			t.Errorf("the local @%s holds %d, want %d", name, got[i], i+1)
		}
	}
}

func TestKernelNamesThatNeedEscapes(t *testing.T) {
	const source = `define amdgpu_kernel void @"a\22b"(i32 %x) { ret void }
		define amdgpu_kernel void @"a\5Cb"() { ret void }`
	checkAssembly(t, []byte(source), "gfx1100")
}
