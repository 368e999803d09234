package spirv_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A shape is an integer type that the random kernels lack. With no lanes it is a scalar.
type shape struct{ bits, lanes int }

func (s shape) of(element string) string {
	if s.lanes == 0 {
		return element
	}
	return fmt.Sprintf("<%d x %s>", s.lanes, element)
}

func (s shape) String() string { return s.of(fmt.Sprint("i", s.bits)) }

func (s shape) constant(n int) string {
	if s.lanes == 0 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("splat (i%d %d)", s.bits, n)
}

// operations each compute %r of type $T from %x, %y, the shift count %n and the divisor %d.
// $B has booleans in that shape, $F doubles, $W wider integers and $I all its bits; $E is one lane.
func operations(s shape) (all []string) {
	each := func(names, text string) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, strings.ReplaceAll(text, "OP", name))
		}
	}
	each("add sub mul and xor", "%r = OP $T %x, %y")
	each("shl lshr ashr", "%r = OP $T %x, %n")
	each("eq ult uge slt sge", "%c = icmp OP $T %x, %y\n%r = select $B %c, $T %n, $T %y")
	each("ctpop bitreverse", "%r = call $T @llvm.OP($T %x)")
	each("ctlz cttz abs", "%r = call $T @llvm.OP($T %x, i1 false)")
	each("smin umax sadd.sat uadd.sat ssub.sat usub.sat", "%r = call $T @llvm.OP($T %x, $T %y)")
	each("sshl.sat ushl.sat", "%r = call $T @llvm.OP($T %x, $T %n)")
	each("fshl fshr", "%r = call $T @llvm.OP($T %x, $T %y, $T %d)")
	each("sadd uadd ssub usub smul umul", "%p = call {$T, $B} @llvm.OP.with.overflow($T %x, $T %y)\n"+
		"%v = extractvalue {$T, $B} %p, 0\n%c = extractvalue {$T, $B} %p, 1\n%r = select $B %c, $T %n, $T %v")
	each("sext zext", "%w = OP $T %x to $W\n%h = ashr $W %w, $3\n%r = trunc $W %h to $T")
	each("shl", "%s = OP $T %x, %n\n%r = freeze $T %s")
	each("bitcast", "%w = OP $T %x to $I\n%h = call $I @llvm.bitreverse($I %w)\n%r = OP $I %h to $T")
	if s.bits > 1 {
		each("udiv urem", "%r = OP $T %x, %d")
		each("sdiv srem", "%h = lshr $T %d, $1\n%o = or $T %h, $1\n%r = OP $T %x, %o")
		each("scmp ucmp", "%r = call $T @llvm.OP($T %x, $T %y)")
	}
	if s.bits%16 == 0 {
		each("bswap", "%r = call $T @llvm.OP($T %x)")
	}
	if s.bits <= 64 {
		each("fptosi fptoui", "%f = sitofp $T %x to $F\n%g = uitofp $T %y to $F\n%h = fadd $F %f, %g\n%r = call $T @llvm.OP.sat($F %h)")
	}
	if s.lanes > 0 {
		each("add mul xor smax umin", "%e = call $E @llvm.vector.reduce.OP($T %x)\n%r = insertelement $T %y, $E %e, i32 0")
		each("i8 i64 i128", "%l = urem OP 77, $L\n%e = extractelement $T %x, OP %l\n%r = insertelement $T %y, $E %e, OP %l")
		each("vector.reverse", "%r = call $T @llvm.OP($T %x)")
	}
	return all
}

const shapeRounds, shapeSlot = 12, 128 // a slot has room for any shape

