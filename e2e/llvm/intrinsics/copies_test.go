package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const (
	ownPlaces = `%global = getelementptr [16 x i8], ptr addrspace(1) %memory, i32 %lane
		%local = getelementptr [16 x i8], ptr addrspace(3) @tile, i32 %lane
		`
	awaitCopies  = "call void @llvm.amdgcn.s.wait.asynccnt(i16 0)\n"
	awaitTensors = "call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)\n"
)

func asyncCopy(name string, bits, offset int, rest string) string {
	return fmt.Sprintf("call void @llvm.amdgcn.%s.lds.b%d(ptr addrspace(1) %%global, ptr addrspace(3) %%local, i32 %d, i32 %s)\n", name, bits, offset, rest)
}

func readWord(pointer string, offset int) string {
	return fmt.Sprintf("%%last = getelementptr i8, %s, i32 %d\n%%r = load volatile i32, %s %%last", pointer, offset, pointer[:strings.LastIndexByte(pointer, ' ')])
}

func copyProbes() (probes []probe) {
	add := func(body string, want func(uint32, []uint32) uint32) {
		probes = append(probes, probe{on: gfx1250, keeps: "async", result: "i32", body: body, want: want})
	}
	for _, bits := range []int{8, 32, 64, 128} {
		const offset = 1024
		last, mask := offset+max(bits/8-4, 0), uint32(1<<min(bits, 32)-1)
		loaded := func(lane uint32, memory []uint32) uint32 { return memory[4*int(lane)+last/4] & mask }
		before := ownPlaces + "%cleared = getelementptr i8, ptr addrspace(3) %local, i32 1024\nstore i32 0, ptr addrspace(3) %cleared\n" + syncThreads
		after := awaitCopies + readWord("ptr addrspace(3) %local", last)
		add(before+asyncCopy("global.load.async.to", bits, offset, "17")+after, loaded)
		add(before+asyncCopy("cluster.load.async.to", bits, offset, "0, i32 1")+after, loaded)
		add(ownPlaces+"%source = getelementptr i8, ptr addrspace(3) %local, i32 1024\nstore <4 x i32> splat (i32 u0x12345678), ptr addrspace(3) %source\n"+syncThreads+
			asyncCopy("global.store.async.from", bits, offset, "2")+awaitCopies+readWord("ptr addrspace(1) %global", last),
			func(lane uint32, memory []uint32) uint32 { return memory[4*int(lane)+last/4]&^mask | 0x12345678&mask })
	}
	return probes
}

func TestAsyncCopies(t *testing.T) { compareAndCheck(t, copyProbes()) }

// ldsBarrier has a barrier at the start of @lds complete after so many arrivals, and then waits for that.
func ldsBarrier(arrivals int, arrive string) string {
	return fmt.Sprintf("%%state = getelementptr i64, ptr addrspace(3) @lds, i32 %%lane\nstore i64 %d, ptr addrspace(3) %%state\n", (arrivals-1)<<32|(arrivals-1)) + syncThreads + arrive + `
		br label %poll
		poll:
		call void @llvm.amdgcn.s.sleep(i32 1)
		%now = load atomic i32, ptr addrspace(3) @lds syncscope("workgroup") acquire, align 8
		%waits = icmp ult i32 %now, u0x20000000
		br i1 %waits, label %poll, label %passed
		passed:
		`
}

func TestBarriersInLDS(t *testing.T) {
	const theirs = "%other = xor i32 %lane, 33\n%at = getelementptr [16 x i8], ptr addrspace(3) @tile, i32 %other\n%r = load i32, ptr addrspace(3) %at"
	want := func(lane uint32, memory []uint32) uint32 { return memory[4*(lane^33)] }
	compareAndCheck(t, []probe{{
		on: gfx1250, keeps: "arrive", result: "i32", want: want,
		body: ownPlaces + ldsBarrier(lanes, asyncCopy("global.load.async.to", 32, 0, "0")+
			"call void @llvm.amdgcn.ds.atomic.async.barrier.arrive.b64(ptr addrspace(3) @lds)") + theirs,
	}, {
		on: gfx1250, keeps: "arrive", result: "i32", want: want,
		body: ownPlaces + ldsBarrier(2*lanes, `%x = load i32, ptr addrspace(1) %global
			store i32 %x, ptr addrspace(3) %local
			fence syncscope("workgroup") release
			%old = call i64 @llvm.amdgcn.ds.atomic.barrier.arrive.rtn.b64(ptr addrspace(3) @lds, i64 2)`) + theirs,
	}})
}

