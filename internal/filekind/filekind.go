// Package filekind recognises the files that get mistaken for one another, so
// that a refusal can say what was given.
package filekind

import (
	"bytes"
	"path"
	"slices"
)

// A Kind completes the sentence "the file is".
type Kind string

// The kinds of file.
const (
	Unknown Kind = ""
	Empty   Kind = "empty"

	Archive          Kind = "an archive"
	Bitcode          Kind = "LLVM bitcode"
	Bundle           Kind = "an offload bundle"
	CompressedBundle Kind = "a compressed offload bundle"
	ELF              Kind = "an ELF file"
	Gzip             Kind = "a gzip file"
	MLIRBytecode     Kind = "MLIR bytecode"
	SPIRV            Kind = "a SPIR-V module"
	UTF16            Kind = "UTF-16 text"

	Assembly Kind = "assembly text"
	IRText   Kind = "LLVM IR"
	MLIRText Kind = "MLIR"
	Source   Kind = "C, OpenCL or HIP source"
)

const byteOrderMark = "\ufeff"

var magics = [...]struct {
	prefix string
	kind   Kind
}{
	{"!<arch>\n", Archive},
	{"BC\xc0\xde", Bitcode},
	{"\xde\xc0\x17\x0b", Bitcode},
	{"__CLANG_OFFLOAD_BUNDLE__", Bundle},
	{"CCOB", CompressedBundle},
	{"\x7fELF", ELF},
	{"\x1f\x8b", Gzip},
	{"ML\xefR", MLIRBytecode},
	{"\x03\x02\x23\x07", SPIRV},
	{"\xff\xfe", UTF16},
	{"\xfe\xff", UTF16},
}

// Of returns the kind that a file's first bytes prove, or Unknown.
func Of(data []byte) Kind {
	for _, magic := range magics {
		if bytes.HasPrefix(data, []byte(magic.prefix)) {
			return magic.kind
		}
	}
	if len(bytes.TrimLeft(data, " \t\r\n"+byteOrderMark)) == 0 {
		return Empty
	}
	return Unknown
}

// lineStarts tell languages apart. An earlier row wins.
var lineStarts = [...]struct {
	kind   Kind
	starts []string
}{
	{IRText, []string{"define ", "declare ", "target triple", "target datalayout", "@"}},
	{MLIRText, []string{"module {", "module @", "module attributes ", "func.func ", "gpu.module ", "llvm.func "}},
	{Assembly, []string{"\t.amdgcn_target", "\t.text", ".amdgcn_target", ".text", "OpCapability"}},
	{Source, []string{
		"#include", "#define", "#pragma", "#if", "//", "/*", "__kernel ", "kernel ", "__global__ ", "__device__ ", "__attribute__",
		"extern ", "static ", "typedef ", "struct ", "template", "namespace ", "using ", "class ", "inline ",
		"const ", "constant ", "__constant ", "void ", "unsigned ", "char ", "int ", "long ", "float ", "double ",
	}},
}

var sourceExtensions = []string{".c", ".cc", ".cpp", ".cl", ".clcpp", ".cu", ".h", ".hip"}

// Guess is Of, but also guesses the language of a text, for a file that has
// already been refused. The name may be empty.
func Guess(name string, data []byte) Kind {
	if kind := Of(data); kind != Unknown {
		return kind
	}
	for _, language := range lineStarts {
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
			if slices.ContainsFunc(language.starts, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) }) {
				return language.kind
			}
		}
	}
	if slices.Contains(sourceExtensions, path.Ext(name)) {
		return Source
	}
	return Unknown
}
