package bitcode

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A fault is what the reader panics with when the input is at fault.
type fault string

func malformed(format string, args ...any) {
	panic(fault("malformed bitcode: " + fmt.Sprintf(format, args...)))
}

func unsupported(format string, args ...any) { panic(fault(fmt.Sprintf(format, args...))) }

// The abbreviation IDs that every block has.
const (
	endBlock = iota
	enterBlock
	defineAbbrev
	unabbreviated
	firstAbbrev
)

// The encodings of an abbreviation's operands, numbered as in the stream.
const (
	literal = iota
	fixed
	vbr
	array
	char6
	blob
)

type operand struct {
	encoding uint8
	value    uint64 // the literal, or the width
}

type abbrev []operand

// A block is what decoding the records of one block depends on.
type block struct {
	id      uint64
	width   uint // of an abbreviation ID
	end     uint // in bits
	abbrevs []abbrev
}

// A stream decodes the bitstream container.
type stream struct {
	data []byte // at least 8
	pos  uint   // in bits
	// standard holds the abbreviations that BLOCKINFO gives, by block ID.
	standard *[numBlockIDs][]abbrev
	// skims says that only the first headOps operands of a record are needed.
	skims bool

	// The current record.
	code uint64
	ops  []uint64
	blob []byte
	at   int  // how many of ops have been taken
	from uint // where it started
}

const headOps = 2

// peek returns at least 56 bits. Those past the end are zero, and next finds
// out that they were read.
func (s *stream) peek() uint64 {
	i := min(s.pos>>3, uint(len(s.data)-8))
	return binary.LittleEndian.Uint64(s.data[i:]) >> (s.pos - 8*i)
}

func (s *stream) fixed(width uint) uint64 {
	x := s.peek() & (1<<(width&63) - 1)
	s.pos += width
	return x
}

func (s *stream) vbr(width uint) (x uint64) {
	more := uint64(1) << ((width - 1) & 63)
	word, held := s.peek(), uint(56)
	for shift := uint(0); shift < 64; shift += width - 1 {
		if held < width {
			word, held = s.peek(), 56
		}
		s.pos += width
		if x |= word & (more - 1) << shift; word&more == 0 {
			return x
		}
		word, held = word>>(width&63), held-width
	}
	malformed("a number has more than 64 bits")
	return 0
}

func (s *stream) align() { s.pos = (s.pos + 31) &^ 31 }

// count reads the length of a list whose items take at least unit bits each.
func (s *stream) count(unit uint) int {
	n := s.vbr(6)
	if size := 8 * uint(len(s.data)); s.pos > size || n > uint64(size) || uint(n)*unit > size-s.pos {
		malformed("a record is longer than the file")
	}
	return int(n)
}

// enter reads the header of a block, after its abbreviation ID.
func (s *stream) enter() block {
	b := block{id: s.vbr(8), width: uint(s.vbr(4))}
	s.align()
	words := uint(s.fixed(32))
	if b.end = s.pos + 32*words; b.end > 8*uint(len(s.data)) {
		malformed("the file ends too soon")
	}
	if b.width < 2 || b.width > 32 {
		malformed("a block has abbreviation IDs of %d bits", b.width)
	}
	if b.id < numBlockIDs {
		standard := s.standard[b.id]
		b.abbrevs = standard[:len(standard):len(standard)]
	}
	return b
}

// enterAt enters the block that must start at a position, within one whose abbreviation IDs have a width.
func (s *stream) enterAt(at, width uint, id uint64) block {
	if s.pos = at; s.fixed(width) == enterBlock {
		if b := s.enter(); b.id == id {
			return b
		}
	}
	malformed("a block is not where the file says")
	return block{}
}

// next reads b's next record, and reports false at its end. It hands a nested
// block to nested, which may be nil and need not read all of it.
func (s *stream) next(b *block, nested func(*block)) bool {
	for s.pos < b.end {
		s.from = s.pos
		switch id := s.fixed(b.width); id {
		case endBlock:
			s.pos = b.end
			return false
		case enterBlock:
			s.visit(nested)
		case defineAbbrev:
			b.abbrevs = append(b.abbrevs, s.readAbbrev())
		default:
			s.readRecord(b, id)
			return true
		}
	}
	malformed("a block runs past its end")
	return false
}

func (s *stream) visit(nested func(*block)) {
	inner := s.enter()
	if nested != nil {
		nested(&inner)
	}
	s.pos = inner.end
}

// readAbbrev returns nil for one that no record can use. Zig defines such.
func (s *stream) readAbbrev() abbrev {
	var a abbrev
	for n := s.vbr(5); uint64(len(a)) < n; {
		if s.fixed(1) == 1 {
			a = append(a, operand{literal, s.vbr(8)})
			continue
		}
		op := operand{encoding: uint8(s.fixed(3))}
		if op.encoding == fixed || op.encoding == vbr {
			op.value = s.vbr(5)
		}
		if op.encoding == literal || op.encoding > blob || op.value > 32 || op == (operand{vbr, 1}) {
			malformed("an abbreviation has an invalid operand")
		}
		if op.encoding <= vbr && op.value == 0 {
			op.encoding = literal
		}
		a = append(a, op)
	}
	for i, op := range a {
		if op.encoding == array && (i == 0 || i != len(a)-2) || op.encoding == blob && (i == 0 || a[i-1].encoding == array) {
			return nil
		}
	}
	return a
}

const char6Alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

