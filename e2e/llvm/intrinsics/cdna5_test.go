package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"
)

// The sweep calls gfx1250's products and conversions with immediates of zero. These have the others.

func cdna5MatrixProbes() (probes []probe) {
	const floats, ints, bytes, noReuse = "<8 x float>", "<8 x i32>", "<16 x i32>", ", i1 false, i1 false"
	add := func(result, format string, args ...any) {
		probes = append(probes, call(gfx1250, "v_s?wmma", result, format, args...))
	}
	for signs := range 4 {
		a, b := signs&1 != 0, signs&2 != 0
		const plain = "wmma.%s(i1 %t, `%s`, i1 %t, `%[3]s`, i16 %[5]d, `%s`" + noReuse + ")"
		add(floats, plain, "f32.16x16x4.f32", a, "<2 x float>", b, signs, floats)
		add("<8 x half>", plain, "f16.16x16x32.f16", a, "<16 x half>", b, signs, "<8 x half>")
		add("<8 x bfloat>", plain, "bf16f32.16x16x32.bf16", a, "<16 x bfloat>", b, signs, floats)
		add(floats, "swmmac.f32.16x16x64.f16(i1 %t, `<16 x half>`, i1 %t, `<32 x half>`, `%s`, `i32`"+noReuse+")", a, b, floats)
		for i := len(probes) - 4; i < len(probes) && (a || b); i++ {
			probes[i].keeps = "" // llc negates a factor by a modifier, which the manual forbids
		}
		add(ints, "wmma.i32.16x16x64.iu8(i1 %t, `%s`, i1 %t, `%[2]s`, `%[2]s`"+noReuse+", i1 %[1]t)", a, ints, b)
		add(ints, "swmmac.i32.16x16x128.iu8(i1 %t, `%s`, i1 %t, `%s`, `%[2]s`, `i64`"+noReuse+", i1 %[3]t)", a, ints, b, bytes)
	}
	add(floats, "wmma.f32.16x16x32.f16(i1 false, `<16 x half>`, i1 false, `<16 x half>`, i16 3, `%s`"+noReuse+")", floats)
	// No byte of these is a NaN in any format.
	tamed := func(p *probe) {
		prelude := ""
		for i, operand := range operandPattern.FindAllStringSubmatch(p.body, 2) {
			prelude += fmt.Sprintf("%%tame%d = and %s, splat (i32 u0xb7b7b7b7)\n", i, operand[0])
			p.body = strings.Replace(p.body, operand[0], fmt.Sprint(operand[2], " %tame", i), 1)
		}
		p.body = prelude + "%few = and `i64`, u0x0303030303030303\n%long = or i64 %few, u0x7c7c7c7c7c7c7c7c\n%short = trunc i64 %long to i32\n" + p.body
	}
	small := func(result, format string, args ...any) {
		add(result, format, args...)
		tamed(&probes[len(probes)-1])
	}
	small(floats, "wmma.f32.16x16x128.fp8.bf8(`%s`, `%[1]s`, i16 3, `%s`"+noReuse+")", bytes, floats)
	small(floats, "swmmac.f32.16x16x128.bf8.fp8(`%s`, `%s`, `%s`, `<2 x i32>`"+noReuse+")", ints, bytes, floats)
	words := []int{16, 16, 12, 12, 8}
	for a := range words {
		b := (a + 2) % len(words)
		factors := fmt.Sprintf(".f32.16x16x128.f8f6f4(i32 %d, `%s`, i32 %d, `%s`, i16 %d, `%s`", a, vector(words[a], "i32"), b, vector(words[b], "i32"), a%4, floats)
		small(floats, "wmma%s)", factors)
		small(floats, "wmma.scale%s, i32 %d, i32 0, i32 %%short, i32 %d, i32 0, i32 %%short"+noReuse+")", factors, a%2, b%2)
		small(floats, "wmma.scale16%s, i32 %d, i32 0, i64 %%long, i32 %d, i32 0, i64 %%long"+noReuse+")", factors, b%2, a%2)
	}
	for format := range 3 {
		small("<16 x float>", "wmma.scale.f32.32x16x128.f4(`%s`, `%s`, i16 1, `<16 x float>`, i32 0, i32 %d, i32 %%short, i32 1, i32 %[3]d, i32 %%short"+noReuse+")", bytes, ints, format)
	}
	return probes
}

func TestCDNA5Matrices(t *testing.T) { compare(t, cdna5MatrixProbes()) }

func TestCDNA5Conversions(t *testing.T) {
	var probes []probe
	for selector := range 8 {
		add := func(result, format string, args ...any) {
			probes = append(probes, call(gfx1250, "", result, format, args...))
		}
		add("<8 x float>", "cvt.scale.pk8.f32.fp8(`<2 x i32>`, `i32`, i32 %d)", selector)
		add("<16 x half>", "cvt.scale.pk16.f16.bf6(`<3 x i32>`, `i32`, i32 %d)", selector)
		if selector < 4 {
			add("half", "cvt.f16.fp8(`i32`, i32 %d)", selector)
			add("float", "cvt.f32.fp8.e5m3(`i32`, i32 %d)", selector)
			add("i32", "cvt.sr.bf8.f16(`half`, `i32`, `i32`, i32 %d)", selector)
			add("i32", "cvt.sr.fp8.f32.e5m3(`float`, `i32`, `i32`, i32 %d)", selector)
		}
	}
	compare(t, probes)
}

