package engine

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/internal/trace"
)

// This file tells package race what the instructions do, and checks barriers.

// groupChecks is the checkers' state for a workgroup.
type groupChecks struct {
	race.Group
	number       uint64
	observer     trace.Observer // or nil
	barrier      barrierSite
	padding      padding
	waves        []checks
	zeroedLDS    []byte
	undefinedUse *fault.Fault // the first. It waits until the workgroup ends, since a race may explain it
}

// checks is the checkers' state for a wave.
type checks struct {
	thread   *race.Thread
	launched uint64 // its lanes
	skipped  uint64 // those that were not active at a barrier
	undefinedState
}

func (k *worker) startChecks(g *workgroup, number uint64) {
	if g.kept == nil {
		g.kept = new(groupChecks)
	}
	g.checks = g.kept
	g.checks.Start(number, len(g.waves))
	g.checks.undefinedUse, g.checks.zeroedLDS = nil, resized(g.checks.zeroedLDS, len(g.lds))
	g.checks.waves = resized(g.checks.waves, len(g.waves))
	g.checks.number, g.checks.observer, g.checks.barrier, g.checks.padding = number, trace.From(k.ctx), barrierSite{}, nil
	clear(g.checks.zeroedLDS)
	for i, w := range g.waves {
		c := &g.checks.waves[i]
		w.checks = c
		c.thread, c.launched, c.skipped, c.twin, c.readUndefined = &g.checks.Threads[i], w.exec(), 0, nil, false
	}
}

// A fence is an instruction's part in a release or an acquire of the whole device.
type fence uint8

const (
	noFence    fence = iota
	drains           // waits for all stores, which then are in the shared cache
	writesBack       // puts them there
	invalidates
)

// watching is what the checkers know of an instruction.
type watching struct {
	watched    bool
	served     bool // a runtime's service runs first
	fence      fence
	classified bool
	kind       race.Kind
	flatKind   race.Kind // where a flat access reaches LDS
	examined   bool
	unread     uint16 // a bit for each register of a load that nothing reads
}

func (p *program) watchingOf(o *op) watching {
	f := p.fenceOf(&o.Inst)
	return watching{watched: f != noFence || o.Op.Is(isa.Load|isa.Atomic|isa.Async), fence: f}
}

// fenceOf follows the code sequences of AMDGPUUsage's memory model.
func (p *program) fenceOf(in *isa.Inst) fence {
	when := func(cond bool, f fence) fence { return choose(cond, f, noFence) }
	const low, high = 0x3f, 0x3f00
	switch in.Op {
	case isa.S_WAITCNT:
		return when(p.gen.storesCountAsLoads && !p.gen.writesBack && count(in.Offset, p.gen.waitcnt.vm) == 0, drains)
	case isa.S_WAITCNT_VSCNT, isa.S_WAIT_STORECNT:
		return when(in.Offset&low == 0, drains)
	case isa.S_WAIT_STORECNT_DSCNT:
		return when(in.Offset&high == 0, drains)
	case isa.S_WAIT_IDLE:
		return drains
	case isa.BUFFER_WBL2:
		return when(in.Cache&isa.SC1 != 0, writesBack)
	case isa.BUFFER_INV:
		return when(in.Cache&isa.SC1 != 0, invalidates)
	case isa.GLOBAL_INV, isa.GLOBAL_WBINV:
		return when(in.Cache&isa.ScopeMask >= isa.ScopeDevice, invalidates)
	case isa.BUFFER_GL1_INV, isa.BUFFER_WBINVL1, isa.BUFFER_WBINVL1_VOL:
		return invalidates
	}
	return noFence
}

func (f fence) apply(t *race.Thread) {
	switch f {
	case drains:
		t.Drained()
	case writesBack:
		t.Release()
	case invalidates:
		t.Acquire()
	}
}

// marksAtomicStores reports whether an atomic store has a cache policy of its own.
func (g *generation) marksAtomicStores() bool {
	return g.has(feature.SC1) || g.has(feature.ScopedCachePolicy)
}

