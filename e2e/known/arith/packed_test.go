package arith

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
)

// inLanes makes an operation on vectors of three 16-bit lanes, two packed and
// one alone, of the scalar one that judges each lane. In text, the vectors are
// %a, %b and %c, of type V.
func inLanes(scalar operation, text string) operation {
	const lanes = 3
	element := scalar.args[0]
	vector := fmt.Sprintf("<%d x %s>", lanes, element)
	suffix := fmt.Sprintf(".v%d%s(", lanes, strings.NewReplacer("half", "f16", "bfloat", "bf16").Replace(element))
	o := operation{args: []string{"i48", "i48", "i48"}, result: "i48"}
	o.body = strings.NewReplacer(".V(", suffix, "V", vector).Replace(
		"%a = bitcast i48 %x to V\n%b = bitcast i48 %y to V\n%c = bitcast i48 %z to V\n" + text + "\n%r = bitcast V %s to i48")
	for i := range scalar.inputs {
		row := [3]*big.Int{num(), num(), num()}
		for lane := range lanes {
			for n, x := range scalar.inputs[(i+37*lane)%len(scalar.inputs)] {
				row[n] = field(row[n], 16*lane, 16, x)
			}
		}
		o.inputs = append(o.inputs, row)
	}
	o.inputs = sample(o.inputs, 100)
	o.judge = func(in [3]*big.Int, got *big.Int) string {
		for lane := range lanes {
			of := func(x *big.Int) *big.Int { return wrap(num().Rsh(x, uint(16*lane)), 16) }
			if fault := scalar.judge([3]*big.Int{of(in[0]), of(in[1]), of(in[2])}, of(got)); fault != "" {
				return fmt.Sprintf("lane %d: %s", lane, fault)
			}
		}
		return ""
	}
	return o
}

func TestPackedIntegers(t *testing.T) {
	rows := cross(edgeInts(16), edgeInts(16))
	vectorise := strings.NewReplacer("i16", "V", "%x", "%a", "%y", "%b", "%z", "%c", "%r", "%s").Replace
	var ops []operation
	for _, text := range []string{
		"add T %x, %y", "sub T %x, %y", "mul T %x, %y", "or T %x, %y", "shl T %x, %y", "lshr T %x, %y", "ashr T %x, %y",
		"call T @llvm.smin.T(T %x, T %y)", "call T @llvm.umax.T(T %x, T %y)",
	} {
		o := tableOperation(16, text, rows)
		ops = append(ops, inLanes(o, vectorise(o.body)))
	}
	for _, o := range checkedOperations(16, rows) {
		if strings.Contains(o.body, ".sat.") {
			ops = append(ops, inLanes(o, vectorise(o.body)))
		}
	}
	for _, c := range []int64{1, -1, 64, 0x3c00, 0x3f80, 1000} {
		o := intOperation(16, "", "T", rows, func(a ints) *big.Int { return num().Add(a.x, big.NewInt(c)) })
		ops = append(ops, inLanes(o, fmt.Sprintf("%%s = add V %%a, splat (i16 %d)", c)),
			inLanes(o, fmt.Sprintf("%%t = add V %%a, <i16 %[1]d, i16 0, i16 0>\n%%s = add V %%t, <i16 0, i16 %[1]d, i16 %[1]d>", c)))
	}
	check(t, ops, allTargets...)
}

