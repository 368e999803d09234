package engine

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An op is an instruction that is ready to run.
type op struct {
	run          func(*wave, *op)
	next, target *op // found when first needed
	fused        *superinstruction
	touches      registerSet
	unit         unit
	// fusible is set in an instruction that can start a superinstruction. It has only
	// been decoded, and target is its prepared copy.
	fusible bool
	banks   uint8 // the setting of s_set_vgpr_msb that it runs under; each has its own op
	watching
	counting
	access  *access
	pc, end uint64
	// Inst has AGPRs renumbered to their place among the VGPRs, once it is prepared.
	isa.Inst
	byLane   func(*wave, *op) // runs vector arithmetic without the host's vector unit
	passes   []pass
	moves    *laneMoves     // of DPP or a swizzle
	variants map[uint32]*op // by M0, for relative addressing
}

// A program is a kernel's code, decoded as far as its waves have gone. Each
// worker has its own, so decoding needs no lock.
type program struct {
	code       *Code
	kernel     *hsaco.Kernel
	gen        *generation
	arch       isa.Arch
	waveSize   int
	ops        map[uint64]*opPage // by address, in units of the page, and by banks
	decoder    *isa.Decoder[pattern]
	text       hsaco.Segment // the last that was decoded
	page       *opPage       // the last that was used
	pageNumber uint64
	slabs
	firstMode alu.FloatMode // that a wave starts in
	groupCost uint64        // what a workgroup has cost so far, or in the last dispatch, or 0

	sgprs, vgprs, agprs int                   // how many the descriptor grants
	fileEnds            [agprFile + 1]isa.Reg // the same, as register numbers
}

// reset makes p the program of a kernel, with nothing decoded.
func (p *program) reset(c *Code, k *hsaco.Kernel) {
	gen, d := &generations[c.Object.Target.Gen], &k.Descriptor
	if clear(p.ops); p.ops == nil {
		p.ops = map[uint64]*opPage{}
	}
	p.rewind()
	*p = program{
		code: c, kernel: k, gen: gen, arch: isa.Arch{Gen: gen.id, Wave64: !d.Wave32}, waveSize: d.WaveSize(),
		ops: p.ops, slabs: p.slabs, decoder: decoder(), sgprs: int(isa.VCC), vgprs: min(d.VGPRs(gen.id), gen.id.MaxVGPRs()),
	}
	p.firstMode = alu.NewFloatMode(initialMode(d), gen.fixedNaNRules)
	if gen.has(feature.SharedSGPRFile) {
		p.sgprs = min(d.SGPRs()-gen.specialSGPRs, int(isa.FlatScratch))
	}
	if gen.has(feature.AGPRs) {
		p.agprs = p.vgprs
	}
	if gen.has(feature.UnifiedVGPRFile) {
		p.vgprs = min(d.FirstAGPR(), p.vgprs)
		p.agprs = d.VGPRs(gen.id) - p.vgprs
	}
	p.fileEnds = [...]isa.Reg{
		specialRegisters: isa.ExecHi + 1, sgprFile: isa.Reg(max(p.sgprs, 0)), vgprFile: isa.V0 + isa.Reg(p.vgprs), agprFile: isa.A0 + isa.Reg(p.agprs),
	}
}

// textAt returns the instructions from pc to the end of their segment, or nil.
func (p *program) textAt(pc uint64) []byte {
	for i := 0; pc%4 == 0 && i <= len(p.code.Object.Segments); i++ {
		if at := pc - p.text.Addr; at < uint64(len(p.text.Data)) && p.text.Flags&elf.PF_X != 0 {
			return p.text.Data[at:]
		}
		p.text = p.code.Object.Segments[i%len(p.code.Object.Segments)]
	}
	return nil
}

// An opPage has the decoded instructions of a stretch of code, by their first dword.
type opPage [256]*op

const opPageBytes = 4 * uint64(len(opPage{}))

// placeOf returns where the op at pc is kept.
func (p *program) placeOf(pc uint64, banks uint8) **op {
	if pc%4 != 0 {
		return new(*op)
	}
	if number := pc/opPageBytes<<8 | uint64(banks); p.page == nil || p.pageNumber != number {
		if p.page, p.pageNumber = p.ops[number], number; p.page == nil {
			p.page = p.pageSlab.one()
			p.ops[number] = p.page
		}
	}
	return &p.page[pc%opPageBytes/4]
}

