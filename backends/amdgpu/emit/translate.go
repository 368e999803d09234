package emit

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/memmodel"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/backends/amdgpu/tighten"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// translate builds the listing. Its first block is not the source's, so that
// no branch leads back to what the function does on entry.
func (e *Emitter) translate() error {
	src := e.src
	e.f.Reset(src.Target, src.IR.IsKernel(), len(src.Blocks)+1, src.NumInsts())
	e.firstBlock, e.lastBlock, e.nextIsVerbatim, e.asmCount = dense.Emptied(e.firstBlock, len(src.Blocks)), dense.Emptied(e.lastBlock, len(src.Blocks)), false, 0
	e.setUpScratch()
	e.endBlock(1, listing.NoBlock)
	for b := range src.Blocks {
		e.firstBlock = append(e.firstBlock, int32(len(e.f.Blocks)))
		if err := e.block(&src.Blocks[b]); err != nil {
			return err
		}
		e.lastBlock = append(e.lastBlock, e.endBlock(listing.NoBlock, listing.NoBlock))
	}
	for b := range src.Blocks {
		for i, to := range src.Blocks[b].Succs {
			e.f.Blocks[e.lastBlock[b]].Succs[i] = e.firstBlock[to]
		}
	}
	return nil
}

// endBlock makes a block of the instructions put so far, and returns its number.
func (e *Emitter) endBlock(succ, other int32) int32 {
	e.f.Blocks = append(e.f.Blocks, listing.Block{Insts: e.f.Take(), Succs: [2]int32{succ, other}})
	return int32(len(e.f.Blocks) - 1)
}

func (e *Emitter) block(b *mir.Block) error {
	for i := range b.Insts {
		switch in := &b.Insts[i]; {
		case in.IsPseudo():
			if err := e.pseudo(in); err != nil {
				return err
			}
		case in.Op == isa.S_BRANCH:
		case in.Op == isa.S_BARRIER && !e.src.Target.Supports(in.Op):
			const workgroupBarrier = 1<<32 - 1
			signal := e.f.New(isa.S_BARRIER_SIGNAL, isa.Operand{}, isa.C(workgroupBarrier))
			signal.Pos = in.Pos
			e.f.Put(verbatim(signal))
			e.f.Put(e.f.Immediate(isa.S_BARRIER_WAIT, workgroupBarrier&0xffff))
		case in.Op == isa.S_BARRIER_SIGNAL_ISFIRST, in.Op == isa.S_BARRIER_LEAVE: // SCC arrives as a scalar load would
			e.f.Put(e.real(in))
			e.f.Put(e.f.Immediate(isa.S_WAIT_KMCNT, 0))
		case in.Op.Is(isa.GWS):
			e.globalWaveSync(in)
		case in.Mem.Spaces != 0 || in.Mem.Order != ir.NotAtomic:
			e.access(in)
		default:
			e.f.Put(e.real(in))
		}
	}
	return nil
}

func (e *Emitter) access(from *mir.Inst) {
	e.setM0(from)
	in := e.real(from)
	if in.Is(listing.SMEM) && from.Mem.Flags&mir.Invariant == 0 {
		in.Kind |= listing.Clobberable
	}
	if from.Mem.Flags&mir.LoadScope != 0 {
		in.Kind |= listing.LoadScope
	}
	in.Kind |= volatileKind(in, from.Mem)
	memmodel.Access(&e.f, in, from.Mem)
}

func (e *Emitter) setM0(in *mir.Inst) {
	if value := in.Src[mir.M0Source]; value.Kind != mir.Absent {
		e.f.Put(e.f.New(isa.S_MOV_B32, isa.R(isa.M0, 1), e.operand(value)))
	}
}

// globalWaveSync follows the rule in AMD's RDNA 3 manual: a wait at once, and then anything but the program's end.
func (e *Emitter) globalWaveSync(from *mir.Inst) {
	e.setM0(from)
	in := e.real(from)
	in.Src[0].N = min(in.Src[0].N, 1) // selection asks for a pair to get an even register
	e.f.Put(e.f.Describe(in))
	e.f.Put(e.f.Immediate(isa.S_WAITCNT, 0))
	e.f.Put(e.f.Immediate(isa.S_NOP, 0))
}

func verbatim(in *listing.Inst) *listing.Inst {
	in.Kind |= listing.Verbatim
	return in
}

func (e *Emitter) real(from *mir.Inst) *listing.Inst {
	in := e.f.Blank(from.Op)
	in.Pos = from.Pos
	if from.Extra != 0 {
		in.Mods = e.src.Mods[from.Extra]
	}
	in.Offset |= from.Offset
	in.Neg, in.Abs, in.NegHi = in.Neg|from.Neg, in.Abs|from.Abs, in.NegHi|from.NegHi
	in.OpSel, in.OpSelHi, in.Clamp = in.OpSel|from.OpSel, in.OpSelHi|from.OpSelHi, in.Clamp || from.Clamp
	info := from.Op.Info()
	for i := range info.NumDst {
		in.Dst[i] = e.operand(from.Dst[i])
	}
	for i := range info.NumSrc {
		in.Src[i] = e.operand(from.Src[i])
	}
	if t := e.src.Target; t.Optimize {
		tighten.Shrink(t.Arch(), in)
	}
	if e.nextIsVerbatim {
		in.Kind, e.nextIsVerbatim = listing.Verbatim, false
	}
	return e.f.Describe(in)
}

// operand leaves a virtual operand absent, for the encoder to refuse.
func (e *Emitter) operand(o mir.Operand) isa.Operand {
	switch {
	case o.Kind == mir.Physical:
		return isa.R(o.At, int(o.N))
	case o.IsConstant():
		return isa.C(e.src.Bits(o))
	}
	return isa.Operand{}
}

func (e *Emitter) pseudo(in *mir.Inst) error {
	f := &e.f
	switch in.Op {
	case mir.Address:
		e.address(in)
	case mir.Fence:
		memmodel.Fence(f, in.Mem)
	case mir.Barrier:
		e.nextIsVerbatim = e.nextIsVerbatim || in.Offset == 0
	case mir.SchedGroup, mir.SchedStrategy:
	case mir.Call:
		group := &e.src.Groups[in.Extra]
		if group.Callee != nil {
			e.code.Callees = append(e.code.Callees, group.Callee)
		} else {
			e.code.CallsIndirectly = true
		}
		f.Put(f.New(isa.S_SWAPPC_B64, isa.R(target.ReturnAddress, 2), e.operand(group.Src[0])))
	case mir.Return:
		f.Put(f.New(isa.S_SETPC_B64, isa.Operand{}, e.operand(e.src.Groups[in.Extra].Src[0])))
	case mir.Asm:
		return e.inlineAsm(in)
	default:
		return diag.Bugf("%s is left after register allocation", e.src.InstString(in))
	}
	return nil
}

func (e *Emitter) address(in *mir.Inst) {
	g, dst := e.src.IR.Module.Globals[in.Extra], in.Dst[0].At
	if g.Linkage != ir.ExternWeak {
		e.f.PutAddress(dst, listing.ToSymbol, in.Extra)
		return
	}
	// Nothing is linked in later, so the symbol is null.
	e.f.Put(e.f.New(isa.S_MOV_B32, isa.R(dst, 1), isa.C(0)))
	e.f.Put(e.f.New(isa.S_MOV_B32, isa.R(dst+1, 1), isa.C(0)))
}
