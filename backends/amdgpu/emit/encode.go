package emit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

var errTooFar = errors.New("a branch is out of range")

// A jump is a word of code that is to hold the distance from an offset to a block.
type jump struct {
	at, from int
	to       int32
	op       isa.Op
}

func (e *Emitter) encode() error {
	e.bytes, e.offsets, e.jumps = dense.Emptied(e.bytes, 8*e.f.Made()), e.offsets[:0], e.jumps[:0]
	var marker marker
	if err := e.encodeEntry(); err != nil {
		return err
	}
	arch, pc := e.f.Target.Arch(), 0 // what the last S_GETPC_B64 gave
	for b := range e.f.Blocks {
		block := &e.f.Blocks[b]
		e.offsets = append(e.offsets, len(e.bytes))
		for _, in := range block.Insts {
			e.markLine(in.Pos)
			marker.visit(in, len(e.bytes))
			var err error
			if e.bytes, err = isa.Encode(arch, e.bytes, &in.Inst); err != nil {
				return fmt.Errorf("cannot encode %s: %w", in.Text(arch), err)
			}
			switch end := len(e.bytes); {
			case in.Op == isa.S_GETPC_B64:
				pc = end
			case in.Is(listing.ToSymbol):
				e.code.Fixups = append(e.code.Fixups, Fixup{end - 4, ir.Symbol(in.Ref), int64(end - 4 - pc), in.Op == isa.S_ADDC_U32})
			case in.Is(listing.ToBlock) && in.Is(listing.SALU):
				e.jumps = append(e.jumps, jump{end - 4, pc, block.Succs[0], in.Op})
			case in.Is(listing.ToBlock):
				e.jumps = append(e.jumps, jump{end - 4, end, block.Succs[0], in.Op})
			}
		}
	}
	for _, j := range e.jumps {
		if !j.patch(e.bytes, int64(e.offsets[j.to]-j.from)) {
			return errTooFar
		}
	}
	e.code.Bytes, e.code.Marks = slices.Clone(e.bytes), marker.finish(e.asmCount > 0)
	dense.Recycle(&e.bytes)
	return nil
}

// markLine starts a row of the line table. An instruction without a position
// stays with the one before it.
func (e *Emitter) markLine(pos ir.Pos) {
	if pos == 0 || e.src.IR.Positions[pos-1].Line == 0 {
		return
	}
	p, lines := &e.src.IR.Positions[pos-1], e.code.Lines
	row := Line{File: p.File, Line: p.Line, Column: p.Column}
	if n := len(lines); n > 0 {
		if row.At = lines[n-1].At; row == lines[n-1] {
			return
		}
		row.At = len(e.bytes)
	}
	e.code.Lines = append(dense.Roomy(lines), row)
}

func (j jump) patch(code []byte, distance int64) (fits bool) {
	switch j.op {
	case isa.S_ADD_U32:
		binary.LittleEndian.PutUint32(code[j.at:], uint32(distance))
	case isa.S_ADDC_U32:
		binary.LittleEndian.PutUint32(code[j.at:], uint32(distance>>32))
	default:
		words := distance / 4
		binary.LittleEndian.PutUint16(code[j.at:], uint16(words))
		return words == int64(int16(words))
	}
	return true
}
