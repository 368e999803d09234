package arith

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A format is a binary floating-point type.
type format struct {
	name, suffix       string
	exponent, fraction int // bits
	flushes            bool
	// inherits puts operations in a function whose mode is "dynamic", among kernels of both modes.
	inherits bool
}

var formats = map[string]format{
	"half":   {name: "half", suffix: "f16", exponent: 5, fraction: 10},
	"bfloat": {name: "bfloat", suffix: "bf16", exponent: 8, fraction: 7},
	"float":  {name: "float", suffix: "f32", exponent: 8, fraction: 23},
	"double": {name: "double", suffix: "f64", exponent: 11, fraction: 52},
}

var modes = []format{formats["half"], formats["bfloat"], formats["float"], flushed("float"), formats["double"], flushed("half"), flushed("double"), flushed("bfloat")}

func flushed(name string) format {
	f := formats[name]
	f.flushes = true
	return f
}

func (f format) inherited() format {
	f.inherits = true
	return f
}

func (f format) String() string { return fmt.Sprint(f.name, "/flush=", f.flushes) }

// targets returns all of them for the modes that no other suite has.
func (f format) targets() []string {
	if f.flushes && f.name != "float" && !f.inherits {
		return allTargets
	}
	return nil
}

func (f format) bits() int   { return 1 + f.exponent + f.fraction }
func (f format) bias() int   { return 1<<(f.exponent-1) - 1 }
func (f format) inf() uint64 { return (1<<f.exponent - 1) << f.fraction }

// flushing returns the attributes that flush f's denormals, if it flushes, and no others.
func (f format) flushing() string {
	switch {
	case !f.flushes:
		return ""
	case f.name == "float" || f.name == "bfloat": // which is computed as a float
		return `"denormal-fp-math-f32"="preserve-sign,preserve-sign"`
	}
	return `"denormal-fp-math"="preserve-sign,preserve-sign" "denormal-fp-math-f32"="ieee,ieee"`
}

func (f format) decode(bits uint64) float64 {
	size := bits &^ (1 << (f.bits() - 1))
	exponent, fraction := int(size>>f.fraction), size&(1<<f.fraction-1)
	x := math.Ldexp(float64(fraction|1<<f.fraction), exponent-f.bias()-f.fraction)
	switch {
	case size > f.inf():
		return math.NaN()
	case size == f.inf():
		x = math.Inf(1)
	case exponent == 0 && f.flushes:
		x = 0
	case exponent == 0:
		x = math.Ldexp(float64(fraction), 1-f.bias()-f.fraction)
	}
	if size != bits {
		return -x
	}
	return x
}

// encode rounds to nearest, ties to even.
func (f format) encode(x *big.Float) uint64 {
	var size uint64
	if x.IsInf() {
		size = f.inf()
	} else if x.Sign() != 0 {
		exponent := max(x.MantExp(nil)-1, 1-f.bias())
		units := new(big.Float).SetMantExp(new(big.Float).Abs(x), f.fraction-exponent)
		whole, _ := units.Uint64()
		rest := new(big.Float).SetPrec(x.Prec()+64).Sub(units, new(big.Float).SetUint64(whole))
		if c := rest.Cmp(big.NewFloat(0.5)); c > 0 || c == 0 && whole&1 == 1 {
			whole++
		}
		size = min(uint64(min(exponent, f.bias()+1)+f.bias()-1)<<f.fraction+whole, f.inf())
	}
	if x.Signbit() {
		size |= 1 << (f.bits() - 1)
	}
	return size
}

// corners returns both signs of zero, one, infinity, both NaNs, and the ends of the denormal and normal ranges.
func (f format) corners() []*big.Int {
	one := uint64(1) << f.fraction
	return f.bothSigns(0, 1, one-1, one, f.encode(big.NewFloat(1)), f.inf()-1, f.inf(), f.inf()+1, f.inf()+one/2)
}

func (f format) bothSigns(sizes ...uint64) (values []*big.Int) {
	for _, size := range sizes {
		values = append(values, new(big.Int).SetUint64(size), new(big.Int).SetUint64(size|1<<(f.bits()-1)))
	}
	return values
}

