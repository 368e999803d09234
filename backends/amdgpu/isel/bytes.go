package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Shifts, masks and ors that only move whole bytes become one V_PERM_B32. As in
// LLVM's byte providers, each byte of a result is traced to the word that it came from:
//
//	a = x >> 16            x2 x3 0  0
//	b = y & 0xffff0000     0  0  y2 y3
//	c = a | b              x2 x3 y2 y3     c = v_perm_b32 y, x, 0x07060302

// A byteSource is one byte of a word. The zero byteSource is a zero byte.
type byteSource struct {
	word  word
	index uint8
}

// provenance is where the bytes of a word come from, lowest first.
type provenance struct {
	bytes [4]byteSource
	steps int // how many instructions it looks through
}

const (
	maxTraceDepth = 3
	zeroSelector  = 0x0c
)

// narrowLoads has the bytes that a load fills, if it clears the others.
var narrowLoads = func() (sizes [isa.NumOps]uint8) {
	for size := range uint8(3) {
		for _, op := range loads[size].all() {
			sizes[op] = size
		}
	}
	sizes[isa.BUFFER_LOAD_U8], sizes[isa.BUFFER_LOAD_U16], sizes[isa.Invalid] = 1, 2, 0
	return sizes
}()

// writer returns the real instruction of this block that defines the word w.
func (cb *combiner) writer(w word) *mir.Inst {
	if w.Kind != mir.Virtual || w.N != 1 || cb.isVariable(w) {
		return nil
	}
	if def := cb.defs[w.Val] - 1; def >= cb.blockStart && !cb.code[def].IsPseudo() {
		return &cb.code[def]
	}
	return nil
}

// leaf returns w's own bytes.
func (cb *combiner) leaf(w word) (p provenance) {
	size := uint8(4)
	if in := cb.writer(w); in != nil && narrowLoads[in.Op] != 0 {
		size = narrowLoads[in.Op]
	}
	for i := range size {
		if !w.IsConstant() || w.Val>>(8*i)&0xff != 0 {
			p.bytes[i] = byteSource{w, i}
		}
	}
	return p
}

func (cb *combiner) trace(w word, depth int) provenance {
	if in := cb.writer(w); in != nil && depth > 0 {
		if p, ok := cb.traceInst(in, depth-1); ok {
			return p
		}
	}
	return cb.leaf(w)
}

// traceInst returns the provenance of in's result, if that has at most two words.
func (cb *combiner) traceInst(in *mir.Inst, depth int) (p provenance, ok bool) {
	if !isPlain(in) || cb.isVariable(in.Src[0]) || cb.isVariable(in.Src[1]) || cb.isVariable(in.Src[2]) {
		return p, false
	}
	a, b, c := in.Src[0], in.Src[1], in.Src[2]
	switch in.Op {
	case isa.V_LSHLREV_B32:
		p, ok = cb.shifted(b, a, 1, depth)
	case isa.V_LSHRREV_B32:
		p, ok = cb.shifted(b, a, -1, depth)
	case isa.V_AND_B32:
		p, ok = cb.masked(a, b, depth)
	case isa.V_BFE_U32:
		if p, ok = cb.shifted(a, b, -1, depth); ok {
			ok = c.IsConstant() && c.Val < 32 && p.mask(1<<c.Val-1)
		}
	case isa.V_OR_B32:
		if p, ok = either(cb.trace(a, depth), cb.trace(b, depth)); !ok && depth > 0 {
			return cb.traceInst(in, depth-1)
		}
	case isa.V_LSHL_OR_B32:
		if p, ok = cb.shifted(a, b, 1, depth); ok {
			p, ok = either(p, cb.trace(c, depth))
		}
	case isa.V_PERM_B32:
		if p, ok = permuted(cb.trace(a, depth), cb.trace(b, depth), c); !ok && depth > 0 {
			return cb.traceInst(in, depth-1)
		}
	}
	p.steps++
	return p, ok
}

func (cb *combiner) shifted(w, count word, direction, depth int) (p provenance, ok bool) {
	if !count.IsConstant() || count.Val%8 != 0 || count.Val > 24 {
		return p, false
	}
	from := cb.trace(w, depth)
	for i := range p.bytes {
		if j := i - direction*int(count.Val/8); j >= 0 && j < len(p.bytes) {
			p.bytes[i] = from.bytes[j]
		}
	}
	p.steps = from.steps
	return p, true
}

func (cb *combiner) masked(w, mask word, depth int) (p provenance, ok bool) {
	if !mask.IsConstant() {
		return p, false
	}
	p = cb.trace(w, depth)
	return p, p.mask(mask.Val)
}

// mask clears bytes, and reports whether it keeps the others whole.
func (p *provenance) mask(bits uint32) bool {
	for i := range p.bytes {
		switch uint8(bits >> (8 * i)) {
		case 0:
			p.bytes[i] = byteSource{}
		case 0xff:
		default:
			return false
		}
	}
	return true
}

func either(p, q provenance) (provenance, bool) {
	for i, b := range q.bytes {
		if p.bytes[i] == (byteSource{}) {
			p.bytes[i] = b
		} else if b != (byteSource{}) {
			return p, false
		}
	}
	p.steps += q.steps
	_, ok := p.permutation()
	return p, ok
}

func permuted(high, low provenance, selector word) (p provenance, ok bool) {
	for i := range p.bytes {
		switch choice := uint8(selector.Val >> (8 * i)); {
		case !selector.IsConstant() || choice >= 8 && choice != zeroSelector:
			return p, false
		case choice < 4:
			p.bytes[i] = low.bytes[choice]
		case choice < 8:
			p.bytes[i] = high.bytes[choice-4]
		}
	}
	p.steps = high.steps + low.steps
	_, ok = p.permutation()
	return p, ok
}

// permutation returns the sources of the V_PERM_B32 that makes the word.
func (p *provenance) permutation() (src mir.Sources, ok bool) {
	var selector uint32
	for i, b := range p.bytes {
		choice := uint32(b.index)
		switch {
		case b.word == none:
			choice = zeroSelector
		case src[1] == none || src[1] == b.word:
			src[1] = b.word
		case src[0] == none || src[0] == b.word:
			src[0], choice = b.word, choice+4
		default:
			return src, false
		}
		selector |= choice << (8 * i)
	}
	if src[0] == none {
		src[0] = src[1]
	}
	src[2] = imm(selector)
	return src, src[1] != none
}

// The selectors that join the low halves of two words, and the two middle ones.
const lowHalves, middleHalves = 0x05040100, 0x05040302

// fuseBytes tries to make one instruction of an or or a permutation and what feeds it.
func (cb *combiner) fuseBytes(in *mir.Inst) bool {
	p, ok := cb.traceInst(in, maxTraceDepth)
	src, _ := p.permutation()
	switch {
	case !ok || src[0].IsConstant() || src[1].IsConstant():
		return false
	case src[2].Val == lowHalves && src[0] != src[1] && cb.joinHalves(in, src):
		return true
	case src[2].Val == middleHalves:
		return cb.rewrite(in, isa.V_ALIGNBIT_B32, mir.Sources{src[0], src[1], imm(16)})
	case p.steps == 1, p.steps == 2 && in.Op == isa.V_OR_B32 && !cb.readsRightShift(in):
		return false // a fusion needs no selector
	}
	return cb.rewrite(in, isa.V_PERM_B32, src)
}

func (cb *combiner) readsRightShift(in *mir.Inst) bool {
	return cb.soleDef(in.Src[0], isa.V_LSHRREV_B32) != nil || cb.soleDef(in.Src[1], isa.V_LSHRREV_B32) != nil
}
