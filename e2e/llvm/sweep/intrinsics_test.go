package sweep_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A record is what TableGen says of an intrinsic, a type or a property.
type record struct {
	Classes                              []string `json:"!superclasses"`
	LLVMName                             string
	RetTypes, ParamTypes, IntrProperties []reference
	VT                                   reference
	Number, ArgNo                        int
	Sig                                  []int
}

type reference struct{ Def string }

func (r *record) is(class string) bool { return slices.Contains(r.Classes, class) }

// An intrinsic has its types as records, since some depend on others.
type intrinsic struct {
	name              string
	results, params   []*record
	immediate         map[int]bool
	dependsOnOperands bool // alone
}

// readIntrinsics has TableGen read LLVM's own list, without the other targets' parts.
func readIntrinsics(t *testing.T) (all []intrinsic) {
	root, err := tools.Debian("llvm-22-dev", "./usr/include/llvm-22/llvm/IR/Intrinsics*.td", "./usr/include/llvm-22/llvm/CodeGen/*.td")
	tools.Check(t, err)
	include := filepath.Join(root, "usr/include/llvm-22")
	source := regexp.MustCompile(`include "llvm/IR/Intrinsics\w+.td"`).ReplaceAllString(read(t, filepath.Join(include, "llvm/IR/Intrinsics.td")), "")
	dump, err := tools.RunCached([]byte(source+`include "llvm/IR/IntrinsicsAMDGPU.td"`), "llvm-tblgen-22", "--dump-json", "-I", include)
	tools.Check(t, err)
	var raw map[string]json.RawMessage
	var instances struct{ Intrinsic []string }
	tools.Check(t, json.Unmarshal([]byte(read(t, dump)), &raw))
	tools.Check(t, json.Unmarshal(raw["!instanceof"], &instances))
	records := func(refs ...reference) (found []*record) {
		for _, ref := range refs {
			found = append(found, &record{})
			tools.Check(t, json.Unmarshal(raw[ref.Def], found[len(found)-1]))
		}
		return found
	}
	for _, def := range instances.Intrinsic {
		r := records(reference{def})[0]
		name := cmp.Or(r.LLVMName, "llvm."+strings.ReplaceAll(strings.TrimPrefix(def, "int_"), "_", "."))
		in := intrinsic{name, records(r.RetTypes...), records(r.ParamTypes...), map[int]bool{}, false}
		for _, property := range records(r.IntrProperties...) {
			if property.is("ImmArg") {
				in.immediate[property.ArgNo-1] = true
			}
		}
		in.dependsOnOperands = slices.Contains(r.IntrProperties, reference{"IntrNoMem"}) && !slices.Contains(r.IntrProperties, reference{"IntrHasSideEffects"})
		all = append(all, in)
	}
	return all
}

// overloads are the types tried for each kind of overloaded slot. All slots of a call take the same column.
var overloads = map[string][]string{
	"iAny": {"i32", "i64", "i16", "<4 x i32>"},
	"fAny": {"float", "double", "half", "<4 x float>"},
	"vAny": {"<4 x i32>", "<4 x float>", "<8 x i32>", "<4 x i32>"},
	"pAny": {"ptr addrspace(1)", "ptr", "ptr addrspace(3)", "ptr addrspace(5)"},
	"Any":  {"i32", "<2 x i32>", "float", "<4 x i32>"},
}

