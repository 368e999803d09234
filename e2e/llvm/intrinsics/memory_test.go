package intrinsics_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	loadsIntoLDS = cdna | gfx1030

	shortResource = "%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %memory, i16 0, i64 1000, i32 RAW)\n"
	// stridedResource has 50 records of 32 bytes.
	stridedResource = "%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %memory, i16 32, i64 50, i32 STRUCTURED)\n"
	syncThreads     = `fence syncscope("workgroup") release
		call void @llvm.amdgcn.s.barrier()
		fence syncscope("workgroup") acquire
	`
	// waveStart is the work-item that is first in its wave.
	waveStart = "%start = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)\n"
)

// intoTile wraps a load of size bytes from %offset to %to, and reads back the lane's last dword, 16 bytes on.
func intoTile(on machines, size int, load string, want func(uint32, []uint32) uint32) probe {
	stride := 4
	if size > 4 {
		on, stride = on&gfx950, 16
	}
	return probe{on: on, keeps: "buffer_load|global_load_lds", result: "i32", want: want, body: waveStart + fmt.Sprintf(`
		%%offset = mul i32 %%lane, 20
		%%from = getelementptr i8, ptr addrspace(1) %%memory, i32 %%offset
		%%to = getelementptr [%[1]d x i8], ptr addrspace(3) @tile, i32 %%start
		%[2]s
		%%own = getelementptr [%[1]d x i8], ptr addrspace(3) @tile, i32 %%lane, i32 %[3]d
		%%r = load i32, ptr addrspace(3) %%own`, stride, strings.ReplaceAll(load, "SIZE", fmt.Sprint("i32 ", size)), 16+max(size, 4)-4)}
}

// TestLoadsIntoLDS relies on the emulator to fault if the read back does not wait.
func TestLoadsIntoLDS(t *testing.T) {
	var probes []probe
	for _, size := range []int{1, 2, 4, 12, 16} {
		last := func(first uint32, memory []uint32) uint32 {
			return memory[first+4+uint32(max(size, 4)/4-1)] & uint32(1<<(8*min(size, 4))-1)
		}
		global := func(lane uint32, memory []uint32) uint32 { return last(5*lane, memory) }
		raw := func(lane uint32, memory []uint32) uint32 {
			if 20*lane+16+uint32(size) > 1000 {
				return 0
			}
			return global(lane, memory)
		}
		probes = append(probes,
			intoTile(loadsIntoLDS, size, "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, SIZE, i32 16, i32 0)", global),
			intoTile(loadsIntoLDS, size, "call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %from, ptr addrspace(3) %to, SIZE, i32 16, i32 3)", global),
			intoTile(loadsIntoLDS, size, shortResource+
				"call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %b, ptr addrspace(3) %to, SIZE, i32 %offset, i32 0, i32 16, i32 1)", raw),
			intoTile(loadsIntoLDS, size, shortResource+`%fat = addrspacecast ptr addrspace(8) %b to ptr addrspace(7)
				%at = getelementptr i8, ptr addrspace(7) %fat, i32 %offset
				call void @llvm.amdgcn.load.to.lds.p7(ptr addrspace(7) %at, ptr addrspace(3) %to, SIZE, i32 16, i32 0)`, raw),
			intoTile(loadsIntoLDS, size, stridedResource+
				"call void @llvm.amdgcn.struct.ptr.buffer.load.lds(ptr addrspace(8) %b, ptr addrspace(3) %to, SIZE, i32 %lane, i32 0, i32 0, i32 16, i32 0)", nil))
	}
	// Only the fence makes the other wave wait.
	probes = append(probes, probe{on: loadsIntoLDS, result: "i32", want: func(lane uint32, memory []uint32) uint32 { return memory[63-lane] }, body: waveStart + `
		%from = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
		%to = getelementptr i32, ptr addrspace(3) @tile, i32 %start
		call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
		` + syncThreads + `%other = sub i32 63, %lane
		%at = getelementptr i32, ptr addrspace(3) @tile, i32 %other
		%r = load i32, ptr addrspace(3) %at`})
	compareAndCheck(t, probes)
}

