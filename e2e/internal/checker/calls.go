package checker

import "github.com/wavec-dev/wavec/internal/isa"

// openAtJump finds a call or a return that comes so soon after first that the
// other function, which knows nothing of it, could be harmed.
func openAtJump(f *Function, first *inst) *inst {
	states, vectorInsts := reach(f, first)
	if states == 0 && vectorInsts == 0 {
		return nil
	}
	type elapsed struct{ states, vectorInsts, trans int }
	return follow(f, first, elapsed{}, func(in *inst, e elapsed) (elapsed, verdict) {
		e.states = min(e.states+in.waitStates(), states)
		if in.call() { // the callee starts with a wait for memory
			e.states++
		}
		if in.valu() {
			e.vectorInsts = min(e.vectorInsts+1, vectorInsts)
		}
		if in.trans() {
			e.trans = min(e.trans+1, 2)
		}
		closed := e.states >= states && e.vectorInsts >= vectorInsts
		if fromRDNA3(f) && !setsWaveState(first) && !first.matrix() {
			closed = closed || settlesVGPRs(in) || first.trans() && e.trans == 2 && !f.Wave64
		}
		return e, judge(!closed && (in.call() || in.leaves()), closed)
	})
}

// reach returns for how many wait states, and for how many vector instructions,
// in can endanger an instruction of which nothing is known.
func reach(f *Function, in *inst) (states, vectorInsts int) {
	need := func(applies bool, n *int, least int) {
		if applies {
			*n = max(*n, least)
		}
	}
	if cdna(f) {
		need(writesVector(in) || setsHardwareReg(in), &states, 2)
		need(storesWide(in) && fromCDNA3(f), &states, 2)
		need(isDot(in), &states, 3)
		need(valuWritesScalar(in), &states, 5)
		if in.matrix() {
			need(true, &states, mfmaOf(f.Target.Gen, in).untilRead(f.Target.Gen))
		}
		return states, 0
	}
	need(on(isa.GFX11)(f) && in.trans(), &vectorInsts, 6)
	need(rdna3Wave64(f) && valuWritesVector(in), &vectorInsts, 3)
	need(in.matrix(), &vectorInsts, 1)
	if cdna5(f) {
		need(in.trans(), &vectorInsts, 1)
		need(in.matrix(), &vectorInsts, coexecuting(f, in)+1)
	}
	need(rdna3(f) && in.DPP.Kind != isa.NoDPP, &states, dppSettles)
	return states, vectorInsts
}
