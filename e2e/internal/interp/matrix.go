package interp

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// A matrixShape says how D = A·B + C is spread over a wave. Several square blocks may lie side by
// side. A lane holds a piece of a row of A, and the same piece of that column of B.
type matrixShape struct {
	size, depth int
	wmma        bool
	factor      typ // a lane's elements of A or of B
	results     int // in each lane
}

var (
	matrixName  = regexp.MustCompile(`(\d+)x\d+x(\d+)\.?(\w+)`)
	factorTypes = map[string]typ{
		"f16": namedTypes["half"], "bf16": namedTypes["bfloat"], "f32": namedTypes["float"], "f64": namedTypes["double"],
		"i8": {bits: 8}, "iu8": {bits: 8},
	}
)

func matrixProduct(name string, t typ, args []operand) step {
	parts := matrixName.FindStringSubmatch(name)
	s := matrixShape{int(number(parts[1])), int(number(parts[2])), strings.HasPrefix(name, "wmma"), factorTypes[parts[3]], t.lanes}
	a, b, c, isSigned := args[0], args[1], args[2], func(*frame, int) bool { return true }
	switch isCDNA5 := s.wmma && s.depth != s.size; {
	case isCDNA5 && parts[3] != "iu8": // the other operands must be zero
		a, b, c = args[1], args[3], args[5]
	case parts[3] == "iu8":
		a, b, c, isSigned = args[1], args[3], args[4], func(f *frame, i int) bool { return f.scalar(args[2*i]) != 0 }
	}
	s.factor.lanes = a.bits * a.lanes / s.factor.bits
	return func(f *frame) value {
		var offer value // the elements of A and then of B, as doubles
		for i, x := range []operand{a, b} {
			for _, bits := range x.bitcast(f.get(x), s.factor) {
				number := float64(choose(isSigned(f, i), s.factor.signed(bits), int64(bits)))
				offer = append(offer, math.Float64bits(choose(s.factor.float, s.factor.real(bits), number)))
			}
		}
		wave, lane := f.meet(offer), f.lane()
		if s.repeatsFactors() && !slices.Equal(offer, wave[lane%s.size]) {
			panic("the copies of a matrix differ")
		}
		return lanewise(t, func(f *frame, item int) uint64 { return s.element(t, wave, lane, item, f.get(c)[item]) })(f)
	}
}

// repeatsFactors reports whether this is RDNA 3, where each row of lanes has all of A and B.
func (s matrixShape) repeatsFactors() bool { return s.wmma && s.factor.lanes == s.depth }

// place returns the block and row of an item of D. Its column is the lane's, modulo the size.
func (s matrixShape) place(lanes, lane, item int) (block, row int) {
	group, groups := lane/s.size, lanes/s.size
	switch {
	case s.repeatsFactors(), s.factor.bits == 64:
		return 0, item*groups + group
	case s.wmma && groups == 4:
		return 0, group%2*8 + group/2*4 + item
	case s.wmma:
		return 0, group*8 + item
	}
	row = (item/4*groups+group)*4 + item%4 // through all the blocks, in fours
	return row / s.size, row % s.size
}

// element computes an item of D. For floats it insists that no order of summing could round.
func (s matrixShape) element(t typ, wave []value, lane, item int, addend uint64) uint64 {
	block, row := s.place(len(wave), lane, item)
	blocks, perLane := len(wave)*s.results/(s.size*s.size), s.factor.lanes
	sum := choose(t.float, t.real(addend), float64(addend))
	bound, whole := math.Abs(sum), sum == math.Trunc(sum)
	for k := range s.depth {
		first := s.size * (block + blocks*(k/perLane))
		term := math.Float64frombits(wave[first+row][k%perLane]) * math.Float64frombits(wave[first+lane%s.size][perLane+k%perLane])
		sum, bound, whole = sum+term, bound+math.Abs(term), whole && term == math.Trunc(term)
	}
	if !t.float {
		return uint64(int64(sum))
	}
	if !whole || !(bound <= 1<<24) {
		panic("a matrix product may round")
	}
	return t.round(sum)
}
