// Package simd works on all the lanes of a wave at once, with the host's vector
// instructions where it has them.
//
// Nothing here gives an instruction its meaning: package alu does. A recipe in
// recipes.txt only says how the host gets the same bits sooner, and declines
// where it cannot. A test runs every instruction both ways.
package simd

import (
	"bytes"
	"iter"
	"math/bits"
	"unsafe"
)

//go:generate go run ./gen

// A Level is a set of the host's vector instructions.
type Level uint8

// The levels. Only matrix products gain from AVX-512.
const (
	Portable Level = iota
	AVX2
	AVX512
)

// Host is the level in use. Only tests change it.
var Host = detect()

// MaxLanes is the size of the largest wave.
const MaxLanes = 64

// Lanes is one vector register.
type Lanes [MaxLanes]uint32

// Fill gives all lanes one value.
func (l *Lanes) Fill(v uint32) {
	for lane := range l {
		l[lane] = v
	}
}

// Merge copies some lanes of another register.
func (l *Lanes) Merge(from *Lanes, lanes uint64) {
	if lanes&(lanes+1) == 0 {
		copy(l[:bits.Len64(lanes)], from[:])
		return
	}
	for lane := range Each(lanes) {
		l[lane] = from[lane]
	}
}

// SameUpTo reports whether two registers agree in their first n lanes.
func (l *Lanes) SameUpTo(other *Lanes, n int) bool {
	bytesOf := func(l *Lanes) []byte { return (*[registerBytes]byte)(unsafe.Pointer(l))[:4*n] }
	return bytes.Equal(bytesOf(l), bytesOf(other))
}

// Permute gives each of the first n lanes, a multiple of eight, the lane of another register that starts at its byte offset.
func (l *Lanes) Permute(from, offsets *Lanes, n int) {
	if Host != Portable {
		loadDwords(l, (*byte)(unsafe.Pointer(from)), offsets, n)
		return
	}
	for lane, offset := range offsets[:n] {
		l[lane] = from[offset/4]
	}
}

// Iota has each lane's number.
var Iota = func() (l Lanes) {
	for lane := range l {
		l[lane] = uint32(lane)
	}
	return l
}()

// Each yields the numbers of a mask's set bits, lowest first.
func Each(mask uint64) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for m := mask; m != 0; m &= m - 1 {
			if !yield(uint(bits.TrailingZeros64(m)) % MaxLanes) {
				return
			}
		}
	}
}

// First returns the lowest lane of a mask, or 0 if it has none.
func First(mask uint64) int { return bits.TrailingZeros64(mask) % MaxLanes }

// Offsets sets out to low + bias, modulo 2³², and returns those of the lanes in
// which that is at most last. It may also write other lanes of out.
func Offsets(out, low *Lanes, bias, last uint32, lanes uint64) (within uint64) {
	if Host != Portable {
		return offsets(out, low, bias, last, span(lanes)) & lanes
	}
	for lane := range Each(lanes) {
		if out[lane] = low[lane] + bias; out[lane] <= last {
			within |= 1 << lane
		}
	}
	return within
}

// WideOffsets is Offsets for numbers of 64 bits.
func WideOffsets(out, low, high *Lanes, bias uint64, last uint32, lanes uint64) (within uint64) {
	if Host != Portable {
		return wideOffsets(out, low, high, bias, last, span(lanes)) & lanes
	}
	for lane := range Each(lanes) {
		sum := uint64(high[lane])<<32 + uint64(low[lane]) + bias
		if out[lane] = uint32(sum); sum <= uint64(last) {
			within |= 1 << lane
		}
	}
	return within
}

// span returns the least multiple of eight lanes, from lane 0, that holds a mask.
func span(lanes uint64) int { return (bits.Len64(lanes|1) + 7) &^ 7 }

// Load reads a dword for each register from memory at each lane's offset, which the
// caller has checked. It returns the lanes that it has left undone.
func Load(regs []Lanes, memory []byte, at *Lanes, lanes uint64) (left uint64) {
	if Host == Portable {
		return lanes
	}
	n := bits.TrailingZeros64(^lanes) &^ 7 // the first groups of eight lanes that are all active
	if len(regs) == 1 && lanes>>n != 0 {
		loadSome(&regs[0], &memory[0], at, lanes>>n<<n)
		lanes = 0
	}
	for i := 0; i < len(regs) && n > 0; {
		switch rest := len(regs) - i; {
		case rest >= 4:
			loadQuads(&regs[i], &memory[4*i], at, n)
			i += 4
		case rest >= 2:
			loadPairs(&regs[i], &memory[4*i], at, n)
			i += 2
		default:
			loadDwords(&regs[i], &memory[4*i], at, n)
			i++
		}
	}
	return lanes >> n << n
}

// Store is the reverse of Load, for items of a size. It goes from the lowest lane up.
func Store(regs []Lanes, memory []byte, at *Lanes, size int, lanes uint64) (left uint64) {
	if Host == Portable || lanes == 0 || size%4 != 0 || size == 12 || size > 16 {
		return lanes
	}
	store(&regs[:size/4][0], &memory[0], at, lanes, size)
	return 0
}
