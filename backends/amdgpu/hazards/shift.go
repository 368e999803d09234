package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// MoveShiftAmounts avoids a fault of GFX90A: a 64-bit shift goes wrong if its
// amount is in the last VGPR of a block of eight and the next block is not the
// wave's. It touches other registers, so it runs before the waits go in.
func MoveShiftAmounts(f *listing.Func) {
	if f.Target.Gen != isa.GFX90A {
		return
	}
	for b := range f.Blocks {
		for _, in := range f.Blocks[b].Insts {
			if r := in.Src[0].Reg; isWideShift(in.Op) && r.IsVGPR() && r%8 == 7 && (r+1 == isa.A0 || !f.Named.Has(r+1)) {
				putShift(f, in)
			} else {
				f.Put(in)
			}
		}
		f.Blocks[b].Insts = f.Take()
	}
}

func isWideShift(op isa.Op) bool {
	return op == isa.V_LSHLREV_B64 || op == isa.V_LSHRREV_B64 || op == isa.V_ASHRREV_I64
}

func putShift(f *listing.Func, in *listing.Inst) {
	amount, result := in.Src[0], in.Dst[0]
	if !result.Overlaps(in.Src[1]) {
		in.Src[0] = isa.R(result.Reg, 1)
		f.Put(f.New(isa.V_MOV_B32, in.Src[0], amount))
		f.Put(f.Describe(in))
		return
	}
	// No register is free, so some trade places for the time of the shift.
	moved, to := amount, isa.V0
	if result.Reg == to {
		to += 2
	}
	if result.Overlaps(amount) {
		moved, in.Dst[0], in.Src[1] = result, isa.R(to, 2), isa.R(to, 2)
	}
	in.Src[0] = isa.R(to+amount.Reg-moved.Reg, 1)
	swap := func() {
		for i := range isa.Reg(moved.N) {
			f.Put(f.New(isa.V_SWAP_B32, isa.R(to+i, 1), isa.R(moved.Reg+i, 1)))
		}
	}
	swap()
	f.Put(f.Describe(in))
	swap()
}
