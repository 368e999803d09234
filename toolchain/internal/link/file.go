package link

import (
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/filekind"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/bitcode"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
)

// remedy says how to get IR in place of a file of another kind.
func remedy(kind filekind.Kind) string {
	switch kind {
	case filekind.Empty:
		return "see whether the command that wrote it failed"
	case filekind.Archive:
		return "extract its bitcode with llvm-ar x"
	case filekind.Bundle, filekind.CompressedBundle:
		return "extract its bitcode with clang-offload-bundler --unbundle"
	case filekind.MLIRBytecode, filekind.MLIRText:
		return "translate it with mlir-translate --mlir-to-llvmir"
	case filekind.Gzip:
		return "decompress it first"
	case filekind.UTF16:
		return "save it as UTF-8"
	}
	return "make IR with clang's -emit-llvm, for example: clang --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -emit-llvm -c"
}

// readFile reads text or bitcode into m, and names any other kind of file.
func readFile(m *ir.Module, file File) error {
	if len(file.Data) > ir.MaxFileSize {
		return diag.Errorf(file.Name, "the file is larger than the limit of %d MiB", ir.MaxFileSize>>20)
	}
	switch kind := filekind.Of(file.Data); kind {
	case filekind.Bitcode:
		return bitcode.Read(m, file.Name, file.Data)
	case filekind.Unknown:
		return readText(m, file)
	case filekind.Empty:
		return diag.Errorf(file.Name, "the file is empty").WithHint(remedy(kind))
	default:
		return diag.Errorf(file.Name, "this is %s, not LLVM IR", kind).WithHint(remedy(kind))
	}
}

func readText(m *ir.Module, file File) error {
	err := text.Read(m, file.Name, file.Data)
	if err == nil {
		return nil
	}
	if kind := filekind.Guess(file.Name, file.Data); kind != filekind.IRText && kind != filekind.Unknown {
		return diag.Errorf(file.Name, "this looks like %s, not LLVM IR", kind).WithHint(remedy(kind))
	}
	return err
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
