package isa

import (
	"encoding/binary"
	"sync/atomic"
)

// A Decoder gives the results of [Decode] several times as fast. It remembers a pattern
// for each kind of instruction that it has met, and with each a T for its caller.
// Several goroutines may use it at once.
type Decoder[T any] struct {
	describe func(note *T, common *Inst, holes []Hole)
	// keyMasks has, by an instruction's top bits, the bits that choose its bucket.
	keyMasks [numFamilies][1 << (32 - keyShift)]uint64
	buckets  [1 << bucketBits]atomic.Pointer[knownPattern[T]]
}

const (
	keyShift   = 23
	bucketBits = 11
	maxChain   = 32 // bounds the memory, and the time of a search
)

// A knownPattern has what a search reads in one cache line with the start of the note.
type knownPattern[T any] struct {
	next *knownPattern[T]
	encoding
	note T
	filling
	depth uint8 // in its chain, from the end
}

// kindBits has, by format, the bits that tell the kinds of operand apart. They only serve to shorten chains.
var kindBits = [len(headers)]uint64{
	SOP1: 3<<6 | 1<<22, SOP2: 3<<6 | 3<<14 | 1<<22, SOPC: 3<<6 | 3<<14, VOP1: 7 << 6, VOP2: 7 << 6, VOPC: 7 << 6,
	VOP3: 7<<38 | 7<<47 | 7<<56 | 7<<61, VOP3P: 3<<39 | 3<<48 | 3<<57, VOPD: 0x1ff<<17 | 3<<7 | 3<<39 | 1<<56,
}

// NewDecoder returns a Decoder that has describe fill in the T of each new pattern. An
// instruction of the pattern is the common one with the values of the holes added.
func NewDecoder[T any](describe func(note *T, common *Inst, holes []Hole)) *Decoder[T] {
	d := &Decoder[T]{describe: describe}
	for family := range numFamilies {
		for _, f := range decodeOrder {
			h := family.header(f)
			for top := h.match >> keyShift; h.mask != 0 && top <= (h.match|^h.mask)>>keyShift; top++ {
				if mask := &d.keyMasks[family][top]; *mask == 0 {
					*mask = uint64(h.mask|h.opcode.max()<<h.opcode.pos) | kindBits[f]
				}
			}
		}
	}
	return d
}

// Find returns the T and the size of an instruction whose pattern is known, and else nil.
func (d *Decoder[T]) Find(a Arch, code []byte) (note *T, w Words, size int) {
	if p, w := d.find(a, code); p != nil {
		return &p.note, w, int(p.size)
	}
	return nil, w, 0
}

func (d *Decoder[T]) find(a Arch, code []byte) (p *knownPattern[T], w Words) {
	if len(code) < patternBytes {
		return nil, w
	}
	w = Words{binary.LittleEndian.Uint64(code), binary.LittleEndian.Uint64(code[8:])}
	for p = d.bucket(a, w).Load(); p != nil; p = p.next {
		if p.matches(a, w) && (p.literal == 0 && !p.related || p.admits(&p.filling, w)) {
			break
		}
	}
	return p, w
}

func (d *Decoder[T]) bucket(a Arch, w Words) *atomic.Pointer[knownPattern[T]] {
	key := w.low&d.keyMasks[a.Gen.family()][uint32(w.low)>>keyShift] + uint64(a.Gen)
	return &d.buckets[key*0x9e3779b97f4a7c15>>(64-bucketBits)]
}

// Decode is the package's, but learns the instruction's pattern and returns its T. That is nil if it has none.
func (d *Decoder[T]) Decode(a Arch, code []byte, in *Inst) (note *T, size int, err error) {
	p, w := d.find(a, code)
	if p == nil {
		return d.learn(a, code, w, in)
	}
	p.fill(w, in)
	return &p.note, int(p.size), nil
}

func (d *Decoder[T]) learn(a Arch, code []byte, w Words, in *Inst) (note *T, size int, err error) {
	var learnt pattern
	c := codec{Arch: a, decoding: true, trace: new(trace)}
	if size, err = c.read(code, in); err != nil || len(code) < patternBytes || !c.generalise(&learnt, w) || !learnt.admits(&learnt.filling, w) {
		return nil, size, err
	}
	bucket := d.bucket(a, w)
	p := &knownPattern[T]{next: bucket.Load(), encoding: learnt.encoding, filling: learnt.filling} // one that is lost in a race is made again
	if p.next != nil {
		if p.depth = p.next.depth + 1; p.depth == maxChain {
			return nil, size, nil
		}
	}
	d.describe(&p.note, &p.inst, p.holes[:p.numHoles])
	bucket.Store(p)
	return &p.note, size, nil
}
