package main

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestProgressOfALongRun(t *testing.T) {
	const lastGroupSpins = `define amdgpu_kernel void @k() {
	entry:
		%group = call i32 @llvm.amdgcn.workgroup.id.x()
		%last = icmp eq i32 %group, 2
		br i1 %last, label %spin, label %end
	spin:
		call void asm sideeffect "s_nop 0", ""()
		br label %spin
	end:
		ret void
	}`
	object, err := toolchain.Compile([]toolchain.Input{{Name: "k.ll", Data: []byte(lastGroupSpins)}}, toolchain.Options{Targets: []string{"gfx1100"}})
	if err != nil {
		t.Fatal(err)
	}
	module, err := emulator.Load(object)
	if err != nil {
		t.Fatal(err)
	}
	var terminal strings.Builder
	launch := emulator.Launch{Kernel: "k", Grid: [3]uint32{3}, Block: [3]uint32{1}, MaxSteps: 1_500_000, Workers: 1, Stdout: &terminal, Stderr: &terminal}
	line := showProgress(&launch, &terminal, time.Now())
	if _, err := module.Run(context.Background(), launch); !errors.Is(err, emulator.ErrStepLimit) {
		t.Fatalf("got %v, want the step limit", err)
	}
	line.erase()
	want := regexp.MustCompile(`^(\r\x1b\[K2 of 3 workgroups done, [01] million instructions)+\r\x1b\[K$`)
	if !want.MatchString(terminal.String()) {
		t.Errorf("the terminal got %q", terminal.String())
	}
	if isTerminal(&terminal) {
		t.Error("a buffer counts as a terminal")
	}
}
