package emulator

import (
	"math"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// An operation is the arithmetic that a family of mnemonics shares. A mnemonic
// is a unit (s_, v_, v_s_ or v_pk_), a stem and one or two types: the result's
// type D, and the type T of the sources.
type operation struct {
	// stems lists the family's stems, or whole mnemonics where they are irregular.
	stems string
	// sources has a letter for each input:
	//
	//	T, D  the next source, of that type
	//	u     the next source, a u32
	//	S, I  the next source, an unsigned or signed count: 16 bits if T is, else 32
	//	B, R  the bits of the next source, as wide as T or as D
	//	H     the high half of the next source, a T
	//	d, r  the destination before the operation, as a D or as bits
	//	m     the lane's bit of the next source, or SCC for a scalar operation
	//	k     the 16-bit immediate
	//	l     the lane's number
	//	e     the exec mask
	sources string
	result  number // D, where the mnemonic does not give it
	shape   shape

	// One of these computes the result, given T or its format. Absent inputs are zero.
	ints   func(t number, a, b, c int64) int64
	floats func(f *format, a, b, c float64) float64
	bind   func(in *isa.Inst, s *semantics) func(t number, a, b, c int64) int64

	// flag computes SCC, or a lane's bit of the carry or compare mask.
	flag     func(d number, a, b, c, result int64) bool
	underVCC func(f *format, a, b, c float64) float64 // replaces floats where VCC is set

	denormals    denormalRule
	roundsToZero bool
	saturates    bool
	picksNaN     bool // otherwise a NaN result is the first NaN input, made quiet
}

// A shape tells how an instruction applies its operation to its operands.
type shape uint8

const (
	plain     shape = iota
	packed          // to the low halves of the sources, and to their high halves
	paired          // to the first source for the low half, and the second for the high
	swapped         // to the source for the destination, and the other way round
	mixed           // to sources that are each a float or a half
	mixedHigh       // likewise, for the destination's high half
)

// A denormalRule overrides the wave's denormal mode.
type denormalRule uint8

const (
	byMode denormalRule = iota
	flushed
	flushedInSingle
	keptInSources
)

// An execEffect is what an instruction does to the exec mask.
type execEffect uint8

const (
	keepsExec execEffect = iota
	setsExec             // to its result or compare mask
	savesExec            // likewise, and its destination gets the old mask
)

// semantics is an operation at the types of one mnemonic.
type semantics struct {
	operation
	d, t number
	exec execEffect
}

// semanticsOf reads an arithmetic mnemonic. It returns nil for one it does not know.
func semanticsOf(mnemonic string) *semantics {
	name, isPacked := strings.CutPrefix(mnemonic, "v_pk_")
	if !isPacked {
		name = strings.TrimPrefix(mnemonic[len("v_"):], "s_")
	}
	s := new(semantics)
	var stem string
	stem, s.d, s.t = splitTypes(name)
	if !s.find(mnemonic) && !s.findComparison(stem) && !s.findExecLogic(stem) && !s.find(stem) {
		return nil
	}
	if s.result.bits != 0 {
		s.d = s.result
	}
	if isPacked && s.shape == plain {
		s.shape = packed
	}
	return s
}

func (s *semantics) find(stem string) bool {
	tables := [...][]operation{floatOps, intOps}
	if !s.d.isFloat() && !s.t.isFloat() && !strings.HasPrefix(stem, "v_") {
		tables[0] = nil
	}
	for _, table := range tables {
		for i := range table {
			if hasWord(table[i].stems, stem) {
				s.operation = table[i]
				return true
			}
		}
	}
	return false
}

func hasWord(list, word string) bool {
	for strings.Contains(list, word) {
		var first string
		if first, list, _ = strings.Cut(list, " "); first == word {
			return true
		}
	}
	return false
}

func (s *semantics) findExecLogic(stem string) bool {
	logic, saves := strings.CutSuffix(stem, "_saveexec")
	logic, writes := strings.CutSuffix(logic, "_wrexec")
	if !saves && !writes || !s.find(logic) {
		return false
	}
	s.sources, s.exec = "Te", choose(saves, savesExec, setsExec)
	return true
}

// The ways in which two values can relate. A predicate is a set of them.
const (
	below = 1 << iota
	equal
	above
	unordered
)

var predicates = [...]string{"f", "lt", "eq", "le", "gt", "lg ne", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"}

func (s *semantics) findComparison(stem string) bool {
	verb, predicate, _ := strings.Cut(stem, "_")
	t := s.t
	switch verb {
	case "bitcmp0", "bitcmp1":
		want := bit(verb == "bitcmp1")
		s.sources, s.flag = "Tu", func(_ number, a, b, _, _ int64) bool { return a>>t.count(b)&1 == want }
		return true
	case "cmp":
		s.sources = "TT"
	case "cmpx":
		s.sources, s.exec = "TT", setsExec
	case "cmpk":
		s.sources = "Tk"
	default:
		return false
	}
	if predicate == "class" {
		f := plainFormat(t)
		s.sources, s.flag = "BS", func(_ number, a, b, _, _ int64) bool { return f.class(uint64(a))&b != 0 }
		return true
	}
	for set, names := range predicates {
		if hasWord(names, predicate) {
			s.flag = comparison(t, int64(set))
			return true
		}
	}
	return false
}

func comparison(t number, set int64) func(number, int64, int64, int64, int64) bool {
	if t.isFloat() {
		return func(_ number, a, b, _, _ int64) bool {
			x, y := asFloat(a), asFloat(b)
			return set&(bit(x < y)*below|bit(x == y)*equal|bit(x > y)*above|bit(x != x || y != y)*unordered) != 0
		}
	}
	return func(_ number, a, b, _, _ int64) bool {
		return set&(bit(t.less(a, b))*below|bit(a == b)*equal|bit(t.less(b, a))*above) != 0
	}
}

// bindTruthTable returns the function of three bits that v_bitop3 keeps in its modifiers.
func bindTruthTable(in *isa.Inst, _ *semantics) func(number, int64, int64, int64) int64 {
	table := int(in.Offset)
	return func(_ number, a, b, c int64) (r int64) {
		for row := range 8 {
			if table>>row&1 != 0 {
				r |= choose(row&4 != 0, a, ^a) & choose(row&2 != 0, b, ^b) & choose(row&1 != 0, c, ^c)
			}
		}
		return r
	}
}

// bindDot returns a dot product of two registers' elements, which modifiers
// may select, negate or declare signed.
func bindDot(in *isa.Inst, s *semantics) func(number, int64, int64, int64) int64 {
	m := in.Mods
	if in.Op.Format() != isa.VOP3P {
		m.OpSel, m.OpSelHi, m.NegHi = 0, 3, m.Neg
	}
	if s.t.isFloat() {
		return floatDot(&m, plainFormat(s.t), plainFormat(s.d))
	}
	types := [2]number{s.t, s.t}
	if strings.Contains(in.Op.String(), "_iu") {
		types[0].kind, types[1].kind = numberKind(m.Neg&1), numberKind(m.Neg>>1&1)
	}
	d := s.d
	return func(t number, a, b, c int64) int64 {
		if t.bits == 16 {
			a, b = selectHalves(&m, 0, a), selectHalves(&m, 1, b)
		}
		r := d.extend(uint64(c))
		for at := uint8(0); at < 32; at += t.bits {
			r += types[0].extend(uint64(a>>at)) * types[1].extend(uint64(b>>at))
		}
		return r
	}
}

func selectHalves(m *isa.Mods, src int, v int64) int64 {
	return v>>(m.OpSel>>src&1*16)&0xffff | v>>(m.OpSelHi>>src&1*16)&0xffff<<16
}

func floatDot(m *isa.Mods, element, result *format) func(number, int64, int64, int64) int64 {
	input := func(f *format, v int64, src int, neg uint8) float64 {
		x := f.widen(uint64(v) & (f.signBit()<<1 - 1))
		x = choose(m.Abs>>src&1 != 0, math.Abs(x), x)
		return choose(neg>>src&1 != 0, -x, x)
	}
	return func(_ number, a, b, c int64) int64 {
		a, b = selectHalves(m, 0, a), selectHalves(m, 1, b)
		lo := input(element, a, 0, m.Neg) * input(element, b, 1, m.Neg)
		hi := input(element, a>>16, 0, m.NegHi) * input(element, b>>16, 1, m.NegHi)
		r := result.add(float64(lo)+float64(hi), input(result, c, 2, m.Neg))
		return int64(result.narrow(choose(r != r, math.Float64frombits(defaultNaN), r)))
	}
}