func TestPackedFloats(t *testing.T) {
	const swap = "shufflevector V %%%s, V poison, <3 x i32> <i32 %s>"
	shuffle := func(name, from, mask string) string { return "%" + name + " = " + fmt.Sprintf(swap, from, mask) + "\n" }
	var ops []operation
	for _, f := range []format{formats["half"], formats["bfloat"]} {
		for text, want := range map[string]func(x, y float64) float64{
			"%s = fadd V %a, %b":                         func(x, y float64) float64 { return x + y },
			"%s = fsub V %a, %b":                         func(x, y float64) float64 { return x - y },
			"%n = fneg V %a\n%s = fmul V %n, %b":         func(x, y float64) float64 { return -x * y },
			"%s = call V @llvm.fabs.V(V %a)":             unary(math.Abs),
			"%s = call V @llvm.minnum.V(V %a, V %b)":     number(least),
			"%s = call V @llvm.maxnum.V(V %a, V %b)":     number(greatest),
			"%s = call V @llvm.canonicalize.V(V %a)":     func(x, _ float64) float64 { return x },
			"%s = fmul V %a, splat (" + f.name + " 2.0)": func(x, _ float64) float64 { return 2 * x },
			"%s = fmul V %a, splat (" + f.name + " 3.0)": func(x, _ float64) float64 { return 3 * x },
			shuffle("p", "a", "1, i32 0, i32 2") + shuffle("q", "b", "1, i32 0, i32 2") +
				"%t = fsub V %p, %q\n" + shuffle("s", "t", "1, i32 0, i32 2"): func(x, y float64) float64 { return x - y },
			shuffle("p", "a", "2, i32 1, i32 0") + shuffle("q", "b", "2, i32 1, i32 0") +
				"%t = fsub V %p, %q\n" + shuffle("s", "t", "2, i32 1, i32 0"): func(x, y float64) float64 { return x - y },
		} {
			ops = append(ops, inLanes(f.operation("%y", 0, want), text))
		}
	}
	fused := formats["half"].operation("%y", 0, func(x, y float64) float64 { return math.FMA(-x, y, x) })
	ops = append(ops, inLanes(fused, "%m = fmul contract V %a, %b\n%s = fsub contract V %a, %m"))
	check(t, ops, allTargets...)
}

// TestPackedPhis swaps the lanes of a vector an odd number of times.
func TestPackedPhis(t *testing.T) {
	var ops []operation
	for _, element := range []string{"i16", "half", "bfloat"} {
		ops = append(ops, intOperation(32, strings.ReplaceAll(`%a = bitcast T %x to V
%few = and T %y, 2
br label %loop
loop:
%v = phi V [%a, %0], [%w, %loop], [%w, %loop]
%left = phi T [%few, %0], [%next, %loop], [%next, %loop]
%w = shufflevector V %v, V poison, <2 x i32> <i32 1, i32 0>
%next = sub T %left, 1
switch T %left, label %done [T 1, label %loop T 2, label %loop]
done:
%r = bitcast V %w to T`, "V", "<2 x "+element+">"), "T", cross(edgeInts(32), edgeInts(32)), func(a ints) *big.Int { return a.reversed(16) }))
	}
	check(t, ops)
}

// TestPackedAtomics covers the instruction on the targets that have it, and the loop on the rest.
func TestPackedAtomics(t *testing.T) {
	var ops []operation
	for _, p := range places[:4] {
		for _, f := range []format{formats["half"], formats["bfloat"]} {
			pair := func(x, y float64) *big.Int {
				return num().SetUint64(f.encode(big.NewFloat(y))<<16 | f.encode(big.NewFloat(x)))
			}
			ops = append(ops, intOperation(32, strings.ReplaceAll(p.code(`store T %x, P %p
%v = bitcast T %y to V
%old = atomicrmw fadd P %p, V %v syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !2
%r = load T, P %p`), "V", "<2 x "+f.name+">"), "T", [][3]*big.Int{{pair(1.5, -8), pair(2, 0.5), num()}},
				func(ints) *big.Int { return pair(3.5, -7.5) }))
		}
		for _, name := range []string{"usub_cond", "usub_sat"} {
			body := p.code("store T %x, P %p\n%old = atomicrmw " + name + " P %p, T %y monotonic, !amdgpu.no.remote.memory !2\n%r = load T, P %p")
			ops = append(ops, intOperation(32, body, "T", sample(cross(edgeInts(32), edgeInts(32)), 30), atomicOps[name]))
		}
	}
	check(t, ops, allTargets...)
}