// A tensor is the fields of a descriptor that the tests set. Its elements are dwords.
type tensor struct {
	flags          int // of group 1
	gathers        bool
	bounds, tile   [3]int
	strides        [2]int
	group2, group3 [4]int
}

// copy has each wave copy between its own parts of %memory and of @tile.
func (d tensor) copy(name string) string {
	words := func(list ...int) string {
		return fmt.Sprintf("<%d x i32> <i32 %s>", len(list), strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ", i32 "))
	}
	first := uint32(1)
	if d.group2[0] |= d.bounds[2]; d.gathers {
		first |= 1 << 31
	}
	return waveStart + fmt.Sprintf(`%%global = getelementptr [64 x i8], ptr addrspace(1) %%memory, i32 %%start
		%%local = getelementptr [64 x i8], ptr addrspace(3) @tile, i32 %%start
		%%address = ptrtoint ptr addrspace(1) %%global to i128
		%%place = ptrtoint ptr addrspace(3) %%local to i128
		%%high = shl i128 %%address, 64
		%%middle = shl i128 %%place, 32
		%%both = or i128 %%high, %%middle
		%%bits = or i128 %%both, u0x80000000%024x
		%%group = bitcast i128 %%bits to <4 x i32>
		call void @llvm.amdgcn.tensor.%s.lds(<4 x i32> %%group, %s, %s, %s, i32 0)
		`, first, name, words(d.flags|2<<16, d.bounds[0]<<16, d.bounds[1]<<16, d.tile[0]<<16, d.tile[2]<<16|d.tile[1], d.strides[0], d.strides[1]<<16, 0),
		words(d.group2[:]...), words(d.group3[:]...)) + awaitTensors
}

func TestTensorCopies(t *testing.T) {
	const (
		blank  = "%mine = mul i32 %lane, 16\n%half = and i32 %mine, 512\n%low = and i32 %lane, 31\n%index = or i32 %half, %low\n"
		marked = blank + "%own = getelementptr i32, ptr addrspace(3) @tile, i32 %index\nstore i32 %lane, ptr addrspace(3) %own\n" + syncThreads
		zero   = -1
		kept   = -2
	)
	var probes []probe
	for _, c := range []struct {
		tensor
		element func(n int) int // of the tensor, in the nth dword of LDS
	}{
		{tensor{bounds: [3]int{99, 99}, tile: [3]int{8, 4}, strides: [2]int{20}}, func(n int) int { return n/8*20 + n%8 }},
		{tensor{bounds: [3]int{5, 3}, tile: [3]int{8, 4}, strides: [2]int{20}}, func(n int) int { return pick(n%8 < 5 && n/8 < 3, n/8*20+n%8, zero) }},
		{tensor{bounds: [3]int{9, 9, 3}, tile: [3]int{4, 2, 4}, strides: [2]int{10, 100}}, func(n int) int { return pick(n/8 < 3, n/8*100+n/4%2*10+n%4, zero) }},
		// Two dwords of padding after every four.
		{tensor{flags: 1<<20 | 1<<22 | 1<<25, bounds: [3]int{99, 99}, tile: [3]int{4, 6}, strides: [2]int{20}}, func(n int) int { return pick(n%6 < 4, n/6*20+n%6, kept) }},
		{tensor{gathers: true, bounds: [3]int{99, 12}, tile: [3]int{8, 4}, strides: [2]int{20}, group2: [4]int{1 | 4<<16, 9 | 12<<16}},
			func(n int) int { return pick(n < 24, [...]int{1, 4, 9, 0}[n/8]*20+n%8, zero) }},
		// Four times a row, each three rows on.
		{tensor{flags: 1 << 19, bounds: [3]int{99, 99}, tile: [3]int{8, 1}, strides: [2]int{20}, group2: [4]int{1: 8, 2: 60, 3: 3 << 16}}, func(n int) int { return n/8*60 + n%8 }},
	} {
		probes = append(probes, probe{
			on: gfx1250, keeps: "tensor_", result: "i32", body: marked + c.copy("load.to") + "%r = load i32, ptr addrspace(3) %own",
			want: func(lane uint32, memory []uint32) uint32 {
				if at := c.element(int(lane % 32)); at >= 0 {
					return memory[lane/32*512+uint32(at)]
				} else if at == kept {
					return lane
				}
				return 0
			},
		})
	}
	// Of a tile of 4 by 4 in rows of 8, two rows of three are in the tensor.
	compareAndCheck(t, append(probes, probe{
		on: gfx1250, keeps: "tensor_", result: "i32",
		body: marked + tensor{bounds: [3]int{3, 2}, tile: [3]int{4, 4}, strides: [2]int{8}}.copy("store.from") + syncThreads +
			"%at = getelementptr i32, ptr addrspace(1) %memory, i32 %index\n%r = load i32, ptr addrspace(1) %at",
		want: func(lane uint32, memory []uint32) uint32 {
			n := lane % 32
			return pick(n%8 < 3 && n/8 < 2, lane-n+n/8*4+n%8, memory[lane/32*512+n])
		},
	}))
}

