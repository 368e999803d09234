// Package arith holds wavec's code for single operations to Go's math and
// math/big, at the edges of every type. The compiler and the emulator could
// share a mistake; these references share nothing with either.
package arith

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	slotBytes = 32 // of each operand and result
	slotType  = "i256"
	groupSize = 32
)

// An operation is IR that computes %r from %x, %y and %z.
type operation struct {
	body    string
	support string   // functions that it calls
	args    []string // their types
	result  string
	flushes string // the attributes that flush denormals, if any
	// inherits moves the body to a function whose denormal mode is its caller's.
	inherits bool
	// Of the inputs a sample is run, and of the corners all.
	inputs, corners [][3]*big.Int
	// judge returns what is wrong with a result, or "".
	judge func(in [3]*big.Int, got *big.Int) string
}

func bitsOf(t string) (n int) {
	if f, ok := formats[t]; ok {
		return f.bits()
	}
	if _, err := fmt.Sscanf(t, "i%d", &n); err != nil {
		panic(t)
	}
	return n
}

// kernel applies the operation to the row that the intrinsic "index" names.
// Operands are cut from wider ones, so that narrow types have rubbish above them.
func (o *operation) kernel(name, index string) string {
	var b strings.Builder
	body := o.body
	if o.inherits {
		params := fmt.Sprintf("%s @%s.body(%s %%x, %s %%y)", o.result, name, o.args[0], o.args[1])
		fmt.Fprintf(&b, "define internal %s noinline \"denormal-fp-math\"=\"dynamic\" {\n%s\nret %s %%r\n}\n", params, body, o.result)
		fmt.Fprintf(&b, "define amdgpu_kernel void @%s.other() \"denormal-fp-math\"=\"preserve-sign\" { ret void }\n", name)
		body = "%r = call " + params
	}
	fmt.Fprintf(&b, "define amdgpu_kernel void @%s(ptr addrspace(1) noalias %%out, ptr addrspace(1) noalias readonly %%in) ", name)
	b.WriteString(o.flushes)
	fmt.Fprintf(&b, "{\n%%row = call i32 @%s()\n", index)
	for i, t := range o.args {
		fmt.Fprintf(&b, `%%%[1]c.at = getelementptr [3 x %[4]s], ptr addrspace(1) %%in, i32 %%row, i32 %[2]d
%%%[1]c.slot = load %[4]s, ptr addrspace(1) %%%[1]c.at
%%%[1]c.bits = trunc %[4]s %%%[1]c.slot to i%[5]d
%%%[1]c = bitcast i%[5]d %%%[1]c.bits to %[3]s
`, 'x'+i, i, t, slotType, bitsOf(t))
	}
	fmt.Fprintf(&b, `%[1]s
%%r.bits = bitcast %[2]s %%r to i%[3]d
%%r.slot = zext i%[3]d %%r.bits to %[4]s
%%r.at = getelementptr %[4]s, ptr addrspace(1) %%out, i32 %%row
store %[4]s %%r.slot, ptr addrspace(1) %%r.at
ret void
}
`, body, o.result, bitsOf(o.result), slotType)
	return b.String()
}

const prelude = `target datalayout = "e-p3:32:32-p5:32:32-A5-G1"
target triple = "amdgcn-amd-amdhsa"
define internal i32 @lane() alwaysinline {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 32
  %row = add i32 %first, %item
  ret i32 %row
}
@lds = internal addrspace(3) global [32 x [3 x i256]] poison, align 32
!0 = !{float 1.0}
!1 = !{float 2.5}
!2 = !{}
`

// module has two kernels for each operation: on vector and on scalar registers.
func module(ops []operation) []byte {
	text := []byte(prelude)
	for i := range ops {
		text = append(text, ops[i].support...)
		text = append(text, ops[i].kernel(fmt.Sprint("divergent", i), "lane")...)
		text = append(text, ops[i].kernel(fmt.Sprint("uniform", i), "llvm.amdgcn.workgroup.id.x")...)
	}
	return text
}

