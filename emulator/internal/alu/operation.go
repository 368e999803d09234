package alu

import (
	"math"
	"strings"
	"sync/atomic"

	"github.com/wavec-dev/wavec/internal/isa"
)

// An Operation is the arithmetic that a family of mnemonics shares. A mnemonic
// is a unit (s_, v_, v_s_ or v_pk_), a stem and one or two types: the result's
// type D, and the type T of the sources.
type Operation struct {
	// Stems lists the family's stems, or whole mnemonics where they are irregular.
	Stems string
	// Sources has a letter for each input:
	//
	//	T, D  the next source, a number of that kind, as wide as the instruction table says
	//	u, i  the next source, likewise, as an unsigned or a signed integer
	//	H     the high half of the next source, a T
	//	d, r  the destination before the operation, as a D or as bits
	//	m     the lane's bit of the next source, or SCC for a scalar operation
	//	k     the 16-bit immediate
	//	l     the lane's number
	//	e     the exec mask
	Sources string
	Result  Number // D, where the mnemonic does not give it
	Shape   Shape

	// One of these computes the result, given T or its format. Absent inputs are zero.
	Ints   func(t Number, a, b, c int64) int64
	Floats func(f *Format, a, b, c float64) float64
	Bind   func(in *isa.Inst, s *Semantics) func(t Number, a, b, c int64) int64

	// Flag computes SCC, or a lane's bit of the carry or compare mask.
	Flag     func(d Number, a, b, c, result int64) bool
	UnderVCC func(f *Format, a, b, c float64) float64 // replaces floats where VCC is set

	Denormals      DenormalRule
	RoundsToZero   bool
	RoundsAsSource bool // by the rounding mode of T, not of D
	Saturates      bool
	PicksNaN       bool // otherwise a NaN result is the first NaN input, made quiet
}

// A Shape tells how an instruction applies its operation to its operands.
type Shape uint8

const (
	Plain     Shape = iota
	Packed          // to the low halves of the sources, and to their high halves
	Paired          // to the first source for the low half, and the second for the high
	Swapped         // to the source for the destination, and the other way round
	Mixed           // to sources that are each a float or a half
	MixedHigh       // likewise, for the destination's high half
)

// A DenormalRule overrides the wave's denormal mode.
type DenormalRule uint8

const (
	ByMode DenormalRule = iota
	Flushed
	FlushedInSingle
	KeptInSources
)

// An ExecEffect is what an instruction does to the exec mask.
type ExecEffect uint8

const (
	KeepsExec ExecEffect = iota
	SetsExec             // to its result or compare mask
	SavesExec            // likewise, and its destination gets the old mask
)

// Semantics is an operation at the types of one mnemonic.
type Semantics struct {
	Operation
	Name string // the stem or mnemonic that the operation was found by
	D, T Number
	Exec ExecEffect
}

// known caches the meaning of each instruction, which takes a search of the tables to find.
var known [isa.NumOps]atomic.Pointer[Semantics]

// SemanticsOf returns the meaning of an arithmetic instruction, or nil.
func SemanticsOf(code isa.Op) *Semantics {
	s := known[code].Load()
	if s == nil {
		s = readMnemonic(code.String())
		known[code].Store(s)
	}
	return s
}

func readMnemonic(mnemonic string) *Semantics {
	name, isPacked := strings.CutPrefix(mnemonic, "v_pk_")
	if !isPacked {
		name = strings.TrimPrefix(mnemonic[len("v_"):], "s_")
	}
	s := new(Semantics)
	var stem string
	stem, s.D, s.T = splitTypes(name)
	if !s.find(mnemonic) && !s.findComparison(stem) && !s.findExecLogic(stem) && !s.find(stem) {
		return nil
	}
	if s.Result.Bits != 0 {
		s.D = s.Result
	}
	if isPacked && s.Shape == Plain {
		s.Shape = Packed
	}
	return s
}

func (s *Semantics) find(stem string) bool {
	tables := [...][]Operation{floatOps, intOps}
	if !s.D.IsFloat() && !s.T.IsFloat() && !strings.HasPrefix(stem, "v_") {
		tables[0] = nil
	}
	for _, table := range tables {
		for i := range table {
			if HasWord(table[i].Stems, stem) {
				s.Operation, s.Name = table[i], stem
				return true
			}
		}
	}
	return false
}

func HasWord(list, word string) bool {
	for strings.Contains(list, word) {
		var first string
		if first, list, _ = strings.Cut(list, " "); first == word {
			return true
		}
	}
	return false
}

