package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"
)

// langRef returns a probe of one call of llvm.*. In its text, V is a vector of eight i32 and M its mask.
func langRef(result, text string) probe {
	p := probe{on: all, result: result, body: "%r = call " + result + " @llvm." + text}
	if result == "" {
		p.body = "call void @llvm." + text
	}
	const places = `%mine = getelementptr [32 x i32], ptr addrspace(1) %memory, i32 %lane
%flat = addrspacecast ptr addrspace(1) %mine to ptr
%each = getelementptr i32, ptr addrspace(1) %mine, V <i32 9, i32 2, i32 30, i32 4, i32 0, i32 7, i32 8, i32 21>
`
	spell := strings.NewReplacer("V", "<8 x i32>", "M", "<8 x i1>", "P", "<8 x ptr addrspace(1)>").Replace
	p.result, p.body = spell(p.result), spell(places+p.body)
	return p
}

// member stores one member of a probe's result.
func member(p probe, i int, t string) probe {
	p.body = strings.Replace(p.body, "%r =", "%all =", 1) + fmt.Sprintf("\n%%r = extractvalue %s %%all, %d", p.result, i)
	p.result = t
	return p
}

func langRefProbes() []probe {
	probes := []probe{
		langRef("i32", "smul.fix(`i32`, `i32`, i32 31)"), langRef("<2 x i32>", "umul.fix.sat(`<2 x i32>`, `<2 x i32>`, i32 30)"),
		langRef("i32", "clmul(`i32`, `i32`)"), langRef("i8", "clmul(`i8`, `i8`)"),
		member(langRef("{ float, float }", "sincos(`float`)"), 0, "float"), member(langRef("{ half, half }", "sincos(`half`)"), 1, "half"),

		langRef("V", "masked.load(ptr addrspace(1) align 16 %mine, `M`, `V`)"), langRef("", "masked.store(`V`, ptr align 4 %flat, `M`)"),
		langRef("V", "masked.gather(P align 4 %each, `M`, `V`)"), langRef("", "masked.scatter(`V`, P align 4 %each, `same M`)"),
		langRef("V", "masked.load.v8i32.p1(ptr addrspace(1) %mine, i32 4, `M`, `V`)"),
		langRef("", "masked.scatter.v8i32.v8p1(`V`, P %each, i32 4, `M`)"),
		langRef("V", "masked.expandload(ptr %flat, `M`, `V`)"), langRef("", "masked.compressstore(`<8 x i16>`, ptr %flat, `M`)"),
		langRef("", "experimental.memset.pattern(ptr addrspace(1) %memory, `same i64`, i32 %lane, i1 false)"),

		langRef("V", "vector.reverse(`V`)"), langRef("V", "vector.splice.left(`V`, `V`, i32 3)"), langRef("V", "vector.splice.right(`V`, `V`, i32 3)"),
		langRef("V", "vector.splice.v8i32(`V`, `V`, i32 -2)"),
		langRef("<2 x i32>", "vector.extract(`V`, i64 4)"), langRef("V", "vector.insert(`V`, `<2 x i32>`, i64 6)"),
		langRef("V", "vector.interleave2(`<4 x i32>`, `<4 x i32>`)"),
		member(langRef("{ <4 x i32>, <4 x i32> }", "vector.deinterleave2(`V`)"), 1, "<4 x i32>"),
		langRef("V", "experimental.vector.compress(`V`, `M`, `V`)"),
		{on: all, result: "<4 x i32>", body: "%few = and `<4 x i32>`, splat (i32 7)\n%needles = and `<4 x i32>`, splat (i32 7)\n" +
			"%mask = icmp sgt `<4 x i32>`, zeroinitializer\n" +
			"%found = call <4 x i1> @llvm.experimental.vector.match(<4 x i32> %few, <4 x i32> %needles, <4 x i1> %mask)\n" +
			"%r = zext <4 x i1> %found to <4 x i32>"},
		langRef("<2 x i32>", "vector.partial.reduce.add(`<2 x i32>`, `V`)"),
		langRef("V", "stepvector()"), langRef("M", "get.active.lane.mask(i32 %lane, i32 40)"),
		langRef("i32", "experimental.cttz.elts(`M`, i1 false)"),
		langRef("i32", "annotation(`i32`, ptr null, ptr null, i32 1)"), langRef("i1", "allow.ubsan.check(i8 1)"),
	}
	for _, mode := range []string{"upward", "downward", "towardzero", "tonearest"} {
		p := langRef("half", `fptrunc.round(float %wide, metadata !"round.`+mode+`")`)
		p.body = "%bits = and `i32`, -1342177281\n%large = or i32 %bits, 1073741824\n%wide = bitcast i32 %large to float\n" + p.body
		probes = append(probes, p)
	}
	return probes
}

func TestLangRef(t *testing.T) { compare(t, langRefProbes()) }

func waveProbes() (probes []probe) {
	for _, name := range strings.Fields("add sub and or xor min max umin umax fadd fsub fmin fmax") {
		types := []string{"i32", "i64"}
		if name[0] == 'f' {
			types = []string{"float"}
		}
		for _, t := range types {
			p := call(all, "", t, "wave.reduce.%s(`%s`, i32 1)", name, t)
			if name == "and" || name == "or" { // of random values, these would be constant
				p = call(all, "", t, "wave.reduce.%s(%s %%alike, i32 1)", name, t)
				p.body = fmt.Sprintf("%%low = and `%s`, 4080\n%%alike = xor `same %[1]s`, %%low\n", t) + p.body
			}
			probes = append(probes, inSomeLanes(p))
		}
	}
	return append(probes, call(all, "", "i32", "wave.reduce.add(`same i32`, i32 0)"),
		call(rdna4, "v_permlane", "i32", "permlane16.var(`i32`, `i32`, `i32`, i1 true, i1 false)"),
		inSomeLanes(call(rdna4, "v_permlane", "i32", "permlanex16.var(`i32`, `i32`, `i32`, i1 false, i1 false)")))
}

func TestWaveOperations(t *testing.T) { compare(t, waveProbes()) }

// TestWideningBytes needs known values: the table lacks the forms that llc selects bytes with.
func TestWideningBytes(t *testing.T) {
	var probes []probe
	for _, f := range []struct {
		on             machines
		name           string
		fraction, bias uint32
	}{{gfx942, "fp8", 3, 8}, {gfx942, "bf8", 2, 16}, {gfx950 | rdna4, "fp8", 3, 7}, {gfx950 | rdna4, "bf8", 2, 15}} {
		for i := range 4 {
			word := fmt.Sprintf("%%byte = add i32 %%lane, 16\n%%word = shl i32 %%byte, %d\n", 8*i)
			for _, text := range []string{
				fmt.Sprintf("%%x = call float @llvm.amdgcn.cvt.f32.%s(i32 %%word, i32 %d)", f.name, i),
				fmt.Sprintf("%%two = call <2 x float> @llvm.amdgcn.cvt.pk.f32.%s(i32 %%word, i1 %v)\n%%x = extractelement <2 x float> %%two, i32 %d", f.name, i > 1, i%2),
			} {
				probes = append(probes, probe{
					on: f.on, result: "i32", body: word + text + "\n%r = bitcast float %x to i32",
					want: func(lane uint32, _ []uint32) uint32 { return (lane+16)<<(23-f.fraction) + (127-f.bias)<<23 },
				})
			}
		}
	}
	checkKnown(t, probes)
}
