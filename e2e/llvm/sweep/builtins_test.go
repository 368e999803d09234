package sweep_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A builtin has its type and attributes in the notation of clang's Builtins.def.
type builtin struct{ name, signature, attributes string }

func readBuiltins(t *testing.T) (all []builtin) {
	const list = "usr/lib/llvm-22/include/clang/Basic/BuiltinsAMDGPU.def"
	root, err := tools.Debian("libclang-22-dev", "./"+list)
	tools.Check(t, err)
	for _, m := range regexp.MustCompile(`(?m)^\w*BUILTIN\((__builtin_amdgcn_\w+), *"([^"]*)", *"([^"]*)"`).FindAllStringSubmatch(read(t, filepath.Join(root, list)), -1) {
		all = append(all, builtin{m[1], m[2], m[3]})
	}
	return all
}

var (
	// builtinType matches: a constant; a vector's length; signs and sizes; the base; pointers and qualifiers.
	builtinType = regexp.MustCompile(`(I?)(?:[VE](\d+))?([SULWZ]*)(Q.|[a-z])((?:[CD]|\*\d*)*)`)
	baseTypes   = map[string]string{
		"v": "void", "b": "_Bool", "c": "char", "s": "short", "i": "int", "h": "__fp16", "x": "_Float16", "y": "__bf16",
		"f": "float", "d": "double", "Qb": "__amdgpu_buffer_rsrc_t", "Qt": "__amdgpu_texture_t",
	}
)

func cType(m []string) string {
	t := baseTypes[m[4]]
	if strings.ContainsAny(m[3], "LW") {
		t = "long"
	}
	if strings.Contains(m[3], "U") {
		t = "unsigned " + t
	}
	if m[2] != "" {
		t += " __attribute__((ext_vector_type(" + m[2] + ")))"
	}
	if _, space, isPointer := strings.Cut(m[5], "*"); isPointer {
		t = fmt.Sprintf("__typeof__(%s) __attribute__((address_space(%s))) *", t, cmp.Or(space, "0"))
	}
	return "__typeof__(" + t + ")"
}

// openResult matches the builtins whose result is open on these operands: a bool of any byte, masks
// that leave every row out, and 32 bits of indices where the instruction reads 64.
var openResult = regexp.MustCompile(`ballot|mov_dpp$|image|swmmac_\w+x128`)

// operands returns the types of the arguments as IR has their elements, if the result depends on them alone.
func (b builtin) operands() (elements []string) {
	if !strings.Contains(b.attributes, "c") || b.signature[0] == 'v' || strings.ContainsAny(b.signature, "*Q") || openResult.MatchString(b.name) {
		return nil
	}
	floats := map[string]string{"h": "half", "x": "half", "y": "bfloat", "f": "float", "d": "double"}
	for _, t := range builtinType.FindAllStringSubmatch(b.signature, -1)[1:] {
		elements = append(elements, floats[t[4]])
	}
	return elements
}

// fixedOperands are the arguments that must be constants other than zero, or that the signature does not say must be.
var fixedOperands = []struct {
	name  *regexp.Regexp
	index int
	value string
}{
	{regexp.MustCompile(`_fence$`), 0, "__ATOMIC_SEQ_CST"},
	{regexp.MustCompile(`_fence$`), 1, `"agent"`},
	{regexp.MustCompile(`_atomic_(inc|dec)`), 2, "__ATOMIC_RELAXED"},
	{regexp.MustCompile(`_atomic_(inc|dec)`), 3, `"agent"`},
	{regexp.MustCompile(`(buffer|global|amdgcn)_load_(to_)?lds$`), 2, "4"},
	{regexp.MustCompile(`_[su]icmpl?$`), 2, "32"},
	{regexp.MustCompile(`barrier_(signal(_isfirst)?|wait)$`), 0, "-1"},
	{regexp.MustCompile(`cooperative_atomic_load`), 2, `"agent"`},
	{regexp.MustCompile(`cooperative_atomic_store`), 3, `"agent"`},
	{regexp.MustCompile(`_image_(load|sample|gather)`), 0, "1"},
	{regexp.MustCompile(`_image_store`), 1, "1"},
}