func compile(t *testing.T, ir []byte, target string, level toolchain.Level) *device.Emulated {
	t.Helper()
	object, err := toolchain.Compile([]toolchain.Input{{Name: "test.ll", Data: ir}},
		toolchain.Options{Targets: []string{target}, Level: level, Check: true})
	if err != nil {
		t.Fatal(err)
	}
	return emulate(t, object)
}

func emulate(t *testing.T, object []byte) *device.Emulated {
	t.Helper()
	program, err := device.Emulate(object)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// run returns a kernel's result for each row.
func (o *operation) run(program device.Program, kernel string, rows [][3]*big.Int, group int) ([]*big.Int, error) {
	n := (len(rows) + group - 1) / group * group
	in, out := make([]byte, 3*slotBytes*n), make([]byte, slotBytes*n)
	for row := range n {
		for i, t := range o.args {
			rubbish := new(big.Int).Lsh(big.NewInt(int64(row)*0x9e3779b97f+0x5a5a5a5a5b), uint(bitsOf(t)))
			slot := in[(3*row+i)*slotBytes:][:slotBytes]
			wrap(rubbish.Or(rubbish, rows[row%len(rows)][i]), 8*slotBytes).FillBytes(slot)
			slices.Reverse(slot)
		}
	}
	err := program.Run(&device.Launch{
		Kernel: kernel, Dims: 1, Global: [3]int{n, 1, 1}, Local: [3]int{group, 1, 1},
		Args: []device.Arg{{Kind: device.Buffer, Data: out}, {Kind: device.Buffer, Data: in}},
	})
	results := make([]*big.Int, len(rows))
	for row := range results {
		slot := out[row*slotBytes:][:slotBytes]
		slices.Reverse(slot)
		results[row] = new(big.Int).SetBytes(slot)
	}
	return results, err
}

// sample returns about n rows, evenly spread.
func sample(rows [][3]*big.Int, n int) (some [][3]*big.Int) {
	if tools.Full() {
		n *= 4
	}
	for i := 0; i < len(rows); i += len(rows)/n | 1 {
		some = append(some, rows[i])
	}
	return some
}

var allTargets = []string{"gfx1100", "gfx90a", "gfx942", "gfx1030", "gfx1200", "gfx1250"}

// check runs the operations on the given targets, or else on gfx1100. A full
// run takes all targets and both levels.
func check(t *testing.T, ops []operation, targets ...string) {
	t.Helper()
	if targets == nil {
		targets = allTargets[:1]
	}
	levels := []toolchain.Level{toolchain.O2}
	if tools.Full() {
		levels, targets = append(levels, toolchain.O0), allTargets
	}
	for _, target := range targets {
		for _, level := range levels {
			for some := range slices.Chunk(ops, 4) { // each run loads the whole object
				program := compile(t, module(some), target, level)
				for i, o := range some {
					o.check(t, target, program, fmt.Sprint("divergent", i), append(sample(o.inputs, 400), o.corners...), groupSize)
					o.check(t, target, program, fmt.Sprint("uniform", i), sample(o.inputs, 12), 1)
				}
			}
		}
	}
}

func (o *operation) check(t *testing.T, target string, program device.Program, kernel string, rows [][3]*big.Int, group int) {
	t.Helper()
	results, err := o.run(program, kernel, rows, group)
	if err != nil {
		t.Errorf("%s %s: %s: %v", target, kernel, o.body, err)
		return
	}
	for row, got := range results {
		if fault := o.judge(rows[row], got); fault != "" {
			t.Errorf("%s %s: %s %s of %#x gives %#x: %s", target, kernel, o.body, o.flushes, rows[row][:len(o.args)], got, fault)
			return
		}
	}
}

// wrap returns the low n bits of x.
func wrap(x *big.Int, n int) *big.Int { return new(big.Int).Mod(x, power(n)) }

func power(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func signed(x *big.Int, n int) *big.Int {
	if x.Bit(n-1) == 0 {
		return x
	}
	return new(big.Int).Sub(x, power(n))
}

// cross returns every pair of xs and ys, with some third value.
func cross(xs, ys []*big.Int) (rows [][3]*big.Int) {
	for i, x := range xs {
		for j, y := range ys {
			rows = append(rows, [3]*big.Int{x, y, xs[(5*i+j)%len(xs)]})
		}
	}
	return rows
}
