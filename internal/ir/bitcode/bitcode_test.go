package bitcode

//go:generate sh -c "llvm-as-22 < ../text/testdata/syntax.ll > testdata/syntax.bc"
//go:generate sh -c "llvm-as-22 < ../text/testdata/debug.ll > testdata/debug.bc"
//go:generate sh -c "llvm-as-15 -opaque-pointers=0 < ../text/testdata/retired.ll > testdata/retired.bc"
//go:generate sh -c "clang-23 -cc1 -triple amdgpu9.42-amd-amdhsa -xir -disable-llvm-passes -emit-llvm-bc - -o - < testdata/llvm23.ll > testdata/llvm23.bc"

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
)

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t testing.TB, data []byte) *ir.Module {
	t.Helper()
	m, err := Parse("in.bc", data)
	if err == nil {
		err = verify.Module(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestContents(t *testing.T) {
	for name, wants := range map[string][]string{
		"syntax.bc": {
			"{ i128 -170141183460469231731687303715884105727, i65 -1, bfloat 0xR3F80",
			"@second = hidden alias float, getelementptr (i8, ptr addrspace(4) @table, i64 4)",
			"i32 range(i32 0, -5) %n, float nofpclass(519) %x) local_unnamed_addr #0 !reqd_work_group_size",
			"%4 = phi i32 [ 0, %2 ], [ %5, %3 ]",
			"%g = fdiv arcp afn float %x, 3.000000e+00, !fpmath",
			"cmpxchg weak volatile ptr %p, i64 0, i64 1 acq_rel acquire, align 8",
			`syncscope("agent-one-as") acquire`,
			`asm sideeffect "v_mov_b32 $0, $1\0A", "=v,s"(i32 %a)`,
			`(metadata !{!"exec"})`,
			"memory(read, argmem: readwrite, errnomem: none)",
		},
		"retired.bc": {
			"%list = type { ptr addrspace(1), ptr, float }", "memory(argmem: read)",
			"atomicrmw volatile uinc_wrap", "@llvm.ldexp.f32.i32(float %y, i32 %n)",
		},
	} {
		got := string(text.Print(parse(t, read(t, name))))
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%q is missing from %s:\n%s", want, name, got)
			}
		}
	}
}

func TestLLVM23(t *testing.T) {
	fromText, err := text.Parse("in.ll", read(t, "llvm23.ll"))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range []*ir.Module{fromText, parse(t, read(t, "llvm23.bc"))} {
		for name, want := range map[string]any{
			"floats":  []uint32{0x7f800000, 0xffc00000, 0x7fc00001, 0xff800002, 0xc1400000, 0x3dcccccd, 1, 1, 0x40400000},
			"halves":  []uint16{0x2e66, 0xfc02, 0x3c00, 0x3c01},
			"bfloats": []uint16{0x3dcd, 0xff80},
			"doubles": []uint64{0x7ff0000000000001, 1},
		} {
			if data, _ := binary.Append(nil, binary.LittleEndian, want); !bytes.Equal(m.Inits.Data(m.Lookup(name).Init), data) {
				t.Errorf("@%s holds %x, want %x", name, m.Inits.Data(m.Lookup(name).Init), data)
			}
		}
		got := string(text.Print(m))
		for _, want := range []string{
			`"amdgcn-amd-amdhsa"`, `"target-cpu"="gfx942" "target-features"="-xnack"`,
			"{ i32 7, i128 -1, <2 x i16> <i16 1, i16 2> }",
			`"denormal-fp-math"="preserve-sign,positive-zero" "denormal-fp-math-f32"="dynamic,ieee"`,
			`{ "denormal-fp-math-f32"="preserve-sign,preserve-sign" "uniform-work-group-size"="true"`,
			"(ptr %some, ptr dead_on_return %all)", "%a = uitofp nneg i32", "%b = sitofp i32",
			"monotonic, align 4, !amdgpu.no.remote.memory", "%d = atomicrmw fadd ptr %p, <2 x half>",
			"atomicrmw umax ptr %p, <2 x i32>", "atomicrmw fmaximumnum", "%q = inttoptr i64", "<2 x ptr> zeroinitializer",
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%q is missing from:\n%s", want, got)
			}
		}
	}
}

