package bitcode

import (
	"encoding/binary"
	"fmt"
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

	// The current record.
	code uint64
	ops  []uint64
	blob []byte
	at   int  // how many of ops have been taken
	from uint // where it started
}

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
	if word := s.peek(); word&more == 0 {
		s.pos += width
		return word & (more - 1)
	}
	for shift := uint(0); shift < 64; shift += width - 1 {
		chunk := s.fixed(width)
		if x |= chunk & (more - 1) << shift; chunk&more == 0 {
			return x
		}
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
	end := inner.end
	if nested != nil {
		nested(&inner)
	}
	s.pos = end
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
		n := s.count(6)
		s.ops = slices.Grow(s.ops[:0], n)[:n]
		s.readVBR6(s.ops)
		return
	}
	if id-firstAbbrev >= uint64(len(b.abbrevs)) || b.abbrevs[id-firstAbbrev] == nil {
		malformed("a record uses an undefined or invalid abbreviation")
	}
	a, ops := b.abbrevs[id-firstAbbrev], s.ops[:0]
	s.code = s.scalar(a[0])
	for i := 1; i < len(a); i++ {
		switch op := a[i]; op.encoding {
		case fixed:
			ops = append(ops, s.fixed(uint(op.value)))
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

// readVBR6 reads the operands of an unabbreviated record. Most take one chunk
// or two, so one load serves several.
func (s *stream) readVBR6(ops []uint64) {
	for i := 0; i < len(ops); {
		word, used := s.peek(), uint(0)
		for ; i < len(ops) && used <= 56-12 && word&0x820 != 0x820; i++ {
			second := word >> 5 & 1
			ops[i] = word&31 | word>>1&(31<<5)&-second
			width := 6 + 6*uint(second)
			word, used = word>>(width&63), used+width
		}
		if s.pos += used; used == 0 {
			ops[i] = s.vbr(6)
			i++
		}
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
