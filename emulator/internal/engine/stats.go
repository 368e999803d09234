package engine

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Stats counts what a dispatch did, summed over its waves.
type Stats struct {
	Waves uint64
	// Instructions leaves out the hints s_delay_alu and s_clause.
	Instructions uint64
	// ByKind splits Instructions up.
	ByKind InstructionCounts
	// BlockingWaits counts the waits that found a load outstanding.
	BlockingWaits uint64
	// RoundTrips counts only those for a load issued since the last trip to the
	// same memory, so that a batch of loads is one however it is waited for.
	RoundTrips uint64
	// BankConflicts counts the cycles that LDS accesses lose because lanes
	// want different dwords of one bank. It is counted only on request.
	BankConflicts uint64
	// Allocations and Frees count blocks of the device heap, such as software LDS.
	Allocations, Frees uint64
}

// InstructionCounts has the instructions that each unit ran.
type InstructionCounts struct {
	Scalar, Vector, Matrix          uint64
	ScalarMemory, VectorMemory, LDS uint64
	Branch                          uint64
	Other                           uint64 // such as waits, barriers and s_nop
}

// A unit is what an instruction is counted under.
type unit uint8

const (
	scalarUnit unit = iota
	vectorUnit
	hintUnit
	otherUnit // a superinstruction has only those up to here
	matrixUnit
	scalarMemoryUnit
	vectorMemoryUnit
	ldsUnit
	branchUnit
	numUnits
)

func unitOf(code isa.Op) unit {
	switch format := code.Format(); {
	case code == isa.S_DELAY_ALU || code == isa.S_CLAUSE:
		return hintUnit
	case branchOps(code) != nil && code != isa.S_GETPC_B64:
		return branchUnit
	case code.Is(isa.MatrixOp):
		return matrixUnit
	case format.IsVALU():
		return vectorUnit
	case waitOps(code) != nil || barrierOps(code) != nil && code != isa.S_GET_BARRIER_STATE || code.Is(isa.GWS):
		return otherUnit
	case format.IsSALU():
		return scalarUnit
	case format == isa.SMEM:
		return scalarMemoryUnit
	case format == isa.DS:
		return ldsUnit
	case format.IsVMEM():
		return vectorMemoryUnit
	}
	return otherUnit
}

// counters are a worker's part of the statistics.
type counters struct {
	steps                                           uint64 // all instructions, which is also the time
	executed                                        [numUnits]uint64
	waves, blockingWaits, roundTrips, bankConflicts uint64
}

func (c *counters) stats() Stats {
	n := &c.executed
	return Stats{
		Waves: c.waves, Instructions: c.steps - n[hintUnit], BlockingWaits: c.blockingWaits, RoundTrips: c.roundTrips, BankConflicts: c.bankConflicts,
		ByKind: InstructionCounts{n[scalarUnit], n[vectorUnit], n[matrixUnit], n[scalarMemoryUnit], n[vectorMemoryUnit], n[ldsUnit], n[branchUnit], n[otherUnit]},
	}
}

func (c *counters) add(other *counters) {
	for i, n := range other.executed {
		c.executed[i] += n
	}
	c.steps += other.steps
	c.waves += other.waves
	c.blockingWaits += other.blockingWaits
	c.roundTrips += other.roundTrips
	c.bankConflicts += other.bankConflicts
}

// bankConflicts models LDS as serving, in each cycle, one dword from each bank to
// as many neighbouring lanes as that could satisfy. Lanes may share a dword.
func bankConflicts(a *memory.Access, banks int) (lost uint64) {
	dwords := (a.Size + 3) / 4
	together := max(banks>>bits.Len(uint(dwords-1)), 1)
	for first := 0; first < maxLanes; first += together {
		var storage [maxLanes]uint32
		wanted := storage[:0]
		for lane := range simd.Each(a.Lanes >> first & (1<<together - 1)) {
			for i := range uint32(dwords) {
				wanted = append(wanted, a.At[int(lane)+first]/4+i)
			}
		}
		slices.Sort(wanted)
		var cycles [maxLanes]uint64
		for _, dword := range slices.Compact(wanted) {
			cycles[int(dword)%banks]++
		}
		lost += max(slices.Max(cycles[:]), 1) - 1
	}
	return lost
}

// String returns a line for each count.
func (s Stats) String() string {
	var b strings.Builder
	k := &s.ByKind
	for _, row := range []struct {
		name  string
		count uint64
	}{
		{"waves", s.Waves}, {"instructions", s.Instructions}, {"  scalar", k.Scalar}, {"  vector", k.Vector}, {"  matrix", k.Matrix},
		{"  scalar memory", k.ScalarMemory}, {"  vector memory", k.VectorMemory}, {"  LDS", k.LDS}, {"  branch", k.Branch}, {"  other", k.Other},
		{"blocking waits", s.BlockingWaits}, {"round trips", s.RoundTrips}, {"LDS bank conflicts", s.BankConflicts},
	} {
		fmt.Fprintf(&b, "%-18s %12d\n", row.name, row.count)
	}
	return b.String()
}

// cost estimates the host's time, in units of a simple instruction.
func (c *counters) cost() uint64 {
	return c.steps + 32*c.executed[matrixUnit] + 4*(c.executed[vectorMemoryUnit]+c.executed[ldsUnit])
}
