package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

func namedBarrierProbes() (probes []probe) {
	const (
		both  = gfx1200 | gfx1250
		third = `getelementptr (target("amdgcn.named.barrier", 0), ptr addrspace(3) @gates, i32 2)`
	)
	for _, gate := range []string{"@gate", third} {
		calls := func(text string) string {
			return strings.NewReplacer("GATE", "ptr addrspace(3) "+gate, "DO ", "call void @llvm.amdgcn.s.barrier.").Replace(text)
		}
		joined := calls("DO init(GATE, i32 2)\nDO join(GATE)\n") + syncThreads
		probes = append(probes, probe{
			// Only the named barrier orders the two waves' accesses.
			on: both, keeps: "s_barrier_wait", result: "i32", want: func(lane uint32, _ []uint32) uint32 { return lane ^ 33 },
			body: joined + calls(`%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
				store i32 %lane, ptr addrspace(3) %mine
				fence syncscope("workgroup") release
				DO signal.var(GATE, i32 0)
				DO wait(i16 1)
				fence syncscope("workgroup") acquire
				%other = xor i32 %lane, 33
				%theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
				%r = load i32, ptr addrspace(3) %theirs`),
		}, probe{
			// Two signals of five have come.
			on: both, result: "i32", want: func(uint32, []uint32) uint32 { return 2<<16 | 5<<4 | 1 },
			body: calls("DO signal.var(GATE, i32 5)\n" + syncThreads +
				"%state = call i32 @llvm.amdgcn.s.get.named.barrier.state(GATE)\n%r = and i32 %state, u0xffffff"),
		}, probe{
			// The second wave leaves, so the first one's signal is enough.
			on: both, keeps: "s_barrier_leave", result: "i32", want: func(lane uint32, _ []uint32) uint32 { return lane + 1 },
			body: joined + waveStart + calls(`%stays = icmp eq i32 %start, 0
				br i1 %stays, label %stay, label %leave
				stay:
				DO signal.var(GATE, i32 0)
				DO wait(i16 1)
				br label %done
				leave:
				DO leave(i16 1)
				br label %done
				done:
				%r = add i32 %lane, 1`),
		})
	}
	return probes
}

func TestNamedBarriers(t *testing.T) { compareAndCheck(t, namedBarrierProbes()) }

func TestNamedBarrierThatNeverCompletes(t *testing.T) {
	p := probe{body: `call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @gate)
		call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @gate, i32 3)
		call void @llvm.amdgcn.s.barrier.wait(i16 1)`}
	program, err := compiler.O2.Emulate([]byte(prelude+p.kernel("k", "gfx1250")), "gfx1250")
	tools.Check(t, err)
	if got := fmt.Sprint(program.Run(p.launch("k"))); !strings.Contains(got, "this one at a named barrier") {
		t.Error(got)
	}
}

// TestClusters has each workgroup note where it is, and after the cluster's barrier read what its neighbour noted.
func TestClusters(t *testing.T) {
	const (
		groups = 12
		source = `target triple = "amdgcn-amd-amdhsa"
		define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %notes) "amdgpu-cluster-dims"="4,1,1" {
		%group = call i32 @place()
		%id = call i32 @llvm.amdgcn.workitem.id.x()
		%cluster = call i32 @llvm.amdgcn.cluster.id.x()
		%member = call i32 @llvm.amdgcn.cluster.workgroup.id.x()
		%flat = call i32 @llvm.amdgcn.cluster.workgroup.flat.id()
		%last = call i32 @llvm.amdgcn.cluster.workgroup.max.flat.id()
		%lastY = call i32 @llvm.amdgcn.cluster.workgroup.max.id.y()
		%a = insertelement <5 x i32> poison, i32 %cluster, i32 0
		%b = insertelement <5 x i32> %a, i32 %member, i32 1
		%c = insertelement <5 x i32> %b, i32 %flat, i32 2
		%d = insertelement <5 x i32> %c, i32 %last, i32 3
		%e = insertelement <5 x i32> %d, i32 %lastY, i32 4
		%digits = mul <5 x i32> %e, <i32 10000, i32 1000, i32 100, i32 10, i32 1>
		%note = call i32 @llvm.vector.reduce.add(<5 x i32> %digits)
		%own = getelementptr [64 x i32], ptr addrspace(1) %notes, i32 %group, i32 %id
		store i32 %note, ptr addrspace(1) %own
		fence syncscope("cluster") release
		call void @llvm.amdgcn.s.cluster.barrier()
		fence syncscope("cluster") acquire
		%here = call i32 @llvm.amdgcn.workgroup.id.x()
		%neighbour = xor i32 %here, 3
		%theirs = getelementptr [64 x i32], ptr addrspace(1) %notes, i32 %neighbour, i32 %id
		%read = load i32, ptr addrspace(1) %theirs
		%slot = getelementptr [64 x i32], ptr addrspace(1) %out, i32 %group, i32 %id
		store i32 %read, ptr addrspace(1) %slot
		ret void
		}
		define i32 @place() noinline {
		%group = call i32 @llvm.amdgcn.workgroup.id.x()
		ret i32 %group
		}`
	)
	want := make([]uint32, groups*lanes)
	for i := range want {
		neighbour := uint32(i/lanes ^ 3)
		want[i] = neighbour/4*10000 + neighbour%4*1100 + 30
	}
	check := func(t *testing.T, program *device.Emulated) {
		launch := device.Linear("k", groups, lanes, device.BufferOf(make([]uint32, len(want))...), device.BufferOf(make([]uint32, len(want))...))
		tools.Check(t, program.Run(launch))
		tools.Check(t, device.SameBytes(launch.Args[0].Data, device.BufferOf(want...).Data))
	}
	t.Run("llc", func(t *testing.T) { check(t, compileWithLLVM(t, source, "gfx1250")) })
	for _, mode := range compiler.Modes {
		t.Run(mode.Name, func(t *testing.T) {
			program, err := mode.Emulate([]byte(source), "gfx1250")
			tools.Check(t, err)
			check(t, program)
		})
	}
}

// TestLoneWaveIsFirst clears SCC before the signal, which does nothing in a workgroup of one wave.
func TestLoneWaveIsFirst(t *testing.T) {
	const source = `target triple = "amdgcn-amd-amdhsa"
		define amdgpu_kernel void @k(ptr addrspace(1) %out) {
		call void asm sideeffect "s_cmp_eq_u32 0, 1", "~{scc}"()
		%first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
		call void @llvm.amdgcn.s.barrier.wait(i16 -1)
		%one = zext i1 %first to i32
		store i32 %one, ptr addrspace(1) %out
		ret void
		}`
	for _, target := range []string{"gfx1200", "gfx1250"} {
		for _, mode := range compiler.Modes {
			t.Run(target+"/"+mode.Name, func(t *testing.T) {
				program, err := mode.Emulate([]byte(source), target)
				tools.Check(t, err)
				launch := device.Linear("k", 1, 32, device.BufferOf[uint32](0))
				tools.Check(t, program.Run(launch))
				tools.Check(t, device.SameBytes(launch.Args[0].Data, device.BufferOf[uint32](1).Data))
			})
		}
	}
}
