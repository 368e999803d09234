package lattice

// Strided is an interval with a congruence (Granger, 1989): the offsets from Lo to Hi
// that leave Residue when divided by Stride. With a Stride of zero there is just one, the Residue.
type Strided struct{ Lo, Hi, Stride, Residue int64 }

// Endless, as a bound, stands for none. Offsets wrap round at a multiple of it.
const Endless = 1 << 29

// Offset returns the fact that covers n alone.
func Offset(n int64) Strided {
	if n <= -Endless || n >= Endless {
		return Strided{-Endless, Endless, Endless, mod(n, Endless)}
	}
	return Strided{n, n, 0, n}
}

func mod(n, stride int64) int64 {
	if stride == 0 {
		return n
	}
	return (n%stride + stride) % stride
}

// GCD returns the greatest common divisor.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// Join returns the smallest fact that covers both.
func (p Strided) Join(q Strided) Strided {
	stride := GCD(GCD(p.Stride, q.Stride), p.Residue-q.Residue)
	return Strided{min(p.Lo, q.Lo), max(p.Hi, q.Hi), stride, mod(p.Residue, stride)}
}

// Negated returns the negatives.
func (p Strided) Negated() Strided {
	return Strided{-p.Hi, -p.Lo, p.Stride, mod(-p.Residue, p.Stride)}
}

// Plus returns the sums, as if addresses never wrapped round.
func (p Strided) Plus(q Strided) Strided {
	stride := GCD(p.Stride, q.Stride)
	if stride == 0 {
		return Offset(p.Residue + q.Residue)
	}
	sum := Strided{min(max(p.Lo+q.Lo, -Endless), Endless), max(min(p.Hi+q.Hi, Endless), -Endless), stride, mod(p.Residue+q.Residue, stride)}
	if p.Lo == -Endless || q.Lo == -Endless {
		sum.Lo = -Endless
	}
	if p.Hi == Endless || q.Hi == Endless {
		sum.Hi = Endless
	}
	return sum
}

// Wrapped allows for an offset without a bound to wrap round.
func (p Strided) Wrapped() Strided {
	if p.Lo > -Endless && p.Hi < Endless {
		return p
	}
	stride := GCD(p.Stride, Endless)
	return Strided{-Endless, Endless, stride, mod(p.Residue, stride)}
}

// Within returns the offsets from lo to hi, with both bounds among them.
func (p Strided) Within(lo, hi int64) (Strided, bool) {
	if p.Lo, p.Hi = max(p.Lo, lo), min(p.Hi, hi); p.Stride > 0 {
		p.Lo, p.Hi = p.Lo+mod(p.Residue-p.Lo, p.Stride), p.Hi-mod(p.Hi-p.Residue, p.Stride)
	}
	if p.Lo == p.Hi {
		return Offset(p.Lo), true
	}
	return p, p.Lo < p.Hi
}

// Widened drops the bounds that have moved from old.
func (p Strided) Widened(old Strided) Strided {
	if p.Lo < old.Lo {
		p.Lo = -Endless
	}
	if p.Hi > old.Hi {
		p.Hi = Endless
	}
	return p
}