// edges returns zeros, denormals, the ends of the range, halfway cases, NaNs and random numbers.
func (f format) edges() []*big.Int {
	one := uint64(1) << f.fraction
	sizes := []uint64{0, 1, 3, one - 1, one, one + 1, 3 * one, f.inf() - one, f.inf() - 1, f.inf(), f.inf() + 1, f.inf() + one/2}
	for _, x := range []float64{0.5, 1, 1.5, 2.5, 3, 10, 88.5, 127, 140, 255.5, 65520, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p100, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40} {
		sizes = append(sizes, f.encode(big.NewFloat(x)))
	}
	sizes = append(sizes, f.encode(big.NewFloat(0.5))-1, f.encode(big.NewFloat(1))-1, f.encode(big.NewFloat(0x1p63))-1)
	random := rand.New(rand.NewPCG(2, uint64(f.fraction)))
	for range 8 {
		sizes = append(sizes, random.Uint64N(f.inf()), f.encode(big.NewFloat(random.ExpFloat64()*8)))
	}
	return f.bothSigns(sizes...)
}

// differs says how got misses the rounded want by more than ulps. Where
// denormals flush, either they or zero will do.
func (f format) differs(got uint64, want float64, ulps uint64) string {
	if math.IsNaN(want) || math.IsNaN(f.decode(got)) {
		if math.IsNaN(want) == math.IsNaN(f.decode(got)) {
			return ""
		}
		return fmt.Sprint("want ", want)
	}
	bits, sign := f.encode(big.NewFloat(want)), uint64(1)<<(f.bits()-1)
	isFlushed := f.flushes && bits&^sign <= 1<<f.fraction+ulps && got == bits&sign
	if isFlushed || max(got, bits)-min(got, bits) <= ulps || ulps > 0 && (got|bits)&^sign == 0 {
		return ""
	}
	return fmt.Sprintf("want %#x", bits)
}

func (f format) expand(text string) string {
	return strings.NewReplacer(".T", "."+f.suffix, "T", f.name).Replace(text)
}

// operation makes one of floats. A double holds enough bits that rounding its
// quotient or root again gives the right narrower one.
func (f format) operation(text string, ulps uint64, want func(x, y float64) float64) operation {
	ys, corners := f.edges(), cross(f.corners(), f.corners())
	if !strings.Contains(text, "%y") {
		ys, corners = ys[:1], nil
	}
	if !strings.HasPrefix(text, "%") {
		text = "%r = " + text
	}
	return operation{
		body: f.expand(text), args: []string{f.name, f.name}, result: f.name, flushes: f.flushing(), inherits: f.inherits,
		inputs: cross(f.edges(), ys), corners: corners,
		judge: func(in [3]*big.Int, got *big.Int) string {
			return f.differs(got.Uint64(), want(f.decode(in[0].Uint64()), f.decode(in[1].Uint64())), ulps)
		},
	}
}

func unary(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

func quotient(x, y float64) float64 { return x / y }

// number makes a minimum or maximum pass over a NaN.
func number(f func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return f(x, y)
	}
}

func least(x, y float64) float64    { return min(x, y) }
func greatest(x, y float64) float64 { return max(x, y) }

