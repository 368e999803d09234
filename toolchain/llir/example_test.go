package llir_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
	"github.com/wavec-dev/wavec/toolchain/llir"
)

// Build a kernel that stores squares, compile it, and run it on the emulator.
func ExampleCompile() {
	m := ir.NewModule()
	workItem := m.NewFunc("llvm.amdgcn.workitem.id.x", types.I32)
	out := ir.NewParam("out", &types.PointerType{ElemType: types.I32, AddrSpace: 1})
	kernel := m.NewFunc("squares", types.Void, out)
	kernel.CallingConv = enum.CallingConvAMDGPUKernel
	b := kernel.NewBlock("")
	i := b.NewCall(workItem)
	b.NewStore(b.NewMul(i, i), b.NewGetElementPtr(types.I32, out, i))
	b.NewRet(nil)

	object, err := llir.Compile(m, toolchain.Options{Targets: []string{"gfx1100"}})
	if err != nil {
		log.Fatal(err)
	}

	gpu, err := emulator.Load(object)
	if err != nil {
		log.Fatal(err)
	}
	var squares [5]int32
	buffer, size := gpu.Alloc(binary.Size(squares)), [3]uint32{uint32(len(squares))}
	launch := emulator.Launch{Kernel: "squares", Grid: size, Block: size, Args: []emulator.Arg{emulator.Pointer(buffer)}}
	if _, err := gpu.Run(context.Background(), launch); err != nil {
		log.Fatal(err)
	}
	if _, err := binary.Decode(buffer.Bytes(), binary.LittleEndian, &squares); err != nil {
		log.Fatal(err)
	}
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}
