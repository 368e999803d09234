package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A choice is a probe whose code at -O2 has an instruction that matches has, and none that matches lacks.
type choice struct {
	on                       machines
	result, body, has, lacks string
}

// chooses also compares the results with those of llc's code.
func chooses(t *testing.T, choices []choice) {
	var probes []probe
	byBody := map[string]choice{}
	for _, c := range choices {
		probes, byBody[c.body] = append(probes, probe{on: c.on, result: c.result, body: c.body}), c
	}
	t.Run("results", func(t *testing.T) { compare(t, probes) })
	eachTarget(t, probes, func(t *testing.T, target, ir string, probes []probe) {
		program, err := compiler.O2.Emulate([]byte(ir), target)
		tools.Check(t, err)
		for k, p := range probes {
			matching := func(pattern string) []string {
				return (&probe{keeps: pattern}).forms(program.Object, fmt.Sprint("k", k))
			}
			if c := byBody[p.body]; c.has != "" && matching(c.has) == nil || matching(c.lacks) != nil {
				t.Errorf("%s\nshould have %q and lack %q:\n%s", p.body, c.has, c.lacks, strings.Join(matching("."), "\n"))
			}
		}
	})
}

// oneByOne loads n elements from %p into the vector %r, and stores them back in reverse order.
func oneByOne(t string, n, space, align int) string {
	var b strings.Builder
	vector := "poison"
	for i := range n {
		fmt.Fprintf(&b, "%%p%d = getelementptr inbounds %s, ptr addrspace(%d) %%p, i32 %[1]d\n", i, t, space)
		fmt.Fprintf(&b, "%%e%d = load %s, ptr addrspace(%d) %%p%[1]d, align %[4]d\n", i, t, space, max(align*(1-min(i, 1)), 1))
		fmt.Fprintf(&b, "%%v%d = insertelement <%d x %s> %s, %[3]s %%e%[1]d, i32 %[1]d\n", i, n, t, vector)
		vector = fmt.Sprintf("%%v%d", i)
	}
	for i := range n {
		fmt.Fprintf(&b, "store %s %%e%d, ptr addrspace(%d) %%p%d, align %d\n", t, n-1-i, space, i, max(align*(1-min(i, 1)), 1))
	}
	return b.String() + fmt.Sprintf("%%r = freeze <%d x %s> %s", n, t, vector)
}

func TestNarrowAccessesMerge(t *testing.T) {
	const (
		global = "%p = getelementptr [32 x i8], ptr addrspace(1) %memory, i32 %lane, i32 OFFSET\n"
		local  = "%p = getelementptr [32 x i8], ptr addrspace(3) @tile, i32 %lane\nstore volatile `<4 x i32>`, ptr addrspace(3) %p, align 16\n"
		narrow = `(load|store|read|write)_(d16_)?(hi_)?([uib](8|16)|[us]?(byte|short))`
	)
	at := func(offset string) string { return strings.Replace(global, "OFFSET", offset, 1) }
	chooses(t, []choice{
		{all, "<8 x i16>", at("0") + oneByOne("i16", 8, 1, 2), "global_load_(b128|dwordx4)", narrow},
		{all, "<4 x half>", at("2") + oneByOne("half", 4, 1, 2), "global_load_(b64|dwordx2)", narrow},
		{all, "<16 x i8>", at("1") + oneByOne("i8", 16, 1, 1), "global_load_(b128|dwordx4)", narrow},
		{all, "<2 x i8>", at("6") + oneByOne("i8", 2, 1, 2), "global_load_(u16|ushort)", "global_(load|store).*(8|byte) "},
		{all, "<7 x i8>", at("4") + oneByOne("i8", 7, 1, 4), "global_load_(u16|ushort)", ""},
		{all, "<4 x i16>", local + oneByOne("i16", 4, 3, 8), "ds_(load|read)_b64", narrow},
		{all, "<4 x i8>", local + oneByOne("i8", 4, 3, 1), "ds_(load|read)_u8", "ds_(load|read)_(b32|u16)"},
		{all, "i32", at("8") + `%q = getelementptr i8, ptr addrspace(1) %p, i32 1
			%a = load i8, ptr addrspace(1) %p
			%b = load i8, ptr addrspace(1) %q
			%x = sext i8 %a to i32
			%y = zext i8 %b to i32
			%r = mul i32 %x, %y`, "global_load_(u16|ushort)", ""},
		{all, "i8", at("9") + `%q = getelementptr i8, ptr addrspace(1) %p, i32 1
			%a = load i8, ptr addrspace(1) %p
			store i8 %a, ptr addrspace(1) %q
			%r = load volatile i8, ptr addrspace(1) %q`, "", "global_load_(u16|ushort)"},
	})
}