var exactOps = map[string]func(x, y float64) float64{
	"fadd T %x, %y":                         func(x, y float64) float64 { return x + y },
	"call T @llvm.ceil.T(T %x)":             unary(math.Ceil),
	"call T @llvm.trunc.T(T %x)":            unary(math.Trunc),
	"call T @llvm.rint.T(T %x)":             unary(math.RoundToEven),
	"call T @llvm.nearbyint.T(T %x)":        unary(math.RoundToEven),
	"call T @llvm.minnum.T(T %x, T %y)":     number(least),
	"call T @llvm.maximumnum.T(T %x, T %y)": number(greatest),
	"%same = fmul T %x, 1.0\n%r = call T @llvm.minimumnum.T(T %same, T %y)": number(least),
	"fsub T %x, %y":                         func(x, y float64) float64 { return x - y },
	"fmul T %x, %y":                         func(x, y float64) float64 { return x * y },
	"fdiv T %x, %y":                         quotient,
	"fdiv T %x, 4.0":                        func(x, _ float64) float64 { return x / 4 },
	"fdiv T %x, 3.0":                        func(x, _ float64) float64 { return x / 3 },
	"frem T %x, %y":                         math.Mod,
	"call T @llvm.sqrt.T(T %x)":             unary(math.Sqrt),
	"call T @llvm.round.T(T %x)":            unary(math.Round),
	"call T @llvm.roundeven.T(T %x)":        unary(math.RoundToEven),
	"call T @llvm.floor.T(T %x)":            unary(math.Floor),
	"call T @llvm.minimum.T(T %x, T %y)":    least,
	"call T @llvm.maximum.T(T %x, T %y)":    greatest,
	"call T @llvm.minimumnum.T(T %x, T %y)": number(least),
	"call T @llvm.maxnum.T(T %x, T %y)":     number(greatest),

	"call T @llvm.ldexp.T.i32(T %x, i32 -9)":         func(x, _ float64) float64 { return math.Ldexp(x, -9) },
	"call T @llvm.ldexp.T.i64(T %x, i64 4294967296)": func(x, _ float64) float64 { return math.Ldexp(x, 1<<20) },
	"call T @llvm.powi.T.i32(T %x, i32 2)":           func(x, _ float64) float64 { return x * x },
	"call T @llvm.powi.T.i32(T %x, i32 -1)":          func(x, _ float64) float64 { return 1 / x },

	"%p = call {T, i32} @llvm.frexp.T.i32(T %x)\n%m = extractvalue {T, i32} %p, 0\n%e = extractvalue {T, i32} %p, 1\n" +
		"%n = sub i32 %e, 1\n%r = call T @llvm.ldexp.T.i32(T %m, i32 %n)": func(x, _ float64) float64 { return x / 2 },
}

// scaling is ldexp with exponents that reach from one end of the range to the other, and past it.
func (f format) scaling() operation {
	var exponents []*big.Int
	for _, n := range []int{0, 1, f.fraction, f.bias(), f.bias() + f.fraction, 2 * f.bias(), 2*f.bias() + f.fraction + 1, 1 << 16, math.MaxInt32} {
		exponents = append(exponents, big.NewInt(int64(n)), wrap(big.NewInt(int64(^n)), 32))
	}
	o := f.operation("call T @llvm.ldexp.T.i32(T %x, i32 %y)", 0, nil)
	o.args[1], o.inputs, o.corners = "i32", cross(f.edges(), exponents), cross(f.corners(), exponents)
	o.judge = func(in [3]*big.Int, got *big.Int) string {
		return f.differs(got.Uint64(), math.Ldexp(f.decode(in[0].Uint64()), int(signed(in[1], 32).Int64())), 0)
	}
	return o
}

// tinyResiduals are square roots and quotients whose last step decides on a denormal.
func (f format) tinyResiduals() []operation {
	random := rand.New(rand.NewPCG(3, uint64(f.fraction)))
	number := func(exponent int) *big.Int {
		return new(big.Int).SetUint64(uint64(exponent)<<f.fraction | random.Uint64N(1<<f.fraction))
	}
	ops := []operation{f.operation("call T @llvm.sqrt.T(T %x)", 0, unary(math.Sqrt)), f.operation("fdiv T %x, %y", 0, quotient)}
	for i := range ops {
		ops[i].corners = nil
		for n := range 1024 {
			ops[i].corners = append(ops[i].corners, [3]*big.Int{number(1 + n%min(2*f.fraction, f.bias())), number(1 + random.IntN(2*f.bias()))})
		}
	}
	return ops
}

func (f format) exactOperations() []operation {
	ops := []operation{f.scaling()}
	if f.bits() > 16 { // narrower ones are computed as floats
		ops = append(ops, f.tinyResiduals()...)
	}
	for _, text := range slices.Sorted(maps.Keys(exactOps)) {
		ops = append(ops, f.operation(text, 0, exactOps[text]))
	}
	return ops
}

func TestFloats(t *testing.T) {
	for _, f := range modes {
		t.Run(f.String(), func(t *testing.T) { check(t, f.exactOperations(), f.targets()...) })
	}
}