// isCoherent reports whether a load or store has the cache policy of an atomic or a volatile one.
func (p *program) isCoherent(in *isa.Inst) bool {
	switch {
	case !in.Op.Format().IsVMEM() || in.Op.Format() == isa.SCRATCH:
		return false
	case p.gen.has(feature.ScopedCachePolicy):
		return in.Cache&isa.ScopeMask != isa.ScopeCU
	case p.gen.has(feature.SC1):
		return in.Cache&(isa.SC0|isa.SC1) != 0
	}
	return in.Op.Is(isa.Load) && in.Cache&(isa.GLC|isa.SLC) == isa.GLC
}

// kindOf says whether an access is atomic. An atomic load or store is an ordinary
// instruction, and in LDS does not even have a cache policy. Only wavec marks them.
func (p *program) kindOf(o *op, local bool) race.Kind {
	if !o.classified {
		o.classified, o.kind = true, p.classify(o, o.Op.Format() == isa.DS)
		if o.flatKind = o.kind; o.Op.Format() == isa.FLAT {
			o.flatKind = p.classify(o, true)
		}
	}
	return choose(local, o.flatKind, o.kind)
}

func (p *program) classify(o *op, local bool) race.Kind {
	a, format := o.access, o.Op.Format()
	mark, marked := p.code.marks().Of(o.pc)
	switch {
	case a == nil: // ds_append
		return race.Update
	case a.atomic != nil:
		return choose(isSwap(o.Op), race.Flag, race.Update)
	case marked && mark == hsaco.AtomicAccess:
		return race.Flag
	case marked && mark == hsaco.VolatileData:
		return race.Volatile
	case format == isa.SMEM:
		return choose(a.pieces[0].size <= 8 && p.polls(o), race.Flag, race.Plain)
	case len(a.pieces) != 1 || a.pieces[0].size > 8 || o.Op.Is(isa.ToLDS):
		return choose(a.coherent, race.Flag, race.Plain)
	case a.coherent || !a.writes && p.polls(o):
		return race.Flag
	case marked && o.Cache == 0: // an intrinsic's own cache policy may make a flag of it
		return race.Plain
	case a.writes && (local || !p.gen.marksAtomicStores()):
		return race.MaybeAtomic
	}
	return race.Plain
}

func isSwap(code isa.Op) bool {
	name := code.String()
	return code.Is(isa.Atomic) && (strings.Contains(name, "swap") || strings.Contains(name, "cmpstore") || strings.Contains(name, "xchg"))
}

// polls reports whether a load is the only access of a loop that keeps its address, or
// fetches the first guess for a compare-and-swap. Neither has a use but with atomics.
// A scalar load can only be a guess. A guess that is far from its swap must name the same
// address, or be what the swap compares with.
func (p *program) polls(load *op) bool {
	const near, far = 64, 512 // instructions
	scalar := load.unit == scalarMemoryUnit
	alone, intact := !scalar, !scalar
	for o, n := load, 0; n < far && o.Op != isa.Invalid && (!o.Op.Is(isa.EndsBlock) || o.Op.Is(isa.Branch)); n++ {
		o = p.successor(o)
		alone = alone && n < near
		switch target := o.branchTarget(); {
		case o.Op == isa.S_BARRIER || o.Op == isa.S_BARRIER_WAIT:
			return false
		case o.Op.Is(isa.Atomic) && o.access != nil && o.unit == choose(scalar, vectorMemoryUnit, load.unit) && strings.Contains(o.Op.String(), "cmp"):
			sameBase := o.access.base == choose(scalar, load.access.data[0], load.access.base)
			if alone || o.Offset == load.Offset && (sameBase || intact && o.access.data[1].reg == load.Dst[0].Reg) {
				return true
			}
		case o.Op.Is(isa.Store | isa.Atomic):
			alone = false
		case o.Op.Is(isa.Branch) && target <= load.pc && alone && load.pc-target < 4*near && p.spins(target, load, o):
			return true
		}
		intact = intact && !slices.ContainsFunc(o.Dst[:], load.Dst[0].Overlaps)
	}
	return false
}

