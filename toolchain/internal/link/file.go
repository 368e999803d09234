package link

import (
	"bytes"
	"path"
	"slices"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/bitcode"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
)

const (
	useClang = "make IR with clang's -emit-llvm, for example: clang --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -emit-llvm -c"
	useUTF8  = "save it as UTF-8"
)

// impostors are the files that get mistaken for IR, by how they start.
var impostors = [...]struct{ magic, what, hint string }{
	{"\x7fELF", "an ELF file", useClang},
	{"!<arch>\n", "an archive", "extract its bitcode with llvm-ar x"},
	{"__CLANG_OFFLOAD_BUNDLE__", "an offload bundle", "extract its bitcode with clang-offload-bundler --unbundle"},
	{"CCOB", "a compressed offload bundle", "extract its bitcode with clang-offload-bundler --unbundle"},
	{"\x03\x02\x23\x07", "a SPIR-V module", useClang},
	{"ML\xefR", "MLIR bytecode", "translate it with mlir-translate --mlir-to-llvmir"},
	{"\x1f\x8b", "a gzip file", "decompress it first"},
	{"\xff\xfe", "UTF-16 text", useUTF8},
	{"\xfe\xff", "UTF-16 text", useUTF8},
}

var sourceExtensions = []string{".c", ".cc", ".cpp", ".cl", ".clcpp", ".cu", ".h", ".hip"}

// readFile reads text or bitcode into m, and names any other kind of file.
func readFile(m *ir.Module, file File) error {
	if len(file.Data) > ir.MaxFileSize {
		return diag.Errorf(file.Name, "the file is larger than the limit of %d MiB", ir.MaxFileSize>>20)
	}
	if bitcode.Is(file.Data) {
		return bitcode.Read(m, file.Name, file.Data)
	}
	for _, kind := range impostors {
		if bytes.HasPrefix(file.Data, []byte(kind.magic)) {
			return diag.Errorf(file.Name, "this is %s, not LLVM IR", kind.what).WithHint(kind.hint)
		}
	}
	if len(bytes.Trim(file.Data, " \t\r\n\ufeff")) == 0 {
		return diag.Errorf(file.Name, "the file is empty")
	}
	err := text.Read(m, file.Name, file.Data)
	if err != nil && looksLikeSource(file) {
		return diag.Errorf(file.Name, "this looks like C, OpenCL or HIP source, not LLVM IR").WithHint(useClang)
	}
	return err
}

func looksLikeSource(file File) bool {
	if slices.Contains(sourceExtensions, path.Ext(file.Name)) {
		return true
	}
	for line := range bytes.Lines(file.Data) {
		for _, start := range [...]string{"#include", "#define", "#pragma", "__kernel ", "kernel void", "__global__ ", "int main("} {
			if bytes.HasPrefix(line, []byte(start)) {
				return true
			}
		}
	}
	return false
}

// load reads and verifies a global that has been reached, and drops the blocks
// that cannot run.
func load(m *ir.Module, g *ir.Global, verifier *verify.Verifier) error {
	f := g.Func
	if f != nil {
		if err := f.Materialize(); err != nil {
			return err
		}
	}
	if err := verifier.Global(m, g); err != nil || f == nil {
		return err
	}
	reachable := make([]ir.Block, 0, len(f.Blocks))
	for b := range ir.Block(len(f.Blocks)) {
		if verifier.Reachable(b) {
			reachable = append(reachable, b)
		}
	}
	if len(reachable) < len(f.Blocks) {
		f.Reorder(reachable)
	}
	return nil
}
