package kernelarg_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/emulator/kernelarg"
	"github.com/wavec-dev/wavec/toolchain"
)

// scale(View) multiplies the floats of struct View { float* data; __bf16 factor; }, and adds the variable bias.
const scale = `%View = type { ptr, bfloat }
@bias = protected addrspace(1) externally_initialized global float 0.0

define amdgpu_kernel void @_Z5scale4View(ptr addrspace(4) byref(%View) align 8 %v) {
  %view = load %View, ptr addrspace(4) %v
  %data = extractvalue %View %view, 0
  %narrow = extractvalue %View %view, 1
  %factor = fpext bfloat %narrow to float
  %bias = load float, ptr addrspace(1) @bias
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr %data, i32 %i
  %old = load float, ptr %at
  %new = call float @llvm.fma.f32(float %old, float %factor, float %bias)
  store float %new, ptr %at
  ret void
}`

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	parse := func(spec string) kernelarg.Arg { return must(kernelarg.Parse(spec, os.ReadFile)) }
	inputs := []toolchain.Input{{Name: "scale.ll", Data: []byte(scale)}}
	gpu := must(emulator.Load(must(toolchain.Compile(inputs, toolchain.Options{Targets: []string{"gfx1100"}}))))

	b := must(kernelarg.Bind(gpu, "scale", []kernelarg.Arg{parse("{f32[]=1,2; bf16=1.5}")}))
	if err := b.Set("bias", parse("f32=10")); err != nil {
		log.Fatal(err)
	}
	launch := emulator.Launch{Kernel: "scale", Grid: [3]uint32{2}, Block: [3]uint32{2}, Args: b.Args, Races: true}
	stats := must(gpu.Run(context.Background(), launch))

	fmt.Println(stats.Waves, "wave left", must(b.Result("0.0")))
	fmt.Println(b.Check("0.0", parse("f32[]=11.5,12"), kernelarg.Tolerance{}))
	// Output:
	// 1 wave left f32[2]
	// arg0.0 differs in 1 of 2 elements:
	//   [1] is 13, want 12
}