func pick[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}

// LLVM 23 has these, so llc 22 is no judge.
func TestMarkedCopies(t *testing.T) {
	const (
		places = waveStart + ownPlaces + "%offset = mul i32 %lane, 16\n%to = getelementptr i32, ptr addrspace(3) @tile, i32 %start\n"
		// No fence waits here.
		await = `
			call void @llvm.amdgcn.asyncmark()
			call void @llvm.amdgcn.wait.asyncmark(i16 0)
			call void @llvm.amdgcn.s.barrier()
			%other = xor i32 %lane, 33
			`
	)
	var probes []probe
	add := func(on machines, load string, stride int) {
		probes = append(probes, probe{
			on: on, result: "i32", want: func(lane uint32, memory []uint32) uint32 { return memory[4*(lane^33)] },
			body: rawResource[:strings.IndexByte(rawResource, '\n')+1] + places + load + await +
				fmt.Sprintf("%%at = getelementptr [%d x i8], ptr addrspace(3) @tile, i32 %%other\n%%r = load i32, ptr addrspace(3) %%at", stride),
		})
	}
	add(gfx1250, asyncCopy("global.load.async.to", 32, 0, "0"), 16)
	for _, load := range []string{
		"global.load.async.lds(ptr addrspace(1) %global, ptr addrspace(3) %to, i32 4, i32 0, i32 0)",
		"load.async.to.lds.p1(ptr addrspace(1) %global, ptr addrspace(3) %to, i32 4, i32 0, i32 0)",
		"raw.ptr.buffer.load.async.lds(ptr addrspace(8) %rsrc, ptr addrspace(3) %to, i32 4, i32 %offset, i32 0, i32 0, i32 0)",
	} {
		add(loadsIntoLDS, "call void @llvm.amdgcn."+load, 4)
	}
	checkKnown(t, probes)
}

// As with llc, the program waits for these copies itself. The emulator says where it does not.
func TestUnawaitedCopies(t *testing.T) {
	const (
		allButOne = "call void @llvm.amdgcn.s.wait.asynccnt(i16 1)\n"
		read      = "%r = load i32, ptr addrspace(3) %local"
		missing   = "of LDS is used before the copy"
	)
	load, other := ownPlaces+asyncCopy("global.load.async.to", 32, 0, "0"), asyncCopy("global.load.async.to", 32, 4, "0")
	store := "%source = getelementptr i8, ptr addrspace(3) %local, i32 8\nstore i32 0, ptr addrspace(3) %source\n" + asyncCopy("global.store.async.from", 32, 8, "0")
	tile := tensor{bounds: [3]int{8, 4}, tile: [3]int{8, 4}, strides: [2]int{8}}.copy("load.to")
	for body, want := range map[string]string{
		load: missing, load + allButOne: missing, load + awaitTensors: missing, load + syncThreads: missing, load + store + allButOne: missing,
		load + other + allButOne: "<nil>", tile: "<nil>", strings.Replace(tile, awaitTensors, awaitCopies, 1): missing,
	} {
		p := probe{result: "i32", body: body + read}
		program, err := compiler.O2.Emulate([]byte(prelude+p.kernel("k", "gfx1250")), "gfx1250")
		tools.Check(t, err)
		if got := fmt.Sprint(program.Run(p.launch("k"))); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", body, got, want)
		}
	}
}