// spins reports whether the loop from pc to the branch has no other access, and
// computes the load's address from nothing that it carries from trip to trip.
func (p *program) spins(pc uint64, load, branch *op) bool {
	var body []*op
	var varies [isa.NumRegs]bool
	set := func(o *op, to bool) {
		for _, dst := range o.Dst {
			fill(varies[dst.Reg:][:dst.N], to)
		}
	}
	for o := p.at(pc, branch.banks); o.pc < branch.pc; o = p.successor(o) {
		if o.Op == isa.Invalid || o != load && o.access != nil || o.Op == isa.S_BARRIER || o.Op == isa.S_BARRIER_WAIT {
			return false
		}
		body = append(body, o)
		set(o, true)
	}
	for _, o := range body {
		reads := slices.ContainsFunc(o.Src[:], func(s isa.Operand) bool { return slices.Contains(varies[s.Reg:][:s.N], true) })
		if o == load {
			return !reads
		}
		set(o, reads || o.Op.Is(isa.Tied|isa.ReadsSCC))
	}
	return false
}

func (w *wave) describeAccess(o *op, win *window, stored []lanes) race.Access {
	a := race.Access{Access: win.Access, Site: uint32(o.pc / 4 % race.MaxSites), Kind: w.kindOf(o, win.space == localSpace), Judge: w}
	a.Regs, a.Writes = stored, stored != nil || o.access == nil || o.access.atomic != nil
	a.Reads = stored == nil && (!a.Writes || o.Dst[0].Kind == isa.Register)
	if w.group.checks.observer != nil {
		w.traceAccess(&a, win)
	}
	return a
}

func (w *wave) checkLDS(o *op, win *window, stored []lanes) {
	if len(w.group.waves) == 1 {
		return
	}
	a := w.describeAccess(o, win, stored)
	if r := w.checks.thread.CheckLDS(&a, win.data); r != nil {
		fault.Raise(w.raceFault(r, w.describeLDS(r.Offset)))
	}
}

func (w *wave) checkGlobal(o *op, win *window, stored []lanes) {
	a, t := w.describeAccess(o, win, stored), w.checks.thread
	if a.Kind.IsAtomic() {
		w.communicate()
	}
	w.checkRegion(win.view, &a, t.Stamp(&a, !w.gen.writesBack), t)
}

func (k *worker) checkRegion(v *view, a *race.Access, m race.Moment, t *race.Thread) {
	if v.Unordered {
		return
	}
	if r := k.races.Check(&v.shadow, a, m, t, v.Data); r != nil {
		fault.Raise(k.raceFault(r, k.describeGlobal(v.Region, r.Offset)))
	}
}

func (k *worker) describeGlobal(r *memory.Region, offset uint64) string {
	addr := r.Addr + offset - k.Code.Base
	if s := symbolAt(k.Code.Object, addr, elf.STT_OBJECT); s != nil {
		return fmt.Sprintf("offset %d of variable %s", addr-s.Addr, fault.Quote(strings.TrimSuffix(s.Name, hsaco.ManagedSuffix)))
	}
	return fmt.Sprintf("offset %d of %s", offset, k.Describe(r))
}

// describeLDS names the variable or the argument that an address belongs to, if that is known.
func (k *worker) describeLDS(addr uint64) string {
	where, start := fmt.Sprintf("address %d of LDS", addr), uint64(0)
	for _, v := range k.Code.Object.LDSVariables(k.Kernel.Name) {
		if at := uint64(v.Address); at <= addr && (addr-at < uint64(v.Size) || v.Size == 0) {
			where = fmt.Sprintf("offset %d of variable %s, in LDS", addr-at, fault.Quote(v.Name))
		}
	}
	for i, a := range k.Kernel.ExplicitArgs() {
		if at, ok := k.argument(a); ok && a.ValueKind == hsaco.DynamicSharedPointer && start <= at && at <= addr {
			where, start = fmt.Sprintf("offset %d of %s, in LDS", addr-at, describeArgument(i, a)), at
		}
	}
	return where
}

