package engine

import (
	"debug/elf"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An op is an instruction that is ready to run.
type op struct {
	run          func(*wave, *op)
	next, target *op // found when first needed
	touches      registerSet
	unit         unit
	vectorized
	watching
	passes []pass
	access *access
	// Inst is original with AGPRs renumbered to their place among the VGPRs.
	isa.Inst
	original isa.Inst
	pc, end  uint64
	variants map[uint32]*op // by M0, for relative addressing
}

// A program is a kernel's code, decoded as far as its waves have gone. Each
// worker has its own, so decoding needs no lock.
type program struct {
	code     *Code
	kernel   *hsaco.Kernel
	gen      *generation
	arch     isa.Arch
	waveSize int
	ops      map[uint64]*opPage // by address, in units of the page
	slabs

	sgprs, vgprs, agprs int // how many the descriptor grants
}

func newProgram(c *Code, k *hsaco.Kernel) *program {
	gen, d := &generations[c.Object.Target.Gen], &k.Descriptor
	p := &program{
		code: c, kernel: k, gen: gen, arch: isa.Arch{Gen: gen.id, Wave64: !d.Wave32}, waveSize: d.WaveSize(),
		ops: map[uint64]*opPage{}, sgprs: int(isa.VCC), vgprs: min(d.VGPRs(gen.id), 256),
	}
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
	return p
}

// textAt returns the instructions from pc to the end of their segment, or nil.
func (c *Code) textAt(pc uint64) []byte {
	for _, s := range c.Object.Segments {
		if pc-s.Addr < uint64(len(s.Data)) && s.Flags&elf.PF_X != 0 && pc%4 == 0 {
			return s.Data[pc-s.Addr:]
		}
	}
	return nil
}

// An opPage has the decoded instructions of a stretch of code, by their first dword.
type opPage [256]*op

const opPageBytes = 4 * uint64(len(opPage{}))

func (p *program) at(pc uint64) *op {
	if pc%4 != 0 {
		return p.decode(pc)
	}
	page := p.ops[pc/opPageBytes]
	if page == nil {
		page = new(opPage)
		p.ops[pc/opPageBytes] = page
	}
	o := &page[pc%opPageBytes/4]
	if *o == nil {
		*o = p.decode(pc)
		p.code.hook(*o)
	}
	return *o
}

// slabs hand out the parts of ops in bulk. Allocating them singly is most of what a short kernel costs.
type slabs struct {
	opSlab     slab[op]
	passSlab   slab[pass]
	sourceSlab slab[source]
}

type slab[T any] []T

func (s *slab[T]) take(n int) (items []T) {
	const size = 48
	if len(*s) < n {
		*s = make([]T, max(size, n))
	}
	items, *s = (*s)[:n:n], (*s)[n:]
	return items
}

// traits is what can be said of an operation without its operands.
type traits struct {
	special func(*wave, *op)
	unit    unit
	words   []string // of its mnemonic, but the first
}

var knownTraits [isa.NumOps]atomic.Pointer[traits]

func traitsOf(code isa.Op) *traits {
	t := knownTraits[code].Load()
	if t == nil {
		t = &traits{specialOps(code), unitOf(code), strings.Split(code.String(), "_")[1:]}
		knownTraits[code].Store(t)
	}
	return t
}

func (p *program) successor(o *op) *op {
	if o.next == nil {
		o.next = p.at(o.end)
	}
	return o.next
}

func (p *program) decode(pc uint64) *op {
	o := &p.opSlab.take(1)[0]
	o.pc = pc
	code := p.code.textAt(pc)
	if code == nil {
		return o.failing(errors.New("the program counter left the code"))
	}
	size, err := isa.Decode(p.arch, code, &o.original)
	if err != nil {
		o.original = isa.Inst{}
		return o.failing(fmt.Errorf("illegal instruction (% x): %w", code[:min(len(code), 8)], err))
	}
	o.end = pc + uint64(size)
	return p.prepare(o)
}

// failing makes o an instruction that faults if it runs.
func (o *op) failing(err error) *op {
	o.Inst, o.run = isa.Inst{}, func(*wave, *op) { fault.Raise(err) }
	return o
}

// prepare checks o's registers and chooses how to run it.
func (p *program) prepare(o *op) (prepared *op) {
	defer fault.Catch(func(err error) { prepared = o.failing(err) })
	o.Inst = o.original
	if data := &o.Src[0]; o.Op == isa.IMAGE_STORE && data.Reg.IsVGPR() {
		// For a depth image llc names four channels, and has a register only for the first.
		data.N = uint8(max(min(int(data.N), p.vgprs-int(data.Reg-isa.V0)), 1))
	}
	for i := range o.Dst {
		p.place(&o.Dst[i], true)
	}
	for i := range o.Src {
		p.place(&o.Src[i], false)
	}
	o.unit, o.touches = traitsOf(o.Op).unit, p.registersOf(&o.Inst)
	o.run, o.watching = traitsOf(o.Op).special, p.watchingOf(o)
	switch format := o.Op.Format(); {
	case o.run != nil:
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
	return o
}

// place checks that the wave has an operand's registers, and renumbers AGPRs.
func (p *program) place(o *isa.Operand, written bool) {
	if o.Kind != isa.Register {
		return
	}
	within := func(file isa.Reg, have int, kind string) {
		if int(o.Reg-file)+int(o.N) > have {
			fault.Raisef("%s is beyond the %d %s that the descriptor grants", registerName(o.Reg+isa.Reg(o.N)-1), have, kind)
		}
	}
	if o.Reg >= isa.V0 && p.gen.has(feature.AlignedVGPRs) && o.N > 1 && o.Reg%2 != 0 || o.Reg < isa.VCC && int(o.Reg)%int(choose(o.N > 2, 4, o.N)) != 0 {
		fault.Raisef("the tuple at %s is misaligned", registerName(o.Reg))
	}
	switch {
	case o.Reg >= isa.A0:
		within(isa.A0, p.agprs, "AGPRs")
		o.Reg += isa.V0 + isa.Reg(p.vgprs) - isa.A0
	case o.Reg >= isa.V0:
		within(isa.V0, p.vgprs, "VGPRs")
	case o.Reg < choose(p.gen.has(feature.SharedSGPRFile), isa.FlatScratch, isa.VCC):
		within(isa.S0, p.sgprs, "SGPRs")
	case written && (o.Reg >= isa.TTMP0 && o.Reg < isa.Null || o.Reg > isa.ExecHi):
		fault.Raisef("a kernel cannot write %s", registerName(o.Reg))
	case o.Reg <= isa.ExecHi && o.Reg+isa.Reg(o.N) > isa.ExecHi+1:
		fault.Raisef("the tuple at %s runs past the scalar registers", registerName(o.Reg))
	}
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

// variant returns o as change rewrites it for the present value of M0.
func (w *wave) variant(o *op, change func(in *isa.Inst, m0 uint32)) *op {
	m0 := w.s[isa.M0]
	v := o.variants[m0]
	if v == nil {
		v = &op{pc: o.pc, end: o.end, original: o.original}
		change(&v.original, m0)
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
	const fileSize = 256
	if last := uint64(o.Reg%fileSize) + uint64(by); last >= choose[uint64](o.Reg < isa.V0, uint64(isa.VCC), fileSize) {
		fault.Raisef("the index %d takes %s out of its register file", int32(by), registerName(o.Reg))
	}
	o.Reg += isa.Reg(by)
}

// relativeMove returns how to run a move whose source or destination M0 displaces.
func relativeMove(plain isa.Op, src, dst func(m0 uint32) uint32) func(*wave, *op) {
	return func(w *wave, o *op) {
		v := w.variant(o, func(in *isa.Inst, m0 uint32) {
			in.Op = plain
			if src != nil {
				displace(&in.Src[0], src(m0))
			}
			if dst != nil {
				displace(&in.Dst[0], dst(m0))
			}
		})
		w.checkWaits(v)
		v.run(w, v)
	}
}

func wholeIndex(m0 uint32) uint32 { return m0 }
func lowIndex(m0 uint32) uint32   { return m0 & 0x3ff }
func highIndex(m0 uint32) uint32  { return m0 >> 16 & 0x3ff }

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
