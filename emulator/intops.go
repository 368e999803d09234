package emulator

import "math/bits"

// intOps gives the meaning of the integer and bit operations, for every width
// and for the scalar, vector and packed forms alike. Results are exact where
// they fit an int64, so that clamping and carries follow from them.
var intOps = []operation{
	{stems: "mov accvgpr_read accvgpr_write accvgpr_mov sext cvt", sources: "T", ints: sameInt},
	{stems: "v_pk_mov_b32", sources: "T", shape: paired, ints: sameInt},
	{stems: "swap", sources: "T", shape: swapped, ints: sameInt},
	{stems: "movk", sources: "k", ints: sameInt},
	{stems: "cndmask", sources: "TTm", ints: func(_ number, a, b, c int64) int64 { return choose(c != 0, b, a) }},
	{stems: "cselect", sources: "TTm", ints: firstIfSet},
	{stems: "cmov", sources: "Tdm", ints: firstIfSet},
	{stems: "cmovk", sources: "kdm", ints: firstIfSet},

	{stems: "add add_co", sources: "TT", ints: sum, flag: overflows},
	{stems: "add_nc", sources: "TT", ints: sum},
	{stems: "add3", sources: "TTT", ints: sum},
	{stems: "addc add_co_ci", sources: "TTm", ints: sum, flag: overflows},
	{stems: "addk", sources: "dk", ints: sum, flag: overflows},
	{stems: "sub sub_co", sources: "TT", ints: difference, flag: overflows},
	{stems: "sub_nc", sources: "TT", ints: difference},
	{stems: "subb sub_co_ci", sources: "TTm", ints: difference, flag: overflows},
	{stems: "subrev subrev_nc subrev_co", sources: "TT", ints: reverseDifference, flag: overflows},
	{stems: "subrev_co_ci", sources: "TTm", ints: reverseDifference, flag: overflows},
	{stems: "abs", sources: "T", ints: distance, flag: nonzero},
	{stems: "absdiff", sources: "TT", ints: func(n number, a, b, _ int64) int64 { return distance(n, int64(int32(a-b)), 0, 0) }, flag: nonzero},
	{stems: "mul mul_lo", sources: "TT", ints: multiplyAdd},
	{stems: "mulk", sources: "dk", ints: multiplyAdd},
	{stems: "mul_hi", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a * b >> 32 }},
	{stems: "mad mad_legacy", sources: "TTD", ints: multiplyAdd, flag: bit64OfMultiplyAdd},

	{stems: "min", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return min(a, b) }, flag: func(_ number, a, b, _, _ int64) bool { return a < b }},
	{stems: "max", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return max(a, b) }, flag: func(_ number, a, b, _, _ int64) bool { return a > b }},
	{stems: "min3", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return min(a, b, c) }},
	{stems: "max3", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return max(a, b, c) }},
	{stems: "med3", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return max(min(a, b), min(max(a, b), c)) }},
	{stems: "minmax", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return max(min(a, b), c) }},
	{stems: "maxmin", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return min(max(a, b), c) }},

	{stems: "not", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return ^a }, flag: nonzero},
	{stems: "and", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a & b }, flag: nonzero},
	{stems: "or", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a | b }, flag: nonzero},
	{stems: "xor", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a ^ b }, flag: nonzero},
	{stems: "nand", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return ^(a & b) }, flag: nonzero},
	{stems: "nor", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return ^(a | b) }, flag: nonzero},
	{stems: "xnor", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return ^(a ^ b) }, flag: nonzero},
	{stems: "and_not0", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return ^a & b }, flag: nonzero},
	{stems: "and_not1", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a &^ b }, flag: nonzero},
	{stems: "or_not0", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return ^a | b }, flag: nonzero},
	{stems: "or_not1", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a | ^b }, flag: nonzero},
	{stems: "or3", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return a | b | c }},
	{stems: "xor3", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return a ^ b ^ c }},
	{stems: "and_or", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return a&b | c }},
	{stems: "xad", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return (a ^ b) + c }},
	{stems: "bfi", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return a&b | ^a&c }},

	{stems: "lshl", sources: "TS", ints: shiftLeftAdd, flag: nonzero},
	{stems: "lshr ashr", sources: "TS", ints: shiftRight, flag: nonzero},
	{stems: "lshlrev", sources: "ST", ints: func(n number, a, b, _ int64) int64 { return b << n.count(a) }},
	{stems: "lshrrev ashrrev", sources: "ST", ints: func(n number, a, b, _ int64) int64 { return shiftRight(n, b, a, 0) }},
	{stems: "lshl_add", sources: "TST", ints: shiftLeftAdd},
	{stems: "v_lshl_add_u64", sources: "TST", ints: func(_ number, a, b, c int64) int64 { return a<<choose(b&7 <= 4, b&7, 0) + c }},
	{stems: "add_lshl", sources: "TTS", ints: func(n number, a, b, c int64) int64 { return (a + b) << n.count(c) }},
	{stems: "lshl_or", sources: "TST", ints: func(n number, a, b, c int64) int64 { return a<<n.count(b) | c }},
	{stems: "lshl1_add", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a<<1 + b }, flag: overflows},
	{stems: "lshl2_add", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a<<2 + b }, flag: overflows},
	{stems: "lshl3_add", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a<<3 + b }, flag: overflows},
	{stems: "lshl4_add", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return a<<4 + b }, flag: overflows},
	{stems: "alignbit", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return (a<<32 | b) >> (c & 31) }},
	{stems: "alignbyte", sources: "TTT", ints: func(_ number, a, b, c int64) int64 { return (a<<32 | b) >> (c & 3 * 8) }},

	{stems: "v_bfe_u32 v_bfe_i32", sources: "Tuu", ints: func(n number, a, b, c int64) int64 { return bitField(n, a, b, c&31) }},
	{stems: "bfe", sources: "Tu", ints: func(n number, a, b, _ int64) int64 { return bitField(n, a, b, b>>16&127) }, flag: nonzero},
	{stems: "bfm", sources: "uu", ints: func(n number, a, b, _ int64) int64 { return (1<<n.count(a) - 1) << n.count(b) }},
	{stems: "bitset0", sources: "ud", ints: func(n number, a, b, _ int64) int64 { return b &^ (1 << n.count(a)) }},
	{stems: "bitset1", sources: "ud", ints: func(n number, a, b, _ int64) int64 { return b | 1<<n.count(a) }},
	{stems: "brev bfrev", sources: "T", ints: func(n number, a, _, _ int64) int64 { return int64(bits.Reverse64(uint64(a)) >> (64 - n.bits)) }},
	{stems: "ctz", sources: "T", ints: lowestSetBit},
	{stems: "ff0", sources: "T", ints: func(n number, a, _, _ int64) int64 { return lowestSetBit(n, n.extend(uint64(^a)), 0, 0) }},
	{stems: "clz", sources: "T", ints: leadingZeros},
	{stems: "cls", sources: "T", ints: func(n number, a, _, _ int64) int64 { return leadingZeros(n, a^a>>63, 0, 0) }},
	{stems: "bcnt0", sources: "T", ints: func(n number, a, _, _ int64) int64 { return int64(n.bits) - population(a) }, flag: nonzero},
	{stems: "bcnt1", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return population(a) }, flag: nonzero},
	{stems: "bcnt", sources: "TT", ints: func(_ number, a, b, _ int64) int64 { return population(a) + b }},
	{stems: "mbcnt_lo", sources: "TTl", ints: func(_ number, a, b, lane int64) int64 { return population(a&(1<<lane-1)) + b }},
	{stems: "mbcnt_hi", sources: "TTl", ints: func(_ number, a, b, lane int64) int64 { return population(a<<32&(1<<lane-1)) + b }},
	{stems: "bitreplicate", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return regroupBits(a, 1, 2) }},
	{stems: "quadmask", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return regroupBits(a, 4, 1) }, flag: nonzero},
	{stems: "wqm", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return regroupBits(a, 4, 4) }, flag: nonzero},

	{stems: "pack_ll", sources: "uu", ints: func(_ number, a, b, _ int64) int64 { return a&0xffff | b<<16 }},
	{stems: "pack_lh", sources: "uu", ints: func(_ number, a, b, _ int64) int64 { return a&0xffff | b&^0xffff }},
	{stems: "pack_hl", sources: "uu", ints: func(_ number, a, b, _ int64) int64 { return a>>16 | b<<16 }},
	{stems: "pack_hh", sources: "uu", ints: func(_ number, a, b, _ int64) int64 { return a>>16 | b&^0xffff }},
	{stems: "cvt_pk", sources: "T", shape: paired, saturates: true, ints: sameInt},
	{stems: "sat_pk", sources: "u", result: u16, ints: func(_ number, a, _, _ int64) int64 {
		return saturatedBytes(unsigned, int64(int16(a)), int64(int16(a>>16)))
	}},
	{stems: "v_ashr_pk_i8_i32", sources: "TTu", result: u16, ints: func(_ number, a, b, c int64) int64 { return saturatedBytes(signed, a>>(c&31), b>>(c&31)) }},
	{stems: "v_ashr_pk_u8_i32", sources: "TTu", result: u16, ints: func(_ number, a, b, c int64) int64 { return saturatedBytes(unsigned, a>>(c&31), b>>(c&31)) }},
	{stems: "perm", sources: "TTT", ints: permuteBytes},
	{stems: "lerp", sources: "uuu", result: u32, ints: averageBytes},
	{stems: "sad", sources: "uuu", result: u32, ints: func(n number, a, b, c int64) int64 { return sumOfDistances(n, a, b, false) + c }},
	{stems: "sad_hi", sources: "uuu", result: u32, ints: func(n number, a, b, c int64) int64 { return sumOfDistances(n, a, b, false)<<16 + c }},
	{stems: "msad", sources: "uuu", result: u32, ints: func(n number, a, b, c int64) int64 { return sumOfDistances(n, a, b, true) + c }},
	{stems: "qsad_pk", sources: "DuD", result: u64, ints: func(n number, a, b, c int64) int64 { return slidingDistances(n, a, b, c, false) }},
	{stems: "mqsad_pk", sources: "DuD", result: u64, ints: func(n number, a, b, c int64) int64 { return slidingDistances(n, a, b, c, true) }},
	{stems: "prng", sources: "T", ints: func(_ number, a, _, _ int64) int64 { return a<<1 ^ a>>31*197 }},

	{stems: "bitop3", sources: "TTT", bind: bindTruthTable},
	{stems: "dot2 dot4 dot8", sources: "uuR", bind: bindDot},
	{stems: "dot2acc dot2c dot4c dot8c", sources: "uur", bind: bindDot},
}

