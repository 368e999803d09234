package workload

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"slices"
)

// Each work-item tries one stem with each of a few affixes.
const stems, affixes = 32, 4

// Positions among the arguments that all of hashcat's kernels take.
const (
	argStems       = 0
	argSuffixes    = 2
	argFirstWords  = 3
	argState       = 4
	argBitmaps     = 6
	argPlains      = 14
	argDigests     = 15
	argShown       = 16
	argSalts       = 17
	argFound       = 19
	argParameters  = 24
	hashcatArgs    = 25
	appendsToStems = 10001 // COMBINATOR_MODE_BASE_LEFT
)

// parameters is kernel_param_t.
type parameters struct {
	BitmapMask, BitmapShift1, BitmapShift2, SaltPos, LoopPos, LoopCount uint32
	Affixes, Digests, DigestsOffset, CombineMode, SaltRepeat, _         uint32
	FirstStem, Stems                                                    uint64
}

// password is pw_t.
type password struct {
	Words  [64]uint32
	Length uint32
}

func newPassword(text string, length int, order binary.ByteOrder) (p password) {
	var padded [256]byte
	copy(padded[:], text)
	for i := range p.Words {
		p.Words[i] = order.Uint32(padded[4*i:])
	}
	p.Length = uint32(length)
	return p
}

func stem(i int) string  { return fmt.Sprintf("\x00%c%dword", 'a'+i%26, i*i) }
func affix(i int) string { return string(rune('p' + i)) }

// A fastHash is one whose kernels hash, and look the result up among digests.
type fastHash struct {
	module, kernels string
	// compared returns the four words that a kernel looks up. They are taken
	// from the state before the initial value is added back to it.
	compared func(text []byte) [4]uint32
	// combines is true if an affix is appended, and false if it replaces the
	// first byte of a stem, which then comes as a padded block.
	combines bool
	order    binary.ByteOrder
	lengthAt int
}

func md5Words(text []byte) [4]uint32 {
	sum := md5.Sum(text)
	s := decode[uint32](sum[:])
	return [4]uint32{s[0] - 0x67452301, s[3] - 0x10325476, s[2] - 0x98badcfe, s[1] - 0xefcdab89}
}

func sha1Words(text []byte) [4]uint32 {
	sum := sha1.Sum(text)
	s := func(i int) uint32 { return binary.BigEndian.Uint32(sum[4*i:]) }
	return [4]uint32{s(3) - 0x10325476, s(4) - 0xc3d2e1f0, s(2) - 0x98badcfe, s(1) - 0xefcdab89}
}

func sha256Words(text []byte) [4]uint32 {
	sum := sha256.Sum256(text)
	s := func(i int) uint32 { return binary.BigEndian.Uint32(sum[4*i:]) }
	return [4]uint32{s(3) - 0xa54ff53a, s(7) - 0x5be0cd19, s(2) - 0x3c6ef372, s(6) - 0x1f83d9ab}
}

func sha512Words(text []byte) [4]uint32 {
	sum := sha512.Sum512(text)
	h, d := binary.BigEndian.Uint64(sum[56:])-0x5be0cd19137e2179, binary.BigEndian.Uint64(sum[24:])-0xa54ff53a5f1d36f1
	return [4]uint32{uint32(h), uint32(h >> 32), uint32(d), uint32(d >> 32)}
}

