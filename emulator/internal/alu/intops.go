package alu

import (
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// intOps gives the meaning of the integer and bit operations, for every width
// and for the scalar, vector and packed forms alike. Results are exact where
// they fit an int64, so that clamping and carries follow from them.
var intOps = []Operation{
	{Stems: "mov accvgpr_read accvgpr_write accvgpr_mov sext cvt", Sources: "T", Ints: sameInt},
	{Stems: "v_pk_mov_b32", Sources: "T", Shape: Paired, Ints: sameInt},
	{Stems: "swap", Sources: "T", Shape: Swapped, Ints: sameInt},
	{Stems: "movk", Sources: "k", Ints: sameInt},
	{Stems: "cndmask", Sources: "TTm", Ints: func(_ Number, a, b, c int64) int64 { return choose(c != 0, b, a) }},
	{Stems: "cselect", Sources: "TTm", Ints: firstIfSet},
	{Stems: "cmov", Sources: "Tdm", Ints: firstIfSet},
	{Stems: "cmovk", Sources: "kdm", Ints: firstIfSet},

	{Stems: "add add_co", Sources: "TT", Ints: sum, Flag: overflows},
	{Stems: "add_nc", Sources: "TT", Ints: sum},
	{Stems: "add3", Sources: "TTT", Ints: sum},
	{Stems: "addc add_co_ci", Sources: "TTm", Ints: sum, Flag: overflows},
	{Stems: "addk", Sources: "dk", Ints: sum, Flag: overflows},
	{Stems: "sub sub_co", Sources: "TT", Ints: difference, Flag: overflows},
	{Stems: "sub_nc", Sources: "TT", Ints: difference},
	{Stems: "subb sub_co_ci", Sources: "TTm", Ints: difference, Flag: overflows},
	{Stems: "subrev subrev_nc subrev_co", Sources: "TT", Ints: reverseDifference, Flag: overflows},
	{Stems: "subrev_co_ci", Sources: "TTm", Ints: reverseDifference, Flag: overflows},
	{Stems: "abs", Sources: "T", Ints: distance, Flag: nonzero},
	{Stems: "absdiff", Sources: "TT", Ints: func(n Number, a, b, _ int64) int64 { return distance(n, int64(int32(a-b)), 0, 0) }, Flag: nonzero},
	{Stems: "mul mul_lo", Sources: "TT", Ints: multiplyAdd},
	{Stems: "mulk", Sources: "dk", Ints: multiplyAdd},
	{Stems: "mul_hi", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a * b >> 32 }},
	{Stems: "mad mad_legacy", Sources: "TTD", Ints: multiplyAdd, Flag: bit64OfMultiplyAdd},
	{Stems: "mad_nc", Sources: "TTD", Ints: multiplyAdd},
	{Stems: "add_min add_max v_pk_min3_i16 v_pk_max3_i16", Sources: "TTT", Bind: bindRectified},
	{Stems: "v_min_u64", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return int64(min(uint64(a), uint64(b))) }},
	{Stems: "v_max_u64", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return int64(max(uint64(a), uint64(b))) }},

	{Stems: "min", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return min(a, b) }, Flag: func(_ Number, a, b, _, _ int64) bool { return a < b }},
	{Stems: "max", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return max(a, b) }, Flag: func(_ Number, a, b, _, _ int64) bool { return a > b }},
	{Stems: "min3", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return min(a, b, c) }},
	{Stems: "max3", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return max(a, b, c) }},
	{Stems: "med3", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return max(min(a, b), min(max(a, b), c)) }},
	{Stems: "minmax", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return max(min(a, b), c) }},
	{Stems: "maxmin", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return min(max(a, b), c) }},

	{Stems: "not", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return ^a }, Flag: nonzero},
	{Stems: "and", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a & b }, Flag: nonzero},
	{Stems: "or", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a | b }, Flag: nonzero},
	{Stems: "xor", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a ^ b }, Flag: nonzero},
	{Stems: "nand", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return ^(a & b) }, Flag: nonzero},
	{Stems: "nor", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return ^(a | b) }, Flag: nonzero},
	{Stems: "xnor", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return ^(a ^ b) }, Flag: nonzero},
	{Stems: "and_not0", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return ^a & b }, Flag: nonzero},
	{Stems: "and_not1", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a &^ b }, Flag: nonzero},
	{Stems: "or_not0", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return ^a | b }, Flag: nonzero},
	{Stems: "or_not1", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a | ^b }, Flag: nonzero},
	{Stems: "or3", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return a | b | c }},
	{Stems: "xor3", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return a ^ b ^ c }},
	{Stems: "and_or", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return a&b | c }},
	{Stems: "xad", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return (a ^ b) + c }},
	{Stems: "bfi", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return a&b | ^a&c }},

	{Stems: "lshl", Sources: "Tu", Ints: shiftLeftAdd, Flag: nonzero},
	{Stems: "lshr ashr", Sources: "Tu", Ints: shiftRight, Flag: nonzero},
	{Stems: "lshlrev", Sources: "uT", Ints: func(n Number, a, b, _ int64) int64 { return b << n.count(a) }},
	{Stems: "lshrrev ashrrev", Sources: "uT", Ints: func(n Number, a, b, _ int64) int64 { return shiftRight(n, b, a, 0) }},
	{Stems: "lshl_add", Sources: "TuT", Ints: shiftLeftAdd},
	{Stems: "v_lshl_add_u64", Sources: "TuT", Ints: func(_ Number, a, b, c int64) int64 { return a<<choose(b&7 <= 4, b&7, 0) + c }},
	{Stems: "add_lshl", Sources: "TTu", Ints: func(n Number, a, b, c int64) int64 { return (a + b) << n.count(c) }},
	{Stems: "lshl_or", Sources: "TuT", Ints: func(n Number, a, b, c int64) int64 { return a<<n.count(b) | c }},
	{Stems: "lshl1_add", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a<<1 + b }, Flag: overflows},
	{Stems: "lshl2_add", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a<<2 + b }, Flag: overflows},
	{Stems: "lshl3_add", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a<<3 + b }, Flag: overflows},
	{Stems: "lshl4_add", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return a<<4 + b }, Flag: overflows},
	{Stems: "alignbit", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return (a<<32 | b) >> (c & 31) }},
	{Stems: "alignbyte", Sources: "TTT", Ints: func(_ Number, a, b, c int64) int64 { return (a<<32 | b) >> (c & 3 * 8) }},

	{Stems: "v_bfe_u32 v_bfe_i32", Sources: "Tuu", Ints: func(n Number, a, b, c int64) int64 { return bitField(n, a, b, c&31) }},
	{Stems: "bfe", Sources: "Tu", Ints: func(n Number, a, b, _ int64) int64 { return bitField(n, a, b, b>>16&127) }, Flag: nonzero},
	{Stems: "bfm", Sources: "uu", Ints: func(n Number, a, b, _ int64) int64 { return (1<<n.count(a) - 1) << n.count(b) }},
	{Stems: "bitset0", Sources: "ud", Ints: func(n Number, a, b, _ int64) int64 { return b &^ (1 << n.count(a)) }},
	{Stems: "bitset1", Sources: "ud", Ints: func(n Number, a, b, _ int64) int64 { return b | 1<<n.count(a) }},
	{Stems: "brev bfrev", Sources: "T", Ints: func(n Number, a, _, _ int64) int64 { return int64(bits.Reverse64(uint64(a)) >> (64 - n.Bits)) }},
	{Stems: "ctz", Sources: "T", Ints: lowestSetBit},
	{Stems: "ff0", Sources: "T", Ints: func(n Number, a, _, _ int64) int64 { return lowestSetBit(n, n.Extend(uint64(^a)), 0, 0) }},
	{Stems: "clz", Sources: "T", Ints: leadingZeros},
	{Stems: "cls", Sources: "T", Ints: func(n Number, a, _, _ int64) int64 { return leadingZeros(n, a^a>>63, 0, 0) }},
	{Stems: "bcnt0", Sources: "T", Ints: func(n Number, a, _, _ int64) int64 { return int64(n.Bits) - population(a) }, Flag: nonzero},
	{Stems: "bcnt1", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return population(a) }, Flag: nonzero},
	{Stems: "bcnt", Sources: "TT", Ints: func(_ Number, a, b, _ int64) int64 { return population(a) + b }},
	{Stems: "mbcnt_lo", Sources: "TTl", Ints: func(_ Number, a, b, lane int64) int64 { return population(a&(1<<lane-1)) + b }},
	{Stems: "mbcnt_hi", Sources: "TTl", Ints: func(_ Number, a, b, lane int64) int64 { return population(a<<32&(1<<lane-1)) + b }},
	{Stems: "bitreplicate", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return regroupBits(a, 1, 2) }},
	{Stems: "quadmask", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return regroupBits(a, 4, 1) }, Flag: nonzero},
	{Stems: "wqm", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return regroupBits(a, 4, 4) }, Flag: nonzero},

	{Stems: "pack_ll", Sources: "uu", Ints: func(_ Number, a, b, _ int64) int64 { return a&0xffff | b<<16 }},
	{Stems: "pack_lh", Sources: "uu", Ints: func(_ Number, a, b, _ int64) int64 { return a&0xffff | b&^0xffff }},
	{Stems: "pack_hl", Sources: "uu", Ints: func(_ Number, a, b, _ int64) int64 { return a>>16 | b<<16 }},
	{Stems: "pack_hh", Sources: "uu", Ints: func(_ Number, a, b, _ int64) int64 { return a>>16 | b&^0xffff }},
	{Stems: "cvt_pk", Sources: "T", Shape: Paired, Saturates: true, Ints: sameInt},
	{Stems: "sat_pk", Sources: "u", Result: U16, Ints: func(_ Number, a, _, _ int64) int64 {
		return saturatedBytes(Unsigned, int64(int16(a)), int64(int16(a>>16)))
	}},
	{Stems: "v_ashr_pk_i8_i32", Sources: "TTu", Result: U16, Ints: func(_ Number, a, b, c int64) int64 { return saturatedBytes(Signed, a>>(c&31), b>>(c&31)) }},
	{Stems: "v_ashr_pk_u8_i32", Sources: "TTu", Result: U16, Ints: func(_ Number, a, b, c int64) int64 { return saturatedBytes(Unsigned, a>>(c&31), b>>(c&31)) }},
	{Stems: "perm", Sources: "TTT", Ints: permuteBytes},
	{Stems: "lerp", Sources: "uuu", Result: U32, Ints: averageBytes},
	{Stems: "sad", Sources: "uuu", Result: U32, Ints: func(n Number, a, b, c int64) int64 { return sumOfDistances(n, a, b, false) + c }},
	{Stems: "sad_hi", Sources: "uuu", Result: U32, Ints: func(n Number, a, b, c int64) int64 { return sumOfDistances(n, a, b, false)<<16 + c }},
	{Stems: "msad", Sources: "uuu", Result: U32, Ints: func(n Number, a, b, c int64) int64 { return sumOfDistances(n, a, b, true) + c }},
	{Stems: "qsad_pk", Sources: "DuD", Result: U64, Ints: func(n Number, a, b, c int64) int64 { return slidingDistances(n, a, b, c, false) }},
	{Stems: "mqsad_pk", Sources: "DuD", Result: U64, Ints: func(n Number, a, b, c int64) int64 { return slidingDistances(n, a, b, c, true) }},
	{Stems: "prng", Sources: "T", Ints: func(_ Number, a, _, _ int64) int64 { return a<<1 ^ a>>31*197 }},

	{Stems: "bitop3", Sources: "TTT", Bind: bindTruthTable},
	{Stems: "dot2 dot4 dot8", Sources: "uuu", Bind: bindDot},
	{Stems: "dot2acc dot2c dot4c dot8c", Sources: "uur", Bind: bindDot},
}

