package verify_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/toolchain"
)

var calls = flag.Int("calls", 8, "how many calls of each intrinsic TestAcceptedCallsAreNeverBugs compiles")

const callTypes = `void, i1, i7, i8, i16, i32, i48, i64, i128, half, bfloat, float, double, ptr, ptr addrspace(1),
	ptr addrspace(3), ptr addrspace(4), ptr addrspace(5), <2 x i1>, <3 x i8>, <2 x i16>, <2 x i32>, <1 x i64>, <2 x half>,
	<3 x half>, <2 x bfloat>, <2 x float>, <2 x double>, <2 x ptr addrspace(3)>, {i32, i1}, {i64, i1}, {i7, i1},
	{float, i1}, {double, i1}, {half, i1}, {float, i32}, {half, i16}, {double, i64}`

// TestAcceptedCallsAreNeverBugs calls every intrinsic with types that the verifier
// accepts, on constant, uniform and divergent operands. Each call must compile or
// be blamed on the input.
func TestAcceptedCallsAreNeverBugs(t *testing.T) {
	m, types, names := parseTypes(t)
	random, compiled, tried := rand.New(rand.NewPCG(3, 4)), 0, 0
	for id := ir.NotIntrinsic + 1; id < ir.NumIntrinsics; id++ {
		targets := targetsFor(id)
		for range *calls {
			chosen, constant := verify.RandomSignature(m, id, types, random)
			if len(chosen) == 0 {
				continue
			}
			src := callOf(id, chosen, constant, names, random)
			opts := toolchain.Options{
				Targets: []string{targets[random.IntN(len(targets))].Name}, Level: toolchain.Level(random.IntN(2)), Check: true, Jobs: 1,
			}
			_, err := toolchain.Compile([]toolchain.Input{{Name: "call.ll", Data: []byte(src)}}, opts)
			tried++
			if e, ok := errors.AsType[*toolchain.Error](err); !ok {
				compiled++
			} else if e.Kind == toolchain.Internal {
				t.Errorf("%v, level %d: %s\n%s", opts.Targets, opts.Level, e.Message, src)
				break
			}
		}
	}
	if compiled < tried/2 {
		t.Errorf("only %d of %d calls compile", compiled, tried)
	}
}

// targetsFor lists those that have an instruction for id, or else all.
func targetsFor(id ir.Intrinsic) []toolchain.Target {
	having := slices.DeleteFunc(toolchain.Targets(), func(named toolchain.Target) bool {
		t, err := target.Parse(named.Name)
		return err == nil && !intrinsic.Of(id).IsOn(t) || err != nil && strings.HasPrefix(id.Name(), "amdgcn.")
	})
	if len(having) == 0 {
		return toolchain.Targets()
	}
	return having
}

func parseTypes(t *testing.T) (*ir.Module, []ir.Type, map[ir.Type]string) {
	list := strings.TrimPrefix(callTypes, "void, ")
	m, err := text.Parse("types.ll", []byte("declare void @f("+list+")"))
	if err != nil {
		t.Fatal(err)
	}
	types, names := []ir.Type{ir.Void}, map[ir.Type]string{ir.Void: "void"}
	for _, typ := range m.Lookup("f").Func.Signature().Fields {
		end := strings.IndexByte(list+",", ',')
		if typ.IsAggregate() {
			end = strings.IndexByte(list, '}') + 1
		}
		types, names[typ], list = append(types, typ), strings.TrimSpace(list[:end]), strings.TrimPrefix(list[end:], ",")
	}
	return m, types, names
}

func callOf(id ir.Intrinsic, types []ir.Type, constant []bool, names map[ir.Type]string, random *rand.Rand) string {
	var body strings.Builder
	var args []string
	for i, t := range types[1:] {
		operand := fmt.Sprint("%a", i)
		switch n := random.IntN(3); {
		case constant[i+1]:
			operand = someInteger(t, random)
		case n == 0:
			operand = someConstant(t, names, random)
		default:
			fmt.Fprintf(&body, "%s = load %s, ptr addrspace(4) %s\n", operand, names[t], [...]string{1: "%in", 2: "%mine"}[n])
		}
		args = append(args, names[t]+" "+operand)
	}
	call := fmt.Sprintf("call %s @llvm.%s(%s)", names[types[0]], id.Name(), strings.Join(args, ", "))
	if types[0] != ir.Void {
		call = fmt.Sprintf("%%r = %s\nstore %s %%r, ptr addrspace(1) %%out", call, names[types[0]])
	}
	return "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in) {\n" +
		"%id = call i32 @llvm.amdgcn.workitem.id.x()\n%mine = getelementptr i128, ptr addrspace(4) %in, i32 %id\n" +
		body.String() + call + "\nret void\n}"
}

func someInteger(t ir.Type, random *rand.Rand) string {
	choices := [...]int64{0, 1, 2, 15, 31, 33, 64, 65, 257, 0x1720, 1 << 16, 0x3f800000, -1, -17, 1 << 31, 1 << 40}
	return fmt.Sprint(uint64(choices[random.IntN(len(choices))]) & ir.Mask(min(t.Bits(), 64)))
}

func someConstant(t ir.Type, names map[ir.Type]string, random *rand.Rand) string {
	switch {
	case random.IntN(4) == 0 || t.IsAggregate() || t.Scalar().IsPtr():
		return [...]string{"undef", "poison", "zeroinitializer"}[random.IntN(3)]
	case t.IsVector():
		return fmt.Sprintf("splat (%s %s)", names[t.Scalar()], someConstant(t.Scalar(), names, random))
	case t.IsInt():
		return someInteger(t, random)
	}
	return [...]string{"1.0", "-0.0", "3.0", "-100.0", "0x7FF0000000000000", "0x7FF8000000000000"}[random.IntN(6)]
}