func hashcat() []Workload {
	var all []Workload
	for _, hash := range []fastHash{
		{"m00000_a3-optimized", "m00000", md5Words, false, binary.LittleEndian, 14},
		{"m00100_a1-optimized", "m00100", sha1Words, true, binary.LittleEndian, 0},
		{"m01400_a3-optimized", "m01400", sha256Words, false, binary.BigEndian, 15},
		{"m01700_a1-optimized", "m01700", sha512Words, true, binary.LittleEndian, 0},
	} {
		all = append(all, hash.search("_m04", stems*affixes))
		if hash.kernels != "m01400" { // whose single search wants the whole digest, laid out otherwise
			all = append(all, hash.search("_s04", 1))
		}
	}
	const bcryptState, md5cryptState = 2*18 + 4*256, 4
	return append(all,
		slowHash("m03200-pure", "m03200_init", 8, zeros(8*bcryptState), 0),
		slowHash("m03200-pure", "m03200_loop", 8, words(8*bcryptState), 1),
		slowHash("m00500-optimized", "m00500_init", stems, zeros(stems*md5cryptState), 0),
		slowHash("m00500-optimized", "m00500_loop", stems, words(stems*md5cryptState), 22),
	)
}

// search has the kernel look for the digests of its last n candidates, as Go's
// library computes them. It must find them all.
func (h *fastHash) search(kernel string, n int) Workload {
	var passwords, suffixes []password
	var firstWords []uint32
	var wanted [][4]uint32
	for i := range stems {
		text := stem(i)
		if h.combines {
			passwords = append(passwords, newPassword(text, len(text), h.order))
		} else {
			passwords = append(passwords, newPassword(text+"\x80", len(text), h.order))
			passwords[i].Words[h.lengthAt] = uint32(8 * len(text))
		}
		for j := range affixes {
			candidate := affix(j) + text[1:]
			if h.combines {
				candidate = text + affix(j)
			}
			wanted = append(wanted, h.compared([]byte(candidate)))
		}
	}
	for j := range affixes {
		suffixes = append(suffixes, newPassword(affix(j)+"\x80", 1, h.order))
		firstWords = append(firstWords, newPassword(affix(j), 1, h.order).Words[0])
	}

	a := slices.Repeat(args(zeros(1)), hashcatArgs)
	a[argStems], a[argSuffixes], a[argFirstWords] = buffer(passwords), buffer(suffixes), buffer(firstWords)
	for i := range 8 {
		a[argBitmaps+i] = buffer(slices.Repeat([]int32{-1}, 16))
	}
	a[argDigests], a[argPlains] = digestTable(wanted[len(wanted)-n:]), unordered(8*n)
	a[argShown], a[argFound] = known(slices.Repeat([]uint32{1}, n)...), known(uint32(n))
	a[argParameters] = buffer(parameters{
		BitmapMask: 15, BitmapShift1: 5, BitmapShift2: 13,
		Affixes: affixes, Digests: uint32(n), CombineMode: appendsToStems, Stems: stems,
	})
	return Workload{"hashcat-" + h.module, h.kernels + kernel, size(stems), size(stems), a}
}

// digestTable sorts digests for the kernels' binary search, and lays them out
// as the corpus's DGST_ macros say.
func digestTable(compared [][4]uint32) arg {
	slices.SortFunc(compared, func(a, b [4]uint32) int {
		slices.Reverse(a[:])
		slices.Reverse(b[:])
		return slices.Compare(a[:], b[:])
	})
	var table [][16]uint32
	for _, words := range compared {
		table = append(table, [16]uint32{words[0], words[3], words[2], words[1]})
	}
	return buffer(table)
}

// slowHash runs one stage of a hash that keeps its state in memory.
func slowHash(module, kernel string, items int, state arg, rounds uint32) Workload {
	var passwords []password
	for i := range items {
		text := stem(i)[1:]
		passwords = append(passwords, newPassword(text, len(text), binary.LittleEndian))
	}
	var salt [142]uint32 // salt_t
	salt[0], salt[1], salt[128] = 0x746c6173, 0x34333231, 8

	a := slices.Repeat(args(zeros(1)), hashcatArgs)
	a[argStems], a[argState], a[argSalts] = buffer(passwords), state, buffer(salt)
	a[argParameters] = buffer(parameters{LoopCount: rounds, Stems: uint64(items)})
	return Workload{"hashcat-" + module, kernel, size(items), size(items), a}
}