func sameInt(_ Number, a, _, _ int64) int64           { return a }
func firstIfSet(_ Number, a, b, c int64) int64        { return choose(c != 0, a, b) }
func sum(_ Number, a, b, c int64) int64               { return a + b + c }
func difference(_ Number, a, b, c int64) int64        { return a - b - c }
func reverseDifference(_ Number, a, b, c int64) int64 { return b - a - c }
func distance(_ Number, a, b, _ int64) int64          { return max(a-b, b-a) }
func multiplyAdd(_ Number, a, b, c int64) int64       { return a*b + c }
func shiftLeftAdd(n Number, a, b, c int64) int64      { return a<<n.count(b) + c }
func population(a int64) int64                        { return int64(bits.OnesCount64(uint64(a))) }

func nonzero(n Number, _, _, _, r int64) bool   { return uint64(r)&n.Ones() != 0 }
func overflows(n Number, _, _, _, r int64) bool { return n.Extend(uint64(r)) != r }

func bit64OfMultiplyAdd(n Number, a, b, c, _ int64) bool {
	_, carry := bits.Add64(uint64(a*b), uint64(c), 0)
	if n.Kind == Signed {
		carry ^= uint64(a*b^c) >> 63
	}
	return carry != 0
}

func shiftRight(n Number, a, b, _ int64) int64 {
	if n.Kind == Signed {
		return a >> n.count(b)
	}
	return int64(uint64(a) >> n.count(b))
}