// compareAndCheck first holds the probes that have a known result to it.
func compareAndCheck(t *testing.T, probes []probe) {
	t.Run("known", func(t *testing.T) {
		checkKnown(t, slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.want == nil }))
	})
	t.Run("llc", func(t *testing.T) { compare(t, probes) })
}

// TestWaitsForLoadsIntoLDS looks between a load into LDS and what follows.
func TestWaitsForLoadsIntoLDS(t *testing.T) {
	const (
		load    = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %g, ptr addrspace(3) %l, i32 4, i32 0, i32 0)"
		read    = "%x = load volatile i32, ptr addrspace(3) %m"
		scoped  = ", !alias.scope !1\n"
		apart   = ", !noalias !1\n"
		waits   = `(?s)global_load_lds.*vmcnt\(0\).*`
		barrier = "\n" + syncThreads + "%x = add i32 0, 0\n"
	)
	for _, c := range []struct {
		body, pattern string
		want          bool
	}{
		{load + "\n" + read, waits + "ds_read", true},
		{load + scoped + read, waits + "ds_read", true},
		{load + "\n" + read + apart, waits + "ds_read", true},
		{load + scoped + read + ", !noalias !4", waits + "ds_read", true},
		{load + scoped + read + apart, waits + "ds_read", false},
		{load + scoped + load + "\n" + read + apart, waits + "ds_read", true},
		{load + scoped + barrier, waits + "s_barrier", true},
		{load + "\n" + load + "\n%x = add i32 0, 0", waits + "global_load_lds", false},
		{read + "\n" + load, `(?s)ds_read.*lgkmcnt\(0\).*global_load_lds`, true},
	} {
		source := `define amdgpu_kernel void @k(ptr addrspace(1) %g, ptr addrspace(3) %l, ptr addrspace(3) %m) {
			` + c.body + `
			store i32 %x, ptr addrspace(1) %g
			ret void
			}
			!1 = !{!2}
			!2 = !{!"copies", !3}
			!3 = !{!"domain"}
			!4 = !{!5}
			!5 = !{!"others", !3}`
		text, err := compiler.Mode{Options: toolchain.Options{Emit: toolchain.EmitAssembly}}.Compile([]byte(source), "gfx942")
		tools.Check(t, err)
		if regexp.MustCompile(c.pattern).Match(text) != c.want {
			t.Errorf("%s\nshould match %s: %t\n%s", c.body, c.pattern, c.want, text)
		}
	}
}

// column returns the first dword of what a lane gets from a transposing load,
// in which each group of lanes loads a matrix of so many columns from consecutive bytes.
func column(columns, elementBits, bytes uint32) func(uint32, []uint32) uint32 {
	return func(lane uint32, memory []uint32) (word uint32) {
		matrix := lane / columns * columns * bytes * 8
		for bit := range uint32(32) {
			at := matrix + (bit/elementBits*columns+lane%columns)*elementBits + bit%elementBits
			word |= memory[at/32] >> (at % 32) & 1 << bit
		}
		return word
	}
}

