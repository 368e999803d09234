package arith

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
)

func TestFixedPoint(t *testing.T) {
	var ops []operation
	for _, size := range [][2]int{{8, 7}, {17, 0}, {32, 16}, {64, 63}} {
		n, scale := size[0], size[1]
		for _, name := range strings.Fields("smul.fix umul.fix sdiv.fix udiv.fix smul.fix.sat umul.fix.sat sdiv.fix.sat udiv.fix.sat") {
			body := fmt.Sprintf("%%r = call T @llvm.%s.T(T %%x, T %%y, i32 %d)", name, scale)
			ops = append(ops, intOperation(n, body, "T", sample(cross(edgeInts(n), edgeInts(n)), 100), func(a ints) *big.Int {
				x, y, isSigned := a.x, a.y, name[0] == 's'
				if isSigned {
					x, y = a.sx, a.sy
				}
				exact := num().Rsh(num().Mul(x, y), uint(scale))
				if strings.Contains(name, "div") {
					if y.Sign() == 0 {
						return nil
					}
					exact = num().Div(num().Lsh(num().Mul(x, big.NewInt(int64(y.Sign()))), uint(scale)), num().Abs(y))
				}
				if nearest := clamp(exact, n, isSigned); nearest.Cmp(exact) == 0 || strings.HasSuffix(name, "sat") {
					return nearest
				}
				return nil
			}))
		}
	}
	check(t, ops)
}

func TestModf(t *testing.T) {
	var ops []operation
	for _, f := range []format{formats["half"], formats["float"], formats["double"]} {
		const call = "%both = call { T, T } @llvm.modf.T(T %x)\n%r = extractvalue { T, T } %both, "
		ops = append(ops, f.operation(call+"1", 0, unary(math.Trunc)), f.operation(call+"0", 0, func(x, _ float64) float64 {
			if math.IsInf(x, 0) {
				return math.Copysign(0, x)
			}
			return math.Copysign(x-math.Trunc(x), x)
		}))
	}
	check(t, ops)
}

func TestLastActiveAndRelative(t *testing.T) {
	rows := cross(edgeInts(32), edgeInts(32))
	check(t, []operation{
		intOperation(32, `%v = bitcast T %x to <4 x i8>
%bits = trunc T %y to i4
%mask = bitcast i4 %bits to <4 x i1>
%r = call i8 @llvm.experimental.vector.extract.last.active.v4i8(<4 x i8> %v, <4 x i1> %mask, i8 77)`, "i8", rows, func(a ints) *big.Int {
			if last := wrap(a.y, 4).BitLen(); last > 0 {
				return num().Rsh(a.x, uint(8*(last-1)))
			}
			return big.NewInt(77)
		}),
		intOperation(32, `%table = alloca [2 x T], addrspace(5)
%entry = getelementptr T, ptr addrspace(5) %table, T 1
store T %x, ptr addrspace(5) %entry
%base = addrspacecast ptr addrspace(5) %table to ptr
%to = call ptr @llvm.load.relative.T(ptr %base, T 4)
%from = ptrtoint ptr %base to i64
%end = ptrtoint ptr %to to i64
%r = sub i64 %end, %from`, "i64", rows, func(a ints) *big.Int { return a.sx }),
	})
}

// A product halfway between two numbers must not be rounded before a far smaller term is added.
func TestFusedMultiplyAddRoundsOnce(t *testing.T) {
	var ops []operation
	for _, f := range []format{formats["half"], formats["bfloat"], formats["float"]} {
		number := func(x float64) *big.Int { return new(big.Int).SetUint64(f.encode(big.NewFloat(x))) }
		o := operation{
			body: f.expand("%r = call T @llvm.fma.T(T %x, T %y, T %z)"), args: []string{f.name, f.name, f.name}, result: f.name,
			inputs: cross(f.edges(), f.edges()),
			judge: func(in [3]*big.Int, got *big.Int) string {
				x, y, z := f.decode(in[0].Uint64()), f.decode(in[1].Uint64()), f.decode(in[2].Uint64())
				want := math.FMA(x, y, z)
				if want != 0 && !math.IsNaN(want) && !math.IsInf(want, 0) {
					want = f.decode(f.encode(new(big.Float).SetPrec(1024).Add(big.NewFloat(x*y), big.NewFloat(z))))
				}
				return f.differs(got.Uint64(), want, 0)
			},
		}
		unit := math.Ldexp(1, -f.fraction)
		for _, x := range []float64{1 + unit, 1 + 3*unit, -1 - unit, -1 - 3*unit} {
			for _, z := range f.edges() {
				o.corners = append(o.corners, [3]*big.Int{number(x), number(1.5), z})
			}
			// Here the product is the small term, and just misses half a unit of z.
			for _, y := range []float64{1 - unit, 1 - unit/2, 1} {
				o.corners = append(o.corners, [3]*big.Int{number(1 + unit), number(y * unit / 2), number(x)})
			}
		}
		ops = append(ops, o)
	}
	check(t, ops)
}

func TestManifestConstants(t *testing.T) {
	var ops []operation
	for operand, want := range map[string]uint64{"i32 0": 1, "ptr null": 1, "<2 x i32> <i32 1, i32 2>": 1, "ptr addrspace(3) @lds": 0, "i32 %x": 0} {
		ops = append(ops, operation{
			body: "%r = call i1 @llvm.is.constant(" + operand + ")", args: []string{"i32"}, result: "i1", inputs: [][3]*big.Int{{new(big.Int)}},
			judge: func(_ [3]*big.Int, got *big.Int) string {
				if got.Uint64() != want {
					return fmt.Sprint("want ", want)
				}
				return ""
			},
		})
	}
	check(t, ops)
}
