// Package spirv_test holds wavec's SPIR-V to spirv-val, and runs it on PoCL.
package spirv_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const validator, assembler = "spirv-val", "spirv-as"

func TestMain(m *testing.M) {
	opencl.Serve()
	m.Run()
}

func compile(ir []byte, opts toolchain.Options) ([]byte, error) {
	opts.Check = true
	return toolchain.Compile([]toolchain.Input{{Name: "input", Data: ir}}, opts)
}

// build returns a module that spirv-val accepts.
func build(ir []byte, opts toolchain.Options) ([]byte, error) {
	module, err := compile(ir, opts)
	if err == nil {
		_, err = tools.RunCached(module, validator, "-")
	}
	return module, err
}

// checkAssembly holds the text to the binary, past the header.
func checkAssembly(ir, module []byte, opts toolchain.Options) error {
	opts.Emit = toolchain.EmitAssembly
	text, err := compile(ir, opts)
	if err != nil {
		return err
	}
	assembled, err := tools.Run(text, assembler, "--preserve-numeric-ids", "--target-env", fmt.Sprintf("spv1.%d", module[5]), "-", "-o", "-")
	if err == nil && !bytes.Equal(assembled[20:], module[20:]) {
		err = fmt.Errorf("the text assembles to another module: %w", device.SameBytes(assembled[20:], module[20:]))
	}
	return err
}

func loadPiglit(t *testing.T) []*piglit.File {
	tools.Need(t, tools.Clang, validator)
	files, err := piglit.Load()
	tools.Check(t, err)
	return slices.DeleteFunc(files, func(f *piglit.File) bool { return f.Unfit("spirv64") != "" })
}

// unoptimised returns the file as clang compiles it at -O0.
func unoptimised(file *piglit.File) *piglit.File {
	changed := *file
	changed.BuildOptions = append(slices.Clip(file.BuildOptions), "-O0")
	return &changed
}

func TestPiglitIsValid(t *testing.T) {
	for _, file := range tools.Sample(loadPiglit(t), 24) {
		t.Run(strings.ReplaceAll(file.Name, "/", "-"), func(t *testing.T) {
			t.Parallel()
			for _, target := range []string{"spirv64", "spirv32"} {
				for level, file := range [...]*piglit.File{toolchain.O2: file, toolchain.O0: unoptimised(file)} {
					path, err := file.Bitcode(target)
					tools.Check(t, err)
					ir, err := os.ReadFile(path)
					if err == nil {
						_, err = build(ir, toolchain.Options{Targets: []string{target}, Level: toolchain.Level(level)})
					}
					if err != nil {
						t.Errorf("%s, %s: %v", target, path, err)
					}
				}
			}
		})
	}
}

func TestCorpusIsValid(t *testing.T) {
	tools.Need(t, tools.Clang, validator, assembler)
	modules, err := corpus.Modules("spirv64", corpus.Science, corpus.Hashcat, corpus.Darktable)
	tools.Check(t, err)
	for _, m := range tools.Sample(modules, 8) {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			ir, err := m.Bitcode()
			tools.Check(t, err)
			module, err := build(ir, toolchain.Options{})
			tools.Check(t, err)
			tools.Check(t, checkAssembly(ir, module, toolchain.Options{}))
			if alone, _ := compile(ir, toolchain.Options{Jobs: 1}); !bytes.Equal(alone, module) {
				t.Error("one job gives other bytes")
			}
		})
	}
}

// flushDenormals is the driver's to act on: a core module cannot say it.
const flushDenormals = "-cl-denorms-are-zero"

// onPoCL is the suite for a compiler. It must fail the listed files, and pass the others.
func onPoCL(t *testing.T, compile func(ir []byte) ([]byte, error)) *piglit.Suite {
	failures, err := piglit.ReadList("testdata/pocl_failures.txt", loadPiglit(t))
	tools.Check(t, err)
	return &piglit.Suite{
		Target: "spirv64", Fails: failures,
		Build: func(file *piglit.File, ir []byte) (device.Program, error) {
			module, err := compile(ir)
			program := &opencl.Program{Module: module}
			if slices.Contains(file.BuildOptions, flushDenormals) {
				program.Options = flushDenormals
			}
			return program, err
		},
	}
}

func wavecAt(level toolchain.Level) func([]byte) ([]byte, error) {
	return func(ir []byte) ([]byte, error) { return build(ir, toolchain.Options{Level: level}) }
}

func TestPiglitOnPoCL(t *testing.T) {
	const least = 615
	files, suite := loadPiglit(t), onPoCL(t, wavecAt(toolchain.O2))
	if expected := len(files) - len(suite.Fails); expected < least {
		t.Errorf("only %d files are expected to pass, want %d", expected, least)
	}
	suite.Run(t, tools.Sample(files, 50))
}

// TestLLVMFailsThemToo shows that wavec passes every file that llc does.
func TestLLVMFailsThemToo(t *testing.T) {
	tools.Need(t, tools.LLC)
	suite := onPoCL(t, func(ir []byte) ([]byte, error) { return tools.Run(ir, tools.LLC, "-O2", "-filetype=obj", "-o", "-") })
	suite.Run(t, slices.DeleteFunc(loadPiglit(t), func(file *piglit.File) bool { return suite.Fails[file.Name] == "" }))
}

func TestUnoptimisedPiglitOnPoCL(t *testing.T) {
	var files []*piglit.File
	for _, file := range loadPiglit(t) {
		if slices.Contains([]string{"calls-struct", "local-memory", "atomic_inc-local", "switch-case"}, file.Name[strings.LastIndex(file.Name, "/")+1:]) {
			files = append(files, unoptimised(file))
		}
	}
	onPoCL(t, wavecAt(toolchain.O0)).Run(t, files)
}
