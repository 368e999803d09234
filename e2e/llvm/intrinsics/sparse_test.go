package intrinsics_test

import (
	"slices"
	"testing"
)

// The sweep calls the matrix intrinsics whose types are fixed. These are the overloaded ones.

func scaledProbes() (probes []probe) {
	words := []int{8, 8, 6, 6, 4}
	for a := range words {
		b := (a + 2) % len(words)
		for _, shape := range []struct {
			name    string
			results int
		}{{"16x16x128", 4}, {"32x32x64", 16}} {
			sum := vector(shape.results, "float")
			add := func(prelude, scales string, args ...any) {
				p := call(gfx950, "v_mfma", sum, "mfma.scale.f32.%s.f8f6f4(`%s`, `%s`, `%s`, i32 %d, i32 %d, "+scales+")",
					slices.Concat([]any{shape.name, vector(words[a], "i32"), vector(words[b], "i32"), sum, a, b}, args)...)
				p.body = prelude + p.body
				probes = append(probes, p)
			}
			add("", "i32 0, i32 0, i32 0, i32 0")
			add("%few = and `i32`, 50529027\n%scale = or i32 %few, 2088533116\n", "i32 %d, i32 %%scale, i32 %d, i32 2139127681", a%4, b%4)
		}
	}
	return probes
}

// sparseWMMAProbes takes the number of registers of 16-bit A.
func sparseWMMAProbes(on machines, words int) (probes []probe) {
	add := func(result, format string, args ...any) {
		probes = append(probes, call(on, "v_swmmac", result, "swmmac."+format, args...))
	}
	floats, ints, index := vector(2*words, "float"), vector(2*words, "i32"), map[int]string{4: "i16", 2: "i8"}[words]
	for _, t := range [][2]string{{"f16", "half"}, {"bf16", "i16"}} {
		a, b := vector(2*words, t[1]), vector(4*words, t[1])
		add(floats, "f32.16x16x32.%s(`%s`, `%s`, `%s`, `%s`)", t[0], a, b, floats, index)
		add(a, "%s.16x16x32.%[1]s(`%s`, `%s`, `%[2]s`, `%[4]s`)", t[0], a, b, index)
	}
	for _, name := range []string{"fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8"} {
		add(floats, "f32.16x16x32.%s(`%s`, `%s`, `%s`, `%s`)", name, vector(words/2, "i32"), vector(words, "i32"), floats, index)
	}
	const integers = "i32.16x16x%s(i1 true, `%s`, i1 false, `%s`, `%s`, `%s`, i1 %t)"
	add(ints, integers, "32.iu8", vector(words/2, "i32"), vector(words, "i32"), ints, index, true)
	add(ints, integers, "32.iu4", "i32", vector(words/2, "i32"), ints, "i16", false)
	add(ints, integers, "64.iu4", vector(words/2, "i32"), vector(words, "i32"), ints, map[int]string{4: "i32", 2: "i16"}[words], false)
	return probes
}

func TestScaledAndSparseMatrices(t *testing.T) {
	compare(t, slices.Concat(scaledProbes(), sparseWMMAProbes(gfx1200, 4), sparseWMMAProbes(gfx1200w64, 2)))
}
