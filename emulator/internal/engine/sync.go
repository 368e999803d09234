package engine

import (
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A waveSync is the 64 resources of global wave sync, which all workgroups of a dispatch share.
type waveSync struct {
	resources [64]gwsResource
}

// A gwsResource is a semaphore, or a barrier that waits for count more waves than one.
type gwsResource struct {
	count       uint32
	initialised bool
	phase       uint64 // barriers completed
	queued      uint32 // waves that wait on the semaphore
}

// gwsWait is a wave's place in a resource's queue.
type gwsWait struct {
	queued bool
	phase  uint64
}

func syncOps(code isa.Op) func(*wave, *op) {
	if code.Is(isa.GWS) {
		return (*wave).globalWaveSync
	}
	return nil
}

// globalWaveSync runs again after a nap for as long as the wave has to wait.
func (w *wave) globalWaveSync(o *op) {
	var value uint32
	if o.Src[0].Kind == isa.Register {
		value = w.vector(o.Src[0].Reg)[simd.First(max(w.exec(), 1))]
	}
	w.meetOthers()
	if w.waveSync == nil {
		w.waveSync = new(waveSync)
	}
	r := &w.waveSync.resources[(w.S[isa.M0]>>16+uint32(o.Offset))%64]
	if r.apply(o.Op, value, &w.loads.gws) {
		w.loads.gws = gwsWait{}
		w.issue(o, 1<<localMemory)
	} else {
		w.next, w.state = o, asleep
	}
}

// meetOthers comes before a wave synchronises with other workgroups by other means than memory.
func (w *wave) meetOthers() {
	if w.communicate(); w.checks != nil {
		w.races.Rendezvous(w.checks.thread, !w.gen.writesBack)
	}
}

// apply reports whether the wave may go on.
func (r *gwsResource) apply(code isa.Op, value uint32, wait *gwsWait) bool {
	switch code {
	case isa.DS_GWS_INIT:
		r.count = value
	case isa.DS_GWS_SEMA_V:
		r.count++
	case isa.DS_GWS_SEMA_BR:
		r.count += value
	case isa.DS_GWS_SEMA_RELEASE_ALL:
		r.count = r.queued
	case isa.DS_GWS_SEMA_P:
		return r.take(wait)
	default:
		return r.arrive(value, wait)
	}
	r.initialised = true
	return true
}

func (r *gwsResource) take(wait *gwsWait) bool {
	if !wait.queued {
		wait.queued = true
		r.queued++
	}
	if r.count == 0 {
		return false
	}
	r.count--
	r.queued--
	return true
}

// arrive starts a barrier that nothing has initialised with the count of its first
// wave, as ROCm's runtime does before a cooperative launch.
func (r *gwsResource) arrive(next uint32, wait *gwsWait) bool {
	if !r.initialised {
		r.count, r.initialised = next, true
	}
	if !wait.queued {
		*wait = gwsWait{true, r.phase}
		if r.count--; r.count == math.MaxUint32 {
			r.count = next
			r.phase++
		}
	}
	return r.phase != wait.phase
}