func TestTransposingLoads(t *testing.T) {
	var probes []probe
	for _, c := range []struct {
		name, result string
		bits, bytes  uint32
	}{
		{"tr4.b64", "<2 x i32>", 4, 8}, {"tr6.b96", "<3 x i32>", 6, 12}, {"tr8.b64", "<2 x i32>", 8, 8},
		{"tr16.b64", "<4 x i16>", 16, 8}, {"tr16.b64", "<4 x half>", 16, 8}, {"tr16.b64", "<4 x bfloat>", 16, 8},
	} {
		load := fmt.Sprintf(`%%from = getelementptr [%[1]d x i8], ptr addrspace(1) %%memory, i32 %%lane
			%%data = load <4 x i32>, ptr addrspace(1) %%from, align 4
			%%own = getelementptr [8 x i32], ptr addrspace(3) @tile, i32 %%lane, i32 4
			store <4 x i32> %%data, ptr addrspace(3) %%own
			%%all = call %[2]s @llvm.amdgcn.ds.read.%[3]s(ptr addrspace(3) %%own)
			`, c.bytes, c.result, c.name)
		probes = append(probes, transposed(gfx950, load, c.result, c.bytes, column(16, c.bits, c.bytes))...)
	}
	for _, c := range []struct {
		on           machines
		name, result string
		bits, bytes  uint32
	}{
		{gfx1200 | gfx1250, "b64", "<2 x i32>", 8, 8}, {gfx1200 | gfx1250, "b128", "<8 x i16>", 16, 16}, {gfx1200, "b128", "<8 x bfloat>", 16, 16},
		{gfx1200w64, "b64", "i32", 8, 4}, {gfx1200w64, "b128", "<4 x half>", 16, 8},
	} {
		load := fmt.Sprintf(`%%from = getelementptr [%d x i8], ptr addrspace(1) %%memory, i32 %%lane
			%%all = call %s @llvm.amdgcn.global.load.tr.%s(ptr addrspace(1) %%from)
			`, c.bits, c.result, c.name)
		want := column(8, c.bits, c.bits)
		if c.on == gfx1200w64 { // the upper lanes start four rows down
			whole := want
			want = func(lane uint32, memory []uint32) uint32 { return whole(lane%32, memory[lane/32*c.bits:]) }
		}
		probes = append(probes, transposed(c.on, load, c.result, c.bytes, want)...)
	}
	compareAndCheck(t, probes)
}

// transposed returns probes of all of %all, and of its first dword.
func transposed(on machines, load, result string, bytes uint32, want func(uint32, []uint32) uint32) []probe {
	return []probe{
		{on: on, keeps: ".*_tr", result: result, body: load + "%r = freeze " + result + " %all"},
		{on: on, result: "i32", want: want, body: load + fmt.Sprintf("%%bits = bitcast %s %%all to i%d\n%%wide = zext i%[2]d %%bits to i256\n%%r = trunc i256 %%wide to i32", result, 8*bytes)},
	}
}

