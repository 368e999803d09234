package engine

import "github.com/wavec-dev/wavec/internal/isa"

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
	otherUnit unit = iota
	scalarUnit
	vectorUnit
	matrixUnit
	scalarMemoryUnit
	vectorMemoryUnit
	ldsUnit
	branchUnit
	hintUnit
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
	case format.IsSALU() && waitOps(code) == nil:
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