func TestDynamicDenormals(t *testing.T) {
	for _, f := range []format{formats["float"], flushed("float"), flushed("half"), flushed("double")} {
		t.Run(f.String(), func(t *testing.T) { check(t, f.inherited().exactOperations()) })
	}
}

// approximations are the operations that may be off, with OpenCL's bounds.
func approximations(f format) []operation {
	ops := []operation{
		f.operation("call T @llvm.exp.T(T %x)", 3, unary(math.Exp)),
		f.operation("call T @llvm.exp2.T(T %x)", 3, unary(math.Exp2)),
		f.operation("call T @llvm.exp10.T(T %x)", 3, func(x, _ float64) float64 { return math.Pow(10, x) }),
		f.operation("call T @llvm.log.T(T %x)", 3, unary(math.Log)),
		f.operation("call T @llvm.log2.T(T %x)", 3, func(x, _ float64) float64 { return math.Log(x) / math.Ln2 }),
		f.operation("call T @llvm.log10.T(T %x)", 3, unary(math.Log10)),
		f.operation("fdiv T 1.0, %x, !fpmath !1", 2, func(x, _ float64) float64 { return 1 / x }),
		f.operation("fdiv T %x, 3.0, !fpmath !1", 2, func(x, _ float64) float64 { return x / 3 }),
		f.operation("call T @llvm.sqrt.T(T %x), !fpmath !0", 1, unary(math.Sqrt)),
		f.operation("call T @llvm.sqrt.T(T %x), !fpmath !1", 2, unary(math.Sqrt)),
		f.operation("%s = call contract T @llvm.sqrt.T(T %x), !fpmath !1\n%r = fdiv contract T 1.0, %s, !fpmath !1", 2,
			func(x, _ float64) float64 { return 1 / math.Sqrt(x) }),
	}
	return append(ops, f.operation("fdiv T %x, %y, !fpmath !1", 2, quotient))
}

func TestApproximations(t *testing.T) {
	for _, f := range modes[:4] {
		// llc's product with a reciprocal can be more than one ulp off, so this rounds correctly.
		withinOne := f.operation("fdiv T %x, %y, !fpmath !0", 0, quotient)
		t.Run(f.String(), func(t *testing.T) { check(t, append(approximations(f), withinOne)) })
	}
}

// TestSameBitsAsLLVM holds operations that have no one right result to llc's.
func TestSameBitsAsLLVM(t *testing.T) {
	var ops []operation
	for _, f := range []format{modes[0], modes[2], modes[3], modes[4]} {
		texts := []string{
			"fdiv afn T %x, %y", "fdiv arcp T %x, %y, !fpmath !1", "fdiv arcp T %x, 3.0", "call afn T @llvm.sqrt.T(T %x)",
			"%m = fmul contract T %x, %y\n%n = fmul contract T %y, %y\n%r = fsub contract T %m, %n",
			"%m = fmul contract T %x, %y\n%r = fsub contract T %x, %m",
			"%s = call contract T @llvm.sqrt.T(T %x)\n%r = fdiv contract T -1.0, %s",
		}
		if f.name != "double" {
			ops = append(ops, approximations(f)...)
			for _, name := range []string{"exp", "exp10", "log", "log10", "sin", "cos"} {
				texts = append(texts, "call afn T @llvm."+name+".T(T %x)")
			}
		}
		for _, text := range texts {
			ops = append(ops, f.operation(text, 0, nil))
		}
	}
	object, err := tools.LLVMCodeObject(module(ops), "gfx1100")
	tools.Check(t, err)
	theirs, ours := emulate(t, object), compile(t, module(ops), "gfx1100", toolchain.O2)
	for i := range ops {
		o, kernel := &ops[i], fmt.Sprint("divergent", i)
		rows := sample(o.inputs, 400)
		want, err := o.run(theirs, kernel, rows, groupSize)
		if err != nil {
			t.Fatal(err)
		}
		o.judge = func(_ [3]*big.Int, got *big.Int) string {
			f, w := formats[o.result], want[0].Uint64()
			want = want[1:]
			return f.differs(got.Uint64(), f.decode(w), 0)
		}
		o.check(t, "gfx1100", ours, kernel, rows, groupSize)
	}
}