func sameInt(_ number, a, _, _ int64) int64           { return a }
func firstIfSet(_ number, a, b, c int64) int64        { return choose(c != 0, a, b) }
func sum(_ number, a, b, c int64) int64               { return a + b + c }
func difference(_ number, a, b, c int64) int64        { return a - b - c }
func reverseDifference(_ number, a, b, c int64) int64 { return b - a - c }
func distance(_ number, a, b, _ int64) int64          { return max(a-b, b-a) }
func multiplyAdd(_ number, a, b, c int64) int64       { return a*b + c }
func shiftLeftAdd(n number, a, b, c int64) int64      { return a<<n.count(b) + c }
func population(a int64) int64                        { return int64(bits.OnesCount64(uint64(a))) }

func nonzero(n number, _, _, _, r int64) bool   { return uint64(r)&n.ones() != 0 }
func overflows(n number, _, _, _, r int64) bool { return n.extend(uint64(r)) != r }

func bit64OfMultiplyAdd(n number, a, b, c, _ int64) bool {
	_, carry := bits.Add64(uint64(a*b), uint64(c), 0)
	if n.kind == signed {
		carry ^= uint64(a*b^c) >> 63
	}
	return carry != 0
}

func shiftRight(n number, a, b, _ int64) int64 {
	if n.kind == signed {
		return a >> n.count(b)
	}
	return int64(uint64(a) >> n.count(b))
}

