package hsaco

import (
	"encoding/binary"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Sizes and alignments that the command processor requires.
const (
	DescriptorSize = 64 // also its alignment
	EntryAlign     = 256
)

// Floating-point rounding modes.
const (
	RoundNearestEven = iota
	RoundUp
	RoundDown
	RoundToZero
)

// Floating-point denormal modes.
const (
	DenormFlushBoth = iota
	DenormFlushResults
	DenormFlushSources
	DenormKeep
)

// A Descriptor tells the command processor how to start a kernel's waves.
// Fields hold their encoded values.
type Descriptor struct {
	GroupSegmentSize   uint32
	PrivateSegmentSize uint32
	KernargSize        uint32
	EntryOffset        int64 // from the descriptor to the first instruction

	// COMPUTE_PGM_RSRC1.
	VGPRBlocks, SGPRBlocks uint8 // see SetRegisters
	Round32, Round16And64  uint8
	Denorm32               uint8
	Denorm16And64          uint8
	DX10Clamp, IEEEMode    bool // before GFX12
	RoundRobin             bool // GFX12
	FP16Overflow           bool
	WGPMode                bool // RDNA
	MemOrdered             bool // RDNA
	ForwardProgress        bool // RDNA

	// COMPUTE_PGM_RSRC2.
	PrivateSegment bool
	UserSGPRCount  uint8
	WorkgroupID    [3]bool
	WorkgroupInfo  bool
	WorkitemIDs    uint8 // 0 for X, 1 for X and Y, 2 for all three
	Exceptions     uint8

	// COMPUTE_PGM_RSRC3.
	AccumOffset      uint8 // CDNA: a0 is register 4*(AccumOffset+1) of the file
	TGSplit          bool  // CDNA
	SharedVGPRBlocks uint8 // GFX10 and GFX11
	InstPrefetch     uint8 // GFX11 on, in units of 128 bytes
	NamedBarriers    uint8 // CDNA 5, in units of four

	// The user SGPRs, in the order in which they are set up.
	PrivateSegmentBuffer   bool
	DispatchPtr            bool
	QueuePtr               bool
	KernargPtr             bool
	DispatchID             bool
	FlatScratchInit        bool
	PrivateSegmentSizeSGPR bool

	Wave32           bool
	UsesDynamicStack bool

	PreloadLength uint8  // dwords of kernarg that follow the user SGPRs
	PreloadOffset uint16 // in dwords
}

// Bit positions of the descriptor's 32-bit words.
const (
	rsrc3      = 352
	rsrc1      = 384
	rsrc2      = 416
	properties = 448
)

// A fieldCoder moves bit fields into a descriptor's bytes, or out of them, so
// that one listing of the layout serves both directions.
type fieldCoder struct {
	bytes   *[DescriptorSize]byte
	packing bool
}

func field[T uint8 | uint16 | uint32](c fieldCoder, v *T, at, width uint) {
	word := c.bytes[at/32*4:]
	mask := uint32(1<<width - 1)
	old := binary.LittleEndian.Uint32(word)
	if c.packing {
		binary.LittleEndian.PutUint32(word, old|uint32(*v)&mask<<(at%32))
	} else {
		*v = T(old >> (at % 32) & mask)
	}
}

func (c fieldCoder) flag(v *bool, at uint) {
	var bit uint8
	if *v {
		bit = 1
	}
	field(c, &bit, at, 1)
	*v = bit != 0
}

func (d *Descriptor) code(c fieldCoder, gen isa.Gen) {
	field(c, &d.GroupSegmentSize, 0, 32)
	field(c, &d.PrivateSegmentSize, 32, 32)
	field(c, &d.KernargSize, 64, 32)

	if gen.Has(feature.UnifiedVGPRFile) {
		field(c, &d.AccumOffset, rsrc3, 6)
		c.flag(&d.TGSplit, rsrc3+16)
	}
	if gen.Has(feature.SharedVGPRs) {
		field(c, &d.SharedVGPRBlocks, rsrc3, 4)
	}
	if gen.Has(feature.Clusters) {
		field(c, &d.NamedBarriers, rsrc3+14, 3)
	}
	field(c, &d.InstPrefetch, rsrc3+4, units[gen].prefetchBits)

	field(c, &d.VGPRBlocks, rsrc1, 6)
	field(c, &d.SGPRBlocks, rsrc1+6, 4)
	field(c, &d.Round32, rsrc1+12, 2)
	field(c, &d.Round16And64, rsrc1+14, 2)
	field(c, &d.Denorm32, rsrc1+16, 2)
	field(c, &d.Denorm16And64, rsrc1+18, 2)
	if gen.Has(feature.IEEEMode) {
		c.flag(&d.DX10Clamp, rsrc1+21)
		c.flag(&d.IEEEMode, rsrc1+23)
	} else {
		c.flag(&d.RoundRobin, rsrc1+21)
	}
	c.flag(&d.FP16Overflow, rsrc1+26)
	c.flag(&d.WGPMode, rsrc1+29)
	c.flag(&d.MemOrdered, rsrc1+30)
	c.flag(&d.ForwardProgress, rsrc1+31)

	c.flag(&d.PrivateSegment, rsrc2)
	if gen.Has(feature.FirmwarePreloads) {
		field(c, &d.UserSGPRCount, rsrc2+1, 6)
	} else {
		field(c, &d.UserSGPRCount, rsrc2+1, 5)
	}
	c.flag(&d.WorkgroupID[0], rsrc2+7)
	c.flag(&d.WorkgroupID[1], rsrc2+8)
	c.flag(&d.WorkgroupID[2], rsrc2+9)
	c.flag(&d.WorkgroupInfo, rsrc2+10)
	field(c, &d.WorkitemIDs, rsrc2+11, 2)
	field(c, &d.Exceptions, rsrc2+24, 7)

	c.flag(&d.PrivateSegmentBuffer, properties)
	c.flag(&d.DispatchPtr, properties+1)
	c.flag(&d.QueuePtr, properties+2)
	c.flag(&d.KernargPtr, properties+3)
	c.flag(&d.DispatchID, properties+4)
	c.flag(&d.FlatScratchInit, properties+5)
	c.flag(&d.PrivateSegmentSizeSGPR, properties+6)
	c.flag(&d.Wave32, properties+10)
	c.flag(&d.UsesDynamicStack, properties+11)
	field(c, &d.PreloadLength, properties+16, 7)
	field(c, &d.PreloadOffset, properties+23, 9)
}

// EntryOffsetAt is where EntryOffset lies in a packed descriptor.
const EntryOffsetAt = 16

// Pack returns the descriptor's bytes.
func (d Descriptor) Pack(gen isa.Gen) (b [DescriptorSize]byte) {
	d.code(fieldCoder{&b, true}, gen)
	binary.LittleEndian.PutUint64(b[EntryOffsetAt:], uint64(d.EntryOffset))
	return b
}

// UnpackDescriptor is the inverse of Pack.
func UnpackDescriptor(b [DescriptorSize]byte, gen isa.Gen) (d Descriptor) {
	d.code(fieldCoder{&b, false}, gen)
	d.EntryOffset = int64(binary.LittleEndian.Uint64(b[EntryOffsetAt:]))
	return d
}

// WaveSize returns the number of lanes in a wave.
func (d *Descriptor) WaveSize() int {
	if d.Wave32 {
		return 32
	}
	return 64
}

// SetPrefetch asks for as much of a kernel's code to be fetched ahead as the generation allows.
func (d *Descriptor) SetPrefetch(gen isa.Gen, codeBytes int) {
	d.InstPrefetch = uint8(min(ceilDiv(codeBytes, 128), 1<<units[gen].prefetchBits-1))
}

const sgprGranule = 8

func (d *Descriptor) vgprGranule(gen isa.Gen) int {
	switch {
	case gen.Has(feature.HighVGPRs):
		return 16
	case gen.Has(feature.UnifiedVGPRFile) || d.Wave32:
		return 8
	}
	return 4
}

// SetRegisters encodes the register counts; set Wave32 first. The SGPRs include
// VCC and the other special ones. The VGPRs do not include the AGPRs.
func (d *Descriptor) SetRegisters(gen isa.Gen, sgprs, vgprs, agprs int) {
	if gen.Has(feature.SharedSGPRFile) {
		d.SGPRBlocks = uint8((max(sgprs, 1) - 1) / sgprGranule)
	}
	if gen.Has(feature.UnifiedVGPRFile) {
		d.AccumOffset = uint8((max(vgprs, 1) - 1) / 4)
		if agprs > 0 {
			vgprs = d.FirstAGPR() + agprs
		}
	}
	d.VGPRBlocks = uint8((max(vgprs, agprs, 1) - 1) / d.vgprGranule(gen))
}

// VGPRs returns how many vector registers a wave may use: with the AGPRs if they
// share a file, and otherwise of each kind.
func (d *Descriptor) VGPRs(gen isa.Gen) int {
	return (int(d.VGPRBlocks) + 1) * d.vgprGranule(gen)
}

// SGPRs returns how many scalar registers, the special ones included, a CDNA
// wave may use. An RDNA wave always has them all.
func (d *Descriptor) SGPRs() int { return (int(d.SGPRBlocks) + 1) * sgprGranule }

// FirstAGPR returns where the AGPRs start in a unified file.
func (d *Descriptor) FirstAGPR() int { return (int(d.AccumOffset) + 1) * 4 }
