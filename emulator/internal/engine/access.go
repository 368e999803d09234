package engine

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An access is the plan of a load, store or atomic.
type access struct {
	locate locator
	pieces []piece
	dwords []piece // of a buffer access, which checks the range of each
	vaddr  isa.Operand
	// copiesAddress is set if one piece may overwrite the address of the next.
	copiesAddress bool
	scale         uint32 // of the offset in a register
	base          source
	resource      isa.Reg
	data          [2]source  // an atomic's operands, or a scalar load's address
	element       alu.Number // of an atomic, or a load or store of less than a dword
	part          destination
	atomic        *atomicOp
	writes        bool
	coherent      bool  // its cache policy lets other workgroups see it, or it them
	samples       bool  // through a sampler
	channels      uint8 // of a formatted buffer access, as a mask
	halves        bool  // they have 16 bits each
	queues        queueSet
	follows       queueSet // the queues on which it cannot overtake a load
}

// A piece is a run of bytes that moves to or from consecutive registers.
type piece struct {
	skip uint32
	size int
	reg  isa.Reg
}

func (p *program) planAccess(o *op) {
	a := p.accessSlab.one()
	o.access, a.writes, a.queues = a, !o.Op.Is(isa.Load), 1<<vectorMemory
	data, second := o.Src[1], o.Src[2]
	base := o.Src[choose(a.writes, 2, 1)]
	a.vaddr = o.Src[0]
	switch o.Op.Format() {
	case isa.SMEM:
		a.queues, a.data[0] = 1<<scalarMemory, newSource(o.Src[0])
	case isa.DS:
		a.locate, a.queues, a.follows = (*wave).locateLocal, 1<<localMemory, 1<<localMemory
	case isa.FLAT:
		a.locate = choose(p.gen.sharedScratch, (*wave).locateSharedFlat, (*wave).locateFlat)
	case isa.GLOBAL:
		a.locate = choose(p.gen.signedOffsets && a.vaddr.N == 1, (*wave).locateSigned, (*wave).locateGlobal)
	case isa.SCRATCH:
		a.locate = (*wave).locateScratch
	case isa.MUBUF:
		a.locate, data = (*wave).locateBuffer, o.Src[0]
		a.vaddr, a.resource, base = o.Src[bit(a.writes)], o.Src[bit(a.writes)+1].Reg, o.Src[bit(a.writes)+2]
	default:
		fault.Raise(fault.ErrUnsupported)
	}
	a.base, a.coherent = newSource(base), p.isCoherent(&o.Inst)
	if p.gen.loadsWriteInOrder && a.queues == 1<<vectorMemory && o.Op.Format() != isa.FLAT {
		a.follows = a.queues
	}
	t := traitsOf(o.Op)
	words := t.words
	a.element = t.element
	if a.scale = 1; o.ScaleOffset { // by the last type in the name, which is that of the whole access
		width, _ := strconv.Atoi(strings.TrimLeft(words[len(words)-1], "biuf"))
		a.scale = uint32(max(width, 32*int(bit(o.Op.Is(isa.Atomic)))) / 8)
	}
	switch {
	case t.formatted:
		o.run = (*wave).accessFormatted
		a.channels, a.halves = 1<<len(words[len(words)-1])-1, t.halves // the name ends in x, xy, xyz or xyzw
	case o.Op.Is(isa.ToLDS):
		p.planLoadIntoLDS(o)
	case o.Op.Is(isa.Async):
		p.planAsyncCopy(o)
	case transpositionOf(o.Op).group != 0:
		p.planTransposingLoad(o)
	case o.Op.Is(isa.Atomic):
		a.planAtomic(o, atomicStem(slices.Clone(words)), data, second)
	case a.writes:
		o.run = (*wave).store
		p.planPieces(o, t, data, second)
	default:
		o.run = choose(a.locate == nil, (*wave).loadScalar, (*wave).load)
		p.planPieces(o, t, o.Dst[0], isa.R(o.Dst[0].Reg+isa.Reg(o.Dst[0].N/2), 0))
	}
}

