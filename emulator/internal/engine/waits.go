package engine

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Loads take effect at once in the emulator. The scoreboard tracks which of
// them hardware could still have in flight, given the waits that have run.

// A queue is a path to memory. Accesses on one queue complete in order, except
// scalar ones. Before GFX12, LDS and scalar memory share the counter lgkmcnt.
type queue uint8

const (
	vectorMemory queue = iota
	localMemory
	sampling // GFX12
	scalarMemory
	numQueues
)

// A queueSet has a bit for each queue.
type queueSet uint8

// A pendingLoad is the load that a register is waiting for.
type pendingLoad struct {
	serial  uint32
	queues  queueSet // those that still have to be waited for
	sampled bool
	pc      uint64
}

// A queuedLoad is a load on one queue.
type queuedLoad struct {
	serial uint32
	ticket uint32 // the accesses issued on the queue, up to and with this one
	trips  uint32 // made before it
	reg    isa.Reg
	n      uint8
}

// A loadList holds loads, the oldest first.
type loadList struct {
	loads []queuedLoad
	head  int
}

type scoreboard struct {
	busy          [16]uint64        // a bit for each register with a pending load
	issued, trips [numQueues]uint32 // issued counts the accesses that complete in order
	serial        uint32
	pending       []pendingLoad // by register
	// A count above zero can prove only an ordered load complete.
	ordered, unordered [numQueues]loadList
	incoming           []incomingBytes // loads into LDS, the oldest first
	loadsIntoLDS       bool            // the wave has made one
	gws                gwsWait
}

// A registerSet is the registers of an instruction, as bits of scoreboard.busy.
// It may hold too many.
type registerSet struct {
	words [3]uint8
	all   bool // the words are too few
	bits  [3]uint64
}

func (s *registerSet) add(o isa.Operand) {
	for r := o.Reg; o.Kind == isa.Register && r < o.Reg+isa.Reg(o.N); r++ {
		i := 0
		for i < len(s.bits) && s.bits[i] != 0 && s.words[i] != uint8(r/64) {
			i++
		}
		if i == len(s.bits) {
			s.all = true
			return
		}
		s.words[i] = uint8(r / 64)
		s.bits[i] |= 1 << (r % 64)
	}
}

func (p *program) registersOf(in *isa.Inst) (s registerSet) {
	for _, o := range [...]isa.Operand{in.Dst[0], in.Dst[1], p.implicitVCC(in)} {
		s.add(o)
	}
	for _, o := range in.Src {
		s.add(o)
	}
	return s
}

func (p *program) implicitVCC(in *isa.Inst) isa.Operand {
	if in.Op.Is(isa.ReadsVCC) || in.Dual[0] == isa.V_CNDMASK_B32 || in.Dual[1] == isa.V_CNDMASK_B32 {
		return isa.R(isa.VCC, p.waveSize/32)
	}
	return isa.Operand{}
}

// blocks reports whether o may touch a register that has a pending load.
func (b *scoreboard) blocks(o *op) bool {
	s := &o.touches
	return b.busy[s.words[0]%16]&s.bits[0]|b.busy[s.words[1]%16]&s.bits[1]|b.busy[s.words[2]%16]&s.bits[2] != 0 || s.all
}

// issue records an access on the given queues. Its destination, if any, becomes pending.
func (w *wave) issue(o *op, queues queueSet) {
	if w.isTwin() {
		return
	}
	b := &w.loads
	dst, format := &o.Dst[0], o.Op.Format()
	ordered, sampled := format != isa.FLAT || w.gen.flatInOrder, o.access != nil && o.access.samples
	if sampled {
		ordered = w.gen.storesCountAsLoads || w.gen.countsSamples || w.kernel.Descriptor.MemOrdered
	}
	if queues == 1<<sampling {
		b.issued[sampling]++
	} else if ordered {
		if format.IsVMEM() && (dst.Kind == isa.Register || w.gen.storesCountAsLoads || o.Op.Is(isa.ToLDS)) {
			b.issued[vectorMemory]++
		}
		if format == isa.DS || format == isa.FLAT {
			b.issued[localMemory]++
		}
	}
	if dst.Kind != isa.Register || dst.Reg == isa.Null {
		return
	}
	b.serial++
	for r := dst.Reg; r < dst.Reg+isa.Reg(dst.N); r++ {
		b.pending[r] = pendingLoad{b.serial, queues, sampled, o.pc}
		b.busy[r/64%16] |= 1 << (r % 64)
	}
	for q := range simd.Each(uint64(queues)) {
		list := choose(ordered && queue(q) != scalarMemory, &b.ordered[q], &b.unordered[q])
		if len(list.loads) == cap(list.loads) {
			b.compact(list)
		}
		list.loads = list.loads[:len(list.loads)+1]
		l := &list.loads[len(list.loads)-1] // filled in place: a copy would stall on its narrow fields
		l.serial, l.ticket, l.trips, l.reg, l.n = b.serial, b.issued[q], b.trips[q], dst.Reg, dst.N
	}
}

// compact drops the loads that are complete, or whose registers later ones have taken.
func (b *scoreboard) compact(list *loadList) {
	kept := list.loads[:0]
	for _, l := range list.loads[list.head:] {
		if slices.ContainsFunc(b.pending[l.reg:][:l.n], func(p pendingLoad) bool { return p.serial == l.serial }) {
			kept = append(kept, l)
		}
	}
	list.loads, list.head = slices.Grow(kept, len(kept)+8), 0
}

const noWait = -1

