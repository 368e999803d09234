package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// rowSums adds up each row of 16 lanes by DPP, as a wave's scan starts.
func rowSums(t, add, identity string) string {
	body := fmt.Sprintf("%%s0 = call %s @llvm.amdgcn.set.inactive(`%[1]s`, %[1]s %s)\n", t, identity)
	for i := range 4 {
		body += fmt.Sprintf("%%d%d = call %s @llvm.amdgcn.update.dpp(%[2]s %s, %[2]s %%s%[1]d, i32 %[4]d, i32 15, i32 15, i1 false)\n", i, t, identity, 0x110+1<<i)
		body += fmt.Sprintf("%%s%d = %s %s %%s%d, %%d%[4]d\n", i+1, add, t, i)
	}
	return body
}

func wholeWaveProbes() (probes []probe) {
	add := func(on machines, t, body string) {
		p := probe{on: on, result: t, body: body + fmt.Sprintf("\n%%r = call %s @llvm.amdgcn.strict.wwm(%[1]s %%whole)", t)}
		// The lanes that are off keep values in the VGPRs meanwhile.
		some := inSomeLanes(p)
		some.body = fmt.Sprintf("%%kept = freeze `%s`\n", t) + strings.Replace(some.body, "zeroinitializer, %entry", "%kept, %entry", 1)
		probes = append(probes, p, some)
	}
	add(all, "i32", rowSums("i32", "add", "0")+"%whole = add i32 %s4, 1000")
	add(all, "i64", rowSums("i64", "add", "0")+"%whole = mul i64 %s4, 1000")
	add(all, "double", rowSums("double", "fadd", "0.0")+"%u = fneg `same double`\n%whole = fmul double %s4, %u")
	add(all, "i32", rowSums("i32", "xor", "5")+"%whole = call i32 @llvm.amdgcn.readlane(i32 %s4, i32 14)")
	add(gfx950, "i32", "%a = call i32 @llvm.amdgcn.set.inactive(`i32`, i32 77)\n"+
		"%both = call {i32, i32} @llvm.amdgcn.permlane32.swap(i32 %a, i32 %a, i1 false, i1 false)\n%whole = extractvalue {i32, i32} %both, 1")
	add(all, "i32", "%whole = mul `i32`, 3")
	return probes
}

func TestWholeWave(t *testing.T) { compare(t, wholeWaveProbes()) }

// What does not come from set.inactive is computed for the lanes that are off too. llc 22 overwrites what they keep here.
func TestWholeWaveComputesAgain(t *testing.T) {
	p := inSomeLanes(probe{
		on: all, result: "i32",
		body: "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n%index = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)\n%id = and i32 %index, 31\n" +
			"%a = call i32 @llvm.amdgcn.set.inactive(i32 %kept, i32 77)\n%big = icmp ugt i32 %id, 9\n%b = select i1 %big, i32 %a, i32 %id\n" +
			"%whole = call i32 @llvm.amdgcn.ds.swizzle(i32 %b, i32 1055)\n%r = call i32 @llvm.amdgcn.strict.wwm(i32 %whole)",
		want: func(lane uint32, _ []uint32) uint32 {
			switch neighbour := lane ^ 1; {
			case lane%3 == 2:
				return lane + 1000
			case neighbour%32 <= 9:
				return neighbour % 32
			case neighbour%3 == 2:
				return 77
			default:
				return neighbour + 1000
			}
		},
	})
	p.body = "%kept = add i32 %lane, 1000\n" + strings.Replace(p.body, "zeroinitializer, %entry", "%kept, %entry", 1)
	checkKnown(t, []probe{p})
}