func TestTypedAndScalarBuffers(t *testing.T) {
	var probes []probe
	// The number of 16_16_16_16_FLOAT, and of 8_8_8_8_UINT.
	for on, formats := range map[machines][2]int{cdna: {7<<4 | 12, 4<<4 | 10}, gfx1030: {71, 60}, rdna3 | rdna4: {57, 46}} {
		for _, c := range []struct {
			data   string
			format int
		}{
			{"float", 0}, {"<3 x float>", 0}, {"<4 x float>", 0}, {"half", 0}, {"<2 x half>", 0}, {"<3 x half>", 0}, {"<4 x half>", 0},
			{"<2 x i32>", 1}, {"<4 x i32>", 1},
		} {
			policy := fmt.Sprintf("i32 0, i32 %d, i32 0)", formats[c.format])
			probes = append(probes,
				probe{on: on, keeps: "tbuffer", memory: "half", result: c.data, body: shortResource + "%at = shl i32 %lane, 3\n%r = call " + c.data +
					" @llvm.amdgcn.raw.ptr.tbuffer.load(ptr addrspace(8) %b, i32 %at, " + policy},
				probe{on: on, keeps: "tbuffer", memory: "half", body: stridedResource +
					"call void @llvm.amdgcn.struct.ptr.tbuffer.store(`" + c.data + "`, ptr addrspace(8) %b, i32 %lane, i32 8, " + policy})
		}
		probes = append(probes, probe{on: on, result: "i32", want: func(lane uint32, memory []uint32) uint32 { return memory[lane] >> 8 & 0xff },
			body: shortResource + fmt.Sprintf(`%%at = shl i32 %%lane, 2
			%%x = call <2 x i32> @llvm.amdgcn.raw.ptr.tbuffer.load(ptr addrspace(8) %%b, i32 %%at, i32 0, i32 %d, i32 0)
			%%r = extractelement <2 x i32> %%x, i32 1`, formats[1])})
		word := 1<<28 | formats[0]<<12 // checks the index
		if on == cdna {
			word = (12<<3 | 7) << 12
		}
		formatted := fmt.Sprintf("%%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %%memory, i16 8, i64 60, i32 %d)\n", word|0o7654)
		for _, data := range []string{"half", "<2 x half>", "<3 x half>", "<4 x half>"} {
			probes = append(probes,
				probe{on: on, keeps: "buffer", memory: "half", result: data, body: formatted + "%r = call " + data +
					" @llvm.amdgcn.struct.ptr.buffer.load.format(ptr addrspace(8) %b, i32 %lane, i32 0, i32 0, i32 0)"},
				probe{on: on, keeps: "buffer", memory: "half", body: formatted +
					"call void @llvm.amdgcn.struct.ptr.buffer.store.format(`" + data + "`, ptr addrspace(8) %b, i32 %lane, i32 0, i32 0, i32 0)"})
		}
	}
	const words = shortResource + "%n = ptrtoint ptr addrspace(8) %b to i128\n%words = bitcast i128 %n to <4 x i32>\n"
	for _, data := range []string{"i32", "<2 x i32>", "<3 x float>", "<4 x float>", "<8 x i32>", "<16 x i32>"} {
		for _, offset := range []string{"i32 40", "`same i32`", "`i32`"} {
			keeps := ""
			if data == "<4 x float>" && offset == "i32 40" {
				keeps = "s_buffer"
			}
			probes = append(probes, probe{on: all, keeps: keeps, result: data, body: words + "%at = and " + offset + ", 508\n%r = call " + data +
				" @llvm.amdgcn.s.buffer.load(<4 x i32> %words, i32 %at, i32 0)"})
		}
	}
	probes = append(probes,
		probe{on: all, keeps: "buffer", result: "i32", body: shortResource + "%r = call i32 @llvm.amdgcn.raw.ptr.atomic.buffer.load(ptr addrspace(8) %b, i32 8, i32 0, i32 1)"},
		probe{on: rdna4, keeps: "buffer", result: "i32", body: stridedResource +
			"%r = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.cond.sub.u32(`i32`, ptr addrspace(8) %b, i32 %lane, i32 0, i32 0, i32 0)"},
		probe{on: rdna, keeps: "buffer", result: "i32", body: stridedResource +
			"%r = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.sub.clamp.u32(`i32`, ptr addrspace(8) %b, i32 %lane, i32 0, i32 0, i32 0)"})
	compareAndCheck(t, probes)
}

func TestTransfersThroughFatPointers(t *testing.T) {
	const pointers = `%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %memory, i16 0, i64 8192, i32 RAW)
		%fat = addrspacecast ptr addrspace(8) %b to ptr addrspace(7)
		%to = getelementptr [128 x i8], ptr addrspace(7) %fat, i32 %lane
		%from = getelementptr i8, ptr addrspace(7) %to, i32 64
		%global = getelementptr [128 x i8], ptr addrspace(1) %memory, i32 %lane, i32 64
		`
	var probes []probe
	for _, align := range []string{"align 1", "align 16"} {
		for _, size := range []string{"7", "32", "53", "%lane"} {
			for _, call := range []string{
				"memcpy(ptr addrspace(7) ALIGN %to, ptr addrspace(7) ALIGN %from", "memcpy(ptr addrspace(7) ALIGN %to, ptr addrspace(1) ALIGN %global",
				"memcpy(ptr addrspace(1) ALIGN %global, ptr addrspace(7) ALIGN %to", "memset(ptr addrspace(7) ALIGN %to, `i8`",
			} {
				probes = append(probes, probe{on: gfx942 | gfx1100, body: pointers + "call void @llvm." + strings.ReplaceAll(call, "ALIGN", align) + ", i32 " + size + ", i1 false)"})
			}
		}
	}
	compare(t, probes)
}