func TestBodiesWaitUntilAsked(t *testing.T) {
	var m ir.Module
	if err := Read(&m, "in.bc", read(t, "syntax.bc")); err != nil {
		t.Fatal(err)
	}
	if err := m.Lookup("flow").Func.Materialize(); err != nil {
		t.Fatal(err)
	}
	for _, f := range m.Funcs() {
		if loaded := len(f.Blocks) > 0; loaded != (f.Name == "flow") {
			t.Errorf("@%s: loaded is %v", f.Name, loaded)
		}
	}
}

func TestWrapper(t *testing.T) {
	data := read(t, "syntax.bc")
	wrapped := []byte(wrapperMagic)
	for _, field := range []int{0, 20, len(data), 0} {
		wrapped = binary.LittleEndian.AppendUint32(wrapped, uint32(field))
	}
	wrapped = append(append(wrapped, data...), "padding"...)
	if !bytes.Equal(text.Print(parse(t, wrapped)), text.Print(parse(t, data))) {
		t.Error("the wrapper changes the module")
	}
}

func TestPositions(t *testing.T) {
	m := parse(t, read(t, "debug.bc"))
	f := m.Funcs()[0]
	for i, want := range []string{
		"/include/k.h:3:14: error: in @f: no\n  %y = add i32 %x, 1\nnote: read from in.bc",
		"/src/k.cl:9: error: in @f: no\n  ret i32 %y\nnote: read from in.bc",
	} {
		if got := text.Describe(m, f.Errorf(f.Blocks[0].Insts[i], "no")).Error(); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestTruncated(t *testing.T) {
	data := read(t, "syntax.bc")
	for n := 0; n < len(data); n += 7 {
		if _, err := Parse("in.bc", data[:n]); err == nil {
			t.Fatalf("the first %d of %d bytes pass for a module", n, len(data))
		} else if n > 100 && !strings.Contains(err.Error(), "written by LLVM22") {
			t.Fatalf("the producer is not named: %v", err)
		}
	}
}

// A flipped bit stands in for what a later LLVM adds.
func TestUnknownPartsNameTheProducer(t *testing.T) {
	unseen := []string{"an instruction record of kind", "attribute number", "error: in @instructions: flag ", "of the instruction 'atomicrmw'"}
	data := read(t, "llvm23.bc")
	for bit := 0; bit < 8*len(data) && len(unseen) > 0; bit++ {
		data[bit/8] ^= 1 << (bit % 8)
		_, err := Parse("in.bc", data)
		data[bit/8] ^= 1 << (bit % 8)
		if err != nil && strings.Contains(err.Error(), "written by LLVM23") {
			unseen = slices.DeleteFunc(unseen, func(message string) bool { return strings.Contains(err.Error(), message) })
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no flipped bit gave %q with the producer", unseen)
	}
}

// survive checks that data gives an error for the user, or a module that prints.
func survive(t *testing.T, data []byte) {
	m, err := Parse("in.bc", data)
	if _, ok := errors.AsType[*diag.Error](err); err != nil {
		if !ok {
			t.Fatalf("the error is not for the user: %v", err)
		}
		return
	}
	if fault, ok := errors.AsType[*ir.Error](verify.Module(m)); ok {
		_ = text.Describe(m, fault).Error()
		return
	}
	text.Print(m)
}

func TestFlippedBits(t *testing.T) {
	data := read(t, "syntax.bc")
	for bit := 0; bit < 8*len(data); bit += 23 {
		data[bit/8] ^= 1 << (bit % 8)
		survive(t, data)
		data[bit/8] ^= 1 << (bit % 8)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"syntax.bc", "retired.bc", "debug.bc"} {
		f.Add(read(f, name))
	}
	f.Fuzz(survive)
}

func BenchmarkParse(b *testing.B) {
	data := read(b, "syntax.bc")
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := Parse("in.bc", data); err != nil {
			b.Fatal(err)
		}
	}
}
