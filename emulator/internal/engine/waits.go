package engine

import (
	"iter"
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

// A queuedLoad is a load on one queue.
type queuedLoad struct {
	pc      uint64
	serial  uint32
	ticket  uint32 // the accesses issued on the queue, up to and with this one
	trips   uint32 // made before it
	regs    uint32 // a bit for each register from reg on, but those that later loads have taken
	reg     isa.Reg
	shared  bool // it is on another queue too
	sampled bool
}

// A loadList holds loads, the oldest first.
type loadList struct {
	loads []queuedLoad
	head  int
}

type scoreboard struct {
	busy          [32]uint64        // a bit for each register with a pending load
	issued, trips [numQueues]uint32 // issued counts the accesses that complete in order
	serial        uint32
	// Each queue has a list of its ordered loads, and then one of the others. A
	// count above zero can prove only an ordered load complete.
	lists        [2 * numQueues]loadList
	filled       uint64          // a bit for each list that may have loads; the first stands for incoming too
	incoming     []incomingBytes // loads into LDS, the oldest first
	loadsIntoLDS bool            // the wave has made one
	gws          gwsWait
}

// A registerSet is the registers of an instruction, as bits of scoreboard.busy.
// It may hold too many.
type registerSet struct {
	words [3]uint8
	all   bool // the words are too few
	bits  [3]uint64
}

func (s *registerSet) add(o *isa.Operand) {
	for r, end := o.Reg, o.Reg+isa.Reg(o.N); r < end; r = r | 63 + 1 {
		i := 0
		for i < len(s.bits) && s.bits[i] != 0 && s.words[i] != uint8(r/64) {
			i++
		}
		if i == len(s.bits) {
			s.all = true
			return
		}
		s.words[i] = uint8(r / 64)
		s.bits[i] |= (1<<(end-r) - 1) << (r % 64)
	}
}

func (p *program) implicitVCC(in *isa.Inst) isa.Operand {
	if in.Op.Is(isa.ReadsVCC) || !in.Long && (in.Dual[0] == isa.V_CNDMASK_B32 || in.Dual[1] == isa.V_CNDMASK_B32) {
		return isa.R(isa.VCC, p.waveSize/32)
	}
	return isa.Operand{}
}

// blocks reports whether o may touch a register that has a pending load.
func (b *scoreboard) blocks(o *op) bool {
	s := &o.touches
	return b.busy[s.words[0]%32]&s.bits[0]|b.busy[s.words[1]%32]&s.bits[1]|b.busy[s.words[2]%32]&s.bits[2] != 0 || s.all
}

// counting is what the counters know of an instruction.
type counting struct {
	counted queueSet // the queues on which it takes a ticket
	ordered bool
	waits   waitCounts
}

// waitCounts are those of an s_waitcnt.
type waitCounts struct{ vm, lgkm int8 }

var noWaits = waitCounts{noWait, noWait}

func (p *program) waitCountsOf(in *isa.Inst) waitCounts {
	return waitCounts{int8(count(in.Offset, p.gen.waitcnt.vm)), int8(count(in.Offset, p.gen.waitcnt.lgkm))}
}

func (w *wave) waitFor(c waitCounts) {
	b, lgkm := &w.loads, int(c.lgkm)
	w.waited(b.wait(vectorMemory, int(c.vm)) | b.wait(localMemory, lgkm) | b.wait(sampling, lgkm) | b.wait(scalarMemory, lgkm))
}

func (p *program) countingOf(o *op) (c counting) {
	format := o.Op.Format()
	switch c.ordered = format != isa.FLAT || p.gen.flatInOrder; {
	case o.Op == isa.S_WAITCNT:
		c.waits = p.waitCountsOf(&o.Inst)
	case o.access != nil && o.access.samples:
		c.ordered = p.gen.storesCountAsLoads || p.gen.countsSamples || p.kernel.Descriptor.MemOrdered
		c.counted = choose(c.ordered, o.access.queues, 0)
	case c.ordered:
		if format.IsVMEM() && (o.Dst[0].Kind == isa.Register || p.gen.storesCountAsLoads || o.Op.Is(isa.ToLDS)) {
			c.counted = 1 << vectorMemory
		}
		if format == isa.DS || format == isa.FLAT {
			c.counted |= 1 << localMemory
		}
	}
	return c
}

// issue records an access on the given queues. Its destination, if any, becomes pending.
func (w *wave) issue(o *op, queues queueSet) {
	if w.isTwin() {
		return
	}
	b, dst := &w.loads, &o.Dst[0]
	for q := range simd.Each(uint64(o.counted)) {
		b.issued[q]++
	}
	if dst.Kind != isa.Register || dst.Reg == isa.Null {
		return
	}
	b.serial++
	regs := uint32(uint64(1)<<(dst.N%64) - 1)
	if b.mark(dst.Reg, regs) {
		b.takeOver(dst)
	}
	for q := range simd.Each(uint64(queues)) {
		i := 2*q + uint(bit(!o.ordered || queue(q) == scalarMemory))
		list := &b.lists[i]
		if b.filled |= 1 << i; len(list.loads) == cap(list.loads) {
			list.compact()
		}
		list.loads = list.loads[:len(list.loads)+1]
		l := &list.loads[len(list.loads)-1] // filled in place: a copy would stall on its narrow fields
		l.pc, l.serial, l.ticket, l.trips, l.regs, l.reg = o.pc, b.serial, b.issued[q], b.trips[q], regs, dst.Reg
		l.shared, l.sampled = queues&(queues-1) != 0, o.access != nil && o.access.samples
	}
}

// words returns the two words of busy that have the registers from r on, and their bits there.
func (b *scoreboard) words(r isa.Reg, regs uint32) (first, second *uint64, low, high uint64) {
	i := uint(r / 64)
	return &b.busy[i%uint(len(b.busy))], &b.busy[(i+1)%uint(len(b.busy))], uint64(regs) << (r % 64), uint64(regs) >> 1 >> (63 - r%64)
}

// mark makes registers busy, and reports whether any was.
func (b *scoreboard) mark(r isa.Reg, regs uint32) bool {
	first, second, low, high := b.words(r, regs)
	was := *first&low | *second&high
	*first, *second = *first|low, *second|high
	return was != 0
}

// queued yields the loads that are pending, with their queues.
func (b *scoreboard) queued() iter.Seq2[queue, *queuedLoad] {
	return func(yield func(queue, *queuedLoad) bool) {
		for i := range simd.Each(b.filled) {
			for list, at := &b.lists[i], b.lists[i].head; at < len(list.loads); at++ {
				if !yield(queue(i/2), &list.loads[at]) {
					return
				}
			}
		}
	}
}

// takeOver takes a new load's registers from the earlier ones.
func (b *scoreboard) takeOver(dst *isa.Operand) {
	for _, l := range b.queued() {
		if regs := uint32(1)<<dst.N - 1; dst.Reg >= l.reg {
			l.regs &^= regs << (dst.Reg - l.reg)
		} else {
			l.regs &^= regs >> (l.reg - dst.Reg)
		}
	}
}

// compact drops the loads that are complete, or whose registers later ones have taken.
func (list *loadList) compact() {
	kept := slices.DeleteFunc(slices.Delete(list.loads, 0, list.head), func(l queuedLoad) bool { return l.regs == 0 })
	list.loads, list.head = slices.Grow(kept, len(kept)+8), 0
}

const noWait = -1

// An outcome says what a wait has found.
type outcome uint8

const (
	blocks     outcome = 1 << iota // a load was outstanding
	roundTrips                     // and had been issued since the last trip to its memory
)

func (w *wave) waited(o outcome) {
	w.blockingWaits += uint64(o & blocks)
	w.roundTrips += uint64(o / roundTrips)
}

// wait retires the loads that are certain to be complete once at most n accesses are outstanding on a queue.
func (b *scoreboard) wait(q queue, n int) outcome {
	if b.filled&(3<<(2*q)) == 0 {
		return 0
	}
	return b.waitForSome(q, uint32(n))
}

func (b *scoreboard) waitForSome(q queue, n uint32) (o outcome) {
	if int32(n) == noWait {
		return 0
	}
	if b.filled>>(2*q)&1 != 0 {
		o = b.retire(2*uint(q), n)
	}
	if b.filled>>(2*q)&2 != 0 && n == 0 {
		o |= b.retire(2*uint(q)+1, 0)
	}
	for ; q == vectorMemory && len(b.incoming) > 0 && b.issued[q]-b.incoming[0].ticket >= n; b.incoming = b.incoming[1:] {
		o |= b.arrived(q, b.incoming[0].trips)
	}
	b.filled |= uint64(bit(len(b.incoming) > 0)) << (2 * vectorMemory)
	return o
}

// arrived counts a load that was issued after so many trips.
func (b *scoreboard) arrived(q queue, trips uint32) outcome {
	if trips < b.trips[q] {
		return blocks
	}
	b.trips[q] = trips + 1
	return blocks | roundTrips
}

// retire takes off a list the loads that at least n accesses have followed: were
// such a load outstanding, they would be too.
func (b *scoreboard) retire(i uint, n uint32) (o outcome) {
	list, q := &b.lists[i], queue(i/2)
	for ; list.head < len(list.loads); list.head++ {
		l := &list.loads[list.head]
		if b.issued[q]-l.ticket < n {
			return o
		}
		if l.regs != 0 {
			o |= b.arrived(q, l.trips)
		}
		if !l.shared || !b.isElsewhere(l) {
			first, second, low, high := b.words(l.reg, l.regs)
			*first, *second = *first&^low, *second&^high
		}
	}
	list.loads, list.head, b.filled = list.loads[:0], 0, b.filled&^(1<<i)
	return o
}

func (b *scoreboard) isElsewhere(load *queuedLoad) bool {
	for _, l := range b.queued() {
		if l != load && l.serial == load.serial {
			return true
		}
	}
	return false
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
	switch code {
	case isa.S_WAITCNT:
		return func(w *wave, o *op) { w.waitFor(o.waits) }
	case isa.S_WAIT_IDLE:
		return func(w *wave, _ *op) { w.waited(w.loads.waitForAll()) }
	case isa.S_WAITCNT_VMCNT, isa.S_WAIT_LOADCNT:
		return func(w *wave, o *op) { w.waited(w.loads.wait(vectorMemory, w.waitCount(o))) }
	case isa.S_WAITCNT_LGKMCNT:
		return func(w *wave, o *op) {
			w.waited(w.loads.wait(localMemory, w.waitCount(o)) | w.loads.wait(scalarMemory, w.waitCount(o)))
		}
	case isa.S_WAIT_DSCNT, isa.S_WAIT_STORECNT_DSCNT:
		return func(w *wave, o *op) { w.waited(w.loads.wait(localMemory, count(o.Offset, low))) }
	case isa.S_WAIT_LOADCNT_DSCNT:
		return func(w *wave, o *op) {
			w.waited(w.loads.wait(vectorMemory, count(o.Offset, high)) | w.loads.wait(localMemory, count(o.Offset, low)))
		}
	case isa.S_WAIT_SAMPLECNT:
		return func(w *wave, o *op) { w.waited(w.loads.wait(sampling, count(o.Offset, low))) }
	case isa.S_WAIT_KMCNT:
		return func(w *wave, o *op) { w.waited(w.loads.wait(scalarMemory, count(o.Offset, 0x1f))) }
	}
	return nil
}

func (b *scoreboard) waitForAll() (o outcome) {
	for q := range numQueues {
		o |= b.wait(q, 0)
	}
	return o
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
		if first, _, busy, _ := w.loads.words(r, 1); *first&busy == 0 {
			continue
		}
		for q, l := range w.loads.queued() {
			if l.regs>>(r-l.reg)&1 != 0 && (a == nil || a.follows>>q&1 == 0 || l.sampled != a.samples) {
				fault.Raisef("missing wait: %s is %s before the load at pc %#x is known to have written it", registerName(w.originalNumber(r)), verb, l.pc)
			}
		}
	}
}

// forget takes all loads for complete.
func (b *scoreboard) forget() {
	b.incoming, b.gws = nil, gwsWait{}
	b.waitForAll()
}
