package intrinsics_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestMalformedCalls(t *testing.T) {
	const (
		resource = "`same <4 x i32>`"
		floats   = "<4 x float>"
		mfma     = "mfma.f32.4x4x1f32(`float`, `float`, `<4 x float>`"
	)
	fat := func(body string) probe { return probe{body: rawResource + fatPointer + body} }
	bad := func(result, text string) probe { return call(all, "", result, "%s", text) }
	for _, c := range []struct {
		target string
		probe
		want string
	}{
		{"gfx1100", bad("i32", "novel(i32 1)"), "the intrinsic llvm.amdgcn.novel is not supported, and @user calls it"},
		{"gfx90a", bad("float", "cvt.f32.fp8(i32 1, i32 0)"), "gfx90a has no instruction for llvm.amdgcn.cvt.f32.fp8"},
		{"gfx942", langRef("float", "tan(`float`)"), "such as __ocml_tan_f32"},
		{"gfx942", langRef("i32", "smul.fix(`i32`, `i32`, i32 32)"), "llvm.smul.fix does not take these types or arguments, and @user calls it"},
		{"gfx1100", bad(floats, mfma+", i32 0, i32 0, i32 0)"), "gfx1100 has no instruction for llvm.amdgcn.mfma.f32.4x4x1f32"},
		{"gfx942", bad(floats, mfma+", i32 0)"), "takes 6 arguments, not 4"},
		{"gfx942", bad(floats, mfma+", i32 0, i32 0, i32 0, i32 0)"), "takes 6 arguments, not 7"},
		{"gfx942", bad(floats, mfma+", i32 %lane, i32 0, i32 0)"), "argument 4 of llvm.amdgcn.mfma.f32.4x4x1f32 must be a constant"},
		{"gfx942", bad(floats, mfma+", i32 0, i32 0, i32 8)"), "argument 6 of llvm.amdgcn.mfma.f32.4x4x1f32 must be below 8"},
		{"gfx942", bad("float", mfma+", i32 0, i32 0, i32 0)"), "llvm.amdgcn.mfma.f32.4x4x1f32 must take 4 registers"},
		{"gfx1200", bad("<8 x float>", "wmma.f32.16x16x16.f16(`<16 x half>`, `<16 x half>`, `<8 x float>`)"), "must take 4 registers on gfx1200 in wave32"},
		{"gfx1100" + tools.Wave64, bad("<8 x float>", "wmma.f32.16x16x16.f16(`<16 x half>`, `<16 x half>`, `<8 x float>`)"), "must take 4 registers on gfx1100 in wave64"},
		{"gfx1100", bad("i32", "raw.buffer.load(i64 0, i32 0, i32 0, i32 0)"), "must take 4 registers"},
		{"gfx90a", bad("i32", "raw.buffer.load("+resource+", i32 0, i32 0, i32 16)"), "gfx90a has no cache policy 0x10"},
		{"gfx1030", bad("float", "raw.buffer.atomic.fadd(`float`, "+resource+", i32 0, i32 0, i32 0)"), "gfx1030 has no instruction"},
		{"gfx1100", bad("i32", "raw.buffer.atomic.add(`i64`, "+resource+", i32 0, i32 0, i32 0)"), "must have the type of its result"},
		{"gfx1100", bad("i32", "sdot2(`<2 x i16>`, `<2 x i16>`, i32 0, i1 false)"), "gfx1100"},
		{"gfx942", bad("i32", "permlanex16(i32 0, `i32`, i32 0, i32 0, i1 false, i1 false)"), "gfx942"},
		{"gfx1100", bad("i32", "update.dpp(i32 0, `i32`, i32 322, i32 15, i32 15, i1 false)"), "gfx1100 has no DPP control 0x142"},
		{"gfx942", bad("i32", "update.dpp(i32 0, `i32`, i32 4000, i32 15, i32 15, i1 false)"), "gfx942 has no DPP control 0xfa0"},
		{"gfx942", bad("i32", "mov.dpp8(`i32`, i32 1)"), "gfx942 has no DPP control"},
		{"gfx1100", bad("i32", "ds.swizzle(`i32`, i32 %lane)"), "constant"},
		{"gfx1200", probe{body: "call void @llvm.amdgcn.s.barrier.wait(i16 -3)"}, "cannot take the barrier -3 on gfx1200"},
		{"gfx1100", probe{body: "call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @lds)"}, "gfx1100 has no instruction"},
		{"gfx1250", bad("<8 x float>", "wmma.f32.16x16x128.f8f6f4(i32 0, `<8 x i32>`, i32 4, `<8 x i32>`, i16 0, `<8 x float>`)"), "must have 16 dwords for format 0"},
		{"gfx1200", probe{body: "call void @llvm.amdgcn.s.cluster.barrier()"}, "gfx1200 has no instruction"},
		{"gfx942", probe{body: "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @lds, i32 16, i32 0, i32 0)"}, "gfx942 has no instruction"},
		{"gfx950", probe{body: "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @lds, i32 8, i32 0, i32 0)"}, "loads 1, 2, 4, 12 or 16 bytes, not 8"},
		{"gfx1100", fat("%r = atomicrmw add ptr addrspace(7) %p, i16 1 monotonic, align 1"), "be aligned to its size"},
		{"gfx1100", fat("%r = addrspacecast ptr addrspace(7) %p to ptr\nstore i32 0, ptr %r"), "this use of a buffer pointer is not supported"},
	} {
		if got := refusal(t, c.probe, c.target); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngives %s\nwant %s", c.body, got, c.want)
		}
	}
}

