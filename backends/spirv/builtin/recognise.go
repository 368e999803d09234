package builtin

import (
	"slices"
	"strings"
	"unicode"

	"github.com/wavec-dev/wavec/internal/ir"
)

// recognise returns nil for a function to import. C++ mangles its own functions as OpenCL C
// does the builtins, so only the name and the parameters tell them apart.
func recognise(symbol string) *builtin {
	name, params, mangled := demangle(symbol)
	isReserved := strings.HasPrefix(name, "__") || strings.HasPrefix(name, "llvm.") || name == "printf"
	if !isReserved && (!mangled || slices.ContainsFunc(params, isUsersType)) {
		return nil
	}
	if rest, ok := strings.CutPrefix(name, "__spirv_"); ok && !strings.HasPrefix(rest, "ocl_") && strings.IndexFunc(rest, unicode.IsUpper) != 0 {
		return nil // no instruction has such a name
	}
	bi := &builtin{row: &unknown, name: name, params: params}
	for _, table := range [...][]row{workItemRows, mathRows, memoryRows, atomicRows, extensionRows, groupRows, imageRows, pipeRows, constantRows, matrixRows, spirvRows} {
		for i := range table {
			prefix, isFamily := strings.CutSuffix(table[i].name, "*")
			if suffix, ok := strings.CutPrefix(name, prefix); ok && (suffix == "" || isFamily && (isReserved || isOpenCLSuffix(suffix))) {
				bi.row, bi.suffix = &table[i], suffix
				return bi
			}
		}
	}
	if variants := variantsOf(name); mangled && (variants.float.exists || variants.signed.exists) {
		bi.row, bi.variants = &anyStd, variants
	} else if !slices.ContainsFunc(unsupported, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return nil
	}
	return bi
}

var (
	unknown = row{args: "*", lower: (*call).unknown}
	// unsupported starts the names of builtins that no row has. To import one would only put the error off.
	unsupported = []string{"llvm.", "__builtin_spirv_", "__enqueue_kernel", "__get_kernel_", "enqueue_marker", "ndrange_", "intel_", "amd_", "arm_"}
	// suffixWords, with numbers of elements, make up the names of OpenCL C's families.
	suffixWords = []string{
		"a", "half", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double",
		"sat", "rte", "rtz", "rtp", "rtn", "ss", "su", "us", "uu", "as",
		"explicit", "strong", "weak", "add", "sub", "mul", "and", "or", "xor", "min", "max", "xchg", "inc", "dec", "cmpxchg",
		"logical", "reduce", "scan", "inclusive", "exclusive", "non", "uniform", "clustered",
	}
)

func isOpenCLSuffix(suffix string) bool {
	for word := range strings.SplitSeq(suffix, "_") {
		if word = strings.TrimRight(word, "123468"); word != "" && !slices.Contains(suffixWords, word) {
			return false
		}
	}
	return true
}

func isUsersType(p param) bool {
	return p.class != "" && !slices.ContainsFunc([]string{"ocl_", "memory_", "clk_", "ndrange_t", "intel_"}, func(prefix string) bool { return strings.HasPrefix(p.class, prefix) })
}

// TakesAnySpace reports whether callee is built in, and works as well with
// pointers that name their address space as with generic ones.
func TakesAnySpace(callee *ir.Func) bool {
	name := callee.Name
	return !callee.IsDefined() && (strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "__spirv_")) &&
		!strings.Contains(name, "Pipe") && !strings.Contains(name, "Generic") && recognise(name) != nil
}
