package hardware_test

import "testing"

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
		probes = append(probes, probe{on: all &^ rdna4, result: "i32", body: "%same = add `same i32`, 1\n%x = call i32 asm " + text +
			"\n%r = call i32 asm sideeffect \"s_waitcnt lgkmcnt(0)\", \"=v,0\"(i32 %x)"})
	}
	compare(t, probes)
}
