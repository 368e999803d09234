package llir

import (
	"errors"
	"strings"
	"testing"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/wavec-dev/wavec/toolchain"
)

func wantInReading(t *testing.T, m *ir.Module, wants ...string) {
	t.Helper()
	input, err := Input(m)
	if err != nil {
		t.Fatal(err)
	}
	out, err := toolchain.Opt([]toolchain.Input{input}, nil, toolchain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func TestFloatsAreRounded(t *testing.T) {
	m := ir.NewModule()
	m.NewGlobalDef("tiny", constant.NewFloat(types.Float, 1e-40))
	m.NewGlobalDef("halves", constant.NewArray(nil,
		constant.NewFloat(types.Half, 0.3), constant.NewFloat(types.Half, 1e-7), constant.NewFloat(types.Half, -1e9)))
	m.NewFunc("tenth", types.Float).NewBlock("").NewRet(constant.NewFloat(types.Float, 0.1))
	wantInReading(t, m, "float 0x37A16C2000000000", "[half 0xH34CD, half 0xH0002, half 0xHFC00]", "ret float 0x3FB99999A0000000")
}

func TestAddressSpaceSetLate(t *testing.T) {
	m := ir.NewModule()
	array, zero := types.NewArray(4, types.I32), constant.NewInt(types.I32, 0)
	tile := m.NewGlobalDef("tile", constant.NewUndef(array))
	b := m.NewFunc("f", types.Void).NewBlock("")
	slot := b.NewAlloca(types.I32)
	b.NewStore(b.NewLoad(types.I32, b.NewGetElementPtr(array, tile, zero, zero)), slot)
	b.NewStore(constant.NewInt(types.I32, 0x1000), constant.NewGetElementPtr(array, tile, zero, zero))
	b.NewRet(nil)
	tile.AddrSpace, slot.AddrSpace = 3, 5
	wantInReading(t, m, "load i32, ptr addrspace(3) %2", "store i32 %3, ptr addrspace(5) %1", "store i32 4096, ptr addrspace(3)")
}

func TestSPIRV(t *testing.T) {
	m := ir.NewModule()
	out := ir.NewParam("out", &types.PointerType{ElemType: types.I32, AddrSpace: 1})
	kernel := m.NewFunc("seven", types.Void, out)
	kernel.CallingConv = enum.CallingConvSPIRKernel
	b := kernel.NewBlock("")
	b.NewStore(constant.NewInt(types.I32, 7), out)
	b.NewRet(nil)
	text, err := Compile(m, toolchain.Options{Targets: []string{"spirv64"}, Emit: toolchain.EmitAssembly})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"OpEntryPoint Kernel", `"seven"`, "CrossWorkgroup", "OpStore"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestIncompleteModule(t *testing.T) {
	m := ir.NewModule()
	m.NewFunc("f", types.Void).NewBlock("entry")
	_, err := Compile(m, toolchain.Options{Targets: []string{"gfx1100"}})
	if e, ok := errors.AsType[*toolchain.Error](err); !ok || e.Kind != toolchain.BadInput || !strings.Contains(e.Message, "terminator") {
		t.Errorf("got %v", err)
	}
}
