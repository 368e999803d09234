package intrinsics_test

import (
	"fmt"
	"slices"
	"testing"
)

func vector(n int, element string) string {
	if n == 1 {
		return element
	}
	return fmt.Sprintf("<%d x %s>", n, element)
}

var mfmas = []struct {
	on          machines
	name, input string
	results     int
}{
	{cdna, "f32.32x32x1f32", "float", 32}, {cdna, "f32.16x16x1f32", "float", 16}, {cdna, "f32.4x4x1f32", "float", 4},
	{cdna, "f32.32x32x2f32", "float", 16}, {cdna, "f32.16x16x4f32", "float", 4},
	{cdna, "f32.32x32x4f16", "<4 x half>", 32}, {cdna, "f32.16x16x4f16", "<4 x half>", 16}, {cdna, "f32.4x4x4f16", "<4 x half>", 4},
	{cdna, "f32.32x32x8f16", "<4 x half>", 16}, {cdna, "f32.16x16x16f16", "<4 x half>", 4},
	{cdna, "i32.32x32x4i8", "i32", 32}, {cdna, "i32.16x16x4i8", "i32", 16}, {cdna, "i32.4x4x4i8", "i32", 4},
	{gfx908 | gfx90a, "i32.32x32x8i8", "i32", 16}, {gfx908 | gfx90a, "i32.16x16x16i8", "i32", 4},
	{gfx908 | gfx90a, "f32.32x32x2bf16", "<2 x i16>", 32}, {gfx908 | gfx90a, "f32.16x16x2bf16", "<2 x i16>", 16}, {gfx908 | gfx90a, "f32.4x4x2bf16", "<2 x i16>", 4},
	{gfx908 | gfx90a, "f32.32x32x4bf16", "<2 x i16>", 16}, {gfx908 | gfx90a, "f32.16x16x8bf16", "<2 x i16>", 4},
	{cdna, "f32.32x32x4bf16.1k", "<4 x i16>", 32}, {cdna, "f32.16x16x4bf16.1k", "<4 x i16>", 16}, {cdna, "f32.4x4x4bf16.1k", "<4 x i16>", 4},
	{cdna, "f32.32x32x8bf16.1k", "<4 x i16>", 16}, {cdna, "f32.16x16x16bf16.1k", "<4 x i16>", 4},
	{cdna, "f64.16x16x4f64", "double", 4}, {cdna, "f64.4x4x4f64", "double", 1},
	{cdna3, "i32.16x16x32.i8", "i64", 4}, {cdna3, "i32.32x32x16.i8", "i64", 16},
	{gfx942, "f32.16x16x8.xf32", "<2 x float>", 4}, {gfx942, "f32.32x32x4.xf32", "<2 x float>", 16},
	{cdna3, "f32.16x16x32.fp8.fp8", "i64", 4}, {cdna3, "f32.16x16x32.fp8.bf8", "i64", 4},
	{cdna3, "f32.16x16x32.bf8.fp8", "i64", 4}, {cdna3, "f32.16x16x32.bf8.bf8", "i64", 4},
	{cdna3, "f32.32x32x16.fp8.fp8", "i64", 16}, {cdna3, "f32.32x32x16.fp8.bf8", "i64", 16},
	{cdna3, "f32.32x32x16.bf8.fp8", "i64", 16}, {cdna3, "f32.32x32x16.bf8.bf8", "i64", 16},
	{gfx950, "f32.16x16x32.f16", "<8 x half>", 4}, {gfx950, "f32.32x32x16.f16", "<8 x half>", 16},
	{gfx950, "f32.16x16x32.bf16", "<8 x bfloat>", 4}, {gfx950, "f32.32x32x16.bf16", "<8 x bfloat>", 16},
	{gfx950, "i32.16x16x64.i8", "<4 x i32>", 4}, {gfx950, "i32.32x32x32.i8", "<4 x i32>", 16},
}

var elements = map[string]string{"f32": "float", "f64": "double", "i32": "i32"}

func mfmaProbes() (probes []probe) {
	for _, m := range mfmas {
		t := vector(m.results, elements[m.name[:3]])
		probes = append(probes, call(m.on, "v_mfma", t, "mfma.%s(`%s`, `%[2]s`, `%s`, i32 0, i32 0, i32 0)", m.name, m.input, t))
	}
	const t = "<4 x float>"
	return append(probes,
		call(cdna, "v_mfma", t, "mfma.f32.4x4x1f32(`float`, `float`, `%s`, i32 2, i32 1, i32 3)", t),
		call(cdna, "v_mfma", "<16 x float>", "mfma.f32.16x16x4f16(`<4 x half>`, `<4 x half>`, `<16 x float>`, i32 1, i32 1, i32 5)"),
		call(cdna3, "v_mfma", "<4 x double>", "mfma.f64.16x16x4f64(`double`, `double`, `<4 x double>`, i32 0, i32 0, i32 5)"),
		call(cdna, "v_mfma", t, "mfma.f32.16x16x4f32(float 1.0, `same float`, %s splat (float 3.5), i32 0, i32 0, i32 0)", t),
		probe{on: cdna, keeps: "v_mfma", result: t, body: `br label %loop
loop:
%i = phi i32 [ 0, %entry ], [ %next, %loop ]
%sum = phi <4 x float> [ zeroinitializer, %entry ], [ %r, %loop ]
%a = extractelement <4 x float> %sum, i32 1
%r = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(` + "`float`, `float`" + `, <4 x float> %sum, i32 0, i32 0, i32 0)
%next = add i32 %i, 1
%more = icmp ult i32 %next, 3
br i1 %more, label %loop, label %done
done:`})
}

