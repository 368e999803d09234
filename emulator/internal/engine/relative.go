package engine

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/isa"
)

// variant returns o as change rewrites it for the present value of M0.
func (w *wave) variant(o *op, change func(in *isa.Inst, m0 uint32)) *op {
	m0 := w.S[isa.M0]
	v := o.variants[m0]
	if v == nil {
		v = &op{pc: o.pc, end: o.end, banks: o.banks, Inst: w.original(o)}
		change(&v.Inst, m0)
		if o.variants == nil {
			o.variants = map[uint32]*op{}
		}
		o.variants[m0] = w.prepare(v)
	}
	return v
}

// displace moves a register operand up within its file.
func displace(o *isa.Operand, by uint32) {
	if o.Kind != isa.Register {
		return
	}
	if end := choose(o.Reg < isa.V0, isa.VCC, choose(o.Reg < isa.A0, isa.A0, isa.NumRegs)); uint64(o.Reg)+uint64(by) >= uint64(end) {
		fault.Raisef("the index %d takes %s out of its register file", int32(by), registerName(o.Reg))
	}
	o.Reg += isa.Reg(by)
}

// A relativeMove is a plain one whose operands M0 displaces. Each has the mask of its bits of M0.
type relativeMove struct {
	plain    isa.Op
	src, dst uint32
}

const wholeIndex, lowIndex, highIndex = 1<<32 - 1, 0x3ff, 0x3ff << 16

var relativeMoves = assoc.List[isa.Op, relativeMove]{
	{isa.S_MOVRELS_B32, relativeMove{isa.S_MOV_B32, wholeIndex, 0}},
	{isa.S_MOVRELS_B64, relativeMove{isa.S_MOV_B64, wholeIndex, 0}},
	{isa.S_MOVRELD_B32, relativeMove{isa.S_MOV_B32, 0, wholeIndex}},
	{isa.S_MOVRELD_B64, relativeMove{isa.S_MOV_B64, 0, wholeIndex}},
	{isa.S_MOVRELSD_2_B32, relativeMove{isa.S_MOV_B32, lowIndex, highIndex}},
	{isa.V_MOVRELS_B32, relativeMove{isa.V_MOV_B32, wholeIndex, 0}},
	{isa.V_MOVRELD_B32, relativeMove{isa.V_MOV_B32, 0, wholeIndex}},
	{isa.V_MOVRELSD_B32, relativeMove{isa.V_MOV_B32, wholeIndex, wholeIndex}},
	{isa.V_MOVRELSD_2_B32, relativeMove{isa.V_MOV_B32, lowIndex, highIndex}},
	{isa.V_SWAPREL_B32, relativeMove{isa.V_SWAP_B32, lowIndex, highIndex}},
}

func (m relativeMove) run(w *wave, o *op) {
	v := w.variant(o, func(in *isa.Inst, m0 uint32) {
		in.Op = m.plain
		if m.src != 0 {
			displace(&in.Src[0], m0&m.src)
		}
		if m.dst != 0 {
			displace(&in.Dst[0], m0&m.dst>>bits.TrailingZeros32(m.dst))
		}
	})
	w.checkWaits(v)
	v.run(w, v)
}

// indexed applies CDNA's VGPR indexing mode, in which M0 holds an index and
// the operands that it displaces.
func (w *wave) indexed(o *op) *op {
	if !o.Op.Format().IsVALU() {
		return o
	}
	return w.variant(o, func(in *isa.Inst, m0 uint32) {
		for i, operand := range [...]*isa.Operand{&in.Src[0], &in.Src[1], &in.Src[2], &in.Dst[0]} {
			if m0>>(12+i)&1 != 0 && operand.Reg >= isa.V0 {
				displace(operand, m0&0xff)
			}
		}
	})
}
