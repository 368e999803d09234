package waits

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

const (
	loadCount   = listing.LoadCount
	sampleCount = listing.SampleCount
	ldsCount    = listing.LDSCount
	scalarCount = listing.ScalarCount
	storeCount  = listing.StoreCount
	numCounters = listing.NumCounters
)

// A counterModel is how one generation counts.
type counterModel struct {
	// counter gives the hardware counter that stands for each of GFX12's.
	counter [numCounters]listing.Counter
	// most is the greatest count that still waits.
	most            counts
	flatInOrder     bool // a flat access keeps its place on both of its counters
	loadsOverwrite  bool // loads write their registers in the order of issue
	blocksAtBarrier bool // a wave cannot leave a barrier to handle a fault of an unfinished access
	split           bool // each counter has its own instruction
}

var (
	cdna1 = counterModel{
		counter: [...]listing.Counter{loadCount, loadCount, ldsCount, ldsCount, loadCount},
		most:    counts{loadCount: 62, ldsCount: 14}, loadsOverwrite: true, blocksAtBarrier: true,
	}
	cdna = counterModel{
		counter: [...]listing.Counter{loadCount, loadCount, ldsCount, ldsCount, loadCount},
		most:    counts{loadCount: 62, ldsCount: 14}, loadsOverwrite: true,
	}
	rdna = counterModel{
		counter: [...]listing.Counter{loadCount, loadCount, ldsCount, ldsCount, storeCount},
		most:    counts{loadCount: 62, ldsCount: 62, storeCount: 62}, flatInOrder: true, loadsOverwrite: true,
	}
	rdna4 = counterModel{
		counter: [...]listing.Counter{loadCount, sampleCount, ldsCount, scalarCount, storeCount},
		most:    counts{62, 62, 62, 30, 62}, flatInOrder: true, split: true,
	}
	cdna5 = counterModel{
		counter: [...]listing.Counter{loadCount, loadCount, ldsCount, scalarCount, storeCount},
		most:    counts{62, 0, 62, 30, 62}, flatInOrder: true, split: true,
	}
	counterModels = [isa.NumGens]*counterModel{
		isa.GFX908: &cdna1, isa.GFX90A: &cdna, isa.GFX942: &cdna, isa.GFX950: &cdna,
		isa.GFX103: &rdna, isa.GFX11: &rdna, isa.GFX115: &rdna, isa.GFX12: &rdna4, isa.GFX125: &cdna5,
	}
)

// counts says how many operations may stay unfinished on each hardware counter.
type counts [numCounters]uint8

var noWait = counts{isa.NoWait, isa.NoWait, isa.NoWait, isa.NoWait, isa.NoWait}

// events is a set of sorts of memory operation.
type events uint16

const (
	loaded events = 1 << iota
	sampled
	stored
	storedScratch
	flat
	usedLDS
	accessedLDS       // its memory, unlike a permutation
	accessedScopedLDS // perhaps where a load with listing.LoadScope writes
	loadedScalar      // these finish in any order
	sentMessage
	loadedClobberable // by a scalar load that a store could overtake
)

var splitWaits = [numCounters]isa.Op{
	isa.S_WAIT_LOADCNT, isa.S_WAIT_SAMPLECNT, isa.S_WAIT_DSCNT, isa.S_WAIT_KMCNT, isa.S_WAIT_STORECNT,
}

// put puts the instructions that wait for w.
func (m *counterModel) put(f *listing.Func, w counts) {
	if m.split {
		putSplit(f, w)
		return
	}
	if w[loadCount] != isa.NoWait || w[ldsCount] != isa.NoWait {
		f.Put(f.Immediate(isa.S_WAITCNT, isa.Waitcnt{VM: w[loadCount], Exp: isa.NoWait, LGKM: w[ldsCount]}.Pack(f.Target.Gen)))
	}
	if w[storeCount] != isa.NoWait {
		in := f.New(isa.S_WAITCNT_VSCNT, isa.Operand{}, isa.R(isa.Null, 1))
		in.Offset = int32(w[storeCount])
		f.Put(in)
	}
}

func putSplit(f *listing.Func, w counts) {
	withLDS := func(c listing.Counter, op isa.Op) {
		if w[c] != isa.NoWait && w[ldsCount] != isa.NoWait {
			f.Put(f.Immediate(op, isa.PackWithDS(w[c], w[ldsCount])))
			w[c], w[ldsCount] = isa.NoWait, isa.NoWait
		}
	}
	withLDS(loadCount, isa.S_WAIT_LOADCNT_DSCNT)
	withLDS(storeCount, isa.S_WAIT_STORECNT_DSCNT)
	for c, n := range w {
		if n != isa.NoWait {
			f.Put(f.Immediate(splitWaits[c], int32(n)))
		}
	}
}

// putEntry puts the wait with which a function takes over from its caller.
func (m *counterModel) putEntry(f *listing.Func) {
	switch {
	case !m.split:
		f.Put(f.Immediate(isa.S_WAITCNT, 0))
	case f.Target.Supports(isa.S_WAIT_EXPCNT):
		putSplit(f, counts{storeCount: isa.NoWait})
		f.Put(f.Immediate(isa.S_WAIT_EXPCNT, 0))
	default:
		putSplit(f, counts{sampleCount: isa.NoWait, storeCount: isa.NoWait})
	}
}

// written returns what a wait in inline assembly is sure to wait for.
func (m *counterModel) written(in *listing.Inst, gen isa.Gen) counts {
	w := noWait
	switch in.Op {
	case isa.S_WAITCNT:
		if counts := isa.UnpackWaitcnt(gen, in.Offset); !m.split {
			w[loadCount], w[ldsCount] = counts.VM, counts.LGKM
		}
	case isa.S_WAIT_LOADCNT_DSCNT:
		w[loadCount], w[ldsCount] = isa.UnpackWithDS(in.Offset)
	case isa.S_WAIT_STORECNT_DSCNT:
		w[storeCount], w[ldsCount] = isa.UnpackWithDS(in.Offset)
	}
	for c, op := range splitWaits {
		if in.Op == op || listing.Counter(c) == storeCount && in.Op == isa.S_WAITCNT_VSCNT && in.Src[0].Reg == isa.Null {
			w[c] = uint8(min(in.Offset, isa.NoWait))
		}
	}
	for c, n := range w {
		if n > m.most[c] {
			w[c] = isa.NoWait
		}
	}
	return w
}