// A function must leave the lanes that are off as they were in every VGPR, also those that a caller does not keep for the others.
func TestWholeWaveInFunctions(t *testing.T) {
	const helpers = `define internal i32 @swap(i32 %x) noinline {
		%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 77)
		%whole = call i32 @llvm.amdgcn.ds.swizzle(i32 %all, i32 1055)
		%r = call i32 @llvm.amdgcn.strict.wwm(i32 %whole)
		ret i32 %r
		}
		define internal i32 @swapTwice(i32 %x) noinline {
		%once = call i32 @swap(i32 %x)
		%all = call i32 @llvm.amdgcn.set.inactive(i32 %once, i32 88)
		%whole = call i32 @llvm.amdgcn.ds.swizzle(i32 %all, i32 1055)
		%r = call i32 @llvm.amdgcn.strict.wwm(i32 %whole)
		ret i32 %r
		}
		`
	var probes []probe
	for _, c := range []struct {
		name           string
		mask, inactive uint32
	}{{"swap", 1, 77}, {"swapTwice", 0, 88}} {
		p := inSomeLanes(probe{on: all, result: "i32", helpers: helpers, body: "%r = call i32 @" + c.name + "(i32 %lane)"})
		// Only the lanes that are off need these across the call, so they may lie in any VGPR.
		p.body = "%many = load volatile <48 x i32>, ptr addrspace(1) %memory\n" + strings.Replace(p.body, "%skips, label %join", "%skips, label %rest", 1)
		p.body = strings.NewReplacer("\njoin:", "\nrest:\n%sum = call i32 @llvm.vector.reduce.xor(<48 x i32> %many)\nbr label %join\njoin:",
			"zeroinitializer, %entry", "%sum, %rest").Replace(p.body)
		p.want = func(lane uint32, memory []uint32) (sum uint32) {
			switch {
			case lane%3 == 2:
				for _, word := range memory[:48] {
					sum ^= word
				}
				return sum
			case (lane^1)%3 == 2:
				return c.inactive
			}
			return lane ^ c.mask
		}
		probes = append(probes, p)
	}
	checkKnown(t, probes)
}

func TestWholeWaveNeedsEveryLanesValue(t *testing.T) {
	p := probe{body: "%d = call i32 @llvm.amdgcn.ds.swizzle(`i32`, i32 1055)\n%r = call i32 @llvm.amdgcn.strict.wwm(i32 %d)", result: "i32"}
	if got := refusal(t, p, tools.Primary); !strings.Contains(got, "must come from an llvm.amdgcn.set.inactive") {
		t.Error(got)
	}
}

// Triton's reductions swap a value with itself.
func TestSwaps(t *testing.T) {
	var probes []probe
	for _, size := range []int{16, 32} {
		for _, operands := range []string{"i32 %x, i32 %x", "i32 %x, `i32`", "`same i32`, i32 7"} {
			for _, flags := range []string{"i1 false, i1 false", "i1 false, i1 true"} {
				p := probe{on: gfx950, keeps: "_swap", result: "i32", body: "%x = freeze `i32`\n" +
					fmt.Sprintf("%%both = call {i32, i32} @llvm.amdgcn.permlane%d.swap(%s, %s)\n", size, operands, flags) +
					"%a = extractvalue {i32, i32} %both, 0\n%b = extractvalue {i32, i32} %both, 1\n%c = mul i32 %a, 3\n%d = xor i32 %c, %b\n%r = add i32 %d, %x"}
				probes = append(probes, p, inSomeLanes(p))
			}
		}
	}
	compare(t, probes)
}

func TestShuffle(t *testing.T) {
	checkKnown(t, []probe{{
		on: gfx942 | gfx1030 | gfx1100 | gfx1200 | gfx1100w64, result: "i32",
		body: "%size = call i32 @llvm.amdgcn.wavefrontsize()\n%last = sub i32 %size, 1\n%mirror = xor i32 %lane, %last\n%from = and i32 %mirror, %last\n" +
			"%got = call i32 @llvm.amdgcn.wave.shuffle(i32 %lane, i32 %from)\n%r = xor i32 %got, %mirror",
		want: func(uint32, []uint32) uint32 { return 0 },
	}})
}