var (
	lastCall    = regexp.MustCompile(`(?m)(call .*@llvm\.[^(]*\()(.*)\)$`)
	constant    = regexp.MustCompile(`^i32 -?\d+$`)
	substitutes = []string{"i1 true", "i32 -1", "i32 %lane", "i128 5", "double 1.0", "ptr null", "<3 x i16> zeroinitializer", "{ i32 } poison"}
)

// damaged returns p with each argument of its last call left out or replaced.
func damaged(p probe) (probes []probe) {
	calls := lastCall.FindAllStringSubmatchIndex(p.body, -1)
	from, to := calls[len(calls)-1][4], calls[len(calls)-1][5]
	body, args := p.body, strings.Split(p.body[from:to], ", ")
	with := func(args []string) {
		p.body = body[:from] + strings.Join(args, ", ") + body[to:]
		probes = append(probes, p)
	}
	for i, arg := range args {
		with(slices.Delete(slices.Clone(args), i, i+1))
		for _, substitute := range substitutes {
			with(slices.Replace(slices.Clone(args), i, i+1, substitute))
		}
		if constant.MatchString(arg) {
			with(slices.Replace(slices.Clone(args), i, i+1, "i32 23"))
		}
	}
	return probes
}

// Whatever is done to a call, and on whichever target, it compiles or is refused.
func TestDamagedCallsAreNoBugs(t *testing.T) {
	probes := slices.Concat(matrixProbes(), dotProbes(), conversionProbes(), laneProbes(), hintProbes(), transferProbes(), atomicProbes(), waveProbes(), langRefProbes(), cdna5MatrixProbes(), copyProbes(), namedBarrierProbes())
	reported := map[string]bool{}
	try := func(p probe, target string) {
		_, err := compiler.O2.Emulate([]byte(prelude+p.kernel("k", target)), target)
		if fault, ok := errors.AsType[*toolchain.Error](err); err != nil && (!ok || fault.Kind != toolchain.BadInput) && !reported[err.Error()] {
			reported[err.Error()] = true
			t.Errorf("%s on %s\n%.400v", p.body, target, err)
		}
	}
	for i, p := range tools.Sample(probes, 13) {
		for j, target := range targets {
			if p.on>>j&1 == 0 {
				try(p, target)
			}
		}
		for p.on>>(i%len(targets))&1 == 0 {
			i++
		}
		for _, broken := range damaged(p) {
			try(broken, targets[i%len(targets)])
		}
	}
}