func TestCountersAndControls(t *testing.T) {
	const counter = "%counter = getelementptr i32, ptr addrspace(3) @tile, i32 %start\nstore i32 100, ptr addrspace(3) %counter\n"
	onOdd := func(name string) string {
		return waveStart + counter + `%odd = trunc i32 %lane to i1
			br i1 %odd, label %count, label %done
			count:
			%old = call i32 @llvm.amdgcn.ds.` + name + `.p3(ptr addrspace(3) %counter, i1 false)
			br label %done
			done:
			%got = phi i32 [%old, %count], [0, %entry]
			%new = load i32, ptr addrspace(3) %counter
			%high = shl i32 %new, 8
			%r = or i32 %high, %got`
	}
	counted := func(n uint32) func(uint32, []uint32) uint32 {
		return func(lane uint32, _ []uint32) uint32 { return n<<8 | lane&1*100 }
	}
	void := func(on machines, keeps string, calls ...string) probe {
		return probe{on: on, keeps: keeps, result: "i32", body: shortResource + "%r = add i32 %lane, 1\ncall void @llvm.amdgcn." + strings.Join(calls, "\ncall void @llvm.amdgcn.")}
	}
	const gws = all &^ gfx12
	compareAndCheck(t, []probe{
		{on: cdna | gfx1100w64, result: "i32", body: onOdd("append"), want: counted(132)},
		{on: gfx1030 | gfx1100 | gfx1200 | gfx1250, result: "i32", body: onOdd("consume"), want: counted(84)},
		void(cdna|gfx1100w64, "ds_gws", "ds.gws.init(i32 0, i32 0)", "ds.gws.barrier(i32 0, i32 0)", "ds.gws.barrier(i32 0, i32 0)"),
		void(gws, "", "ds.gws.sema.br(i32 2, i32 5)", "ds.gws.sema.p(i32 5)", "ds.gws.sema.v(i32 5)", "ds.gws.sema.p(i32 5)", "ds.gws.sema.p(i32 5)"),
		void(gws, "ds_gws", "ds.gws.sema.release.all(i32 0)"),
		void(all, "s_dcache", "s.dcache.inv()"),
		void(cdna, "s_dcache", "s.dcache.inv.vol()", "s.dcache.wb()", "s.dcache.wb.vol()"),
		void(gfx908|gfx90a, "buffer_wb", "buffer.wbinvl1()", "buffer.wbinvl1.vol()"),
		void(gfx12, "s_.*prefetch_data", "s.prefetch.data.p1(ptr addrspace(1) %memory, i32 3)", "s.prefetch.data.p1(ptr addrspace(1) %memory, `same i32`)",
			"s.buffer.prefetch.data(ptr addrspace(8) %b, i32 128, i32 31)"),
		{on: gfx1200 | gfx1250, keeps: "s_barrier", result: "i32", want: func(uint32, []uint32) uint32 { return 32 }, body: `store i32 0, ptr addrspace(3) @tile
			` + syncThreads + `%first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
			call void @llvm.amdgcn.s.barrier.wait(i16 -1)
			%one = zext i1 %first to i32
			%old = atomicrmw add ptr addrspace(3) @tile, i32 %one monotonic
			` + syncThreads + "%r = load i32, ptr addrspace(3) @tile"},
		{on: gfx1200 | gfx1250, keeps: "s_get_barrier", result: "i32", want: func(uint32, []uint32) uint32 { return 2<<4 | 1 },
			body: "%state = call i32 @llvm.amdgcn.s.get.barrier.state(i32 -1)\n%r = and i32 %state, 65535\n" + syncThreads},
	})
}

// TestStridedPointers has no judge but the known result: llc 22 cannot load through address space 9.
func TestStridedPointers(t *testing.T) {
	const pointer = stridedResource + `%whole = addrspacecast ptr addrspace(8) %b to ptr addrspace(9)
		%bits = ptrtoint ptr addrspace(9) %whole to i192
		%index = zext i32 %lane to i192
		%shifted = shl i192 %index, 32
		%both = or i192 %bits, %shifted
		%record = inttoptr i192 %both to ptr addrspace(9)
		%p = getelementptr i32, ptr addrspace(9) %record, i32 3
		`
	field := func(more uint32) func(uint32, []uint32) uint32 {
		return func(lane uint32, memory []uint32) uint32 {
			if lane >= 50 {
				return 0
			}
			return memory[8*lane+3] + more
		}
	}
	const load = "%r = load volatile i32, ptr addrspace(9) %p"
	checkKnown(t, []probe{
		{on: all, result: "i32", want: field(0), body: pointer + load},
		{on: all, result: "i32", want: field(5), body: pointer + "%old = atomicrmw add ptr addrspace(9) %p, i32 5 monotonic\n" + load},
		{on: all, result: "i32", want: field(1), body: pointer + "%x = load i32, ptr addrspace(9) %p\n%y = add i32 %x, 1\nstore i32 %y, ptr addrspace(9) %p\n" + load},
	})
}