// at returns the instruction at pc, under the setting of banks that the running one has.
func (w *wave) at(pc uint64) *op { return w.program.at(pc, w.op.banks) }

func (p *program) at(pc uint64, banks uint8) *op {
	place := p.placeOf(pc, banks)
	if *place != nil {
		return *place
	}
	o := p.opSlab.one()
	*place = o
	err, f := p.decode(o, pc, banks), p.code.runtimeAt(pc)
	switch hooked := f != nil && f.Start == pc; {
	case err != nil:
		o.failing(err)
	case hooked:
		p.code.hook(p.prepare(o), f)
	case !o.fusible:
		p.prepare(o)
	}
	return o
}

// single returns o as it runs on its own.
func (p *program) single(o *op) *op {
	if !o.fusible {
		return o
	}
	if o.target == nil {
		o.target = p.prepare(&op{pc: o.pc, end: o.end, banks: o.banks, Inst: o.Inst})
	}
	return o.target
}

// traits is what can be said of an operation without its operands.
type traits struct {
	special func(*wave, *op)
	unit    unit
	fusible bool       // it is arithmetic, or does nothing
	words   []string   // of its mnemonic, but the first
	element alu.Number // the last type that they name
	// These say whether they have "format", "d16", "hi" and "stride64".
	formatted, halves, high, strided bool
}

var knownTraits [isa.NumOps]atomic.Pointer[traits]

func traitsOf(code isa.Op) *traits {
	if t := knownTraits[code].Load(); t != nil {
		return t
	}
	return findTraits(code)
}

func findTraits(code isa.Op) *traits {
	t := &traits{special: specialOps(code), unit: unitOf(code), words: strings.Split(code.String(), "_")[1:]}
	t.fusible = t.special == nil && t.unit <= vectorUnit || t.unit == hintUnit || code == isa.S_NOP || code == isa.S_WAITCNT_DEPCTR
	has := func(word string) bool { return slices.Contains(t.words, word) }
	t.formatted, t.halves, t.high, t.strided = has("format"), has("d16"), has("hi"), has("stride64")
	for _, word := range t.words {
		if n, ok := alu.ParseNumber(word); ok {
			t.element = n
		}
	}
	knownTraits[code].Store(t)
	return t
}

func (p *program) successor(o *op) *op {
	if o.next == nil {
		banks, sets := o.SetsBanks(p.arch.Gen)
		o.next = p.at(o.end, choose(sets, banks, o.banks))
	}
	return o.next
}

// decode sets only o's instruction, its addresses and unit, and whether it is fusible.
func (p *program) decode(o *op, pc uint64, banks uint8) error {
	o.pc, o.end, o.banks = pc, 0, banks
	code := p.textAt(pc)
	if code == nil {
		return errors.New("the program counter left the code")
	}
	known, size, err := p.decoder.Decode(p.arch, code, &o.Inst)
	if err != nil {
		return fmt.Errorf("illegal instruction (% x): %w", code[:min(len(code), 8)], err)
	}
	if known != nil {
		o.fusible, o.unit = known.joins, known.unit
	} else {
		o.fusible, o.unit = mayFuse(&o.Inst), traitsOf(o.Op).unit
	}
	if o.Op == isa.S_WAITCNT {
		o.fusible = p.fenceOf(&o.Inst) == noFence
	}
	if o.end = pc + uint64(size); banks != 0 {
		o.ApplyBanks(banks)
	}
	return nil
}

// mayFuse leaves out VOPD3, some of whose registers are among its modifiers.
func mayFuse(in *isa.Inst) bool { return traitsOf(in.Op).fusible && (in.Op != isa.V_DUAL || !in.Long) }

// failing makes o an instruction that faults if it runs.
func (o *op) failing(err error) *op {
	o.unit = choose(o.end == 0, otherUnit, traitsOf(o.Op).unit)
	o.fusible, o.Inst, o.run = false, isa.Inst{}, func(*wave, *op) { fault.Raise(err) }
	return o
}