// TestConstantsLeaveIndices has sums that wrap, though their results are known to be small.
func TestConstantsLeaveIndices(t *testing.T) {
	load := func(set, add int64, extend string) probe {
		return probe{on: all, result: "i32", body: fmt.Sprintf(`%%low = and i32 %%lane, 127
			%%x = or i32 %%low, %d
			%%sum = add i32 %%x, %d
			%%index = %s i32 %%sum to i64
			%%p = getelementptr i32, ptr addrspace(1) %%memory, i64 %%index
			%%r = load i32, ptr addrspace(1) %%p`, set, add, extend),
			want: func(lane uint32, memory []uint32) uint32 { return memory[lane+uint32(set+add)] }}
	}
	checkKnown(t, []probe{load(128, -26, "zext"), load(128, -26, "sext"), load(-1<<31, -1<<31+256, "sext"), load(-256, 512, "zext")})
}

func TestDPPFoldsIntoItsReader(t *testing.T) {
	const move, rowShr1, swap = "v_mov_b32\\w*_dpp", 0x111, 0xb1
	moved := func(old string, control, rows int, bound bool, then string) string {
		return fmt.Sprintf("%%m = call i32 @llvm.amdgcn.update.dpp.i32(%s, `i32`, i32 %d, i32 %d, i32 15, i1 %t)\n%%r = %s", old, control, rows, bound, then)
	}
	const floats = "%f = sitofp `i8` to float\n%m = call float @llvm.amdgcn.update.dpp.f32(float poison, float %f, i32 274, i32 15, i32 15, i1 true)\n"
	chooses(t, []choice{
		{all, "i32", moved("i32 poison", rowShr1, 15, true, "add i32 %m, %lane"), "v_add.*_dpp", move},
		{all, "i32", moved("i32 0", rowShr1, 15, false, "xor i32 %lane, %m"), "v_xor.*_dpp", move},
		{all, "i32", moved("`i32`", swap, 15, true, "sub i32 %m, %lane"), "v_sub.*_dpp", move},
		{all, "float", floats + "%n = fneg float %f\n%r = fmul float %n, %m", "v_mul_f32.*_dpp", move},
		{rdna, "i32", "%m = call i32 @llvm.amdgcn.mov.dpp8.i32(`i32`, i32 342391)\n%r = and i32 %m, %lane", "v_and.*dpp8", move},
		{all, "i32", moved("i32 7", rowShr1, 15, false, "add i32 %m, %lane"), move, ""},
		{all, "i32", moved("i32 0", rowShr1, 5, true, "add i32 %m, %lane"), move, ""},
		{all, "i32", moved("i32 0", swap, 15, true, "and i32 %m, 4095"), move, ""},
	})
	// llc 22 folds these into reversed operations, which move the wrong operand.
	neighbours := func(op string, want func(lane, moved uint32) uint32) probe {
		body := "%few = and i32 %lane, 7\n" + strings.Replace(moved("i32 0", swap, 15, true, op+" i32 %lane, %m"), "`i32`", "i32 %few", 1)
		return probe{on: all, result: "i32", body: body, want: func(lane uint32, _ []uint32) uint32 { return want(lane, lane&7^1) }}
	}
	checkKnown(t, []probe{neighbours("sub", func(x, y uint32) uint32 { return x - y }), neighbours("lshr", func(x, y uint32) uint32 { return x >> y })})
}

