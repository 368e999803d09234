package isa

// This file packs the immediates that are made of fields.

// Waitcnt is the operand of S_WAITCNT: how many operations of each kind may
// stay outstanding. A count at or above the counter's limit does not wait.
type Waitcnt struct{ VM, Exp, LGKM uint8 }

// NoWait is a count that waits for nothing on any generation.
const NoWait = 0xff

var waitcntLayouts = [numFamilies]struct{ vm, vmHigh, exp, lgkm field }{
	gfx9:  {field{0, 4}, field{14, 2}, field{4, 3}, field{8, 4}},
	gfx10: {field{0, 4}, field{14, 2}, field{4, 3}, field{8, 6}},
	gfx11: {field{10, 6}, field{}, field{0, 3}, field{4, 6}},
	gfx12: {field{10, 6}, field{}, field{0, 3}, field{4, 6}},
}

func (f field) extract(imm int32) uint8 { return uint8(uint32(imm) >> f.pos & f.max()) }

// insert returns imm with f set to v, or to all ones if v is larger.
func (f field) insert(imm int32, v uint8) int32 {
	return imm&^int32(f.max()<<f.pos) | int32(min(uint32(v), f.max())<<f.pos)
}

// MaxWaitcnt returns the limits of g's counters.
func MaxWaitcnt(g Gen) Waitcnt { return UnpackWaitcnt(g, 0xffff) }

// Pack returns the Offset of an S_WAITCNT.
func (w Waitcnt) Pack(g Gen) int32 {
	l := &waitcntLayouts[g.family()]
	vm := min(w.VM, 63)
	return l.vm.insert(0, vm&uint8(l.vm.max())) | l.vmHigh.insert(0, vm>>l.vm.width) |
		l.exp.insert(0, w.Exp) | l.lgkm.insert(0, w.LGKM)
}

// UnpackWaitcnt is the inverse of Pack.
func UnpackWaitcnt(g Gen, imm int32) Waitcnt {
	l := &waitcntLayouts[g.family()]
	return Waitcnt{l.vm.extract(imm) | l.vmHigh.extract(imm)<<l.vm.width, l.exp.extract(imm), l.lgkm.extract(imm)}
}

// PackWithDS returns the Offset of S_WAIT_LOADCNT_DSCNT or S_WAIT_STORECNT_DSCNT.
func PackWithDS(count, ds uint8) int32 { return int32(min(count, 63))<<8 | int32(min(ds, 63)) }

// UnpackWithDS is the inverse of PackWithDS.
func UnpackWithDS(imm int32) (count, ds uint8) { return uint8(imm >> 8 & 63), uint8(imm & 63) }

// Depctr is the Offset of S_WAITCNT_DEPCTR, which GFX12 calls s_wait_alu.
type Depctr int32

// NoDepctr waits for nothing.
const NoDepctr Depctr = 0xff9f

// DepCounter is one of the counters in a Depctr.
type DepCounter uint8

// The counters: which unit (scalar ALU, vector ALU, vector memory) still has to write or read what.
const (
	SaSdst DepCounter = iota
	VaVcc
	VmVsrc
	HoldCnt
	VaSsrc
	VaSdst
	VaVdst
	NumDepCounters
)

var depCounters = [NumDepCounters]struct {
	name string
	field
}{
	SaSdst: {"depctr_sa_sdst", field{0, 1}}, VaVcc: {"depctr_va_vcc", field{1, 1}},
	VmVsrc: {"depctr_vm_vsrc", field{2, 3}}, HoldCnt: {"depctr_hold_cnt", field{7, 1}},
	VaSsrc: {"depctr_va_ssrc", field{8, 1}}, VaSdst: {"depctr_va_sdst", field{9, 3}},
	VaVdst: {"depctr_va_vdst", field{12, 4}},
}

// With returns d, changed to wait until counter k is at most n.
func (d Depctr) With(k DepCounter, n uint8) Depctr { return Depctr(depCounters[k].insert(int32(d), n)) }

// Get returns the count that d waits for on k.
func (d Depctr) Get(k DepCounter) uint8 { return depCounters[k].extract(int32(d)) }

// Delay is what an S_DELAY_ALU makes an instruction wait for.
type Delay uint8