func bitField(n Number, v, offset, width int64) int64 {
	if width == 0 {
		return 0
	}
	return Number{n.Kind, uint8(min(width, 64))}.Extend(uint64(shiftRight(n, v, offset, 0)))
}

func lowestSetBit(_ Number, a, _, _ int64) int64 {
	return choose(a == 0, -1, int64(bits.TrailingZeros64(uint64(a))))
}

func leadingZeros(n Number, a, _, _ int64) int64 {
	return choose(a == 0, -1, int64(n.Bits)-int64(bits.Len64(uint64(a))))
}

// regroupBits turns each group of from bits into to bits, set if any was.
func regroupBits(v int64, from, to int) (r int64) {
	for i := range 64 / max(from, to) {
		r |= bit(v>>(i*from)&(1<<from-1) != 0) * (1<<to - 1) << (i * to)
	}
	return r
}

func saturatedBytes(kind Kind, lo, hi int64) int64 {
	n := Number{kind, 8}
	return n.Saturate(lo)&0xff | n.Saturate(hi)<<8
}

func permuteBytes(_ Number, hi, lo, selectors int64) (r int64) {
	v := hi<<32 | lo
	for at := 0; at < 32; at += 8 {
		var b int64
		switch s := selectors >> at & 0xff; {
		case s < 8:
			b = v >> (8 * s)
		case s < 12: // the sign of a 16-bit quarter
			b = -(v >> (16*(s-8) + 15) & 1)
		case s > 12:
			b = -1
		}
		r |= b & 0xff << at
	}
	return r
}