// shapeKernel runs each operation on each round's operands, in one work-item.
func shapeKernel(s shape, operations []string) []byte {
	whole := shape{s.bits/8*8 + 8, s.lanes}
	text := "define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {\nentry:\nbr label %round\nround:\n" +
		"%i = phi i32 [0, %entry], [%next, %round]\n"
	for i, name := range []string{"x", "y"} {
		text += fmt.Sprintf("%%at.%s = getelementptr [2 x [%d x i8]], ptr addrspace(1) %%in, i32 %%i, i32 %d\n", name, shapeSlot, i) +
			fmt.Sprintf("%%whole.%s = load $W, ptr addrspace(1) %%at.%[1]s, align 8\n%%%[1]s = trunc $W %%whole.%[1]s to $T\n", name)
	}
	text += "%count = urem $W %whole.y, " + whole.constant(s.bits) + "\n%n = trunc $W %count to $T\n%d = or $T %y, $1\n"
	for i, operation := range operations {
		operation += fmt.Sprintf("\n%%z = zext $T %%r to $W\n%%a = getelementptr [%d x [%d x i8]], ptr addrspace(1) %%out, i32 %%i, i32 %d\n", len(operations), shapeSlot, i)
		operation += "store $W %z, ptr addrspace(1) %a, align 8\n"
		text += regexp.MustCompile(`%[^xynid]\b`).ReplaceAllString(operation, fmt.Sprint("${0}", i))
	}
	text += fmt.Sprintf("%%next = add i32 %%i, 1\n%%more = icmp ult i32 %%next, %d\nbr i1 %%more, label %%round, label %%end\nend:\nret void\n}", shapeRounds)
	return []byte(strings.NewReplacer(
		"$T", s.String(), "$W", whole.String(), "$B", s.of("i1"), "$F", s.of("double"), "$E", fmt.Sprint("i", s.bits),
		"$I", fmt.Sprint("i", s.bits*max(s.lanes, 1)), "$L", fmt.Sprint(s.lanes), "$1", s.constant(1), "$3", whole.constant(3),
	).Replace(text))
}

var rareShapes = []shape{{1, 4}, {1, 0}, {2, 0}, {1, 5}, {7, 3}, {16, 1}, {32, 5}, {48, 0}, {63, 0}, {65, 0}, {128, 0}, {200, 0}, {80, 2}}

func TestRareIntegersAreValid(t *testing.T) {
	tools.Need(t, validator)
	for _, s := range rareShapes {
		if _, err := build(shapeKernel(s, operations(s)), toolchain.Options{Targets: []string{"spirv32"}}); err != nil {
			t.Errorf("%v: %v", s, err)
		}
	}
}

// TestRareIntegersAgreeWithAMDGPU holds one legaliser to the other.
func TestRareIntegersAgreeWithAMDGPU(t *testing.T) {
	tools.Need(t, validator)
	r, in := rand.New(rand.NewPCG(1, 2)), make([]byte, 2*shapeRounds*shapeSlot)
	for i := range in { // the early rounds have only runs of ones and zeros
		in[i] = [...]byte{0, 0xff, 0, 0xff, 1, 0x80, byte(r.Uint32())}[min(r.IntN(1+i/shapeSlot/2), 6)]
	}
	for _, s := range tools.Sample(rareShapes, 3) {
		t.Run(s.String(), func(t *testing.T) {
			all := operations(s)
			ir := shapeKernel(s, all)
			want := device.Linear("k", 1, 1, device.BufferOf(make([]byte, shapeRounds*len(all)*shapeSlot)...), device.BufferOf(in...))
			got := want.Clone()

			object, err := compile(bytes.Replace(ir, []byte("spir_"), []byte("amdgpu_"), 1), toolchain.Options{Targets: []string{"gfx1100"}})
			tools.Check(t, err)
			emulated, err := device.Emulate(object)
			tools.Check(t, err)
			tools.Check(t, emulated.Run(want))

			module, err := build(ir, toolchain.Options{Targets: []string{"spirv64"}, Level: toolchain.O0})
			tools.Check(t, err)
			tools.Check(t, (&opencl.Program{Module: module}).Run(got))
			for i := range shapeRounds * len(all) {
				if err := device.SameBytes(got.Args[0].Data[i*shapeSlot:][:shapeSlot], want.Args[0].Data[i*shapeSlot:][:shapeSlot]); err != nil {
					t.Errorf("round %d of\n%s\n%v", i/len(all), all[i%len(all)], err)
				}
			}
		})
	}
}
