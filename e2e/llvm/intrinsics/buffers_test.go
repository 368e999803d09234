package intrinsics_test

import (
	"fmt"
	"strings"
	"testing"
)

// The resources end before %memory does, and some lanes' accesses lie past their end.
const (
	rawResource = `%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %memory, i16 0, i64 3200, i32 RAW)
%offset = mul nuw i32 %lane, 64
`
	structuredResource = `%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %memory, i16 96, i64 50, i32 STRUCTURED)
%quarter = and i32 %lane, 3
%offset = shl nuw i32 %quarter, 3
`
	// Four resources, each for a quarter of %memory.
	divergentResource = `%quarter = and i32 %lane, 3
%base = getelementptr [2048 x i8], ptr addrspace(1) %memory, i32 %quarter
%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 1600, i32 RAW)
%offset = mul nuw i32 %lane, 32
`
	fatPointer = `%fat = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7)
%p = getelementptr i8, ptr addrspace(7) %fat, i32 %offset
`
	bufferAccess = "buffer_(load|store|atomic)"
)

type addressing struct{ setup, family, address string }

var (
	raw        = addressing{rawResource, "raw.ptr", "ptr addrspace(8) %rsrc, i32 %offset, i32 0"}
	structured = addressing{structuredResource, "struct.ptr", "ptr addrspace(8) %rsrc, i32 %lane, i32 %offset, i32 0"}
	divergent  = addressing{divergentResource, "raw.ptr", raw.address}

	addressings = []addressing{
		raw, structured, divergent,
		{rawResource + "%far = add nuw i32 %offset, 40\n", "raw.ptr", "ptr addrspace(8) %rsrc, i32 %far, i32 8"},
		{rawResource + "%back = add i32 %offset, -128\n%far = add i32 %back, 136\n", "raw.ptr", "ptr addrspace(8) %rsrc, i32 %far, i32 1000"},
		{rawResource + "%odd = and i32 %lane, 8\n", "raw.ptr", "ptr addrspace(8) %rsrc, i32 %offset, i32 %odd"},
		{structuredResource, "struct.ptr", "ptr addrspace(8) %rsrc, i32 %lane, i32 16, i32 0"},
		{rawResource + "%bits = ptrtoint ptr addrspace(8) %rsrc to i128\n%words = bitcast i128 %bits to <4 x i32>\n", "raw", "<4 x i32> %words, i32 %offset, i32 0"},
	}
)

// probe calls buffer.NAME, with a result unless that is void.
func (a addressing) probe(on machines, result, name, data string, policy int) probe {
	p := probe{on: on, keeps: bufferAccess, result: result, memory: data}
	p.body = fmt.Sprintf("call %s @llvm.amdgcn.%s.buffer.%s(%s%s, i32 %d)", result, a.family, name, data, a.address, int32(policy))
	if result == "void" {
		p.result = ""
	} else {
		p.body = "%r = " + p.body
	}
	p.body = a.setup + p.body
	return p
}

func (a addressing) transfers(on machines, t string, policy int) []probe {
	return []probe{a.probe(on, t, "load", "", policy), a.probe(on, "void", "store", "`"+t+"`, ", policy)}
}

func (a addressing) atomic(on machines, t, name string, policy int) []probe {
	data := strings.Repeat("`"+t+"`, ", 1+strings.Count(name, "cmpswap"))
	used := a.probe(on, t, "atomic."+name, data, policy)
	unused := used
	unused.result = ""
	if name == "cmpswap" { // random values never match
		return []probe{used}
	}
	return []probe{used, unused}
}

func TestBufferTransfers(t *testing.T) { compare(t, transferProbes()) }

func transferProbes() (probes []probe) {
	for _, t := range []string{"i8", "i16", "half", "bfloat", "float", "<2 x half>", "i64", "<4 x i16>", "<3 x i32>", "<4 x float>", "<8 x bfloat>", "ptr addrspace(1)"} {
		probes = append(probes, raw.transfers(all, t, 0)...)
	}
	for _, a := range addressings {
		probes = append(probes, a.transfers(all, "<2 x i32>", 0)...)
	}
	for _, policy := range []struct {
		on   machines
		bits int
	}{
		{all, 1}, {all, 2}, {all, 3}, {rdna, 4}, {rdna, 6}, {cdna3 | rdna4, 16}, {all &^ rdna4, 8}, {rdna4, 64}, {cdna3 | rdna4, 17}, {rdna4, 8}, {rdna4, 24},
		{all, 1 << 31}, {all, 1<<31 | 2},
	} {
		probes = append(probes, raw.transfers(policy.on, "i32", policy.bits)...)
	}
	const constant = "ptr addrspace(8) %rsrc, i32 20, i32 0"
	return append(probes,
		addressing{rawResource, "raw.ptr", constant}.probe(all, "i32", "load", "", 0),
		addressing{divergentResource, "raw.ptr", constant}.probe(all, "i32", "load", "", 0))
}

func TestBufferAtomics(t *testing.T) { compare(t, atomicProbes()) }

