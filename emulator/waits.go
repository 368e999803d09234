package emulator

import (
	"math/bits"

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
	queues  queueSet // those that still have to be waited for
	ordered bool     // a count above zero can prove it complete
	sampled bool
	ticket  [scalarMemory]uint32
	trips   [numQueues]uint32 // made before it
	pc      uint64
}

type scoreboard struct {
	issued  [scalarMemory]uint32 // accesses that complete in order, on each queue
	trips   [numQueues]uint32
	pending []pendingLoad // by register
	waiting []isa.Reg     // the registers with a pending load
}

// issue records an access on the given queues. Its destination, if any, becomes pending.
func (w *wave) issue(o *op, queues queueSet) {
	b := &w.loads
	dst, format := o.Dst[0], o.Op.Format()
	load := pendingLoad{queues: queues, ordered: format != isa.FLAT || w.gen.flatInOrder, pc: o.pc}
	if o.access != nil && o.access.samples {
		load.sampled, load.ordered = true, w.gen.id.IsCDNA() || w.gen.countsSamples || w.kernel.Descriptor.MemOrdered
	}
	if queues == 1<<sampling {
		b.issued[sampling]++
	} else if load.ordered {
		if format.IsVMEM() && (dst.Kind == isa.Register || w.gen.storesCountAsLoads) {
			b.issued[vectorMemory]++
		}
		if format == isa.DS || format == isa.FLAT {
			b.issued[localMemory]++
		}
	}
	if dst.Kind != isa.Register || dst.Reg == isa.Null {
		return
	}
	load.ticket, load.trips = b.issued, b.trips
	for r := dst.Reg; r < dst.Reg+isa.Reg(dst.N); r++ {
		if b.pending[r].queues == 0 {
			b.waiting = append(b.waiting, r)
		}
		b.pending[r] = load
	}
}

const noWait = -1

// wait retires the loads that are certain to be complete once at most
// counts[q] accesses are outstanding on each queue q.
func (w *wave) wait(counts [numQueues]int) {
	b := &w.loads
	kept, blocked, trips := b.waiting[:0], false, b.trips
	for _, r := range b.waiting {
		load := &b.pending[r]
		for q, n := range counts {
			// Were the load outstanding, all that followed it on its queue would be too.
			if load.queues>>q&1 != 0 && (n == 0 || n > 0 && queue(q) != scalarMemory && load.ordered && b.issued[q]-load.ticket[q] >= uint32(n)) {
				load.queues &^= 1 << q
				blocked, b.trips[q] = true, max(b.trips[q], load.trips[q]+1)
			}
		}
		if load.queues != 0 {
			kept = append(kept, r)
		}
	}
	b.waiting = kept
	w.stats.BlockingWaits += uint64(bit(blocked))
	w.stats.RoundTrips += uint64(bit(b.trips != trips))
}

// count extracts a counter's field, whose bits need not be adjacent. The
// greatest value waits for nothing.
func count(imm int32, field uint16) int {
	if field != 0 && uint16(imm)&field == field {
		return noWait
	}
	n := 0
	for ; field != 0; field &^= 1 << (bits.Len16(field) - 1) {
		n = n<<1 | int(imm>>(bits.Len16(field)-1)&1)
	}
	return n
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
	if o.Op.Is(isa.ReadsVCC) || o.Dual[0] == isa.V_CNDMASK_B32 || o.Dual[1] == isa.V_CNDMASK_B32 {
		vcc := isa.R(isa.VCC, w.waveSize/32)
		w.checkArrived(&vcc, nil, "read")
	}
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
			if agpr := int(r) - int(isa.V0) - w.vgprs; agpr >= 0 {
				r = isa.A0 + isa.Reg(agpr)
			}
			raisef("missing wait: %s is %s before the load at pc %#x is known to have written it", registerName(r), verb, load.pc)
		}
	}
}

func (b *scoreboard) forget() {
	for _, r := range b.waiting {
		b.pending[r] = pendingLoad{}
	}
	b.waiting = b.waiting[:0]
}
