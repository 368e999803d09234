package bitcode

//go:generate sh -c "llvm-as-22 < ../text/testdata/syntax.ll > testdata/syntax.bc"
//go:generate sh -c "llvm-as-22 < ../text/testdata/debug.ll > testdata/debug.bc"
//go:generate sh -c "llvm-as-15 -opaque-pointers=0 < ../text/testdata/retired.ll > testdata/retired.bc"

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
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

// A flipped bit stands in for an instruction that a later LLVM adds.
func TestUnknownRecordNamesTheProducer(t *testing.T) {
	data := read(t, "syntax.bc")
	for bit := 8*len(data) - 1; bit >= 0; bit -= 23 {
		data[bit/8] ^= 1 << (bit % 8)
		_, err := Parse("in.bc", data)
		data[bit/8] ^= 1 << (bit % 8)
		if err != nil && strings.Contains(err.Error(), "an instruction record of kind") {
			if !strings.Contains(err.Error(), "written by LLVM22") {
				t.Errorf("the producer is not named: %v", err)
			}
			return
		}
	}
	t.Error("no flipped bit made an unknown record")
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
