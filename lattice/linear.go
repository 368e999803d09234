package lattice

// MaxTerms is how many variables a Linear can have.
const MaxTerms = 8

// Linear is a linear form, modulo 2^64: a constant plus multiples of numbered
// variables. Equal forms compare equal. Its zero value is the number zero. Its bottom is
// NoLinear, and its top, which operations give when the terms are too many, is NotLinear.
type Linear struct {
	Constant int64
	terms    [MaxTerms]Term // by ascending variable
	count    int8           // negative for the top and the bottom
}

// A Term is a variable times a factor, which is not zero.
type Term struct {
	Variable int32
	Factor   int64
}

// NotLinear returns the fact that covers every number.
func NotLinear() Linear { return Linear{count: -1} }

// NoLinear returns the bottom fact, of a value that is never computed.
func NoLinear() Linear { return Linear{count: -2} }

// LinearOf returns the form of one term.
func LinearOf(t Term) Linear { return Linear{}.with(t) }

// IsLinear reports whether a is neither the top nor the bottom.
func (a Linear) IsLinear() bool { return a.count >= 0 }

// Terms returns the terms, by ascending variable.
func (a Linear) Terms() []Term { return a.terms[:max(a.count, 0)] }

// Join keeps a form only if both have it.
func (a Linear) Join(b Linear) Linear {
	switch {
	case a.count < -1:
		return b
	case b.count < -1 || a == b:
		return a
	}
	return NotLinear()
}

// with appends a term whose variable is above the others.
func (a Linear) with(t Term) Linear {
	switch {
	case t.Factor == 0 || a.count < 0:
	case a.count == MaxTerms:
		return NotLinear()
	default:
		a.terms[a.count] = t
		a.count++
	}
	return a
}

// Plus returns a + factor*b.
func (a Linear) Plus(factor int64, b Linear) Linear {
	if a.count < 0 || b.count < 0 {
		return Linear{count: min(a.count, b.count)}
	}
	sum := Linear{Constant: a.Constant + factor*b.Constant}
	for xs, ys := a.Terms(), b.Terms(); len(xs)+len(ys) > 0; {
		var t Term
		takeX := len(ys) == 0 || len(xs) > 0 && xs[0].Variable <= ys[0].Variable
		takeY := len(xs) == 0 || len(ys) > 0 && ys[0].Variable <= xs[0].Variable
		if takeX {
			t, xs = xs[0], xs[1:]
		}
		if takeY {
			t, ys = Term{ys[0].Variable, t.Factor + factor*ys[0].Factor}, ys[1:]
		}
		sum = sum.with(t)
	}
	return sum
}
