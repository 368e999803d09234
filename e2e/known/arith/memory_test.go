package arith

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/toolchain"
)

// A place is 32 bytes of a work-item's own, at %p of type P.
type place struct{ name, pointer, setUp string }

const (
	inGlobal  = "%q = getelementptr i256, ptr addrspace(1) %out, i32 %row\n"
	inLocal   = "%item = and i32 %row, 31\n%q = getelementptr [3 x i256], ptr addrspace(3) @lds, i32 %item\n"
	inPrivate = "%q = alloca i256, align 32, addrspace(5)\n"
)

func direct(name, setUp string, space int) place {
	return place{name, fmt.Sprintf("ptr addrspace(%d)", space), strings.ReplaceAll(setUp, "%q", "%p")}
}

// generic hides where the pointer came from.
func generic(name, setUp string, space int) place {
	return place{name, "ptr", setUp + fmt.Sprintf(`%%cast = addrspacecast ptr addrspace(%d) %%q to ptr
%%p = call ptr asm "", "=v,0"(ptr %%cast)
`, space)}
}

var places = []place{
	direct("global", inGlobal, 1), direct("local", inLocal, 3), direct("private", inPrivate, 5),
	generic("generic global", inGlobal, 1), generic("generic local", inLocal, 3), generic("generic private", inPrivate, 5),
}

func (p place) code(text string) string { return p.setUp + strings.ReplaceAll(text, "P", p.pointer) }

// field returns x with n bits at a position replaced by y.
func field(x *big.Int, at, n int, y *big.Int) *big.Int {
	mask := num().Lsh(wrap(big.NewInt(-1), n), uint(at))
	return num().Or(num().AndNot(x, mask), num().Lsh(wrap(y, n), uint(at)))
}

func either(cond bool, x, y *big.Int) *big.Int {
	if cond {
		return x
	}
	return y
}

var atomicOps = map[string]func(a ints) *big.Int{
	"xchg": func(a ints) *big.Int { return a.y },
	"add":  intOps["add T %x, %y"], "sub": intOps["sub T %x, %y"], "or": intOps["or T %x, %y"],
	"min": intOps["call T @llvm.smin.T(T %x, T %y)"], "umax": intOps["call T @llvm.umax.T(T %x, T %y)"],
	"nand":      func(a ints) *big.Int { return num().Not(num().And(a.x, a.y)) },
	"uinc_wrap": func(a ints) *big.Int { return either(a.x.Cmp(a.y) >= 0, num(), num().Add(a.x, power(0))) },
	"udec_wrap": func(a ints) *big.Int {
		return either(a.x.Sign() == 0 || a.x.Cmp(a.y) > 0, a.y, num().Sub(a.x, power(0)))
	},
	"usub_cond": func(a ints) *big.Int { return either(a.x.Cmp(a.y) >= 0, num().Sub(a.x, a.y), a.x) },
	"usub_sat":  func(a ints) *big.Int { return clamp(num().Sub(a.x, a.y), a.n, false) },
	"cmpxchg":   func(a ints) *big.Int { return either(a.x.Cmp(a.y) == 0, a.z, a.x) },
}

