package sched

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
)

// graph is the function as units that depend on each other.
type graph struct {
	f       *mir.Func
	regions []region
	units   []unit
	preds   []int32
	succs   dense.Lists[int32]
	regs    []mir.Reg
	values  []value // indexed by mir.Reg
	order   []int32 // a permutation of each region's units, in their place
	// pressures holds the pressure before each unit, in the order of selection.
	pressures []pressure
}

type span struct{ from, to int32 }

// region is a run of units that may change places.
type region struct {
	block               int32
	units               span
	entry               pressure
	hasMatrix, hasHints bool
	spreads             int32 // the mask of the classes that iglp.opt interleaves with matrix instructions
}

// unit is an instruction, or several that stay together: those that pass
// SCC or a carry on. So SCC is dead between units.
type unit struct {
	insts, preds span
	// Its registers in graph.regs: those that it reads, then those that it defines.
	uses, defs, end int32
	kind            kind
	pipe            target.Pipe
	timing          target.Timing
	// overwrites is a value whose register the result should take: a tied source,
	// or the phi that it is the next value of.
	overwrites mir.Reg
	// follows is the unit before it in a scheduling group's pipeline, or noUnit.
	follows int32
	// phase counts the barriers and fences before it in its region.
	phase                     int32
	drains                    bool // it waits for the loads before it
	isPacked, needsForwarding bool
	isEarly                   bool // its result cannot take the registers of its sources
	isSilent                  bool // it has no code

	// The state of each pass in turn.
	waiting           int32 // neighbours that must be placed first
	position, rank    int32 // in the baseline, and among the deadlines
	deadline          int32
	time              int32   // from which it can issue, and then at which it did
	change            [2]int8 // what it adds to the pressure in the baseline
	placed, feedsLoad bool
}

// slots returns how long the unit takes to issue.
func (u *unit) slots() int32 {
	if u.isSilent {
		return 0
	}
	return u.insts.to - u.insts.from
}

type kind uint8

func (k kind) isLoad() bool { return k >= vectorLoad }

const (
	pure   kind = iota
	effect      // a store or the like: it has an order to keep
	vectorLoad
	localLoad
	scalarLoad
)

// value is what is known about a virtual register.
type value struct {
	// unit defines it or, if it is a variable, last mentioned it.
	unit     int32
	defBlock int32
	// last is the last unit that needs it, in the order of selection.
	last int32
	// readers counts the units of the current region that are yet to read it.
	readers    int32
	lastReader reader // of those, in the baseline
	watchers   int32  // list in orderer.watches
	bank       mir.Bank
	variable   bool
	live       bool
}

const noUnit = -1

func (g *graph) predsOf(u int32) []int32 { return g.preds[g.units[u].preds.from:g.units[u].preds.to] }

func (g *graph) usesOf(u int32) []mir.Reg { return g.regs[g.units[u].uses:g.units[u].defs] }

func (g *graph) defsOf(u int32) []mir.Reg { return g.regs[g.units[u].defs:g.units[u].end] }

func (g *graph) orderOf(r *region) []int32 { return g.order[r.units.from:r.units.to] }

// outlives reports whether v is needed after the region.
func (v *value) outlives(r *region) bool { return v.last >= r.units.to }

// growthAbove returns what placing u next, from the top down, would add to the pressure.
func (g *graph) growthAbove(r *region, u int32) pressure {
	var growth tally
	for _, reg := range g.usesOf(u) {
		if v := &g.values[reg]; v.readers == 1 && !v.outlives(r) {
			growth -= one(v.bank)
		}
	}
	for _, reg := range g.defsOf(u) {
		if v := &g.values[reg]; v.readers > 0 || v.outlives(r) {
			growth += one(v.bank)
		}
	}
	return growth.pressure()
}

// surge returns the most VGPRs that u adds for a moment, before its sources are free.
func (u *unit) surge() int32 {
	if u.isEarly {
		return u.end - u.defs
	}
	return 0
}

// placeAbove puts u next, and returns what that added to the pressure.
func (g *graph) placeAbove(r *region, u int32) pressure {
	growth := g.growthAbove(r, u)
	g.units[u].placed = true
	for _, reg := range g.usesOf(u) {
		g.values[reg].readers--
	}
	return growth
}