func (s *stream) scalar(op operand) uint64 {
	switch op.encoding {
	case fixed:
		return s.fixed(uint(op.value))
	case vbr:
		return s.vbr(uint(op.value))
	case char6:
		return uint64(char6Alphabet[s.fixed(6)])
	}
	return op.value
}

func (s *stream) readRecord(b *block, id uint64) {
	s.at, s.blob = 0, nil
	if id == unabbreviated {
		s.code = s.vbr(6)
		n, skipped := s.count(6), 0
		if s.skims && n > headOps {
			n, skipped = headOps, n-headOps
		}
		s.ops = slices.Grow(s.ops[:0], n)[:n]
		s.readVBR6(s.ops)
		s.skipVBR6(skipped)
		return
	}
	if id-firstAbbrev >= uint64(len(b.abbrevs)) || b.abbrevs[id-firstAbbrev] == nil {
		malformed("a record uses an undefined or invalid abbreviation")
	}
	a, ops := b.abbrevs[id-firstAbbrev], s.ops[:0]
	if s.code = a[0].value; a[0].encoding != literal {
		s.code = s.scalar(a[0])
	}
	for i := 1; i < len(a); i++ {
		switch op := a[i]; op.encoding {
		case fixed:
			ops = append(ops, s.fixed(uint(op.value)))
		case vbr:
			ops = append(ops, s.vbr(uint(op.value)))
		case array:
			i++
			for range s.count(1) {
				ops = append(ops, s.scalar(a[i]))
			}
		case blob:
			s.readBlob()
		default:
			ops = append(ops, s.scalar(op))
		}
	}
	s.ops = ops
}

// seek makes the record of b that starts at a position the current one, whole.
func (s *stream) seek(b *block, at uint) {
	skims := s.skims
	s.from, s.pos, s.skims = at, min(at, b.end), false
	s.readRecord(b, s.fixed(b.width))
	s.skims = skims
}

// open returns a stream whose current record is that of b at a position.
func (s *stream) open(b *block, at uint) *stream {
	record := &stream{data: s.data}
	record.seek(b, at)
	return record
}

// continuations has the top bit of each of nine 6-bit chunks. Where it is clear, a number ends.
const continuations, chunkBits = 0x20820820820820, 54

// readVBR6 reads the operands of an unabbreviated record. Most take few
// chunks, so one load serves several.
func (s *stream) readVBR6(ops []uint64) {
	for i := 0; i < len(ops); {
		word, from := s.peek(), uint(0)
		for ends := ^word & continuations; ends != 0 && i < len(ops); ends &= ends - 1 {
			to := uint(bits.TrailingZeros64(ends)) + 1
			if to-from > 4*6 {
				break
			}
			x := word & (ends ^ (ends - 1)) >> (from & 63)
			ops[i], from = x&31|x>>1&(31<<5)|x>>2&(31<<10)|x>>3&(31<<15), to
			i++
		}
		if s.pos += from; from == 0 {
			ops[i] = s.vbr(6)
			i++
		}
	}
}

func (s *stream) skipVBR6(n int) {
	for n > 0 {
		ends := ^s.peek() & continuations
		if count := bits.OnesCount64(ends); count < n {
			s.pos, n = s.pos+chunkBits, n-count
			continue
		}
		for ; n > 1; n-- {
			ends &= ends - 1
		}
		s.pos, n = s.pos+uint(bits.TrailingZeros64(ends))+1, 0
	}
}

func (s *stream) readBlob() {
	n := uint(s.count(8))
	if s.align(); s.pos/8+n > uint(len(s.data)) {
		malformed("the file ends too soon")
	}
	s.blob = s.data[s.pos/8:][:n]
	s.pos += 8 * n
	s.align()
}

// readBlockInfo reads the abbreviations that other blocks start with.
func (s *stream) readBlockInfo(b *block) {
	const setBlockID = 1
	var standard [numBlockIDs][]abbrev
	target := uint64(numBlockIDs)
	for more := true; more; {
		more = s.next(b, nil)
		if target < numBlockIDs {
			standard[target] = append(standard[target], b.abbrevs...)
		}
		if b.abbrevs = nil; more && s.code == setBlockID {
			target = s.take()
		}
	}
	s.standard = &standard
}

// A record's operands are taken one by one.

func (s *stream) left() int { return len(s.ops) - s.at }

func (s *stream) take() uint64 {
	if s.at >= len(s.ops) {
		s.tooShort()
	}
	s.at++
	return s.ops[s.at-1]
}

func (s *stream) tooShort() { malformed("a record of kind %d is too short", s.code) }

// optional takes an operand that older writers leave out, and then is zero.
func (s *stream) optional() uint64 {
	if s.at >= len(s.ops) {
		return 0
	}
	return s.take()
}

// takeText takes n operands as the bytes of a string.
func (s *stream) takeText(n uint64) string {
	if n > uint64(s.left()) {
		s.tooShort()
	}
	var text strings.Builder
	text.Grow(int(n))
	for _, c := range s.ops[s.at:][:n] {
		text.WriteByte(byte(c))
	}
	s.at += int(n)
	return text.String()
}

func (s *stream) restText() string { return s.takeText(uint64(s.left())) }

// pick returns table[i], where i comes from the input.
func pick[T any](table []T, i uint64, what string) T {
	if i >= uint64(len(table)) {
		malformed("there is no %s %d", what, i)
	}
	return table[i]
}

// signed undoes the rotation that puts the sign in the lowest bit.
func signed(x uint64) uint64 {
	switch {
	case x&1 == 0:
		return x >> 1
	case x == 1:
		return 1 << 63
	}
	return -(x >> 1)
}