// TestAtomics checks the old value, the new one, and the bytes around it.
func TestAtomics(t *testing.T) {
	background := big.NewInt(0x0123456789abcdef)
	for _, p := range places {
		t.Run(p.name, func(t *testing.T) {
			var ops []operation
			for _, n := range []int{8, 16, 32, 64} {
				for name, want := range atomicOps {
					atomic := "%old = atomicrmw " + name + " P %at, T %y monotonic" + []string{"", ", !amdgpu.no.remote.memory !2"}[len(name)%2]
					if name == "cmpxchg" {
						atomic = "%pair = cmpxchg P %at, T %y, T %z seq_cst monotonic\n%old = extractvalue {T, i1} %pair, 0"
					}
					body := p.code(fmt.Sprintf(`store i64 %d, P %%p
%%at = getelementptr i8, P %%p, i32 %d
store T %%x, P %%at
%s
%%after = getelementptr i8, P %%p, i32 8
store i64 0, P %%after
store T %%old, P %%after
%%r = load i128, P %%p`, background, 8-n/8, atomic))
					ops = append(ops, intOperation(n, body, "i128", sample(cross(edgeInts(n)[:12], edgeInts(n)[:12]), 30), func(a ints) *big.Int {
						return field(field(background, 64-n, n, want(a)), 64, n, a.x)
					}))
				}
			}
			for _, f := range []format{formats["half"], formats["bfloat"], formats["float"], formats["double"]} {
				for name, want := range map[string]func(x, y float64) float64{"fsub": exactOps["fsub T %x, %y"], "fmaximum": greatest} {
					o := f.operation(p.code("store T %x, P %p\n%old = atomicrmw "+name+" P %p, T %y monotonic\n%r = load T, P %p"), 0, want)
					o.inputs = sample(o.inputs, 30)
					ops = append(ops, o)
				}
			}
			check(t, ops)
		})
	}
}

// shapes are types of awkward layout, by width.
var shapes = []struct {
	name string
	bits int
}{
	{"<8 x i1>", 8}, {"<3 x i8>", 24}, {"<2 x i12>", 24}, {"<5 x i8>", 40}, {"<3 x half>", 48}, {"<2 x i24>", 48},
	{"<3 x bfloat>", 48}, {"double", 64}, {"i72", 72}, {"<3 x float>", 96}, {"<2 x i48>", 96}, {"<7 x i16>", 112},
	{"<16 x i8>", 128}, {"<2 x i72>", 144}, {"<3 x i64>", 192},
}

func identity(a ints) *big.Int { return a.x }

func TestLoadsAndStores(t *testing.T) {
	for _, p := range places {
		t.Run(p.name, func(t *testing.T) {
			var ops []operation
			for _, shape := range shapes {
				for _, align := range []int{1, 2, 4, 8} {
					ops = append(ops, intOperation(shape.bits, p.code(fmt.Sprintf(`store i256 -1, P %%p, align 16
%%at = getelementptr i8, P %%p, i32 %[2]d
%%v = bitcast T %%x to %[1]s
store volatile %[1]s %%v, P %%at, align %[2]d
%%w = load volatile %[1]s, P %%at, align %[2]d
store %[1]s %%w, P %%p, align %[2]d
%%r = load i248, P %%p, align 16`, shape.name, align)), "i248", sample(cross(edgeInts(shape.bits), []*big.Int{num()}), 6), func(a ints) *big.Int {
						return field(field(wrap(big.NewInt(-1), 256), 8*align, a.n, a.x), 0, a.n, a.x)
					}))
				}
			}
			check(t, ops)
		})
	}
}

func TestCalls(t *testing.T) {
	var ops []operation
	for i, shape := range shapes {
		// The second aggregate is too large for the registers, both ways.
		for j, aggregate := range []string{"{i1, S, i16}", "{[33 x i8], S, i16}"} {
			expand := strings.NewReplacer("S", shape.name, "F", fmt.Sprintf("@f%d.%d", i, j)).Replace
			text := func(s string) string { return expand(strings.ReplaceAll(s, "A", aggregate)) }
			o := intOperation(shape.bits, text(`%v = bitcast T %x to S
%slot = alloca S, addrspace(5)
store S %v, ptr addrspace(5) %slot
%a = insertvalue A zeroinitializer, S %v, 1
%b = call A F(i8 signext -3, A %a, ptr addrspace(5) byval(S) %slot)
%w = extractvalue A %b, 1
%kept = load T, ptr addrspace(5) %slot, align 1
%got = bitcast S %w to T
%r = and T %got, %kept`), "T", cross(edgeInts(shape.bits), []*big.Int{num()}), identity)
			o.support = text(`define internal A F(i8 signext %c, A %a, ptr addrspace(5) byval(S) %p) noinline {
%copy = load S, ptr addrspace(5) %p
store volatile S zeroinitializer, ptr addrspace(5) %p
%b = insertvalue A poison, S %copy, 1
%ok = icmp eq i8 %c, -3
%r = select i1 %ok, A ` + []string{"%a", "%b"}[i%2] + `, A zeroinitializer
ret A %r
}
`)
			ops = append(ops, o)
		}
	}
	check(t, ops)
}

