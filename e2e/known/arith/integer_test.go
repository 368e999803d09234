package arith

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// edgeInts returns numbers of n bits: around zero, powers of two and the ends, and random ones.
func edgeInts(n int) (values []*big.Int) {
	for _, small := range []int64{0, 1, 2, 3, 7, 10, -1, -2, -7, int64(n - 1), int64(n / 2)} {
		values = append(values, wrap(big.NewInt(small), n))
	}
	for _, p := range []int{n - 1, 22, 24, 31, 32, 64} {
		for d := int64(-1); d <= 1 && p < n; d++ {
			values = append(values, wrap(new(big.Int).Add(power(p), big.NewInt(d)), n))
		}
	}
	random := rand.New(rand.NewPCG(1, uint64(n)))
	for i := range 14 {
		x := new(big.Int)
		for range 4 {
			x.Lsh(x, 64).Or(x, new(big.Int).SetUint64(random.Uint64()))
		}
		values = append(values, wrap(x, n).Rsh(wrap(x, n), uint(i%2*random.IntN(n))))
	}
	return values
}

// ints is the operands of an integer operation.
type ints struct {
	n       int
	x, y, z *big.Int
	sx, sy  *big.Int // as signed numbers
}

func num() *big.Int { return new(big.Int) }

func truth(b bool) *big.Int {
	if b {
		return big.NewInt(1)
	}
	return num()
}

// clamp returns the nearest number to x that n bits can hold.
func clamp(x *big.Int, n int, isSigned bool) *big.Int {
	low, end := num(), power(n)
	if isSigned {
		low, end = num().Neg(power(n-1)), power(n-1)
	}
	return slices.MinFunc([]*big.Int{slices.MaxFunc([]*big.Int{x, low}, (*big.Int).Cmp), num().Sub(end, big.NewInt(1))}, (*big.Int).Cmp)
}

func (a ints) shift(f func(by uint) *big.Int) *big.Int {
	if a.y.Cmp(big.NewInt(int64(a.n))) >= 0 {
		return nil
	}
	return f(uint(a.y.Uint64()))
}

func (a ints) divide(f func(z, x, y *big.Int) *big.Int, x, y *big.Int) *big.Int {
	if y.Sign() == 0 || x.Sign() < 0 && num().Quo(x, y).Cmp(power(a.n-1)) == 0 {
		return nil
	}
	return f(num(), x, y)
}

func (a ints) funnel(left bool) *big.Int {
	both, by := num().Or(num().Lsh(a.x, uint(a.n)), a.y), uint(num().Mod(a.z, big.NewInt(int64(a.n))).Uint64())
	if left {
		by = uint(a.n) - by
	}
	return both.Rsh(both, by)
}

// reversed reverses the order of groups of bits.
func (a ints) reversed(group int) *big.Int {
	r := num()
	for i := range a.n {
		r.SetBit(r, a.n-group-i/group*group+i%group, a.x.Bit(i))
	}
	return r
}