func (s *Semantics) findExecLogic(stem string) bool {
	logic, saves := strings.CutSuffix(stem, "_saveexec")
	logic, writes := strings.CutSuffix(logic, "_wrexec")
	if !saves && !writes || !s.find(logic) {
		return false
	}
	s.Sources, s.Exec = "Te", choose(saves, SavesExec, SetsExec)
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

func (s *Semantics) findComparison(stem string) bool {
	verb, predicate, _ := strings.Cut(stem, "_")
	t := s.T
	s.Name = "cmp_" + predicate
	switch verb {
	case "bitcmp0", "bitcmp1":
		want := bit(verb == "bitcmp1")
		s.Name, s.Sources, s.Flag = verb, "Tu", func(_ Number, a, b, _, _ int64) bool { return a>>t.count(b)&1 == want }
		return true
	case "cmp":
		s.Sources = "TT"
	case "cmpx":
		s.Sources, s.Exec = "TT", SetsExec
	case "cmpk":
		s.Sources = "Tk"
	default:
		return false
	}
	if predicate == "class" {
		f := PlainFormat(t)
		s.Sources, s.Flag = "uu", func(_ Number, a, b, _, _ int64) bool { return f.class(uint64(a))&b != 0 }
		return true
	}
	for set, names := range predicates {
		if HasWord(names, predicate) {
			s.Flag = comparison(t, int64(set))
			return true
		}
	}
	return false
}

func comparison(t Number, set int64) func(Number, int64, int64, int64, int64) bool {
	if t.IsFloat() {
		return func(_ Number, a, b, _, _ int64) bool {
			x, y := AsFloat(a), AsFloat(b)
			return set&(bit(x < y)*below|bit(x == y)*equal|bit(x > y)*above|bit(x != x || y != y)*unordered) != 0
		}
	}
	return func(_ Number, a, b, _, _ int64) bool {
		return set&(bit(t.Less(a, b))*below|bit(a == b)*equal|bit(t.Less(b, a))*above) != 0
	}
}

// bindTruthTable returns the function of three bits that v_bitop3 keeps in its modifiers.
func bindTruthTable(in *isa.Inst, _ *Semantics) func(Number, int64, int64, int64) int64 {
	table := int(in.Offset)
	return func(_ Number, a, b, c int64) (r int64) {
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
func bindDot(in *isa.Inst, s *Semantics) func(Number, int64, int64, int64) int64 {
	m := in.Mods
	if in.Op.Format() != isa.VOP3P {
		m.OpSel, m.OpSelHi, m.NegHi = 0, 3, m.Neg
	}
	if s.T.IsFloat() {
		return floatDot(&m, PlainFormat(s.T), PlainFormat(s.D))
	}
	types := [2]Number{s.T, s.T}
	if strings.Contains(in.Op.String(), "_iu") {
		types[0].Kind, types[1].Kind = Kind(m.Neg&1), Kind(m.Neg>>1&1)
	}
	d := s.D
	return func(t Number, a, b, c int64) int64 {
		if t.Bits == 16 {
			a, b = selectHalves(&m, 0, a), selectHalves(&m, 1, b)
		}
		r := d.Extend(uint64(c))
		for at := uint8(0); at < 32; at += t.Bits {
			r += types[0].Extend(uint64(a>>at)) * types[1].Extend(uint64(b>>at))
		}
		return r
	}
}

func selectHalves(m *isa.Mods, src int, v int64) int64 {
	return v>>(m.OpSel>>src&1*16)&0xffff | v>>(m.OpSelHi>>src&1*16)&0xffff<<16
}

func floatDot(m *isa.Mods, element, result *Format) func(Number, int64, int64, int64) int64 {
	input := func(f *Format, v int64, src int, neg uint8) float64 {
		x := f.Widen(uint64(v) & (f.SignBit()<<1 - 1))
		x = choose(m.Abs>>src&1 != 0, math.Abs(x), x)
		return choose(neg>>src&1 != 0, -x, x)
	}
	return func(_ Number, a, b, c int64) int64 {
		a, b = selectHalves(m, 0, a), selectHalves(m, 1, b)
		lo := input(element, a, 0, m.Neg) * input(element, b, 1, m.Neg)
		hi := input(element, a>>16, 0, m.NegHi) * input(element, b>>16, 1, m.NegHi)
		r := result.Add(float64(lo)+float64(hi), input(result, c, 2, m.Neg))
		return int64(result.Narrow(choose(r != r, math.Float64frombits(DefaultNaN), r)))
	}
}
