package engine

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// Copying a structure copies its padding, which nothing has written. That shows as a load
// with the same small gaps in every lane. Its words may be stored as they are, but not used.

// padding maps such words to what they are with zeros in the gaps.
type padding map[uint32]uint32

const maxPaddedWords = 1 << 16

// notePadding looks at a load of which all lanes get some uninitialised bytes.
func (g *groupChecks) notePadding(win *window, zeroed []byte) {
	gaps := func(lane uint) (mask uint32) {
		for i, b := range win.bytes(lane) {
			mask |= uint32(bit(b != zeroed[win.Offset(lane)+uint64(i)])) << i
		}
		return mask
	}
	first := gaps(uint(simd.First(win.Lanes)))
	if win.Size < 4 || !isPadding(first) {
		return
	}
	for lane := range simd.Each(win.Lanes) {
		if gaps(lane) != first {
			return
		}
	}
	if g.padding == nil || len(g.padding) > maxPaddedWords {
		g.padding = padding{}
	}
	for lane := range simd.Each(win.Lanes) {
		for at := win.Offset(lane); at < win.Offset(lane)+uint64(win.Size); at += 4 {
			if word, clean := le.Uint32(win.data[at:]), le.Uint32(zeroed[at:]); word != clean {
				g.padding[word] = clean
			}
		}
	}
}

// isPadding reports whether each run of bits is shorter than the alignment, of at most 8, that it ends at.
func isPadding(gaps uint32) bool {
	for gaps != 0 {
		start := bits.TrailingZeros32(gaps)
		end := start + bits.TrailingZeros32(^(gaps >> start))
		if end-start >= min(end&-end, 8) {
			return false
		}
		gaps = gaps >> end << end
	}
	return true
}

// cleared returns a word without its padding.
func (p padding) cleared(word uint32) uint32 {
	if clean, ok := p[word]; ok {
		return clean
	}
	return word
}