func averageBytes(_ Number, a, b, roundUp int64) (r int64) {
	for at := 0; at < 32; at += 8 {
		r |= (a>>at&0xff + b>>at&0xff + roundUp>>at&1) >> 1 << at
	}
	return r
}

// sumOfDistances compares a and b by elements of type n. If masked, it leaves
// out those where b's is zero.
func sumOfDistances(n Number, a, b int64, masked bool) (r int64) {
	for at := uint8(0); at < 32; at += n.Bits {
		if y := n.Extend(uint64(b >> at)); y != 0 || !masked {
			r += distance(n, n.Extend(uint64(a>>at)), y, 0)
		}
	}
	return r
}

// MaskedDistance is v_msad_u8 without its addend.
func MaskedDistance(a, b uint32) uint32 {
	return uint32(sumOfDistances(Number{Unsigned, 8}, int64(a), int64(b), true))
}

func slidingDistances(n Number, a, b, sums int64, masked bool) (r int64) {
	for i := range 4 {
		r |= (sumOfDistances(n, a>>(8*i), b, masked) + sums>>(16*i)) & 0xffff << (16 * i)
	}
	return r
}

// bindRectified returns a minimum or maximum of three values, or of a saturated sum and a
// value. In these operations the clamp bit takes a negative result to zero.
func bindRectified(in *isa.Inst, s *Semantics) func(Number, int64, int64, int64) int64 {
	adds, greatest, rectifies := strings.HasPrefix(s.Name, "add"), strings.Contains(s.Name, "max"), in.Clamp
	return func(n Number, a, b, c int64) int64 {
		if adds {
			a = n.Saturate(a + b)
			b = a
		}
		r := choose(greatest, max(a, b, c), min(a, b, c))
		return choose(rectifies, max(r, 0), r)
	}
}