var (
	vectorName = regexp.MustCompile(`^v(\d+)(\w+)$`)
	vectorType = regexp.MustCompile(`^<(\d+) x (.*)>$`)
	typeNames  = map[string]string{"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "MetadataVT": "metadata"}
)

func plainType(name string) string {
	if m := vectorName.FindStringSubmatch(name); m != nil {
		return fmt.Sprintf("<%s x %s>", m[1], plainType(m[2]))
	}
	return cmp.Or(typeNames[name], name)
}

// shape returns the lanes of a type, which are zero for a scalar, and its element.
func shape(t string) (n int, element string) {
	if m := vectorType.FindStringSubmatch(t); m != nil {
		_, _ = fmt.Sscan(m[1], &n)
		return n, m[2]
	}
	return 0, t
}

func vector(n int, element string) string {
	if n == 0 {
		return element
	}
	return fmt.Sprintf("<%d x %s>", n, element)
}

// typeOf spells a type, given those of the overloaded slots.
func typeOf(r *record, chosen []string) string {
	const i1, addressSpace = 1, 24 // in a signature's encoding
	switch {
	case r.is("LLVMQualPointerType") && r.Sig[0] == addressSpace:
		return fmt.Sprintf("ptr addrspace(%d)", r.Sig[1])
	case r.is("LLVMQualPointerType"):
		return "ptr"
	case !r.is("LLVMMatchType"):
		return plainType(r.VT.Def)
	}
	switch n, element := shape(chosen[r.Number]); {
	case r.is("LLVMScalarOrSameVectorWidth") && r.Sig[2] == i1:
		return vector(n, "i1")
	case r.is("LLVMScalarOrSameVectorWidth"):
		return vector(n, "i32")
	case r.is("LLVMVectorElementType"):
		return element
	case r.is("LLVMVectorOfAnyPointersToElt"):
		return vector(n, "ptr addrspace(1)")
	case r.is("LLVMOneNthElementsVectorType"):
		return vector(max(n/r.Sig[2], 1), element)
	}
	return chosen[r.Number]
}

// types returns those of the results and then the parameters, for a column of overloads.
func (in *intrinsic) types(column int) (types []string) {
	var chosen []string
	slots := slices.Concat(in.results, in.params)
	for _, r := range slots {
		if choices := overloads[r.VT.Def]; choices != nil {
			chosen = append(chosen, choices[column])
		}
	}
	descriptors := []string{"<8 x i32>", "<4 x i32>"} // of an image and its sampler
	for i, r := range slots {
		if r.VT.Def == "Any" && i > 0 && strings.Contains(in.name, ".image.") && len(descriptors) > 0 {
			types, descriptors = append(types, descriptors[0]), descriptors[1:]
		} else if choices := overloads[r.VT.Def]; choices != nil {
			types = append(types, choices[column])
		} else if r.VT.Def != "isVoid" { // which stands for variable arguments
			types = append(types, typeOf(r, chosen))
		}
	}
	return types
}

// fixedArguments are those for which zero, or an empty node, would not be valid.
var fixedArguments = []struct {
	name  *regexp.Regexp
	index int // from the end, if negative
	value string
}{
	{regexp.MustCompile(`constrained\.fcmp|vp\.fcmp`), 2, `!"olt"`},
	{regexp.MustCompile(`vp\.icmp`), 2, `!"slt"`},
	{regexp.MustCompile(`constrained`), -1, `!"fpexcept.strict"`},
	{regexp.MustCompile(`constrained`), -2, `!"round.dynamic"`},
	{regexp.MustCompile(`fptrunc\.round`), 1, `!"round.upward"`},
	{regexp.MustCompile(`_register`), 0, `!{!"exec_lo"}`},
	{regexp.MustCompile(`amdgcn\.icmp`), 2, "32"},
	{regexp.MustCompile(`amdgcn\.fcmp`), 2, "1"},
	{regexp.MustCompile(`load\.(to\.)?lds$`), 2, "4"},
	{regexp.MustCompile(`barrier\.(signal(\.isfirst)?|wait)$`), 0, "-1"},
	{regexp.MustCompile(`image\.(load|sample|gather|getres|getlod|msaa)`), 0, "1"},
	{regexp.MustCompile(`image\.store`), 1, "1"},
	{regexp.MustCompile(`cooperative\.atomic`), -1, `!{!"agent"}`},
	{regexp.MustCompile(`element\.unordered`), 3, "1"},
}

// fixed returns argument i, of type t, unless it is an operand like any other.
func (in *intrinsic) fixed(i int, t string, immediate int) (string, bool) {
	if t != "metadata" && !in.immediate[i] {
		return "", false
	}
	for _, row := range fixedArguments {
		if row.name.MatchString(in.name) && (row.index == i || row.index == i-len(in.params) && t == "metadata") {
			return row.value, true
		}
	}
	if t == "metadata" {
		return "!{}", true
	}
	return fmt.Sprint(immediate), true
}

func constantOf(t string) string {
	switch n, element := shape(t); {
	case n > 0:
		return fmt.Sprintf("splat (%s %s)", element, constantOf(element))
	case t == "i1":
		return "true"
	case t[0] == 'i':
		return "4"
	}
	return "2.0"
}

func (in *intrinsic) module(types []string, m mode, immediate int) string {
	var body strings.Builder
	var args []string
	for i, t := range types[len(in.results):] {
		operand, isFixed := in.fixed(i, t, immediate)
		switch {
		case isFixed:
		case m == constant && !strings.Contains(t, "ptr"):
			operand = constantOf(t)
		default:
			operand = fmt.Sprintf("%%x%d", i)
			fmt.Fprintf(&body, "%%at%d = getelementptr [%d x [%d x i8]], ptr addrspace(1) %%in, i32 %[1]d, i32 %[4]s\n", i, lanes, slotSize, [...]string{"0", "%lane", "0"}[m])
			fmt.Fprintf(&body, "%s = load %s, ptr addrspace(1) %%at%d, align 16\n", operand, t, i)
		}
		args = append(args, t+" "+operand)
	}
	result, attributes := strings.Join(types[:len(in.results)], ", "), ""
	if len(in.results) > 1 {
		result = "{" + result + "}"
	}
	if strings.Contains(in.name, "constrained") {
		attributes = " strictfp"
	}
	text := fmt.Sprintf("call %s @%s(%s)%s", cmp.Or(result, "void"), in.name, strings.Join(args, ", "), attributes)
	if result != "" {
		text = fmt.Sprintf("%%r = %s\n%%slot = getelementptr [%d x i8], ptr addrspace(1) %%out, i32 %%lane\nstore %s %%r, ptr addrspace(1) %%slot, align 16", text, slotSize, result)
	}
	return `target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in)` + attributes + ` {
%lane = call i32 @llvm.amdgcn.workitem.id.x()` + attributes + "\n" + body.String() + text + "\nret void\n}\n"
}

// incomparable matches the intrinsics of which LLVM leaves a part of the result open.
var incomparable = regexp.MustCompile(`image|buffer|\.dead$`)

// illTyped matches the names and types that make no sense, though LLVM's verifier lets them by.
var illTyped = regexp.MustCompile(`(powi|objectsize|cttz\.elts|convert\.\w+\.fp16) .*<|fp16 .*half|fptrunc\.round|cttz\.elts .*float|ds\.(append|consume) .*\(5\)|div\.scale half|amdgcn\.[if]cmp i16|` +
	`image\.(atomic|getresinfo)\S* (i16|half)|image\..*(i64|double|<4 x \w+>), <8`)

func (in *intrinsic) calls() (calls []call) {
	for column := range overloads["Any"] {
		types := in.types(column)
		c := call{name: in.name, types: strings.Join(types, ", ")}
		if illTyped.MatchString(c.name+" "+c.types) || slices.ContainsFunc(calls, func(earlier call) bool { return earlier.types == c.types }) {
			continue
		}
		if in.dependsOnOperands && strings.Contains(in.name, "amdgcn") && len(in.results) > 0 && len(in.params) > 0 &&
			!strings.Contains(c.types, "ptr") && !incomparable.MatchString(in.name) {
			c.operands = types[len(in.results):]
		}
		for immediate := range 1 + min(len(in.immediate), 1) {
			for m := range numModes {
				c.modules[m] = in.module(types, m, immediate)
			}
			c.isOptional = immediate != 0
			calls = append(calls, c)
		}
	}
	return calls
}

func TestIntrinsics(t *testing.T) {
	all := tools.Sample(readIntrinsics(t), 9)
	sweep(t, func(_ *testing.T, target string) (calls []call) {
		for _, in := range all {
			// What is not AMD's own has the same expansion on all.
			if strings.Contains(in.name, "amdgcn") || target == "gfx950" || target == "gfx1200" {
				calls = append(calls, in.calls()...)
			}
		}
		return calls
	})
}