// intOps gives each operation's value; nil is poison. T is the operands' type.
var intOps = map[string]func(a ints) *big.Int{
	"add T %x, %y":  func(a ints) *big.Int { return num().Add(a.x, a.y) },
	"sub T %x, %y":  func(a ints) *big.Int { return num().Sub(a.x, a.y) },
	"mul T %x, %y":  func(a ints) *big.Int { return num().Mul(a.x, a.y) },
	"and T %x, %y":  func(a ints) *big.Int { return num().And(a.x, a.y) },
	"or T %x, %y":   func(a ints) *big.Int { return num().Or(a.x, a.y) },
	"udiv T %x, %y": func(a ints) *big.Int { return a.divide((*big.Int).Quo, a.x, a.y) },
	"urem T %x, %y": func(a ints) *big.Int { return a.divide((*big.Int).Rem, a.x, a.y) },
	"sdiv T %x, %y": func(a ints) *big.Int { return a.divide((*big.Int).Quo, a.sx, a.sy) },
	"srem T %x, %y": func(a ints) *big.Int { return a.divide((*big.Int).Rem, a.sx, a.sy) },
	"shl T %x, %y":  func(a ints) *big.Int { return a.shift(func(by uint) *big.Int { return num().Lsh(a.x, by) }) },
	"lshr T %x, %y": func(a ints) *big.Int { return a.shift(func(by uint) *big.Int { return num().Rsh(a.x, by) }) },
	"ashr T %x, %y": func(a ints) *big.Int { return a.shift(func(by uint) *big.Int { return num().Rsh(a.sx, by) }) },

	"icmp eq T %x, %y":  func(a ints) *big.Int { return truth(a.x.Cmp(a.y) == 0) },
	"icmp ne T %x, %y":  func(a ints) *big.Int { return truth(a.x.Cmp(a.y) != 0) },
	"icmp ult T %x, %y": func(a ints) *big.Int { return truth(a.x.Cmp(a.y) < 0) },
	"icmp uge T %x, %y": func(a ints) *big.Int { return truth(a.x.Cmp(a.y) >= 0) },
	"icmp sle T %x, %y": func(a ints) *big.Int { return truth(a.sx.Cmp(a.sy) <= 0) },
	"icmp sgt T %x, %y": func(a ints) *big.Int { return truth(a.sx.Cmp(a.sy) > 0) },

	"call T @llvm.abs.T(T %x, i1 0)":  func(a ints) *big.Int { return num().Abs(a.sx) },
	"call T @llvm.smin.T(T %x, T %y)": func(a ints) *big.Int { return slices.MinFunc([]*big.Int{a.sx, a.sy}, (*big.Int).Cmp) },
	"call T @llvm.umax.T(T %x, T %y)": func(a ints) *big.Int { return slices.MaxFunc([]*big.Int{a.x, a.y}, (*big.Int).Cmp) },
	"call T @llvm.ctlz.T(T %x, i1 0)": func(a ints) *big.Int { return big.NewInt(int64(a.n - a.x.BitLen())) },
	"call T @llvm.cttz.T(T %x, i1 0)": func(a ints) *big.Int { return big.NewInt(int64(num().Or(a.x, power(a.n)).TrailingZeroBits())) },
	"call T @llvm.ctpop.T(T %x)":      func(a ints) *big.Int { return big.NewInt(int64(strings.Count(a.x.Text(2), "1"))) },
	"call T @llvm.bitreverse.T(T %x)": func(a ints) *big.Int { return a.reversed(1) },
	"call T @llvm.bswap.T(T %x)":      func(a ints) *big.Int { return a.reversed(8) },

	"call i64 @llvm.scmp.i64.T(T %x, T %y)": func(a ints) *big.Int { return big.NewInt(int64(a.sx.Cmp(a.sy))) },
	"call T @llvm.fshl.T(T %x, T %y, T %z)": func(a ints) *big.Int { return a.funnel(true) },
	"call T @llvm.fshr.T(T %x, T %y, T %z)": func(a ints) *big.Int { return a.funnel(false) },
	"call T @llvm.fshl.T(T %x, T %x, T %y)": func(a ints) *big.Int { return ints{n: a.n, x: a.x, y: a.x, z: a.y}.funnel(true) },
	"call T @llvm.fshr.T(T %z, T %x, T %y)": func(a ints) *big.Int { return ints{n: a.n, x: a.z, y: a.x, z: a.y}.funnel(false) },

	"call T @llvm.ushl.sat.T(T %x, T %y)": func(a ints) *big.Int {
		return a.shift(func(by uint) *big.Int { return clamp(num().Lsh(a.x, by), a.n, false) })
	},
	"call T @llvm.sshl.sat.T(T %x, T %y)": func(a ints) *big.Int {
		return a.shift(func(by uint) *big.Int { return clamp(num().Lsh(a.sx, by), a.n, true) })
	},
}

