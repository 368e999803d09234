package emulator

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An access is the plan of a load, store or atomic.
type access struct {
	// locate returns size bytes, skip bytes on from the current lane's address.
	// It returns nil where a buffer resource drops the access.
	locate      func(w *wave, o *op, skip uint32, size int) []byte
	pieces      []piece
	vaddr, base source
	data        [2]source // an atomic's operands
	element     number    // of an atomic, or a load or store of less than a dword
	part        destination
	atomic      *atomicOp
	writes      bool
	samples     bool // through a sampler
	queues      queueSet
	follows     queueSet // the queues on which it cannot overtake a load
}

// A piece is a run of bytes that moves to or from consecutive registers.
type piece struct {
	skip uint32
	size int
	reg  isa.Reg
}

func (p *program) planAccess(o *op) {
	a := &access{writes: !o.Op.Is(isa.Load), queues: 1 << vectorMemory}
	o.access = a
	data, second := o.Src[1], o.Src[2]
	base := o.Src[choose(a.writes, 2, 1)]
	a.vaddr = newSource(o.Src[0])
	switch o.Op.Format() {
	case isa.SMEM:
		a.queues = 1 << scalarMemory
	case isa.DS:
		a.locate, a.queues, a.follows = (*wave).localAddress, 1<<localMemory, 1<<localMemory
	case isa.FLAT:
		a.locate = (*wave).flatAddress
	case isa.GLOBAL:
		a.locate = (*wave).globalAddress
	case isa.SCRATCH:
		a.locate = (*wave).scratchAddress
	case isa.MUBUF:
		a.locate, data = (*wave).bufferAddress, o.Src[0]
		a.vaddr, base = newSource(o.Src[bit(a.writes)]), o.Src[bit(a.writes)+2]
	default:
		raise(ErrUnsupported)
	}
	a.base = newSource(base)
	if p.gen.loadsWriteInOrder && a.queues == 1<<vectorMemory && o.Op.Format() != isa.FLAT {
		a.follows = a.queues
	}
	words := strings.Split(o.Op.String(), "_")[1:]
	for _, word := range words {
		if n, ok := parseNumber(word); ok {
			a.element = n
		}
	}
	switch {
	case slices.Contains(words, "format"):
		o.run = (*wave).accessFormatted
	case o.Op.Is(isa.Atomic):
		a.planAtomic(o, atomicStem(words), data, second)
	case a.writes:
		o.run = (*wave).store
		p.planPieces(o, words, data, second)
	default:
		o.run = choose(a.locate == nil, (*wave).loadScalar, (*wave).load)
		p.planPieces(o, words, o.Dst[0], isa.R(o.Dst[0].Reg+isa.Reg(o.Dst[0].N/2), 0))
	}
}

// planPieces lays out a load or store. second is the data of a second address.
func (p *program) planPieces(o *op, words []string, data, second isa.Operand) {
	a := o.access
	size := 4 * int(data.N)
	if a.element.bits == 8 || a.element.bits == 16 {
		size = int(a.element.bits / 8)
	}
	a.part = destination{width: 32}
	if slices.Contains(words, "d16") {
		// With ECC on its registers, a processor writes them whole.
		ecc := p.module.object.Target.SRAMECC
		a.part.width, a.part.shift = 16, choose[uint8](slices.Contains(words, "hi"), 16, 0)
		a.part.rest = choose(ecc == hsaco.On || ecc == hsaco.Any, zeroRest, keepRest)
	}
	switch {
	case o.Op.Is(isa.TwoAddr):
		size = int(a.element.bits / 8)
		stride := uint32(size * choose(slices.Contains(words, "stride64"), 64, 1))
		a.pieces = []piece{{uint32(uint8(o.Offset)) * stride, size, data.Reg}, {uint32(uint8(o.Offset>>8)) * stride, size, second.Reg}}
	case o.Op.Format() == isa.MUBUF: // which checks the range of each dword
		for i := range isa.Reg(data.N) {
			a.pieces = append(a.pieces, piece{4 * uint32(i), min(size, 4), data.Reg + i})
		}
	default:
		a.pieces = []piece{{0, size, data.Reg}}
	}
}

// eachAccess runs f in each active lane and then counts the access as issued.
func (w *wave) eachAccess(o *op, f func(lane uint)) {
	w.flatQueues = 0
	for lane := range eachLane(w.exec()) {
		w.lane = int(lane)
		f(lane)
	}
	w.lane = -1
	w.issue(o, choose(w.flatQueues != 0, w.flatQueues, o.access.queues))
}

func (w *wave) load(o *op) {
	a := o.access
	w.eachAccess(o, func(lane uint) {
		// Find all pieces first: the destination may hold the address.
		var found [4][]byte
		for i, p := range a.pieces {
			if found[i] = a.locate(w, o, p.skip, p.size); found[i] == nil {
				found[i] = make([]byte, p.size)
			}
		}
		for i, p := range a.pieces {
			b := found[i]
			if len(b) < 4 {
				reg := &w.vector(p.reg)[lane]
				*reg = a.part.merge(*reg, a.element.extend(readBits(b)))
			}
			for r := p.reg; len(b) >= 4; r, b = r+1, b[4:] {
				w.vector(r)[lane] = le.Uint32(b)
			}
		}
	})
}

func (w *wave) store(o *op) {
	a := o.access
	w.eachAccess(o, func(lane uint) {
		for _, p := range a.pieces {
			b := a.locate(w, o, p.skip, p.size)
			if len(b) < 4 {
				writeBits(b, uint64(w.vector(p.reg)[lane]>>a.part.shift))
			}
			for r := p.reg; len(b) >= 4; r, b = r+1, b[4:] {
				le.PutUint32(b, w.vector(r)[lane])
			}
		}
	})
}

func readBits(b []byte) (v uint64) {
	for i, c := range b {
		v |= uint64(c) << (8 * i)
	}
	return v
}

func writeBits(b []byte, v uint64) {
	for i := range b {
		b[i] = byte(v >> (8 * i))
	}
}

func (w *wave) loadScalar(o *op) {
	a, dst := o.access, o.Dst[0]
	var storage [64]byte
	b := storage[:a.pieces[0].size]
	unit := uint64(min(len(b), 4)) // the address's bits below this are ignored
	offset := uint64(uint32(a.base.bits(w, 0))) + uint64(o.Offset)
	if o.Src[0].N == 2 {
		w.module.loadConstant((a.vaddr.bits(w, 0)+offset)&^(unit-1), b)
	} else {
		r := w.resource(o.Src[0].Reg)
		for at := uint64(0); at < uint64(len(b)); at += unit {
			if offset+at < uint64(r.records)*uint64(max(r.stride, 1)) {
				w.module.loadConstant((r.base+offset+at)&^(unit-1), b[at:at+unit])
			}
		}
	}
	if len(b) < 4 {
		le.PutUint32(storage[:], uint32(a.element.extend(readBits(b))))
	}
	for i := range isa.Reg(choose(dst.Reg == isa.Null, 0, dst.N)) {
		w.s[dst.Reg+i] = le.Uint32(storage[4*i:])
	}
	w.issue(o, a.queues)
}