// wmmaProbes has the forms for one generation and wave size. A lane holds that
// many 16-bit inputs and 32-bit results.
func wmmaProbes(on machines, inputs, results int) (probes []probe) {
	add := func(result, format string, args ...any) {
		probes = append(probes, call(on, "v_wmma", result, "wmma."+format, args...))
	}
	floats, ints := vector(results, "float"), vector(results, "i32")
	for name, element := range map[string]string{"f16": "half", "bf16": "i16"} {
		input, narrow := vector(inputs, element), vector(results, element)
		add(floats, "f32.16x16x16.%s(`%s`, `%[2]s`, `%s`)", name, input, floats)
		if on&rdna4 != 0 {
			add(narrow, "%s.16x16x16.%[1]s(`%s`, `%[2]s`, `%s`, i1 false)", name, input, narrow)
			continue
		}
		for _, high := range []bool{false, true} {
			narrow = vector(2*results, element)
			add(narrow, "%s.16x16x16.%[1]s.tied(`%s`, `%[2]s`, `%s`, i1 %t)", name, input, narrow, high)
			// The other halves of the plain form are undefined.
			add(narrow, "%s.16x16x16.%[1]s(`%s`, `%[2]s`, `%s`, i1 %t)", name, input, narrow, high)
			p := &probes[len(probes)-1]
			p.result, p.body = element, "%whole"+p.body[2:]+fmt.Sprintf("\n%%r = extractelement %s %%whole, i32 %d", narrow, map[bool]int{false: 2, true: 3}[high])
		}
	}
	integers := map[string]int{"16x16x16.iu8": inputs / 4, "16x16x16.iu4": max(inputs/8, 1)}
	if on&rdna4 != 0 {
		integers["16x16x32.iu4"] = inputs / 4
		for _, name := range []string{"fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8"} {
			add(floats, "f32.16x16x16.%s(`%s`, `%[2]s`, `%s`)", name, vector(inputs/4, "i32"), floats)
		}
	}
	for name, words := range integers {
		for _, signed := range []bool{false, true} {
			add(ints, "i32.%s(i1 %t, `%s`, i1 %t, `%[3]s`, `%[5]s`, i1 %[2]t)", name, signed, vector(words, "i32"), !signed, ints)
		}
	}
	slices.SortFunc(probes, func(a, b probe) int { return slices.Compare([]byte(a.body), []byte(b.body)) }) // for the cache
	return probes
}

func matrixProbes() []probe {
	return slices.Concat(mfmaProbes(), wmmaProbes(gfx1100, 16, 8), wmmaProbes(gfx1100w64, 16, 4), wmmaProbes(gfx1200, 8, 8), wmmaProbes(gfx1200w64, 4, 4))
}

func TestMatrices(t *testing.T) { compare(t, matrixProbes()) }

// TestSkippedMatrices branches around a product on a condition that only looks
// divergent. With no lane on, the instruction would still write every lane.
func TestSkippedMatrices(t *testing.T) {
	var probes []probe
	for _, c := range []struct {
		on           machines
		sum, product string
	}{
		{cdna, "<4 x i32>", "mfma.i32.4x4x4i8(`i32`, `i32`, %s %%sum, i32 0, i32 0, i32 0)"},
		{gfx1100, "<8 x i32>", "wmma.i32.16x16x16.iu4(i1 true, `<2 x i32>`, i1 true, `<2 x i32>`, %s %%sum, i1 false)"},
		{gfx1250, "<8 x i32>", "wmma.i32.16x16x64.iu8(i1 true, `<8 x i32>`, i1 true, `<8 x i32>`, %s %%sum, i1 false, i1 false, i1 false)"},
		{gfx1200, "<8 x i32>", "wmma.i32.16x16x16.iu4(i1 true, `i32`, i1 true, `i32`, %s %%sum, i1 false)"},
	} {
		probes = append(probes, probe{
			on: c.on, result: "i32", want: func(_ uint32, memory []uint32) uint32 { return memory[1] },
			body: fmt.Sprintf(`%%sum = load volatile %[1]s, ptr addrspace(1) %%memory
%%later = icmp uge i32 %%lane, 64
br i1 %%later, label %%multiply, label %%join
multiply:
%%product = call %[1]s @llvm.amdgcn.%[2]s
br label %%join
join:
%%either = phi %[1]s [ %%sum, %%entry ], [ %%product, %%multiply ]
store volatile %[1]s %%either, ptr addrspace(1) %%memory
%%back = getelementptr i32, ptr addrspace(1) %%memory, i32 1
%%r = load volatile i32, ptr addrspace(1) %%back`, c.sum, fmt.Sprintf(c.product, c.sum)),
		})
	}
	checkKnown(t, probes)
}