// intOperation makes an operation whose result is the low bits of what want gives.
func intOperation(n int, body, result string, rows [][3]*big.Int, want func(ints) *big.Int) operation {
	t := fmt.Sprint("i", n)
	result = strings.ReplaceAll(result, "T", t)
	return operation{
		body: strings.ReplaceAll(body, "T", t), args: []string{t, t, t}, result: result, inputs: rows,
		judge: func(in [3]*big.Int, got *big.Int) string {
			w := want(ints{n, in[0], in[1], in[2], signed(in[0], n), signed(in[1], n)})
			if w == nil || wrap(w, bitsOf(result)).Cmp(got) == 0 {
				return ""
			}
			return fmt.Sprintf("want %#x", wrap(w, bitsOf(result)))
		},
	}
}

func tableOperation(n int, text string, rows [][3]*big.Int) operation {
	result := "T"
	if fields := strings.Fields(text); fields[0] == "icmp" {
		result = "i1"
	} else if fields[0] == "call" {
		result = fields[1]
	}
	return intOperation(n, "%r = "+text, result, rows, intOps[text])
}

func checkedOperations(n int, rows [][3]*big.Int) (ops []operation) {
	for name, exact := range map[string]func(z, x, y *big.Int) *big.Int{"add": (*big.Int).Add, "sub": (*big.Int).Sub, "mul": (*big.Int).Mul} {
		for _, sign := range []string{"s", "u"} {
			value := func(a ints) *big.Int {
				if sign == "s" {
					return exact(num(), a.sx, a.sy)
				}
				return exact(num(), a.x, a.y)
			}
			clamped := func(a ints) *big.Int { return clamp(value(a), n, sign == "s") }
			pair := "%p = call {T, i1} @llvm." + sign + name + ".with.overflow.T(T %x, T %y)\n%r = extractvalue {T, i1} %p, "
			ops = append(ops, intOperation(n, pair+"0", "T", rows, value),
				intOperation(n, pair+"1", "i1", rows, func(a ints) *big.Int { return truth(clamped(a).Cmp(value(a)) != 0) }))
			if name != "mul" {
				ops = append(ops, intOperation(n, "%r = call T @llvm."+sign+name+".sat.T(T %x, T %y)", "T", rows, clamped))
			}
		}
	}
	return ops
}

var widths = []int{1, 5, 8, 16, 22, 24, 32, 48, 64, 65, 128, 176}

func TestIntegers(t *testing.T) {
	for _, n := range widths {
		t.Run(fmt.Sprint("i", n), func(t *testing.T) {
			rows := cross(edgeInts(n), edgeInts(n))
			ops := checkedOperations(n, rows)
			for text := range intOps {
				if n%16 == 0 || !strings.Contains(text, "bswap") {
					ops = append(ops, tableOperation(n, text, rows))
				}
			}
			for _, wider := range []string{"i255", "i64", "i32"} {
				if bitsOf(wider) > n {
					ops = append(ops, intOperation(n, "%r = sext T %x to "+wider, wider, rows, func(a ints) *big.Int { return a.sx }))
				}
			}
			check(t, ops)
		})
	}
}

// TestConstantOperands covers division by multiplying, and what the compiler folds.
func TestConstantOperands(t *testing.T) {
	for _, n := range []int{8, 24, 32, 64, 128} {
		t.Run(fmt.Sprint("i", n), func(t *testing.T) {
			var ops []operation
			for i, y := range edgeInts(n) {
				xs := edgeInts(n)
				for _, x := range edgeInts(n) { // a division goes wrong first beside a multiple
					if y.Sign() != 0 {
						multiple := num().Mul(num().Quo(x, y), y)
						xs = append(xs, multiple, wrap(num().Sub(multiple, big.NewInt(1)), n))
					}
				}
				for text := range intOps {
					divides := strings.Contains(text, "div ") || strings.Contains(text, "rem ")
					shifts := strings.Contains(text, "sh") && y.Cmp(big.NewInt(int64(n))) < 0
					if !strings.Contains(text, "%y") || y.Sign() == 0 && divides || !shifts && (i+len(text))%8 != 0 && (!divides || n > 64) {
						continue
					}
					o := tableOperation(n, text, cross(xs, []*big.Int{y}))
					o.body = strings.ReplaceAll(o.body, "%y", signed(y, n).String())
					ops = append(ops, o)
				}
			}
			check(t, ops)
		})
	}
}