// planPieces lays out a load or store. second is the data of a second address.
func (p *program) planPieces(o *op, t *traits, data, second isa.Operand) {
	a := o.access
	size := 4 * int(data.N)
	if a.element.Bits == 8 || a.element.Bits == 16 {
		size = int(a.element.Bits / 8)
	}
	a.part = destination{width: 32}
	if t.halves {
		// With ECC on its registers, a processor writes them whole.
		ecc := p.code.Object.Target.SRAMECC
		a.part.width, a.part.shift = 16, choose[uint8](t.high, 16, 0)
		a.part.rest = choose(ecc == hsaco.On || ecc == hsaco.Any, zeroRest, keepRest)
	}
	switch {
	case o.Op.Is(isa.TwoAddr):
		size = int(a.element.Bits / 8)
		stride := uint32(size * choose(t.strided, 64, 1))
		a.pieces = p.pieceSlab.copyOf(piece{uint32(uint8(o.Offset)) * stride, size, data.Reg}, piece{uint32(uint8(o.Offset>>8)) * stride, size, second.Reg})
	default:
		a.pieces = p.pieceSlab.copyOf(piece{wholeSkip(o), size, data.Reg})
	}
	if o.Op.Format() == isa.MUBUF && size > 4 {
		for i := range isa.Reg(data.N) {
			a.dwords = append(a.dwords, piece{4 * uint32(i), 4, data.Reg + i})
		}
	}
	a.copiesAddress = (len(a.pieces) > 1 || a.dwords != nil) && a.vaddr.Overlaps(o.Dst[0])
}

// wholeSkip returns the skip of an access with one address. Only LDS has its offset there.
func wholeSkip(o *op) uint32 { return choose(o.Op.Format() == isa.DS, uint32(o.Offset), 0) }

// eachWindow visits the windows of each piece, and then counts the access as issued.
func (w *wave) eachWindow(o *op, visit func(*wave, *op, *window, *piece)) {
	a, exec := o.access, w.exec()
	if a.copiesAddress {
		copy(w.bench.address[:], w.registers(a.vaddr.Reg, int(a.vaddr.N)))
	}
	pieces := a.pieces
	if a.dwords != nil && !w.movesWhole(o, pieces[0].size) {
		pieces = a.dwords
	}
	var queues queueSet
	for i := range pieces {
		for p, lanes := &pieces[i], exec; lanes != 0; {
			win := a.locate(w, o, p.skip, p.size, lanes)
			lanes &^= win.Lanes
			queues |= choose[queueSet](win.space == localSpace, 1<<localMemory, 1<<vectorMemory)
			visit(w, o, win, p)
		}
	}
	w.lane = -1
	w.issue(o, cmp.Or(queues, a.queues))
}

func (w *wave) load(o *op)  { w.eachWindow(o, (*wave).loadPiece) }
func (w *wave) store(o *op) { w.eachWindow(o, (*wave).storePiece) }

func (w *wave) loadPiece(o *op, win *window, p *piece) {
	a, dst := o.access, w.registers(p.reg, (p.size+3)/4)
	merges := p.size < 4 && (a.part.width < 32 || a.element.Kind == alu.Signed)
	if w.loadInto(o, win, choose(merges, w.bench.data[:1], dst)); merges {
		a.mergeLoaded(&dst[0], &win.Regs[0], win.Lanes)
	}
}

// mergeLoaded extends loaded bytes or halves, and puts them in their part of dst.
func (a *access) mergeLoaded(dst, loaded *lanes, lanes uint64) {
	spare := choose(a.element.Kind == alu.Signed, 32-a.element.Bits, 0) % 32
	kept, shift := a.part.merge(math.MaxUint32, 0), a.part.shift%32
	field := a.part.merge(0, -1)
	for lane := range simd.Each(lanes) {
		dst[lane] = dst[lane]&kept | uint32(int32(loaded[lane]<<spare)>>spare)<<shift&field
	}
}

func (w *wave) storePiece(o *op, win *window, p *piece) {
	regs := w.registers(p.reg, (p.size+3)/4)
	if w.checkIncoming(win); o.access.part.shift != 0 {
		for lane := range simd.Each(win.Lanes) {
			w.bench.data[0][lane] = regs[0][lane] >> 16
		}
		regs = w.bench.data[:1]
	}
	w.write(o, win, regs)
}

func (w *wave) loadScalar(o *op) {
	a, dst := o.access, o.Dst[0]
	var storage [64]byte
	b := storage[:a.pieces[0].size]
	unit := uint64(min(len(b), 4)) // the address's bits below this are ignored
	offset := uint64(uint32(a.base.bits(w, 0)))*uint64(a.scale) + uint64(o.Offset)
	if o.Src[0].N == 2 {
		w.loadConstant(o, (a.data[0].bits(w, 0)+offset)&^(unit-1), b)
	} else {
		r := w.resource(o.Src[0].Reg)
		for at := uint64(0); at < uint64(len(b)); at += unit {
			if offset+at < r.records*uint64(max(r.stride, 1)) {
				w.loadConstant(o, (r.base+offset+at)&^(unit-1), b[at:at+unit])
			}
		}
	}
	if len(b) < 4 {
		le.PutUint32(storage[:], uint32(a.element.Extend(memory.ReadBits(b))))
	}
	for i := range isa.Reg(choose(dst.Reg == isa.Null, 0, dst.N)) {
		w.S[dst.Reg+i] = le.Uint32(storage[4*i:])
	}
	w.issue(o, a.queues)
}