func TestPartsFoldIntoTheirReader(t *testing.T) {
	const on, extraction = cdna | gfx1030, "v_(bfe|lshrrev|ashrrev|and)_"
	const wide = "%own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane\n%w = load volatile i32, ptr addrspace(1) %own\n"
	choices := []choice{
		{on, "float", "%s = lshr i32 %w, 16\n%t = trunc i32 %s to i16\n%h = bitcast i16 %t to half\n%r = fpext half %h to float", "WORD_1", extraction},
		{on, "float", "%s = lshr i32 %w, 8\n%b = trunc i32 %s to i8\n%r = sitofp i8 %b to float", `sext.*BYTE_1`, extraction},
		{on, "i32", "%s = ashr i32 %w, 24\n%r = sub i32 %lane, %s", `sext.*src1_sel:BYTE_3`, extraction},
		{on, "i32", "%s = lshr i32 %w, 16\n%b = and i32 %w, 255\n%r = xor i32 %s, %b", "src0_sel:WORD_1 src1_sel:BYTE_0|src0_sel:BYTE_0 src1_sel:WORD_1", extraction},
		{on, "i32", "%s = lshr i32 %w, 24\n%r = xor i32 %s, 12345", "", "sdwa"},
		{on, "i32", "%s = lshr i32 %w, 20\n%r = xor i32 %s, %lane", "", "sdwa"},
	}
	for i := range choices {
		choices[i].body = wide + choices[i].body
	}
	chooses(t, choices)
	// A float operand cannot be sign-extended, which llc 22 overlooks. Here a negative half makes a NaN, and any other a denormal.
	checkKnown(t, []probe{{on: on, result: "float", body: wide + "%s = ashr i32 %w, 16\n%f = bitcast i32 %s to float\n%r = fmul float %f, 2.0",
		want: func(lane uint32, memory []uint32) uint32 {
			return uint32(int32(memory[lane])>>16) << (1 - memory[lane]>>31)
		}}})
}

func TestOneAtomicForAWave(t *testing.T) {
	const combined = "v_mbcnt_lo"
	// Each wave has its own cell, and the lanes that meet the condition take part.
	atomic := func(t, op, operand string, space int, condition string) string {
		cell := map[int]string{1: "%memory", 3: "@lds"}[space]
		return waveStart + fmt.Sprintf(`%%p = getelementptr i64, ptr addrspace(%[3]d) %[4]s, i32 %%start
			store volatile i64 81985529216486895, ptr addrspace(%[3]d) %%p
			%%big = load volatile i32, ptr addrspace(%[3]d) %%p
			%%third = urem i32 %%lane, 3
			%%takesPart = %[6]s
			br i1 %%takesPart, label %%then, label %%done
			then:
			%%old = atomicrmw %[1]s ptr addrspace(%[3]d) %%p, %[2]s syncscope("agent") monotonic, !amdgpu.no.remote.memory !0
			br label %%done
			done:
			%%got = phi %[5]s [0, %%entry], [%%old, %%then]
			%%left = load volatile %[5]s, ptr addrspace(%[3]d) %%p
			%%r = RESULT`, op, operand, space, cell, t, condition)
	}
	var choices []choice
	add := func(op, operand string, space int, condition, has, lacks string) {
		t := strings.Trim(strings.TrimPrefix(operand, "`same "), "`")[:3]
		for _, result := range []string{"freeze " + t + " %left", "xor " + t + " %got, %left"} {
			if strings.HasPrefix(result, "xor") && strings.HasPrefix(operand, "`i") { // each lane has its own operand, and reads the result
				has, lacks = "", combined
			}
			choices = append(choices, choice{all, t, strings.Replace(atomic(t, op, operand, space, condition), "RESULT", result, 1), has, lacks})
		}
	}
	const most, every = "icmp ugt i32 %third, 0", "icmp ult i32 %third, %big"
	for op := range strings.FieldsSeq("add sub and or xor min max umin umax") {
		add(op, "`i32`", 1, every, combined, "")
		add(op, "`same i32`", 1, most, combined, "v_readlane")
	}
	for op := range strings.FieldsSeq("sub and xor") {
		add(op, "`i64`", 1, every, combined, "")
		add(op, "`same i64`", 3, most, combined, "")
	}
	add("add", "i32 1", 3, most, combined, "")
	add("add", "`i32`", 3, every, "v_add.*row_shr:8", "v_mov.*dpp")
	add("add", "`i32`", 1, most, combined, "")
	add("xchg", "`same i32`", 1, most, "", combined)
	add("umax", "`same i64`", 1, most, "", combined)
	add("add", "i32 1", 1, "icmp eq i32 %lane, 5", "", combined)
	chooses(t, choices)
}
