package intrinsics_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
)

// inSomeLanes runs the probe with a third of the lanes off.
func inSomeLanes(p probe) probe {
	p.body = "%third = urem i32 %lane, 3\n%skips = icmp eq i32 %third, 2\nbr i1 %skips, label %join, label %some\nsome:\n" +
		strings.Replace(p.body, "%r =", "%inner =", 1) +
		fmt.Sprintf("\nbr label %%join\njoin:\n%%r = phi %s [ %%inner, %%some ], [ zeroinitializer, %%entry ]", p.result)
	return p
}

func laneProbes() (probes []probe) {
	add := func(on machines, keeps, result, format string, args ...any) {
		p := call(on, keeps, result, format, args...)
		probes = append(probes, p, inSomeLanes(p))
	}
	const dpp = "quad_perm|row_|wave_|dpp8"
	for _, control := range []struct {
		on   machines
		code int
	}{
		{all, 0x1b}, {all, 0x103}, {all, 0x111}, {all, 0x128}, {all, 0x140}, {all, 0x141}, {all, 0x153},
		{cdna, 0x130}, {cdna, 0x134}, {cdna, 0x138}, {cdna, 0x13c}, {cdna, 0x142}, {cdna, 0x143}, {rdna | gfx1250, 0x165},
	} {
		add(control.on, dpp, "i32", "update.dpp(`i32`, `i32`, i32 %d, i32 15, i32 15, i1 true)", control.code)
		add(control.on, dpp, "float", "update.dpp(`float`, `float`, i32 %d, i32 11, i32 13, i1 false)", control.code)
	}
	add(all, dpp, "i32", "update.dpp(i32 7, `same i32`, i32 273, i32 15, i32 15, i1 false)")
	add(all, dpp, "i64", "update.dpp(`i64`, `i64`, i32 273, i32 15, i32 7, i1 true)")
	add(all, dpp, "<2 x half>", "update.dpp(`<2 x half>`, `<2 x half>`, i32 177, i32 15, i32 15, i1 false)")
	add(all, dpp, "i32", "mov.dpp(`i32`, i32 78, i32 15, i32 15, i1 true)")
	add(all, dpp, "i32", "mov.dpp(`i32`, i32 273, i32 7, i32 15, i1 false)")
	probes = append(probes, call(rdna|gfx1250, dpp, "i32", "mov.dpp8(`i32`, i32 342391)"))
	for _, name := range []string{"permlane16", "permlanex16"} {
		add(rdna|gfx1250, "v_permlane", "i32", "%s(`i32`, `i32`, `same i32`, `same i32`, i1 false, i1 false)", name)
		add(rdna, "v_permlane", "double", "%s(`double`, `double`, i32 19088743, i32 -5, i1 false, i1 true)", name)
		probes = append(probes, call(rdna, "v_permlane", "i32", "%s(`i32`, `i32`, i32 1985229328, i32 -19088744, i1 true, i1 false)", name))
	}
	probes = append(probes, call(gfx1100w64|gfx1200w64, "v_permlane", "i32", "permlane64(`i32`)"))
	for _, pattern := range []int{0x401f, 0x041f, 0x00e0, 0x801b} {
		add(all, "ds_swizzle", "i32", "ds.swizzle(`i32`, i32 %d)", pattern)
	}
	add(all, "ds_bpermute", "i32", "ds.bpermute(`i32`, `i32`)")
	add(all, "", "i32", "ds.bpermute(i32 12, `same i32`)")
	add(all, "ds_permute", "i32", "ds.permute(`i32`, `i32`)")
	add(all, "", "i64", "readfirstlane(`i64`)")
	return append(probes,
		call(all, "", "<4 x half>", "readlane(`<4 x half>`, i32 17)"),
		call(all, "", "i32", "writelane(`same i32`, i32 5, `i32`)"))
}

func TestCrossLane(t *testing.T) { compare(t, laneProbes()) }

// TestSwappingHalves needs known values: llc's code leaves the result unwritten in wave32.
func TestSwappingHalves(t *testing.T) {
	narrow, wide := call(gfx1100|gfx1200|gfx1250, "", "i32", "permlane64(i32 %%lane)"), call(gfx1100w64|gfx1200w64, "", "i32", "permlane64(i32 %%lane)")
	narrow.want = func(lane uint32, _ []uint32) uint32 { return lane }
	wide.want = func(lane uint32, _ []uint32) uint32 { return lane ^ 32 }
	checkKnown(t, []probe{narrow, wide})
}

// TestWritingALaneThatIsOff has lane 5 wait with a value that the other side has no use for.
func TestWritingALaneThatIsOff(t *testing.T) {
	var probes []probe
	for _, written := range []uint32{4, 5} {
		body := fmt.Sprintf(`%%bit = and i32 %%lane, 1
%%isOdd = icmp ne i32 %%bit, 0
%%old = mul i32 %%lane, %%lane
br i1 %%isOdd, label %%odd, label %%even
even:
%%x = call i32 @llvm.amdgcn.writelane(i32 77, i32 %d, i32 %%old)
br label %%join
odd:
store volatile i32 0, ptr addrspace(1) %%memory
br label %%join
join:
%%r = phi i32 [ %%x, %%even ], [ %%old, %%odd ]`, written)
		for on, waveSize := range map[machines]uint32{gfx1100 | gfx1200: 32, cdna | gfx1100w64: 64} {
			probes = append(probes, probe{on: on, result: "i32", body: body, want: func(lane uint32, _ []uint32) uint32 {
				if lane%waveSize == written && lane%2 == 0 {
					return 77
				}
				return lane * lane
			}})
		}
	}
	checkKnown(t, probes)
}