func bitField(n number, v, offset, width int64) int64 {
	if width == 0 {
		return 0
	}
	return number{n.kind, uint8(min(width, 64))}.extend(uint64(shiftRight(n, v, offset, 0)))
}

func lowestSetBit(_ number, a, _, _ int64) int64 {
	return choose(a == 0, -1, int64(bits.TrailingZeros64(uint64(a))))
}

func leadingZeros(n number, a, _, _ int64) int64 {
	return choose(a == 0, -1, int64(n.bits)-int64(bits.Len64(uint64(a))))
}

// regroupBits turns each group of from bits into to bits, set if any was.
func regroupBits(v int64, from, to int) (r int64) {
	for i := range 64 / max(from, to) {
		r |= bit(v>>(i*from)&(1<<from-1) != 0) * (1<<to - 1) << (i * to)
	}
	return r
}

func saturatedBytes(kind numberKind, lo, hi int64) int64 {
	n := number{kind, 8}
	return n.saturate(lo)&0xff | n.saturate(hi)<<8
}

func permuteBytes(_ number, hi, lo, selectors int64) (r int64) {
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

func averageBytes(_ number, a, b, roundUp int64) (r int64) {
	for at := 0; at < 32; at += 8 {
		r |= (a>>at&0xff + b>>at&0xff + roundUp>>at&1) >> 1 << at
	}
	return r
}

// sumOfDistances compares a and b by elements of type n. If masked, it leaves
// out those where b's is zero.
func sumOfDistances(n number, a, b int64, masked bool) (r int64) {
	for at := uint8(0); at < 32; at += n.bits {
		if y := n.extend(uint64(b >> at)); y != 0 || !masked {
			r += distance(n, n.extend(uint64(a>>at)), y, 0)
		}
	}
	return r
}

func slidingDistances(n number, a, b, sums int64, masked bool) (r int64) {
	for i := range 4 {
		r |= (sumOfDistances(n, a>>(8*i), b, masked) + sums>>(16*i)) & 0xffff << (16 * i)
	}
	return r
}
