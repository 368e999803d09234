package emit

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A bankSetter inserts the S_SET_VGPR_MSB through which instructions reach the VGPRs from
// v256 on (see [isa.Banks]). As in LLVM, the setting is zero between blocks and between
// functions. Few instructions use all four of its fields, so each setting is filled in
// for as many of those that follow as agree. For a given order, no method needs fewer.
type bankSetter struct {
	f    *listing.Func
	now  isa.Banks
	last *listing.Inst // that set it, while now has fields to spare
}

var (
	firstBanks = isa.Banks{Mask: 0xff}
	// keepsFirstBanks are the instructions that run with the setting at zero. MODE holds it too.
	keepsFirstBanks = listing.Call | listing.Return | listing.ToBlock | listing.GetsMode | listing.SetsMode
)

func needsBanks(e *Emitter) bool { return e.src.Target.Has(feature.HighVGPRs) }

func (e *Emitter) setBanks() error {
	f := &e.f
	if f.Named.Extent(isa.V0, isa.A0) <= isa.BankSize && f.Kinds&listing.SetsMode == 0 {
		return nil
	}
	for b := range f.Blocks {
		s := bankSetter{f: f, now: firstBanks}
		for _, in := range f.Blocks[b].Insts {
			s.put(in)
		}
		if f.Blocks[b].Succs[0] != listing.NoBlock {
			s.require(firstBanks)
		}
		f.Blocks[b].Insts = f.Take()
	}
	return nil
}

func (s *bankSetter) put(in *listing.Inst) {
	in.OrderSources(s.f.Target.Arch())
	need, _ := in.Banks() // the encoder refuses an instruction that has none
	if in.Is(keepsFirstBanks) {
		need = firstBanks
	}
	s.require(need)
	s.f.Put(in)
	if in.SetsModeRegister() {
		// Whichever field it names, it may take the setting from its operand. A new one that
		// follows at once is lost (llvm/llvm-project#184904).
		s.f.Put(s.f.Immediate(isa.S_NOP, 0))
		s.f.Put(s.f.Immediate(isa.S_SET_VGPR_MSB, 0))
	}
}

func (s *bankSetter) require(need isa.Banks) {
	if !s.now.Agrees(need) {
		// As in LLVM, the high byte records the setting before.
		s.last, s.now = s.f.Immediate(isa.S_SET_VGPR_MSB, int32(s.now.Bits)<<8), isa.Banks{}
		s.f.Put(s.last)
	}
	if s.now = s.now.With(need); s.last != nil {
		s.last.Offset |= int32(s.now.Bits)
	}
}