// kernel returns one line of C.
func (b builtin) kernel(name string, m mode) string {
	types := builtinType.FindAllStringSubmatch(b.signature, -1)
	var args []string
	for i, t := range types[1:] {
		arg := fmt.Sprintf("*(%s GLOBAL *)(in + %d * (%d + %s))", cType(t), slotSize, i*lanes, [...]string{"0", "LANE", "0"}[m])
		if t[1] != "" || strings.Contains(b.name, "_image_") && t[0] == "i" && i >= len(types)-3 { // an image's last two are constants
			arg = "0"
		} else if m == constant && t[5] == "" && t[4][0] != 'Q' {
			arg = "(" + cType(t) + ")4"
		}
		for _, row := range fixedOperands {
			if row.index == i && row.name.MatchString(b.name) {
				arg = row.value
			}
		}
		args = append(args, arg)
	}
	text := b.name + "(" + strings.Join(args, ", ") + ")"
	if types[0][0] != "v" {
		text = fmt.Sprintf("__auto_type r = %s; *(__typeof__(r) GLOBAL *)(out + %d * LANE) = r", text, slotSize)
	}
	return fmt.Sprintf("__attribute__((amdgpu_kernel)) void %s(char GLOBAL *out, char GLOBAL *in) { %s; }", name, text)
}

var (
	complaint  = regexp.MustCompile(`(?m)^<stdin>:(\d+):\d+: error: (.*)`)
	definition = regexp.MustCompile(`(?ms)^define [^@]*@(\w+)\(.*?^}\n`)
)

// translate has clang compile the lines that it will, and blanks the rest.
func translate(t *testing.T, lines []string, target string) string {
	id, wave64 := tools.SplitWave64(target)
	flags := []string{
		"-c", `"$@" 2>&1; true`, "clang", tools.Clang, "--target=amdgcn-amd-amdhsa", "-mcpu=" + id, "-nogpulib", "-O1", "-Xclang", "-disable-llvm-passes",
		"-w", "-Wno-incompatible-pointer-types", "-ferror-limit=0", "-DGLOBAL=__attribute__((address_space(1)))", "-DLANE=__builtin_amdgcn_workitem_id_x()", "-S", "-emit-llvm", "-xc", "-", "-o", "-",
	}
	if wave64 {
		flags = append(flags, "-mwavefrontsize64")
	}
	for {
		path, err := tools.RunCached([]byte(strings.Join(lines, "\n")), "bash", flags...)
		tools.Check(t, err)
		output := read(t, path)
		complaints := complaint.FindAllStringSubmatch(output, -1)
		if complaints == nil {
			return output
		}
		for _, m := range complaints {
			n, _ := strconv.Atoi(m[1])
			if lines[n-1] != "" {
				t.Logf("clang refuses %s: %.100s", regexp.MustCompile(`__builtin\w+`).FindString(lines[n-1]), m[2])
			}
			lines[n-1] = ""
		}
	}
}

func builtinCalls(t *testing.T, all []builtin, target string) (calls []call) {
	var lines []string
	for i, b := range all {
		lines = append(lines, "#if __has_builtin("+b.name+")")
		for m := range numModes {
			lines = append(lines, b.kernel(fmt.Sprintf("k%d_%d", i, m), m))
		}
		lines = append(lines, "#endif")
	}
	module := translate(t, lines, target)
	kernels, rest := map[string]string{}, definition.ReplaceAllString(module, "")
	for _, m := range definition.FindAllStringSubmatch(module, -1) {
		kernels[m[1]] = strings.Replace(m[0], "@"+m[1], "@k", 1)
	}
	if len(kernels) == 0 {
		t.Fatalf("clang gives no kernel:\n%.2000s", module)
	}
	// Declarations stay behind, so that a module does not change with the others. LLVM infers them.
	rest = regexp.MustCompile(`(?m)^(declare|;).*\n`).ReplaceAllString(rest, "")
	for i, b := range all {
		c := call{name: b.name, operands: b.operands()}
		for m := range numModes {
			if kernel := kernels[fmt.Sprintf("k%d_%d", i, m)]; kernel != "" {
				c.modules[m] = rest + kernel
			}
		}
		// Some builtins take only constants without saying so.
		if c.modules[constant] != "" && slices.Contains(c.modules[:], "") {
			c.modules[uniform], c.modules[divergent] = c.modules[constant], c.modules[constant]
		}
		if c.modules[constant] != "" {
			calls = append(calls, c)
		}
	}
	return calls
}

func TestBuiltins(t *testing.T) {
	tools.Need(t, tools.Clang)
	all := tools.Sample(readBuiltins(t), 3)
	sweep(t, func(t *testing.T, target string) []call { return builtinCalls(t, all, target) })
}
