package target

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A Pipe is the part of a SIMD that executes an instruction.
type Pipe uint8

// The pipes. Those from LDSPipe on return their results through a wait counter.
const (
	ScalarPipe Pipe = iota
	VectorPipe
	TranscendentalPipe
	MatrixPipe
	LDSPipe
	ScalarMemoryPipe
	VectorMemoryPipe
	NumPipes
)

// A Timing counts issue slots of one wave: four clocks on CDNA, and one on RDNA.
type Timing struct {
	// Busy is how long until the pipe takes another instruction.
	Busy int16
	// Latency is how long until another instruction can read the result.
	Latency int16
}

// Timings is a generation's model for the passes that order instructions, wait
// for them and announce their delays. The latencies of memory are those of a hit
// in the second-level cache. Only speed depends on the model.
type Timings struct {
	Pipes [NumPipes]Timing // that of MatrixPipe is for WMMA
	// Mask is the latency of a vector instruction's scalar result, and Forward that
	// of its vector result to a matrix or DPP instruction.
	Mask, Forward int16
	// Slow is that of a full 32-bit multiplication, and Conversion that of a conversion.
	Slow, Conversion int16
	// PackedBlocksMatrix is set if packed arithmetic cannot overlap a matrix instruction.
	PackedBlocksMatrix bool
	// WaveWorth is the factor by which a matrix loop must gain, beyond what its lost waves
	// did, to take their registers. It is high where other waves hide a stall well.
	WaveWorth float64
}

var (
	cdna2Timings = Timings{Mask: 1, Forward: 3, Slow: 4, Conversion: 4, WaveWorth: 1, Pipes: [NumPipes]Timing{
		ScalarPipe: {1, 1}, VectorPipe: {1, 1}, TranscendentalPipe: {1, 1},
		LDSPipe: {1, 16}, ScalarMemoryPipe: {1, 32}, VectorMemoryPipe: {1, 100},
	}}
	cdna3Timings = Timings{Mask: 3, Forward: 3, Slow: 4, Conversion: 4, PackedBlocksMatrix: true, WaveWorth: 0.9, Pipes: [NumPipes]Timing{
		ScalarPipe: {1, 1}, VectorPipe: {1, 1}, TranscendentalPipe: {1, 4},
		LDSPipe: {1, 16}, ScalarMemoryPipe: {1, 32}, VectorMemoryPipe: {1, 100},
	}}
	rdnaTimings = Timings{Mask: 5, Forward: 5, Slow: 8, Conversion: 5, WaveWorth: 2, Pipes: [NumPipes]Timing{
		ScalarPipe: {1, 2}, VectorPipe: {1, 5}, TranscendentalPipe: {1, 10}, MatrixPipe: {4, 16},
		LDSPipe: {1, 40}, ScalarMemoryPipe: {1, 40}, VectorMemoryPipe: {1, 320},
	}}
	cdna5Timings = Timings{Mask: 5, Forward: 5, Slow: 8, Conversion: 5, WaveWorth: 2, Pipes: [NumPipes]Timing{
		ScalarPipe: {1, 2}, VectorPipe: {1, 5}, TranscendentalPipe: {1, 8}, MatrixPipe: {8, 16},
		LDSPipe: {1, 40}, ScalarMemoryPipe: {1, 40}, VectorMemoryPipe: {1, 320},
	}}
)

var timings = [isa.NumGens]*Timings{
	isa.GFX908: &cdna2Timings, isa.GFX90A: &cdna2Timings, isa.GFX942: &cdna3Timings, isa.GFX950: cdna3Timings.withWaveWorth(1.2),
	isa.GFX103: &rdnaTimings, isa.GFX11: &rdnaTimings, isa.GFX115: &rdnaTimings, isa.GFX12: &rdnaTimings, isa.GFX125: &cdna5Timings,
}

func (m Timings) withWaveWorth(worth float64) *Timings {
	m.WaveWorth = worth
	return &m
}

// Timings returns the model of the target's generation.
func (t *Target) Timings() *Timings { return timings[t.Gen] }

// PipeOf returns the pipe that executes op.
func PipeOf(op isa.Op) Pipe {
	switch info := op.Info(); {
	case info.Flags&isa.MatrixOp != 0:
		return MatrixPipe
	case info.Flags&isa.Trans != 0:
		return TranscendentalPipe
	case info.Format.IsVALU():
		return VectorPipe
	case info.Format.IsVMEM():
		return VectorMemoryPipe
	case info.Format == isa.DS:
		return LDSPipe
	case info.Format == isa.SMEM:
		return ScalarMemoryPipe
	}
	return ScalarPipe
}

// TimingOf returns the pipe and the timing of op.
func (t *Target) TimingOf(op isa.Op) (Pipe, Timing) {
	pipe, model := PipeOf(op), t.Timings()
	timing := model.Pipes[pipe]
	switch {
	case pipe == MatrixPipe && timing == Timing{}:
		_, passes := t.MFMA(op, isa.Matrix{})
		timing = Timing{int16(passes), int16(passes + 4)}
	case strings.HasPrefix(op.String(), "v_cvt_"):
		timing.Latency = model.Conversion
	case op == isa.V_MUL_LO_U32, op == isa.V_MUL_HI_U32, op == isa.V_MUL_HI_I32, op == isa.V_MAD_U64_U32, op == isa.V_MAD_I64_I32,
		op == isa.V_MAD_U32, op == isa.V_MUL_U64, op == isa.V_MAD_NC_U64_U32, op == isa.V_MAD_NC_I64_I32:
		timing.Latency = model.Slow
	case pipe == VectorPipe && op.Info().Dst[0].Class&isa.MayVGPR == 0:
		timing.Latency = model.Mask
	}
	return pipe, timing
}