// TestUnawaitedLoadIntoLDS has inline assembly, which gets no such wait, read too early.
func TestUnawaitedLoadIntoLDS(t *testing.T) {
	for wait, want := range map[string]string{"s_waitcnt vmcnt(1)": "missing wait: address 0 of LDS", "s_waitcnt vmcnt(0)": "<nil>"} {
		p := probe{result: "i32", body: `call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %memory, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
			%r = call i32 asm sideeffect "` + wait + `\0Ads_read_b32 $0, $1", "=v,v"(ptr addrspace(3) @tile)`}
		program, err := compiler.O2.Emulate([]byte(prelude+p.kernel("k", "gfx942")), "gfx942")
		tools.Check(t, err)
		if got := fmt.Sprint(program.Run(p.launch("k"))); !strings.Contains(got, want) {
			t.Errorf("after %s: got %s, want %s", wait, got, want)
		}
	}
}

// TestGridSync has each workgroup read, after cooperative groups' barrier, what the next one wrote before it.
func TestGridSync(t *testing.T) {
	const groups, size = 5, 128
	const source = `declare void @__ockl_grid_sync()
		define amdgpu_kernel void @k(ptr addrspace(1) %out) {
		%group = call i32 @llvm.amdgcn.workgroup.id.x()
		%next = add i32 %group, 1
		%own = getelementptr i32, ptr addrspace(1) %out, i32 %group
		%id = call i32 @llvm.amdgcn.workitem.id.x()
		%first = icmp eq i32 %id, 0
		br i1 %first, label %write, label %sync
		write:
		store i32 %next, ptr addrspace(1) %own
		br label %sync
		sync:
		call void @__ockl_grid_sync()
		%wrapped = urem i32 %next, 5
		%theirs = getelementptr i32, ptr addrspace(1) %out, i32 %wrapped
		%x = load i32, ptr addrspace(1) %theirs
		call void @__ockl_grid_sync()
		br i1 %first, label %again, label %done
		again:
		store i32 %x, ptr addrspace(1) %own
		br label %done
		done:
		ret void
		}`
	libraries, err := tools.DeviceLibs()
	tools.Check(t, err)
	for _, target := range []string{"gfx90a", "gfx1030"} { // on later ones the library uses atomics
		for _, mode := range compiler.Modes {
			mode.Options.DeviceLibs = libraries
			program, err := mode.Emulate([]byte(source), target)
			tools.Check(t, err)
			launch := device.Linear("k", groups, size, device.BufferOf(make([]uint32, groups)...))
			tools.Check(t, program.Run(launch))
			if err := device.SameBytes(launch.Args[0].Data, device.BufferOf[uint32](2, 3, 4, 5, 1).Data); err != nil {
				t.Errorf("%s, %s: %v", target, mode.Name, err)
			}
		}
	}
}

func TestLoadStraightIntoLDS(t *testing.T) {
	source, err := os.ReadFile("testdata/load_straight_into_lds.ll")
	tools.Check(t, err)
	want := make([]uint32, lanes)
	for i := range want {
		want[i] = uint32(i + 1)
	}
	for _, target := range []string{"gfx90a", "gfx942", "gfx950", "gfx1030" + tools.Wave64} {
		for _, mode := range compiler.Modes {
			program, err := mode.Emulate(source, target)
			tools.Check(t, err)
			launch := device.Linear("k", 1, lanes, device.BufferOf(make([]uint32, lanes)...), device.ValueOf(uint32(3)))
			tools.Check(t, program.Run(launch))
			if err := device.SameBytes(launch.Args[0].Data, device.BufferOf(want...).Data); err != nil {
				t.Errorf("%s, %s: %v", target, mode.Name, err)
			}
		}
	}
}