// The delays. VALUDep1+n waits for the VALU instruction n+1 back, and likewise the others.
const (
	NoDelay       Delay = 0
	VALUDep1      Delay = 1 // to 4 back
	TransDep1     Delay = 5 // to 3 back
	FMAAccumCycle Delay = 8
	SALUCycle1    Delay = 9 // to 3 cycles
)

// DelayALU returns the Offset of an S_DELAY_ALU that applies first to the next
// instruction, and second to the one that is skip (at most 5) after that.
func DelayALU(first Delay, skip int, second Delay) int32 {
	return int32(first) | int32(skip)<<4 | int32(second)<<7
}

// HWReg returns the Offset of an S_GETREG or S_SETREG for size bits of hardware register id.
func HWReg(id, offset, size int) int32 { return int32(id | offset<<6 | (size-1)<<11) }

// UnpackHWReg is the inverse of HWReg.
func UnpackHWReg(imm int32) (id, offset, size int) {
	return int(imm & 63), int(imm >> 6 & 31), int(imm>>11&31) + 1
}

// Values of DPP.Ctrl. Below 0x100 it permutes each quad, with two bits for each
// lane. Add the distance, lane or mask to those that take one.
const (
	DPPRowShl        = 0x100
	DPPRowShr        = 0x110
	DPPRowRor        = 0x120
	DPPWaveShl1      = 0x130 // the wave shifts and rotations are CDNA's
	DPPWaveRol1      = 0x134
	DPPWaveShr1      = 0x138
	DPPWaveRor1      = 0x13c
	DPPRowMirror     = 0x140
	DPPRowHalfMirror = 0x141
	DPPRowBcast15    = 0x142 // CDNA
	DPPRowBcast31    = 0x143 // CDNA
	DPPRowShare      = 0x150 // CDNA's row_newbcast
	DPPRowXmask      = 0x160 // RDNA
)

// A dppControl is a range of values of DPP.Ctrl, written name:n with n counting from base.
type dppControl struct {
	name        string
	first, last uint32
	base        int // -1 if there is no n
	from, to    Gen
}

var dppControls = [...]dppControl{
	{"quad_perm", 0, 0xff, 0, GFX908, GFX125},
	{"row_shl", DPPRowShl + 1, DPPRowShl + 15, 1, GFX908, GFX125},
	{"row_shr", DPPRowShr + 1, DPPRowShr + 15, 1, GFX908, GFX125},
	{"row_ror", DPPRowRor + 1, DPPRowRor + 15, 1, GFX908, GFX125},
	{"wave_shl", DPPWaveShl1, DPPWaveShl1, 1, GFX908, GFX950},
	{"wave_rol", DPPWaveRol1, DPPWaveRol1, 1, GFX908, GFX950},
	{"wave_shr", DPPWaveShr1, DPPWaveShr1, 1, GFX908, GFX950},
	{"wave_ror", DPPWaveRor1, DPPWaveRor1, 1, GFX908, GFX950},
	{"row_mirror", DPPRowMirror, DPPRowMirror, -1, GFX908, GFX125},
	{"row_half_mirror", DPPRowHalfMirror, DPPRowHalfMirror, -1, GFX908, GFX125},
	{"row_bcast", DPPRowBcast15, DPPRowBcast15, 15, GFX908, GFX950},
	{"row_bcast", DPPRowBcast31, DPPRowBcast31, 31, GFX908, GFX950},
	{"row_newbcast", DPPRowShare, DPPRowShare + 15, 0, GFX90A, GFX950},
	{"row_share", DPPRowShare, DPPRowShare + 15, 0, GFX103, GFX125},
	{"row_xmask", DPPRowXmask, DPPRowXmask + 15, 0, GFX103, GFX125},
}

// dppControlOf returns the range that holds ctrl on g, or nil.
func dppControlOf(g Gen, ctrl uint32) *dppControl {
	for i := range dppControls {
		if d := &dppControls[i]; d.first <= ctrl && ctrl <= d.last && d.from <= g && g <= d.to {
			return d
		}
	}
	return nil
}

// SetsModeRegister reports whether in is an S_SETREG of MODE.
func (in *Inst) SetsModeRegister() bool {
	const mode = 1
	id, _, _ := UnpackHWReg(in.Offset)
	return (in.Op == S_SETREG_B32 || in.Op == S_SETREG_IMM32_B32) && id == mode
}