// The sweep's random widths are no powers of two.
func TestShufflesInGroups(t *testing.T) {
	var probes []probe
	for _, c := range []struct {
		name string
		from func(lane uint32) uint32
	}{
		{"bcast", func(lane uint32) uint32 { return lane/8*8 + 3 }},
		{"up", func(lane uint32) uint32 { return lane - 3*min(lane%8/3, 1) }},
		{"down", func(lane uint32) uint32 { return lane + 3*(1-lane%8/5) }},
		{"xor", func(lane uint32) uint32 { return lane ^ 3 }},
	} {
		p := call(gfx1250, "v_permlane", "i32", "permlane.%s(i32 %%lane, i32 3, i32 8)", c.name)
		p.want = func(lane uint32, _ []uint32) uint32 { return c.from(lane) }
		probes = append(probes, p)
	}
	index := call(gfx1250, "v_permlane", "i32", "permlane.idx.gen(i32 13, i32 8)")
	index.want = func(lane uint32, _ []uint32) uint32 { return 4 * (lane%32/8*8 + 5) }
	compareAndCheck(t, append(probes, index))
}

// Triton's kernels, whose products are known, judge which lanes these gather from.
func TestCDNA5TransposingLoads(t *testing.T) {
	const stored = `%own = getelementptr [8 x i32], ptr addrspace(3) @tile, i32 %lane, i32 4
		%from = getelementptr [16 x i8], ptr addrspace(1) %memory, i32 %lane
		%data = load <4 x i32>, ptr addrspace(1) %from
		store <4 x i32> %data, ptr addrspace(3) %own
		`
	probes := transposed(gfx1250, stored+"%all = call <8 x half> @llvm.amdgcn.ds.load.tr16.b128(ptr addrspace(3) %own)\n", "<8 x half>", 16, column(8, 16, 16))
	for _, c := range [][2]string{
		{"<2 x i32>", "ds.load.tr8.b64(ptr addrspace(3) %own)"}, {"<2 x i32>", "ds.load.tr4.b64(ptr addrspace(3) %own)"}, {"<3 x i32>", "ds.load.tr6.b96(ptr addrspace(3) %own)"},
		{"<2 x i32>", "global.load.tr4.b64(ptr addrspace(1) %from)"}, {"<3 x i32>", "global.load.tr6.b96(ptr addrspace(1) %from)"},
	} {
		probes = append(probes, probe{on: gfx1250, keeps: "_tr", result: c[0], body: stored + "%r = call " + c[0] + " @llvm.amdgcn." + c[1]})
	}
	compareAndCheck(t, probes)
}

func TestCDNA5Accesses(t *testing.T) {
	const from = "%from = getelementptr [16 x i8], ptr addrspace(1) %memory, i32 %lane\n%flat = addrspacecast ptr addrspace(1) %from to ptr\n"
	var probes []probe
	add := func(keeps, result, text string) {
		probes = append(probes, probe{on: gfx1250, keeps: keeps, result: result, body: from + "%r = call " + result + " @llvm.amdgcn." + text})
		if result == "i32" {
			probes[len(probes)-1].want = func(lane uint32, memory []uint32) uint32 { return memory[4*lane] }
		}
	}
	for _, c := range [][3]string{{"i32", "b32", "32x4B"}, {"<2 x i32>", "b64", "16x8B"}, {"<4 x i32>", "b128", "8x16B"}} {
		add("cluster_load", c[0], "cluster.load."+c[1]+"(ptr addrspace(1) %from, i32 9, i32 1)")
		add("monitor", c[0], "global.load.monitor."+c[1]+"(ptr addrspace(1) %from, i32 16)")
		add("monitor", c[0], "flat.load.monitor."+c[1]+"(ptr %flat, i32 26)")
		for _, order := range []string{`0, metadata !{!"agent"}`, `2, metadata !{!""}`, `5, metadata !{!"agent"}`} {
			add("global_(load|inv)", c[0], "cooperative.atomic.load."+c[2]+"(ptr addrspace(1) %from, i32 "+order+")")
		}
		add("flat_load", c[0], "cooperative.atomic.load."+c[2]+`(ptr %flat, i32 0, metadata !{!"workgroup"})`)
		probes = append(probes, probe{on: gfx1250, keeps: "global_(store|wb)",
			body: from + "call void @llvm.amdgcn.cooperative.atomic.store." + c[2] + "(ptr addrspace(1) %from, `" + c[0] + "`, i32 3, metadata !{!\"agent\"})"})
	}
	compareAndCheck(t, append(probes, probe{on: gfx1250, keeps: "(global|flat)_prefetch.*(SYS|DEV)", result: "i32", body: from +
		"call void @llvm.amdgcn.global.prefetch(ptr addrspace(1) %from, i32 24)\ncall void @llvm.amdgcn.flat.prefetch(ptr %flat, i32 18)\n%r = add i32 %lane, 1"}))
}