// TestDynamicStack gives each lane two arrays of its own size, three times
// over, with a call between filling and reading them.
func TestDynamicStack(t *testing.T) {
	o := intOperation(8, `%n = and i8 %x, 15
%count = add i8 %n, 1
br label %loop
loop:
%round = phi i8 [0, %0], [%next, %loop]
%sum = phi i8 [0, %0], [%r, %loop]
%saved = call ptr addrspace(5) @llvm.stacksave.p5()
%a = alloca i32, i8 %count, align 64, addrspace(5)
%b = alloca i8, i8 %count, addrspace(5)
%c = alloca i8, addrspace(5)
%last = getelementptr i32, ptr addrspace(5) %a, i8 %n
store volatile i8 %y, ptr addrspace(5) %last
store volatile i8 %z, ptr addrspace(5) %c
call void @llvm.memset.p5.i8(ptr addrspace(5) %b, i8 -1, i8 %count, i1 1)
call void @scribble()
%kept = load volatile i8, ptr addrspace(5) %last
%fixed = load volatile i8, ptr addrspace(5) %c
call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
%both = add i8 %kept, %fixed
%r = add i8 %sum, %both
%next = add i8 %round, 1
%again = icmp ult i8 %next, 3
br i1 %again, label %loop, label %done
done:`, "T", cross(edgeInts(8), edgeInts(8)), func(a ints) *big.Int { return num().Mul(num().Add(a.y, a.z), big.NewInt(3)) })
	o.support = `define internal void @scribble() noinline {
%p = alloca i256, addrspace(5)
store volatile i256 0, ptr addrspace(5) %p
ret void
}
`
	check(t, []operation{o}, allTargets...)
}

func TestAliases(t *testing.T) {
	o := intOperation(32, "%a = call T @other(T %x)\n%b = load T, ptr addrspace(1) @second\n%r = add T %a, %b", "T",
		cross(edgeInts(32), []*big.Int{num()}), func(a ints) *big.Int { return num().Sub(big.NewInt(7), a.x) })
	o.support = `@table = addrspace(1) global [2 x i32] [i32 5, i32 7]
@inner = internal alias i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i32 4)
@second = alias i32, ptr addrspace(1) @inner
@other = alias i32 (i32), ptr @negate
define i32 @negate(i32 %x) noinline {
%r = sub i32 0, %x
ret i32 %r
}
`
	check(t, []operation{o})
}

func TestVectors(t *testing.T) {
	var ops []operation
	for _, v := range []struct{ lanes, bits int }{{8, 1}, {4, 8}, {3, 16}, {5, 12}, {4, 32}, {2, 64}, {2, 72}} {
		n := v.lanes * v.bits
		expand := strings.NewReplacer("V", fmt.Sprintf("<%d x i%d>", v.lanes, v.bits), "E", fmt.Sprint("i", v.bits),
			"N", fmt.Sprint(v.lanes), "M", fmt.Sprintf("v%di%d", v.lanes, v.bits)).Replace
		lane := func(x *big.Int, i int) *big.Int { return wrap(num().Rsh(x, uint(i*v.bits)), v.bits) }
		index := func(a ints) int { return int(num().Mod(a.y, big.NewInt(int64(v.lanes))).Int64()) }
		add := func(text, result string, want func(ints) *big.Int) {
			body := expand("%v = bitcast T %x to V\n%i = urem T %y, N\n" + text)
			ops = append(ops, intOperation(n, body, expand(result), cross(edgeInts(n), edgeInts(n)), want))
		}
		add("%r = extractelement V %v, T %i", "E", func(a ints) *big.Int { return lane(a.x, index(a)) })
		add("%e = trunc T %z to E\n%w = insertelement V %v, E %e, T %i\n%r = bitcast V %w to T", "T",
			func(a ints) *big.Int { return field(a.x, index(a)*v.bits, v.bits, a.z) })
		add("%r = call E @llvm.vector.reduce.umax.M(V %v)", "E", func(a ints) *big.Int {
			most := num()
			for i := range v.lanes {
				most = either(lane(a.x, i).Cmp(most) > 0, lane(a.x, i), most)
			}
			return most
		})
		add("%w = bitcast T %z to V\n%s = sub V %v, %w\n%r = bitcast V %s to T", "T", func(a ints) *big.Int {
			r := num()
			for i := range v.lanes {
				r = field(r, i*v.bits, v.bits, num().Sub(lane(a.x, i), lane(a.z, i)))
			}
			return r
		})
	}
	check(t, ops)
}

