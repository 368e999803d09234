package toolchain

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"
)

const savedHeader = `target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-A5-G1"
target triple = "amdgcn-amd-amdhsa"
`

const savedBody = `; A comment.
define amdgpu_kernel void @"größe 大"(ptr addrspace(1) %p) { ; with a } in it
  %x = load i32, ptr addrspace(1) %p
  %y = add i32 %x, 1 ; one more
  store i32 %y, ptr addrspace(1) %p
  ret void
}
`

func compileFile(t *testing.T, name string, data []byte) []byte {
	t.Helper()
	out, err := Compile([]Input{{Name: name, Data: data}}, Options{Targets: gfx1100})
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
	return out
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = savedHeader + savedBody
	want := compileFile(t, "clean.ll", []byte(clean))
	if !bytes.Contains(want, []byte("größe 大.kd\x00")) {
		t.Fatal("the kernel's name is lost")
	}
	layout, triple, _ := strings.Cut(savedHeader, "\n")
	for name, text := range map[string]string{
		"crlf.ll":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr.ll":                strings.ReplaceAll(clean, "\n", "\r"),
		"bom.ll":               "\ufeff" + clean,
		"tabs.ll":              strings.ReplaceAll(clean, "  ", "\t"),
		"no final newline.ll":  clean + "; the end",
		"comments.ll":          strings.ReplaceAll(clean, "one more", "ещё один ✅ \xe9"),
		"names.ll":             strings.ReplaceAll(clean, "%y", `%"résultat"`),
		"no triple.ll":         layout + "\n" + savedBody,
		"no layout.ll":         triple + savedBody,
		"neither.ll":           savedBody,
		"Meine Größe/核 (1).ll": clean,
		"text.bc":              clean,
		"text.cl":              clean,
		"no extension":         clean,
	} {
		if !bytes.Equal(compileFile(t, name, []byte(text)), want) {
			t.Errorf("%s gives other code", name)
		}
	}
}

func TestBitcodeAsPeopleSaveIt(t *testing.T) {
	clean, err := os.ReadFile("testdata/saxpy.bc")
	if err != nil {
		t.Fatal(err)
	}
	var wrapper []byte
	for _, field := range []int{0x0b17c0de, 0, 20, len(clean), 0} { // magic, version, offset, size, processor
		wrapper = binary.LittleEndian.AppendUint32(wrapper, uint32(field))
	}
	want := compileFile(t, "clean.bc", clean)
	for name, data := range map[string][]byte{
		"bitcode.ll": clean,
		"bitcode.o":  clean,
		"wrapped.bc": append(append(wrapper, clean...), make([]byte, 12)...),
	} {
		if !bytes.Equal(compileFile(t, name, data), want) {
			t.Errorf("%s gives other code", name)
		}
	}
}