// around returns a probe that passes a value through LDS to another wave, with
// the calls between.
func around(on machines, keeps string, calls ...string) probe {
	body := "%mine = getelementptr i64, ptr addrspace(3) @lds, i32 %lane\nstore `i64`, ptr addrspace(3) %mine\nfence syncscope(\"workgroup\") release\n"
	for _, c := range calls {
		body += "call void @llvm.amdgcn." + c + "\n"
	}
	return probe{on: on, keeps: keeps, result: "i64", body: body + `fence syncscope("workgroup") acquire
%other = xor i32 %lane, 33
%theirs = getelementptr i64, ptr addrspace(3) @lds, i32 %other
%r = load i64, ptr addrspace(3) %theirs`}
}

func hintProbes() []probe {
	const barrier = "s.barrier()"
	return []probe{
		around(all, "s_setprio", "s.setprio(i16 3)", barrier, "s.setprio(i16 0)"),
		around(all, "s_sleep", "s.sleep(i32 2)", barrier),
		around(all, "", "sched.barrier(i32 0)", barrier, "sched.barrier(i32 6)", "wave.barrier()"),
		around(all, "", "sched.group.barrier(i32 8, i32 1, i32 0)", barrier),
		around(all, "", "iglp.opt(i32 0)", barrier, "s.nop(i16 3)"),
		around(all&^gfx12, "", "s.waitcnt(i32 0)", barrier),
		around(gfx12, "s_barrier", "s.wait.dscnt(i16 0)", "s.barrier.signal(i32 -1)", "s.barrier.wait(i16 -1)"),
		around(gfx12, "", "s.wait.loadcnt(i16 0)", "s.wait.storecnt(i16 0)", "s.wait.kmcnt(i16 0)", barrier),
	}
}

func TestSchedulingHints(t *testing.T) { compare(t, hintProbes()) }

func TestFloatAtomics(t *testing.T) {
	var probes []probe
	const promises = ", !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0"
	for _, t := range []string{"float", "double", "half", "<2 x half>", "<2 x bfloat>"} {
		for _, op := range []string{"fadd", "fsub", "fmax", "fmin"} {
			// Four lanes share an element. Only the final contents do not depend on their order.
			index := "%i = lshr i32 %lane, 2\n"
			update := fmt.Sprintf("%%old = atomicrmw %s ptr addrspace(SPACE) %%p, `%s` syncscope(\"agent\") monotonic", op, t)
			global := index + fmt.Sprintf("%%p = getelementptr %s, ptr addrspace(1) %%memory, i32 %%i\n", t) + strings.Replace(update, "SPACE", "1", 1)
			probes = append(probes, probe{on: all, memory: t, body: global}, probe{on: all, memory: t, body: global + promises})
			if t == "half" {
				continue // llc 22 moves the arithmetic out of its loop in LDS
			}
			probes = append(probes,
				probe{on: all, result: t, body: index + fmt.Sprintf(`%%p = getelementptr i64, ptr addrspace(3) @lds, i32 %%i
store %s, ptr addrspace(3) %%p
%s
%%r = load volatile %s, ptr addrspace(3) %%p, align 8`, "`same "+t+"`", strings.Replace(update, "SPACE", "3", 1), t)})
		}
	}
	compare(t, probes)
}

func trapProbe(intrinsic string, lane int) probe {
	return probe{on: all, keeps: "s_trap|s_sethalt|s_sendmsg.*(DOORBELL|INTERRUPT)", result: "i32", body: fmt.Sprintf(`%%r = add i32 %%lane, 1
%%fails = icmp eq i32 %%r, %d
br i1 %%fails, label %%trap, label %%fine
trap:
call void @llvm.%s
unreachable
fine:`, lane+1, intrinsic)}
}

func TestTraps(t *testing.T) {
	harmless := probe{on: all, keeps: "s_trap", result: "i32", body: "call void @llvm.debugtrap()\n%r = add i32 %lane, 1"}
	t.Run("not reached", func(t *testing.T) {
		compare(t, []probe{trapProbe("trap()", 99), trapProbe("ubsantrap(i8 3)", 99), harmless})
	})

	image := call(cdna3, "", "<4 x float>", "image.load.1d(i32 15, i32 %%lane, `same <8 x i32>`, i32 0, i32 0)")
	eachTarget(t, []probe{trapProbe("trap()", 40), trapProbe("ubsantrap(i8 3)", 40), image}, func(t *testing.T, target, ir string, probes []probe) {
		program, err := compiler.O2.Emulate([]byte(ir), target)
		tools.Check(t, err)
		for k, p := range probes {
			if err := program.Run(p.launch(fmt.Sprint("k", k))); !errors.Is(err, emulator.ErrTrap) {
				t.Errorf("%s\ngives %v", p.body, err)
			}
		}
	})
}