// transferKernel runs a call on a copy of the buffer, in a space.
func transferKernel(name string, space int, call string) string {
	storage := map[int]string{
		1: "%p = getelementptr i8, ptr addrspace(1) %buffer, i32 0",
		3: "%p = getelementptr i8, ptr addrspace(3) @lds, i32 0",
		5: "%p = alloca [768 x i8], align 16, addrspace(5)",
	}[space]
	return strings.ReplaceAll(fmt.Sprintf(`define amdgpu_kernel void @%s(ptr addrspace(1) %%buffer, i32 %%n) {
%s
%%before = load volatile [12 x <16 x i32>], ptr addrspace(1) %%buffer, align 16
store volatile [12 x <16 x i32>] %%before, P %%p, align 16
%s
%%after = load volatile [12 x <16 x i32>], P %%p, align 16
store volatile [12 x <16 x i32>] %%after, ptr addrspace(1) %%buffer, align 16
ret void
}
`, name, storage, call), "P", fmt.Sprintf("ptr addrspace(%d)", space))
}

func TestTransfers(t *testing.T) {
	type transfer struct {
		name            string
		to, from, align int
	}
	transfers := []transfer{
		{"memcpy", 1, 383, 1}, {"memcpy", 384, 16, 16}, {"memset", 3, 0, 1}, {"memset", 4, 0, 4},
		{"memmove", 4, 8, 4}, {"memmove", 8, 4, 4}, {"memmove", 3, 2, 1}, {"memmove", 2, 4, 2},
	}
	for _, space := range []int{1, 3, 5} {
		text, lengths := prelude, []string{"0", "13", "100", "301", "%n"}
		for i, tr := range transfers {
			for j, length := range lengths {
				source, suffix := fmt.Sprintf("P align %d %%from", tr.align), fmt.Sprintf(".p%d.p%[1]d", space)
				if tr.name == "memset" {
					source, suffix = "i8 -91", fmt.Sprintf(".p%d", space)
				}
				text += transferKernel(fmt.Sprintf("k%d.%d", i, j), space, fmt.Sprintf(`%%to = getelementptr i8, P %%p, i32 %d
%%from = getelementptr i8, P %%p, i32 %d
call void @llvm.%s%s.i32(P align %d %%to, %s, i32 %s, i1 0)`, tr.to, tr.from, tr.name, suffix, tr.align, source, length))
			}
		}
		program := compile(t, []byte(text), "gfx1100", toolchain.O2)
		for i, tr := range transfers {
			for j, n := range []int{0, 13, 100, 301, 0, 5, 32, 77} {
				got := make([]byte, 768)
				for k := range got {
					got[k] = byte(k*7 + k>>8)
				}
				want := bytes.Clone(got)
				if copy(want[tr.to:][:n], want[tr.from:]); tr.name == "memset" {
					copy(want[tr.to:], bytes.Repeat([]byte{256 - 91}, n))
				}
				err := program.Run(&device.Launch{
					Kernel: fmt.Sprintf("k%d.%d", i, min(j, len(lengths)-1)), Dims: 1, Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1},
					Args: []device.Arg{{Kind: device.Buffer, Data: got}, {Data: []byte{byte(n), 0, 0, 0}}},
				})
				if err == nil {
					err = device.SameBytes(got, want)
				}
				if err != nil {
					t.Errorf("%+v of %d bytes in space %d: %v", tr, n, space, err)
				}
			}
		}
	}
}