func TestConversions(t *testing.T) {
	for _, f := range modes {
		t.Run(f.String(), func(t *testing.T) {
			ops := []operation{f.rounded("lround", 32, math.Round), f.rounded("llround", 64, math.Round),
				f.rounded("lrint", 32, math.RoundToEven), f.rounded("llrint", 64, math.RoundToEven)}
			for _, n := range []int{1, 8, 32, 48, 64, 128, 176} {
				for _, isSigned := range []bool{false, true} {
					ops = append(ops, f.fromInt(n, isSigned), f.toInt(n, isSigned, false), f.toInt(n, isSigned, true))
				}
			}
			for _, to := range modes {
				if to.bits() != f.bits() && !to.flushes {
					ops = append(ops, f.toFloat(to))
				}
			}
			check(t, ops, f.targets()...)
		})
	}
}

var signLetter = map[bool]string{false: "u", true: "s"}

func (f format) fromInt(n int, isSigned bool) operation {
	xs := edgeInts(n)
	for top := f.fraction + 2; top < n; top += 7 { // ties, and what is just beside them
		tie := num().Add(power(top), power(top-f.fraction-1))
		xs = append(xs, tie, num().Add(tie, big.NewInt(1)), wrap(num().Not(tie), n))
	}
	o := intOperation(n, fmt.Sprintf("%%r = %sitofp T %%x to %s", signLetter[isSigned], f.name), f.name, cross(xs, xs[:1]), func(a ints) *big.Int {
		if isSigned {
			a.x = a.sx
		}
		return num().SetUint64(f.encode(new(big.Float).SetInt(a.x)))
	})
	o.flushes = f.flushing()
	return o
}

func (f format) toInt(n int, isSigned, saturates bool) operation {
	text := fmt.Sprintf("fpto%si T %%x to i%d", signLetter[isSigned], n)
	if saturates {
		text = fmt.Sprintf("call i%d @llvm.fpto%si.sat.i%[1]d.T(T %%x)", n, signLetter[isSigned])
	}
	o := f.operation(text, 0, nil)
	o.result = fmt.Sprint("i", n)
	o.judge = func(in [3]*big.Int, got *big.Int) string {
		x, whole := f.decode(in[0].Uint64()), num()
		if !math.IsNaN(x) {
			big.NewFloat(max(min(x, math.MaxFloat64), -math.MaxFloat64)).Int(whole)
		}
		want := clamp(whole, n, isSigned)
		if isPoison := !saturates && (math.IsNaN(x) || want.Cmp(whole) != 0); isPoison || wrap(want, n).Cmp(got) == 0 {
			return ""
		}
		return fmt.Sprintf("want %#x", wrap(want, n))
	}
	return o
}

// rounded is toInt for the intrinsics that round first.
func (f format) rounded(name string, n int, round func(float64) float64) operation {
	o := f.toInt(n, true, false)
	truncated := o.judge
	o.body = f.expand(fmt.Sprintf("%%r = call i%d @llvm.%s.i%[1]d.T(T %%x)", n, name))
	o.judge = func(in [3]*big.Int, got *big.Int) string {
		if x := f.decode(in[0].Uint64()); !math.IsNaN(x) {
			in[0] = num().SetUint64(f.encode(big.NewFloat(round(x))))
		}
		return truncated(in, got)
	}
	return o
}

func (f format) toFloat(to format) operation {
	o := f.operation(map[bool]string{false: "fptrunc", true: "fpext"}[to.bits() > f.bits()]+" T %x to "+to.name, 0, nil)
	o.result, to.flushes = to.name, f.flushes && to.name != "float" && (f.name != "float" || to.name == "bfloat")
	o.judge = func(in [3]*big.Int, got *big.Int) string {
		// Denormals need not be flushed on their way through.
		if to.differs(got.Uint64(), formats[f.name].decode(in[0].Uint64()), 0) == "" {
			return ""
		}
		return to.differs(got.Uint64(), f.decode(in[0].Uint64()), 0)
	}
	return o
}
