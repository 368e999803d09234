package spirv_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var (
	// A declaration in clang's opencl-c.h, once its attributes are gone.
	declaration = regexp.MustCompile(`(?m)^\s*([\w ]+?[ *]+)(\w+)\(([^;(){}]*)\)\s*;`)
	attribute   = regexp.MustCompile(`__attribute__ ?\(\((\w|\(\w+\))+\)\)`)
	typeWord    = regexp.MustCompile(`^(u?(char|short|int|long)|half|float|double)\d*$|_t$|^(memory_|atomic_|cl_|void$)`)
	// What OpenCL's SPIR-V cannot say, or only vendors' extensions can.
	unsupported = regexp.MustCompile(`^(intel_|amd_|arm_|ndrange_|enqueue_|printf$)`)
)

// overloads returns, for each function that OpenCL C declares, one that calls it.
func overloads(t *testing.T) (callers []string) {
	header, err := tools.Run([]byte("#include <opencl-c.h>"), tools.Clang, "-xcl", "-cl-std=CL2.0", "-cl-no-stdinc", "--target=spirv64", "-E", "-P", "-")
	tools.Check(t, err)
	for i, m := range declaration.FindAllStringSubmatch(attribute.ReplaceAllString(string(header), ""), -1) {
		if unsupported.MatchString(m[2]) || strings.HasPrefix(m[1], "typedef") {
			continue
		}
		var params, args []string
		for j, param := range strings.Split(m[3], ",") {
			words := strings.Fields(strings.ReplaceAll(param, "*", " * "))
			if n := len(words) - 1; n > 0 && words[n] != "*" && !typeWord.MatchString(words[n]) {
				words = words[:n] // its name
			}
			if param = strings.Join(words, " "); strings.Contains(m[2], "clustered") && j == 1 || strings.HasSuffix(m[2], "clustered_rotate") && j == 2 {
				args = append(args, "4")
			} else if param != "void" && param != "" {
				params, args = append(params, fmt.Sprintf("%s a%d", param, j)), append(args, fmt.Sprint("a", j))
			}
		}
		callers = append(callers, fmt.Sprintf("%s call%d(%s) { return %s(%s); }\n", m[1], i, strings.Join(params, ", "), m[2], strings.Join(args, ", ")))
	}
	return callers
}

func TestEveryOverloadIsValid(t *testing.T) {
	tools.Need(t, tools.Clang, validator)
	callers := overloads(t)
	if len(callers) < 10_000 {
		t.Fatalf("only %d overloads were found", len(callers))
	}
	writesAtLevel := regexp.MustCompile(`write_image\w+\(a0, a1, a2, a3\)`)
	source := "#include <opencl-c.h>\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + strings.Join(slices.DeleteFunc(callers, writesAtLevel.MatchString), "")
	path, err := tools.Bitcode([]byte(source), "-xcl", "-cl-std=CL2.0", "-cl-no-stdinc", "--target=spirv64", "-w", "-O2", "-Xclang", "-disable-llvm-passes")
	tools.Check(t, err)
	ir, err := os.ReadFile(path)
	tools.Check(t, err)
	_, err = build(ir, toolchain.Options{SPIRVExtensions: []string{"all"}})
	tools.Check(t, err)
}