func atomicProbes() (probes []probe) {
	for name := range strings.FieldsSeq("swap cmpswap add sub smin umin smax umax and or xor inc dec") {
		probes = append(append(probes, raw.atomic(all, "i32", name, 0)...), structured.atomic(all, "i64", name, 0)...)
	}
	for _, row := range []struct {
		on      machines
		t, name string
		policy  int
	}{
		{cdna | rdna3 | rdna4, "float", "fadd", 0}, {cdna, "double", "fadd", 0},
		{cdna | rdna4, "<2 x half>", "fadd", 0}, {gfx950 | rdna4, "<2 x bfloat>", "fadd", 0},
		{rdna, "float", "fmin", 0}, {rdna, "float", "fmax", 0}, {cdna | gfx1030, "double", "fmin", 0}, {cdna | gfx1030, "double", "fmax", 0},
		{all, "float", "swap", 0}, {all, "i32", "add", 2}, {cdna3 | rdna4, "i32", "add", 16}, {all, "i32", "add", 1 << 31},
	} {
		probes = append(probes, raw.atomic(row.on, row.t, row.name, row.policy)...)
	}
	return append(probes, divergent.atomic(all, "i32", "add", 0)...)
}

func TestFatPointers(t *testing.T) {
	var probes []probe
	add := func(keeps, result, memory, format string, args ...any) {
		for _, resource := range []string{rawResource, divergentResource} {
			probes = append(probes, probe{on: all, keeps: keeps, result: result, memory: memory, body: resource + fatPointer + fmt.Sprintf(format, args...)})
		}
	}
	for _, t := range []string{"i8", "i24", "<3 x i16>", "<7 x i8>", "double", "<8 x float>", "{ i16, [2 x float], i64 }"} {
		add("", t, "", "%%r = load %s, ptr addrspace(7) %%p", t)
		add("", "", "", "store `%s`, ptr addrspace(7) %%p", t)
	}
	for _, access := range []string{"volatile i32, ptr addrspace(7) %p", "i32, ptr addrspace(7) %p, !nontemporal !1"} {
		add(bufferAccess, "i32", "", "%%r = load %s", access)
		add(bufferAccess, "", "", "store %s", strings.Replace(access, "i32", "`i32`", 1))
	}
	add("", "i32", "", "%%r = load atomic i32, ptr addrspace(7) %%p acquire, align 4")
	add("", "", "", "store atomic `i64`, ptr addrspace(7) %%p release, align 8")
	add("", "i32", "", "%%q = getelementptr { i32, [3 x i16] }, ptr addrspace(7) %%p, i64 1, i32 1, i16 2\n%%r = load i32, ptr addrspace(7) %%q")
	add("", "i1", "", "%%q = getelementptr i8, ptr addrspace(7) %%fat, i32 640\n%%r = icmp ult ptr addrspace(7) %%p, %%q")
	add("", "i32", "", "%%odd = trunc i32 %%lane to i1\n%%q = select i1 %%odd, ptr addrspace(7) %%p, ptr addrspace(7) %%fat\n%%r = load i32, ptr addrspace(7) %%q")
	add("", "{ i32, i1 }", "", "%%old = load i32, ptr addrspace(7) %%p\n%%guess = or i32 %%old, 1\n%%r = cmpxchg ptr addrspace(7) %%p, i32 %%guess, `i32` seq_cst acquire")
	for op := range strings.FieldsSeq("xchg add nand umax") {
		add("", "i64", "", "%%r = atomicrmw %s ptr addrspace(7) %%p, `i64` syncscope(\"agent\") acq_rel", op)
	}
	for _, t := range []string{"float", "double", "<2 x half>", "<2 x bfloat>"} {
		for op := range strings.FieldsSeq("fadd fsub fmax") {
			add("", t, t, "%%r = atomicrmw %s ptr addrspace(7) %%p, `%s` syncscope(\"agent\") monotonic, !amdgpu.no.fine.grained.memory !0", op, t)
		}
	}
	const inDword = "%%odd = and i32 %%lane, 2\n%%q = getelementptr i8, ptr addrspace(7) %%p, i32 %%odd\n"
	for _, t := range []string{"i8", "i16"} {
		for op := range strings.FieldsSeq("xchg add min uinc_wrap") {
			add("", t, "", inDword+"%%r = atomicrmw %s ptr addrspace(7) %%q, `%s` monotonic", op, t)
		}
		add("", "{ "+t+", i1 }", "", inDword+"%%old = load %[1]s, ptr addrspace(7) %%q\n%%guess = or %[1]s %%old, 1\n%%r = cmpxchg ptr addrspace(7) %%q, %[1]s %%guess, `%[1]s` seq_cst acquire", t)
	}
	for _, t := range []string{"half", "bfloat"} {
		add("", t, t, inDword+"%%r = atomicrmw fadd ptr addrspace(7) %%q, `%s` monotonic", t)
	}
	const load, pair = "\n%%r = load i32, ptr addrspace(7) %%q", "<2 x ptr addrspace(7)>"
	add("", "i32", "", "%%q = call ptr addrspace(7) @llvm.ptrmask.p7.i32(ptr addrspace(7) %%p, i32 -128)"+load)
	add("", "i32", "", "%%q = call ptr addrspace(7) @llvm.launder.invariant.group.p7(ptr addrspace(7) %%p)"+load)
	const two = "%%odd = and i32 %%lane, 1\n%%v = getelementptr i32, ptr addrspace(7) %%p, <2 x i32> <i32 1, i32 5>\n"
	add("", "i32", "", two+"%%q = extractelement %s %%v, i32 %%odd"+load, pair)
	add("", "i32", "", two+"%%w = insertelement %[1]s %%v, ptr addrspace(7) %%fat, i32 %%odd\n%%q = extractelement %[1]s %%w, i32 1"+load, pair)
	add("", "<2 x i1>", "", two+"%%w = shufflevector %[1]s %%v, %[1]s poison, <2 x i32> <i32 1, i32 1>\n%%r = icmp eq %[1]s %%v, %%w", pair)
	add("", "<2 x i32>", "", two+"%%r = call <2 x i32> @llvm.masked.gather.v2i32.v2p7(%s align 4 %%v, <2 x i1> splat (i1 true), <2 x i32> poison)", pair)
	compare(t, probes)
}

