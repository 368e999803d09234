package interp

import "math/big"

// A cast converts one lane.
type cast func(from, to typ, x value) value

func resize(isSigned bool) cast {
	return func(from, to typ, x value) value {
		switch {
		case from.isWide() || to.isWide():
			return to.wrap(integers{from, isSigned}.number(from.natural(x, 0)))
		case isSigned:
			return value{uint64(from.signed(x[0])) & to.ones()}
		}
		return value{x[0] & to.ones()}
	}
}

func fromInteger(isSigned bool) cast {
	return func(from, to typ, x value) value {
		return value{to.roundOnce(new(big.Float).SetInt(integers{from, isSigned}.number(from.natural(x, 0))))}
	}
}

func toInteger(isSigned, saturates bool) cast {
	return func(from, to typ, x value) value {
		result, outside := integers{to, isSigned}.fromReal(from.real(x[0]))
		if outside && !saturates {
			panic("a conversion makes poison")
		}
		return to.wrap(result)
	}
}

func resizeReal(from, to typ, x value) value { return value{to.round(from.real(x[0]))} }

var casts = map[string]cast{
	"trunc": resize(false), "zext": resize(false), "sext": resize(true),
	"addrspacecast": resize(false), "ptrtoint": resize(false), "inttoptr": resize(false),
	"fptrunc": resizeReal, "fpext": resizeReal,
	"sitofp": fromInteger(true), "uitofp": fromInteger(false),
	"fptosi": toInteger(true, false), "fptoui": toInteger(false, false),
	"fptosi.sat": toInteger(true, true), "fptoui.sat": toInteger(false, true),
}

func convert(c cast, x operand, to typ) step {
	return wideLanewise(to, func(f *frame, i int) value { return c(x.typ, to, x.lane(f.get(x), i)) })
}

// place returns the word that holds a bit of the whole value, and the bit's place there.
func (t typ) place(bit int) (word, shift int) {
	return bit/t.bits*t.words() + bit%t.bits/64, bit % t.bits % 64
}

func (t typ) bitcast(v value, to typ) value {
	result := make(value, to.lanes*to.words())
	for i := range t.bits * t.lanes {
		from, down := t.place(i)
		into, up := to.place(i)
		result[into] |= v[from] >> down & 1 << up
	}
	return result
}

func (t typ) load(data []byte) value {
	v := make(value, t.lanes*t.words())
	for i := range t.size() {
		word, shift := t.place(8 * i)
		v[word] |= uint64(data[i]) << shift
	}
	return v
}

func (t typ) store(data []byte, v value) {
	for i := range t.size() {
		word, shift := t.place(8 * i)
		data[i] = byte(v[word] >> shift)
	}
}