func dotProbes() (probes []probe) {
	const older, newer = cdna | gfx1030, rdna3 | rdna4
	for _, clamp := range []bool{false, true} {
		add := func(on machines, result, name, operands string) {
			keeps := ""
			if clamp { // or else llc may take the accumulating forms
				keeps = "v_dot"
			}
			probes = append(probes, call(on, keeps, result, "%s(%s, `%s`, i1 %t)", name, operands, result, clamp))
		}
		add(all&^gfx1250, "float", "fdot2", "`<2 x half>`, `<2 x half>`")
		add(all&^gfx1250, "float", "fdot2", "`same <2 x half>`, <2 x half> <half 1.0, half 2.0>")
		add(all&^gfx1250, "float", "fdot2", "<2 x half> <half 1.0, half 0.0>, `<2 x half>`")
		add(gfx950|newer, "float", "fdot2.f32.bf16", "`<2 x bfloat>`, `<2 x bfloat>`")
		add(gfx950|newer, "float", "fdot2.f32.bf16", "`<2 x bfloat>`, <2 x bfloat> <bfloat 2.0, bfloat 3.0>")
		add(older, "i32", "sdot2", "`<2 x i16>`, `<2 x i16>`")
		add(older, "i32", "udot2", "`<2 x i16>`, <2 x i16> <i16 3, i16 5>")
		for _, n := range []string{"4", "8"} {
			add(all, "i32", "sdot"+n, "`i32`, `i32`")
			add(all, "i32", "udot"+n, "`same i32`, i32 -7")
			add(newer, "i32", "sudot"+n, "i1 true, `i32`, i1 false, `i32`")
			add(newer, "i32", "sudot"+n, "i1 false, `i32`, i1 true, `same i32`")
		}
	}
	for _, name := range []string{"fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8"} {
		p := call(rdna4, "v_dot", "float", "dot4.f32.%s(`i32`, `i32`, `float`)", name)
		p.unemulated = true
		probes = append(probes, p)
	}
	return append(probes,
		call(all&^gfx1250, "", "float", "fdot2(<2 x half> splat (half 1.0), `<2 x half>`, `float`, i1 true)"),
		call(newer, "v_dot", "half", "fdot2.f16.f16(`<2 x half>`, `<2 x half>`, `half`)"),
		call(newer, "v_dot", "bfloat", "fdot2.bf16.bf16(`<2 x bfloat>`, `<2 x bfloat>`, `bfloat`)"))
}

func TestDotProducts(t *testing.T) { compare(t, dotProbes()) }

func conversionProbes() []probe {
	return []probe{
		call(all, "v_cvt_pk", "<2 x i16>", "cvt.pk.i16(`i32`, `i32`)"), call(all, "v_cvt_pk", "<2 x i16>", "cvt.pk.u16(`i32`, i32 7)"),
		call(all, "v_cvt_pk", "<2 x i16>", "cvt.pknorm.i16(`float`, `float`)"), call(all, "v_cvt_pk", "<2 x i16>", "cvt.pknorm.u16(`float`, `float`)"),
		call(all, "v_cvt_pk", "<2 x half>", "cvt.pkrtz(`float`, `float`)"), call(all, "v_cube", "float", "cubema(`same float`, `same float`, float 1.25)"),
		call(all, "v_cvt_off", "float", "cvt.off.f32.i4(`i32`)"),
		call(all, "sad", "i64", "qsad.pk.u16.u8(`i64`, `i32`, `i64`)"), call(all, "sad", "i64", "mqsad.pk.u16.u8(`i64`, `same i32`, `i64`)"),
		call(cdna3|gfx12, "v_cvt_pk", "i32", "cvt.pk.fp8.f32(`float`, `same float`, `i32`, i1 false)"),
		call(cdna3|gfx12, "v_cvt_pk", "i32", "cvt.pk.bf8.f32(float 0.5, `float`, `same i32`, i1 true)"),
		call(cdna3|gfx12, "v_cvt_pk", "<2 x float>", "cvt.pk.f32.fp8(`i32`, i1 false)"),
	}
}

func TestConversions(t *testing.T) { compare(t, conversionProbes()) }