// overlappingMove moves six words between %p and %up, which is a word on but has the same offset in another resource.
func overlappingMove(to, from string, readBack int) string {
	return rawResource + fatPointer + fmt.Sprintf(`%%base = getelementptr i32, ptr addrspace(1) %%memory, i32 1
		%%other = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %%base, i16 0, i64 3200, i32 RAW)
		%%up = getelementptr i8, ptr addrspace(7) %%other, i32 %%offset
		call void @llvm.memmove(ptr addrspace(7) %s, ptr addrspace(7) %s, i32 24, i1 false)
		%%q = getelementptr i32, ptr addrspace(7) %%p, i32 %d
		%%r = load i32, ptr addrspace(7) %%q`, to, from, readBack)
}

func TestKnownBufferResults(t *testing.T) {
	within := func(inRange bool, x uint32) uint32 {
		if inRange {
			return x
		}
		return 0
	}
	known := func(body string, want func(lane uint32, memory []uint32) uint32) probe {
		return probe{on: all, result: "i32", body: body, want: want}
	}
	load := func(a addressing) string { return a.probe(all, "i32", "load", "", 0).body }
	const readBack = "\n%w = getelementptr i8, ptr addrspace(1) %memory, i32 %offset\n%r = load i32, ptr addrspace(1) %w"
	checkKnown(t, []probe{
		known(load(raw), func(i uint32, m []uint32) uint32 { return within(i < 50, m[16*i]) }),
		known(load(structured), func(i uint32, m []uint32) uint32 { return within(i < 50, m[24*i+i%4*2]) }),
		known(load(divergent), func(i uint32, m []uint32) uint32 { return within(i < 50, m[i%4*512+8*i]) }),
		known(rawResource+fatPointer+"%q = getelementptr i32, ptr addrspace(7) %p, i32 -1\n%r = load i32, ptr addrspace(7) %q",
			func(i uint32, m []uint32) uint32 { return within(i > 0 && i <= 50, m[max(16*i, 1)-1]) }),
		known(rawResource+fatPointer+"%old = atomicrmw add ptr addrspace(7) %p, i32 %lane monotonic"+readBack,
			func(i uint32, m []uint32) uint32 { return m[16*i] + within(i < 50, i) }),
		// Pointers survive a trip through memory as a vector.
		known(rawResource+fatPointer+`%v = getelementptr i32, ptr addrspace(7) %p, <2 x i32> <i32 1, i32 5>
			%cell = alloca <2 x ptr addrspace(7)>, addrspace(5)
			store volatile <2 x ptr addrspace(7)> %v, ptr addrspace(5) %cell
			%w = load volatile <2 x ptr addrspace(7)>, ptr addrspace(5) %cell
			%q = extractelement <2 x ptr addrspace(7)> %w, i32 1
			%r = load i32, ptr addrspace(7) %q`, func(i uint32, m []uint32) uint32 { return within(i < 50, m[16*i+5]) }),
		known(overlappingMove("%p", "%up", 4), func(i uint32, m []uint32) uint32 { return within(i < 50, m[16*i+5]) }),
		known(overlappingMove("%up", "%p", 5), func(i uint32, m []uint32) uint32 { return within(i < 50, m[16*i+4]) }),
		// A scalar load would miss the store.
		known(rawResource+fatPointer+"store i32 77, ptr addrspace(7) %fat\n%r = load i32, ptr addrspace(1) %memory",
			func(uint32, []uint32) uint32 { return 77 }),
		known(rawResource+fatPointer+"store i32 5, ptr addrspace(1) %memory\n%r = load i32, ptr addrspace(7) %fat",
			func(uint32, []uint32) uint32 { return 5 }),
	})
}
