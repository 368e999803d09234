package docs

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

// TestPublicAPI makes each change to what is exported a deliberate one. What a
// release's manual shows must stay.
func TestPublicAPI(t *testing.T) {
	var api []string
	for _, pkg := range []string{"dataflow", "emulator", "emulator/kernelarg", "lattice", "toolchain", "toolchain/llir"} {
		sources, _ := filepath.Glob(filepath.Join(checkout, pkg, "*.go"))
		for _, source := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
			tools.Check(t, err)
			ast.FileExports(file)
			for _, line := range exports(file) {
				api = append(api, pkg+": "+line)
			}
		}
	}
	slices.Sort(api)
	if *update {
		tools.Check(t, os.WriteFile("testdata/api.txt", []byte(strings.Join(api, "\n")+"\n"), 0o666))
	}
	promised := captures(`(.+)`, read(t, "e2e/docs/testdata/api.txt"))
	for _, line := range promised {
		if !slices.Contains(api, line) {
			t.Errorf("users' programs may need %s", line)
		}
	}
	for _, line := range api {
		if !slices.Contains(promised, line) {
			t.Errorf("%s is new: unexport it, or list it with -update", line)
		}
	}
}

// exports describes each declaration and field on a line.
func exports(file *ast.File) (lines []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*") + "." + name
			}
			if token.IsExported(name) {
				lines = append(lines, name+" "+types.ExprString(n.Type))
			}
		case *ast.ValueSpec:
			for _, name := range n.Names {
				lines = append(lines, name.Name)
			}
		case *ast.TypeSpec:
			lines = append(lines, typeExports(n)...)
		default:
			return true
		}
		return false
	})
	return lines
}

func typeExports(spec *ast.TypeSpec) []string {
	record, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{spec.Name.Name + " " + types.ExprString(spec.Type)}
	}
	lines := []string{spec.Name.Name + " struct"}
	for _, field := range record.Fields.List {
		for _, name := range field.Names {
			lines = append(lines, spec.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
		}
	}
	return lines
}
