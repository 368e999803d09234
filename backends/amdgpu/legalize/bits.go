package legalize

import (
	"sort"

	"github.com/wavec-dev/wavec/internal/ir"
)

// toInt returns the bits of a lowered scalar, in an i32, i64 or wide integer.
func (b *builder) toInt(x value) value {
	switch t := b.Type(x); {
	case t == ir.I1:
		return b.zext(x, ir.I32)
	case t.IsInt():
		return x
	case t == ir.F16:
		if x = b.bitcast(x, ir.I16); b.Op(x) == ir.OpTrunc {
			return b.Arg(x, 0)
		}
		return b.zext(x, ir.I32)
	case t.IsFloat():
		return b.bitcast(x, ir.Int(t.Bits()))
	}
	t := ir.Int(b.Module.ScalarBits(b.Type(x)))
	switch b.Op(x) {
	case ir.OpZero:
		return b.Const(t, 0)
	case ir.OpIntToPtr:
		return b.Arg(x, 0)
	}
	return b.cast(ir.OpPtrToInt, x, t)
}

// fromInt returns the lowered scalar of type t that has the low bits of x.
func (b *builder) fromInt(x value, t ir.Type) value {
	switch {
	case t.IsInt() || t == ir.BF16:
		return b.zext(x, container(t))
	case t == ir.F16:
		return b.bitcast(b.carrier(x, ir.I16), t)
	case t.IsFloat():
		return b.bitcast(x, t)
	}
	switch x = b.zext(x, ir.Int(b.Module.ScalarBits(t))); {
	case b.is(x, 0):
		return b.Zero(t)
	case b.Op(x) == ir.OpPtrToInt && b.Type(b.Arg(x, 0)) == t:
		return b.Arg(x, 0)
	}
	return b.cast(ir.OpIntToPtr, x, t)
}

// word returns dword i of an integer.
func (b *builder) word(x value, i int) value {
	switch {
	case b.Type(x) == ir.I32:
		return x
	case isWide(b.Type(x)):
		x = b.Arg(x, i/2)
	}
	if i%2 == 0 {
		return b.low(x)
	}
	return b.high(x)
}

// fromWords makes the integer of type t whose dwords the function gives.
func (b *builder) fromWords(t ir.Type, word func(i int) value) value {
	switch t {
	case ir.I32:
		return word(0)
	case ir.I64:
		return b.join(word(0), word(1))
	}
	return b.fromLimbs(t, func(i int) value { return b.join(word(2*i), word(2*i+1)) })
}

// A bitString is scalars laid end to end, to be cut up in another way. It
// serves bitcasts, memory accesses and calls.
type bitString struct {
	pieces []piece
	length int
}

// A piece is the low bits of an i32, at a position in its string.
type piece struct {
	word     value
	at, bits int
}

func (s *bitString) reset() *bitString {
	s.pieces, s.length = s.pieces[:0], 0
	return s
}

func (s *bitString) addWord(word value, bits int) {
	s.pieces = append(s.pieces, piece{word, s.length, bits})
	s.length += bits
}

// pack appends the lowered scalars of a value of type t.
func (b *builder) pack(s *bitString, t ir.Type, scalars ...value) {
	bits := b.Module.ScalarBits(t)
	for _, x := range scalars {
		if b.IsUndefined(x) {
			x = b.Undef(ir.Int(max(b.Module.ScalarBits(b.Type(x)), 32)))
		}
		x = b.toInt(x)
		for at := 0; at < bits; at += 32 {
			s.addWord(b.word(x, at/32), min(bits-at, 32))
		}
	}
}

// packDwords appends an i32 or a vector.
func (b *builder) packDwords(s *bitString, x value) {
	for i := range b.Type(x).Lanes() {
		s.addWord(b.element(x, i), 32)
	}
}

// unpack fills out with the scalars of type t that start at a position.
func (b *builder) unpack(s *bitString, at int, t ir.Type, out []value) {
	bits := b.Module.ScalarBits(t)
	for i := range out {
		start := at + i*bits
		x := b.fromWords(container(ir.Int(max(bits, 32))), func(w int) value {
			return b.slice(s, start+32*w, min(bits-32*w, 32))
		})
		out[i] = b.fromInt(x, t.Scalar())
	}
}

// sliceDwords returns n dwords from a position, as an i32 or a vector.
func (b *builder) sliceDwords(s *bitString, at, n int) value {
	var words [maxDwords]value
	for i := range n {
		words[i] = b.slice(s, at+32*i, 32)
	}
	return b.vector(words[:n]...)
}

// maxDwords is the length of the longest legal vector.
const maxDwords = 32

// slice returns an i32 whose low bits are those from a position on. Bits past
// the string's end, like those above the ones asked for, are arbitrary.
func (b *builder) slice(s *bitString, at, bits int) value {
	end := min(at+bits, s.length)
	result := b.i32(0)
	i := sort.Search(len(s.pieces), func(i int) bool { return s.pieces[i].at > at }) - 1
	if at < end && s.pieces[i].at == at && s.pieces[i].bits >= end-at {
		return s.pieces[i].word
	}
	for from := at; from < end; {
		// A run is pieces that were cut from neighbouring bits of one word.
		source, shift := b.origin(s.pieces[i], from)
		to := from
		for to < end {
			if next, nextShift := b.origin(s.pieces[i], to); next != source || nextShift != shift+to-from {
				break
			}
			to = min(s.pieces[i].at+s.pieces[i].bits, end)
			i++
		}
		run := b.lshr(source, shift)
		if to < end {
			run = b.zeroExtend(run, to-from)
		}
		result, from = b.or(result, b.shl(run, from-at)), to
	}
	return result
}

// origin returns the word, and the bit in it, that a position in p came from.
func (b *builder) origin(p piece, at int) (word value, bit int) {
	if source, shift, ok := b.withConstant(ir.OpLShr, p.word); ok && shift < 32 {
		return source, int(shift) + at - p.at
	}
	return p.word, at - p.at
}
