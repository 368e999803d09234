package intrinsics_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestInlineAssembly(t *testing.T) {
	var probes []probe
	for _, text := range []string{
		`"v_mov_b32 $0, $1", "=v,{m0}"(i32 %same)`,
		`"v_xor_b32 $0, $1, $2", "=&v,sv,v"(i32 %same, i32 %lane)`,
		`"v_xor_b32 $0, $1, $2", "=v,v|n,v|n"(i32 9, i32 %lane)`,
		`"v_xor_b32 $0, 2 + 4*$1<<1, $2", "=v,n,v"(i32 3, i32 %lane)`,
		`"v_xor_b32 $0, -(0x10 - $1) % 7 + 100/3, $2", "=v,n,v"(i32 -3, i32 %lane)`,
		`"v_xor_b32 $0, (64 >> 2), $1", "=v,v"(i32 %lane)`,
		`"v_xor_b32 $0, $1, $2", "=v,n,v"(i32 -1000, i32 %lane)`,
		`"v_xor_b32 $0, ${1:n}, $2", "=v,n,v"(i32 -1000, i32 %lane)`,
		`"ds_swizzle_b32 $0, $1 offset:$2*1024+31", "=v,v,n"(i32 %lane, i32 3)`,
	} {
		// llc does not wait for what inline assembly loads.
		probes = append(probes, probe{on: all &^ gfx12, result: "i32", body: "%same = add `same i32`, 1\n%x = call i32 asm " + text +
			"\n%r = call i32 asm sideeffect \"s_waitcnt lgkmcnt(0)\", \"=v,0\"(i32 %x)"})
	}
	compare(t, probes)
}

func TestUnmeetableConstraints(t *testing.T) {
	const shared = "ask for the same register"
	for call, want := range map[string]string{
		`i32 asm "", "=v,{v3},{v3}"(i32 %a, i32 %b)`:   shared,
		`void asm "", "{s[4:5]},{s5}"(i64 1, i32 %b)`:  shared,
		`void asm "", "{a1},{a1}"(i32 %a, i32 %b)`:     shared,
		`{i32, i32} asm "", "={v3},={v3}"()`:           shared,
		`i32 asm "", "=&{v3},{v3}"(i32 %a)`:            shared,
		`i32 asm "", "=v,0,0"(i32 %a, i32 %b)`:         shared,
		`i32 asm "", "={v3},{v3}"(i32 %a)`:             "",
		`i32 asm "", "=&{v3},0"(i32 %a)`:               "",
		`{i32, i32} asm "", "=v"()`:                    "for 1 results and 0 arguments, not 2 and 0",
		`void asm "", "v"(i32 %a, i32 %b)`:             "for 0 results and 1 arguments, not 0 and 2",
		`void asm "", "v,v"(i32 %a)`:                   "for 0 results and 2 arguments, not 0 and 1",
		`void asm "", "v"(i1 %c)`:                      "an i1 is a lane mask",
		`void asm "", "s"(i1 %c)`:                      "",
		`void asm "", "*m"(ptr elementtype(i32) null)`: `"*m" is not supported`,
	} {
		_, err := compiler.O2.Compile([]byte("define amdgpu_kernel void @k(i32 %a, i32 %b, i1 %c) { call "+call+" ret void }"), "gfx90a")
		e, refused := errors.AsType[*toolchain.Error](err)
		if (err == nil) != (want == "") || refused && (e.Kind != toolchain.BadInput || !strings.Contains(e.Message, want)) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
}

func TestShortAccumulatorMnemonics(t *testing.T) {
	checkKnown(t, []probe{{
		on: cdna, result: "i32", want: func(lane uint32, _ []uint32) uint32 { return lane },
		body: `%a = call i32 asm "v_accvgpr_write $0, $1", "=a,v"(i32 %lane)
			%r = call i32 asm "s_nop 4\0Av_accvgpr_read $0, $1", "=v,a"(i32 %a)`,
	}, {
		on: cdna, result: "i32", want: func(lane uint32, _ []uint32) uint32 { return lane },
		body: `%r = call i32 asm "v_accvgpr_write acc3, $1\0As_nop 4\0Av_accvgpr_read $0, acc[3]", "=v,v,~{a3}"(i32 %lane)`,
	}})
}
