package object

import (
	"debug/elf"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// describeKernels adds a descriptor and metadata for each name of each kernel.
func (b *builder) describeKernels() error {
	b.Metadata = b.moduleMetadata()
	b.Metadata.Kernels = make([]hsaco.KernelMetadata, 0, len(b.Defs)) // never moved, as Defs point into it
	usages := b.usages()
	for s, g := range b.m.Globals {
		if b.defs[s] == undefined || g.IsAlias && g.Linkage.IsLocal() {
			continue
		}
		kernel := b.m.Aliasee(g)
		if kernel == nil || b.codes[kernel.Symbol] == nil || !kernel.Func.IsKernel() {
			continue
		}
		if err := b.describeKernel(g, b.codes[kernel.Symbol], usages[kernel.Symbol]); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) describeKernel(g *ir.Global, code *emit.Code, u usage) error {
	entry, meta := b.defs[g.Symbol], b.kernelMetadata(code)
	meta.Name, meta.Symbol = symbolName(g), symbolName(g)+".kd"
	if other := b.m.Lookup(meta.Symbol); other != nil && b.defs[other.Symbol] != undefined {
		return other.Errorf("the name is that of the descriptor of kernel @%s", g.Name)
	}
	if limit := int(b.t.MaxFrame()); u.stack > limit {
		return g.Errorf("the kernel needs %d bytes of private memory for each work-item, and the limit on %s is %d", u.stack, b.t.Name, limit)
	}
	d := b.descriptor(code, &meta, u)
	if err := b.fitWorkgroup(g, &meta, code.Attrs.MinWorkgroupSize); err != nil {
		return err
	}
	b.Metadata.Kernels = append(b.Metadata.Kernels, meta)

	// A runtime finds the descriptor by name, so it is exported whatever the linkage.
	def := &b.Defs[entry]
	if def.Visibility = elf.STV_PROTECTED; def.Bind == elf.STB_LOCAL {
		def.Bind = elf.STB_GLOBAL
	}
	visibility, packed := elf.STV_PROTECTED, d.Pack(b.t.Gen)
	if g.Visibility == ir.Default {
		visibility = elf.STV_DEFAULT
	}
	b.Defs = append(b.Defs, hsaco.Def{
		Name: meta.Symbol, Bind: def.Bind, Visibility: visibility, Section: hsaco.ReadOnly,
		Size: hsaco.DescriptorSize, Align: hsaco.DescriptorSize, Bytes: packed[:],
		Refs:   []hsaco.Ref{{At: hsaco.EntryOffsetAt, Kind: hsaco.Distance64, To: entry, Addend: hsaco.EntryOffsetAt}},
		Kernel: &b.Metadata.Kernels[len(b.Metadata.Kernels)-1],
	})
	return nil
}

// fitWorkgroup keeps a kernel that was forced past its budget from offering
// a workgroup that could not be launched.
func (b *builder) fitWorkgroup(g *ir.Global, meta *hsaco.KernelMetadata, least int) error {
	switch fits := b.t.LargestWorkgroup(meta.VGPRCount); {
	case fits == 0:
		total, _ := b.t.VGPRFile(b.t.WaveSize())
		return g.Errorf("the kernel needs %d vector registers, and the limit on %s is %d", meta.VGPRCount, b.t.Name, total)
	case fits < least:
		return g.Errorf("the kernel needs %d vector registers, which on %s leave room for %d of its %d work-items",
			meta.VGPRCount, b.t.Name, fits, least)
	default:
		meta.MaxFlatWorkgroupSize = min(meta.MaxFlatWorkgroupSize, fits)
		return nil
	}
}

func denormMode(flush bool) uint8 {
	if flush {
		return hsaco.DenormFlushBoth
	}
	return hsaco.DenormKeep
}

// descriptor also enters the resources into meta.
func (b *builder) descriptor(code *emit.Code, meta *hsaco.KernelMetadata, u usage) hsaco.Descriptor {
	t, has, wgp := b.t, code.Inputs.Has, b.t.Has(feature.WGPMode)
	setup := t.KernelSetup(code.Inputs, &code.Attrs)
	meta.PrivateSegmentSize, meta.UsesDynamicStack = int(ir.AlignUp(uint64(u.stack), 4)), u.unbounded
	d := hsaco.Descriptor{
		GroupSegmentSize: uint32(meta.GroupSegmentSize), PrivateSegmentSize: uint32(meta.PrivateSegmentSize), KernargSize: uint32(meta.KernargSegmentSize),
		Denorm32: denormMode(code.Attrs.FlushF32), Denorm16And64: denormMode(code.Attrs.FlushF64),
		DX10Clamp: !b.plan.Of(code.Func).KeepsNaN, IEEEMode: code.Func.Attrs.Value("amdgpu-ieee") != "false",
		WGPMode: wgp && !t.CUMode, MemOrdered: t.Has(feature.Wave32), ForwardProgress: t.Has(feature.Wave32), Wave32: !t.Wave64,

		PrivateSegment: u.stack > 0 || u.unbounded || has(target.ScratchWaveOffset), UsesDynamicStack: u.unbounded,
		UserSGPRCount: uint8(setup.UserSGPRs), PreloadLength: uint8(setup.Preloaded),
		PrivateSegmentBuffer: has(target.ScratchResource), FlatScratchInit: has(target.ScratchInit),
		DispatchPtr: has(target.DispatchPtr), QueuePtr: has(target.QueuePtr), KernargPtr: has(target.KernargPtr), DispatchID: has(target.DispatchID),
		WorkgroupID: [3]bool{has(target.WorkgroupIDX), has(target.WorkgroupIDY), has(target.WorkgroupIDZ)},
	}
	switch {
	case has(target.WorkItemIDZ):
		d.WorkitemIDs = 2
	case has(target.WorkItemIDY):
		d.WorkitemIDs = 1
	}
	d.NamedBarriers = uint8((b.plan.Of(code.Func).Kernel.NamedBarriers + 3) / 4)
	d.SetPrefetch(t.Gen, len(code.Bytes))

	vgprs := max(u.vgprs, 1)
	if !t.Has(feature.PackedWorkItemID) {
		vgprs = max(vgprs, int(d.WorkitemIDs)+1)
	}
	meta.SGPRCount, meta.VGPRCount = max(u.sgprs, setup.SGPRs)+specialSGPRs(t.Gen, u.vcc), max(vgprs, u.agprs)
	d.SetRegisters(t.Gen, meta.SGPRCount, vgprs, u.agprs)
	if u.agprs > 0 && t.Has(feature.UnifiedVGPRFile) {
		meta.VGPRCount = d.FirstAGPR() + u.agprs
	}
	if wgp {
		meta.WorkgroupProcessorMode = new(1)
	}
	if t.CUMode {
		meta.WorkgroupProcessorMode = new(0)
	}
	if t.Has(feature.AGPRs) {
		meta.AGPRCount = &u.agprs
	}
	return d
}

// specialSGPRs returns how many SGPRs a wave needs beyond the numbered ones. On
// CDNA they are FLAT_SCRATCH, XNACK_MASK and VCC, and the first implies the others.
func specialSGPRs(gen isa.Gen, vcc bool) int {
	switch {
	case gen.Has(feature.SharedSGPRFile):
		return 6
	case vcc:
		return 2
	}
	return 0
}