// wait retires the loads that are certain to be complete once at most
// counts[q] accesses are outstanding on each queue q.
func (w *wave) wait(counts [numQueues]int) {
	b := &w.loads
	blocked, trips := false, b.trips
	for q, n := range counts {
		if n != noWait && len(b.ordered[q].loads) > 0 {
			blocked = b.retire(&b.ordered[q], queue(q), uint32(n)) || blocked
		}
		if n == 0 && len(b.unordered[q].loads) > 0 {
			blocked = b.retire(&b.unordered[q], queue(q), 0) || blocked
		}
	}
	for n := counts[vectorMemory]; n != noWait && len(b.incoming) > 0 && b.issued[vectorMemory]-b.incoming[0].ticket >= uint32(n); {
		blocked, b.trips[vectorMemory] = true, max(b.trips[vectorMemory], b.incoming[0].trips+1)
		b.incoming = b.incoming[1:]
	}
	w.blockingWaits += uint64(bit(blocked))
	w.roundTrips += uint64(bit(b.trips != trips))
}

// retire takes off a list the loads that at least n accesses have followed: were
// such a load outstanding, they would be too. It reports whether any was pending.
func (b *scoreboard) retire(list *loadList, q queue, n uint32) (blocked bool) {
	for ; list.head < len(list.loads); list.head++ {
		l := &list.loads[list.head]
		if b.issued[q]-l.ticket < n {
			return blocked
		}
		for r := l.reg; r < l.reg+isa.Reg(l.n); r++ {
			if p := &b.pending[r]; p.serial == l.serial {
				if p.queues &^= 1 << q; p.queues == 0 {
					b.busy[r/64%16] &^= 1 << (r % 64)
				}
				blocked, b.trips[q] = true, max(b.trips[q], l.trips+1)
			}
		}
	}
	list.loads, list.head = list.loads[:0], 0
	return blocked
}

// count extracts a counter's field, which is one run of bits or two. The
// greatest value waits for nothing.
func count(imm int32, field uint16) int {
	if field != 0 && uint16(imm)&field == field {
		return noWait
	}
	high := field & (field + field&-field)
	low := field &^ high
	return int(uint16(imm)&low>>bits.TrailingZeros16(low) | uint16(imm)&high>>bits.TrailingZeros16(high)<<bits.OnesCount16(low))
}

func waitOps(code isa.Op) func(*wave, *op) {
	const low, high = 0x3f, 0x3f00
	type counts = [numQueues]int
	switch code {
	case isa.S_WAITCNT:
		return func(w *wave, o *op) {
			lgkm := count(o.Offset, w.gen.waitcnt.lgkm)
			w.wait(counts{count(o.Offset, w.gen.waitcnt.vm), lgkm, lgkm, lgkm})
		}
	case isa.S_WAIT_IDLE:
		return func(w *wave, _ *op) { w.wait(counts{}) }
	case isa.S_WAITCNT_VMCNT, isa.S_WAIT_LOADCNT:
		return func(w *wave, o *op) { w.wait(only(vectorMemory, w.waitCount(o))) }
	case isa.S_WAITCNT_LGKMCNT:
		return func(w *wave, o *op) { w.wait(counts{noWait, w.waitCount(o), noWait, w.waitCount(o)}) }
	case isa.S_WAIT_DSCNT, isa.S_WAIT_STORECNT_DSCNT:
		return func(w *wave, o *op) { w.wait(only(localMemory, count(o.Offset, low))) }
	case isa.S_WAIT_LOADCNT_DSCNT:
		return func(w *wave, o *op) { w.wait(counts{count(o.Offset, high), count(o.Offset, low), noWait, noWait}) }
	case isa.S_WAIT_SAMPLECNT:
		return func(w *wave, o *op) { w.wait(only(sampling, count(o.Offset, low))) }
	case isa.S_WAIT_KMCNT:
		return func(w *wave, o *op) { w.wait(only(scalarMemory, count(o.Offset, 0x1f))) }
	}
	return nil
}

// only returns the counts of a wait on one queue.
func only(q queue, n int) [numQueues]int {
	counts := [numQueues]int{noWait, noWait, noWait, noWait}
	counts[q] = n
	return counts
}

// waitCount returns the count of a wait for one counter, to which a register may add.
func (w *wave) waitCount(o *op) int { return count(o.Offset+int32(w.read(o.Src[0])), 0x3f) }

// checkWaits faults if the instruction touches a register that a load may yet write.
func (w *wave) checkWaits(o *op) {
	for i := range o.Src {
		w.checkArrived(&o.Src[i], nil, "read")
	}
	vcc := w.implicitVCC(&o.Inst)
	w.checkArrived(&vcc, nil, "read")
	w.checkArrived(&o.Dst[0], o.access, "overwritten")
	w.checkArrived(&o.Dst[1], nil, "overwritten")
}

// checkArrived tolerates pending loads that the access a, if any, cannot overtake.
func (w *wave) checkArrived(o *isa.Operand, a *access, verb string) {
	if o.Kind != isa.Register {
		return
	}
	for r := o.Reg; r < o.Reg+isa.Reg(o.N); r++ {
		if load := &w.loads.pending[r]; load.queues != 0 && (a == nil || load.queues&^a.follows != 0 || load.sampled != a.samples) {
			fault.Raisef("missing wait: %s is %s before the load at pc %#x is known to have written it", registerName(w.originalNumber(r)), verb, load.pc)
		}
	}
}

// forget takes all loads for complete.
func (b *scoreboard) forget() {
	b.incoming, b.gws = nil, gwsWait{}
	for q := range numQueues {
		b.retire(&b.ordered[q], q, 0)
		b.retire(&b.unordered[q], q, 0)
	}
}