// Each of the 16 modes can be set and read back, and rounds floats as it says.
func TestRoundingModes(t *testing.T) {
	const one, nearest, up, down, towardZero = 0x3f800000, "", "up", "down", "zero"
	var probes []probe
	for mode, floats := range map[uint32]string{
		1: nearest, 8: nearest, 9: nearest, 10: nearest, 2: up, 11: up, 12: up, 13: up,
		3: down, 14: down, 15: down, 16: down, 0: towardZero, 17: towardZero, 18: towardZero, 19: towardZero,
	} {
		const strictly = `metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp`
		// 1 + 2^-30, 1 - 2^-30 and the conversion of 2^24 + 1, as steps from their nearest floats.
		steps := map[string]uint32{nearest: 0, up: 1 + 4, down: ^uint32(1), towardZero: ^uint32(1)}[floats]
		probes = append(probes, probe{
			on: all, result: "i32",
			body: fmt.Sprintf("%%known = call i32 @llvm.amdgcn.readfirstlane(i32 %%lane)\n%%zero = and i32 %%known, 1\n%%mode = add i32 %%zero, %d\n", mode) +
				"call void @llvm.set.rounding(i32 %mode)\n" +
				"%sums = call <2 x float> @llvm.experimental.constrained.fadd(<2 x float> splat (float 1.0), <2 x float> <float 0x3E10000000000000, float 0xBE10000000000000>, " + strictly +
				"\n%odd = call float @llvm.experimental.constrained.sitofp(i32 16777217, " + strictly +
				"\n%read = call i32 @llvm.get.rounding()\ncall void @llvm.set.rounding(i32 1)\n" +
				"%bits = bitcast <2 x float> %sums to <2 x i32>\n%a = extractelement <2 x i32> %bits, i32 0\n%b = extractelement <2 x i32> %bits, i32 1\n" +
				"%c = bitcast float %odd to i32\n%b2 = mul i32 %b, 2\n%c4 = mul i32 %c, 4\n%ab = add i32 %a, %b2\n%abc = add i32 %ab, %c4\n" +
				"%high = shl i32 %read, 8\n%r = add i32 %abc, %high",
			want: func(uint32, []uint32) uint32 { return (3*one+4*0x4b800000)&(1<<32-1) + steps + mode<<8 },
		})
	}
	checkKnown(t, probes)
}

// These take steps that assume rounding to nearest.
func TestOperationsThatIgnoreTheModeAreRefused(t *testing.T) {
	for _, c := range []struct{ result, call string }{
		{"float", "sqrt(`float`"}, {"double", "fdiv(`double`, `double`"}, {"float", "rint(`float`"},
		{"float", "sitofp(`i64`"}, {"bfloat", "fptrunc(`float`"}, {"bfloat", "fadd(`bfloat`, `bfloat`"},
	} {
		for before, mode := range map[string]string{
			"": "upward", "call void @llvm.set.rounding(i32 2)\n": "dynamic", `call void asm sideeffect "s_round_mode 5", ""()` + "\n": "dynamic",
		} {
			p := probe{result: c.result, body: fmt.Sprintf(`%s%%r = call %s @llvm.experimental.constrained.%s, metadata !"round.%s", metadata !"fpexcept.strict") strictfp`,
				before, c.result, c.call, mode)}
			if got := refusal(t, p, tools.Primary); !strings.Contains(got, "can only round to nearest") {
				t.Errorf("%s: %s", p.body, got)
			}
		}
	}
}

func TestEnvironmentIsRestored(t *testing.T) {
	checkKnown(t, []probe{{
		on: all, result: "i32",
		body: "%saved = call i64 @llvm.get.fpenv()\ncall void @llvm.set.rounding(i32 2)\n%mode = call i32 @llvm.get.fpmode()\n" +
			"call void @llvm.set.fpenv(i64 %saved)\n%after = call i32 @llvm.get.rounding()\n%fields = and i32 %mode, 15\n%high = shl i32 %fields, 4\n%r = or i32 %high, %after",
		want: func(uint32, []uint32) uint32 { return 0b0101<<4 | 1 },
	}})
}