// prepare checks o's registers and chooses how to run it.
func (p *program) prepare(o *op) (prepared *op) {
	defer fault.Catch(func(err error) { prepared = o.failing(err) })
	for half := 0; o.Op == isa.V_DUAL && half < len(o.Third); half++ {
		third := o.ThirdSource(half)
		p.place(&third, false)
		o.touches.add(&third)
	}
	if data := &o.Src[0]; o.Op == isa.IMAGE_STORE && data.Reg.IsVGPR() {
		// For a depth image llc names four channels, and has a register only for the first.
		data.N = uint8(max(min(int(data.N), p.vgprs-int(data.Reg-isa.V0)), 1))
	}
	o.fusible, o.fused, o.target = false, nil, nil
	for i := range isa.NumOperands {
		if operand := o.Operand(i); operand.Kind == isa.Register {
			p.place(operand, i < len(o.Dst))
			o.touches.add(operand)
		}
	}
	vcc, t := p.implicitVCC(&o.Inst), traitsOf(o.Op)
	o.touches.add(&vcc)
	o.unit, o.run, o.watching = t.unit, t.special, p.watchingOf(o)
	switch format := o.Op.Format(); {
	case o.run != nil:
	case format == isa.TENSOR:
		p.planTensorCopy(o)
	case format == isa.MIMG:
		p.planTexture(o)
	case o.Op.Is(isa.Load | isa.Store | isa.Atomic):
		p.planAccess(o)
	case o.Op.Is(isa.MatrixOp):
		p.planMatrix(o)
	case format.IsSALU() || format.IsVALU():
		p.planArithmetic(o)
	default:
		fault.Raise(fault.ErrUnsupported)
	}
	o.counting = p.countingOf(o)
	return o
}

// place checks that the wave has an operand's registers, and renumbers AGPRs.
func (p *program) place(o *isa.Operand, written bool) {
	if o.Kind != isa.Register {
		return
	}
	if err := p.checkPlace(o, written); err != nil {
		fault.Raise(err)
	}
	o.Reg = p.renumber(o.Reg)
}

func (p *program) checkPlace(o *isa.Operand, written bool) error {
	if o.N > 1 && (o.Reg >= isa.V0 && o.Reg%2 != 0 && p.gen.has(feature.AlignedVGPRs) || o.Reg < isa.VCC && o.Reg&choose[isa.Reg](o.N > 2, 3, 1) != 0) {
		return fmt.Errorf("the tuple at %s is misaligned", registerName(o.Reg))
	}
	switch {
	case o.Reg >= isa.A0:
		return within(o, isa.A0, p.agprs, "AGPRs")
	case o.Reg >= isa.V0:
		return within(o, isa.V0, p.vgprs, "VGPRs")
	case o.Reg < isa.FlatScratch || o.Reg < isa.VCC && !p.gen.has(feature.SharedSGPRFile):
		return within(o, isa.S0, p.sgprs, "SGPRs")
	}
	return checkSpecial(o, written)
}

func checkSpecial(o *isa.Operand, written bool) error {
	switch {
	case written && (o.Reg >= isa.TTMP0 && o.Reg < isa.Null || o.Reg > isa.ExecHi):
		return fmt.Errorf("a kernel cannot write %s", registerName(o.Reg))
	case o.Reg <= isa.ExecHi && o.Reg+isa.Reg(o.N) > isa.ExecHi+1:
		return fmt.Errorf("the tuple at %s runs past the scalar registers", registerName(o.Reg))
	}
	return nil
}

func within(o *isa.Operand, file isa.Reg, have int, kind string) error {
	if int(o.Reg-file)+int(o.N) > have {
		return fmt.Errorf("%s is beyond the %d %s that the descriptor grants", registerName(o.Reg+isa.Reg(o.N)-1), have, kind)
	}
	return nil
}

func (p *program) renumber(r isa.Reg) isa.Reg {
	return choose(r >= isa.A0, r-isa.A0+isa.V0+isa.Reg(p.vgprs), r)
}

// originalNumber undoes renumber.
func (p *program) originalNumber(r isa.Reg) isa.Reg {
	first := isa.V0 + isa.Reg(p.vgprs)
	return choose(r >= first, r-first+isa.A0, r)
}

// original returns a prepared op's instruction as it was decoded.
func (p *program) original(o *op) isa.Inst {
	in := o.Inst
	for i := range immediate {
		operand := in.Operand(i)
		operand.Reg = p.originalNumber(operand.Reg)
	}
	return in
}

func registerName(r isa.Reg) string {
	switch {
	case r >= isa.A0:
		return fmt.Sprint("a", int(r-isa.A0))
	case r >= isa.V0:
		return fmt.Sprint("v", int(r-isa.V0))
	case r < isa.VCC:
		return fmt.Sprint("s", int(r))
	case r <= isa.VCCHi:
		return "vcc"
	case r < isa.Null:
		return fmt.Sprint("ttmp", int(r-isa.TTMP0))
	}
	return fmt.Sprint("special register ", int(r))
}