func (k *worker) raceFault(r *race.Race, where string) *fault.Fault {
	place := func(p race.Party, err error) *fault.Fault {
		f := k.describeCode(4*uint64(p.Site), err)
		id, size := k.position(p.Group)
		f.Workgroup, f.WorkItem = id, workItem(p.Wave*k.waveSize+p.Lane, size)
		return f
	}
	verb := func(p race.Party) string { return choose(p.Writes, "write", "read") }
	missing := "no barrier orders this %s after the %s by another wave"
	if r.First.Group != r.Second.Group {
		missing = "no release and acquire of the device's scope order this %s after the %s by another workgroup"
	}
	f := place(r.Second, fmt.Errorf("%w: %s at %s", fault.ErrRace, verb(r.Second), where))
	f.Earlier = place(r.First, fmt.Errorf(missing, verb(r.Second), verb(r.First)))
	return f
}

// isOpenCL reports whether all of a workgroup must reach each barrier. HIP and the
// hardware leave out those that have ended. Only OpenCL's arguments have type names.
func (k *worker) isOpenCL() bool {
	return k.Kernel.KernelMetadata != nil && k.Kernel.Language == "OpenCL C" && slices.ContainsFunc(k.Kernel.Args, func(a hsaco.Arg) bool { return a.TypeName != "" })
}

func (w *wave) checkSignal() {
	c, g, exec := w.checks, w.group, w.exec()
	if c.thread.Signal(); g.checks.observer != nil {
		g.checks.observer.Barrier(w.traced(), w.op.pc)
	}
	if late := exec & c.skipped; late != 0 {
		w.lane = simd.First(late)
		fault.Raise(fmt.Errorf("%w: the work-item reaches this barrier, but not an earlier one that others of its wave did", fault.ErrDivergentBarrier))
	}
	if exec != 0 {
		c.skipped |= c.launched &^ exec
		w.checkSameBarrier()
	}
	if c.skipped == 0 && g.live == len(g.waves) || !w.isOpenCL() {
		return
	}
	if c.skipped != 0 {
		fault.Raise(absent(w.workItem(simd.First(c.skipped))))
	}
	fault.Raise(absent(g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.state == ended })].workItem(0)))
}

// A barrierSite is where the first wave signalled the barrier that ends a phase.
type barrierSite struct {
	pc, phase uint64 // pc is zero before any has
	wave      *wave
}

// checkSameBarrier holds OpenCL to its rule that all reach the same barrier. A barrier is
// convergent, so no compiler may copy it into paths that a workgroup's waves take apart. Other
// languages pair different barriers on purpose, to stagger waves or to give them different work.
func (w *wave) checkSameBarrier() {
	first := &w.group.checks.barrier
	if first.pc == 0 || first.phase != w.group.phase {
		*first = barrierSite{w.op.pc, w.group.phase, w}
	}
	if first.pc == w.op.pc || !w.isOpenCL() {
		return
	}
	f := w.fault(fmt.Errorf("%w: waves wait at different barriers, and in OpenCL all of a workgroup must reach the same", fault.ErrDivergentBarrier))
	f.Earlier = first.wave.faultAt(first.pc, 0, errors.New("the other barrier"))
	fault.Raise(f)
}

func (w *wave) checkEnd() {
	w.checks.thread.End()
	if g := w.group; g.arrived > 0 && w.signalled <= g.phase && w.isOpenCL() {
		waiting := g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.signalled > g.phase })]
		fault.Raise(waiting.fault(absent(w.workItem(0))))
	}
}

func absent(workItem [3]uint32) error {
	return fmt.Errorf("%w: work-item %s does not reach it, and in OpenCL all of a workgroup must", fault.ErrDivergentBarrier, fault.Triple(workItem))
}
