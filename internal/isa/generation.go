package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// Gen is a generation: processors that encode instructions alike.
type Gen uint8

// The generations. Only this package may rely on their order; all else asks [Gen.Has].
const (
	GFX908 Gen = iota
	GFX90A
	GFX942
	GFX950
	GFX103
	GFX11
	GFX115
	GFX12
	GFX125
	NumGens
)

var (
	cdnaFeatures = feature.Of(feature.PermutesWave64, feature.AGPRs, feature.SharedSGPRFile, feature.IEEEMode,
		feature.XNACK, feature.SRAMECC, feature.ImageUnorm, feature.NegativeScratchFault, feature.ManualWaitStates)
	cdna2Features = cdnaFeatures.With(feature.UnifiedVGPRFile, feature.AlignedVGPRs, feature.PackedWorkItemID, feature.KernargPreload,
		feature.Shift64Fault, feature.SharedMFMAHazards)
	cdna3Features = cdna2Features.With(feature.SplitMFMAPipe, feature.ArchitectedScratch, feature.ScratchNoBase, feature.RemoteAtomics,
		feature.SC1, feature.ForwardingHazards)

	rdnaFeatures   = feature.Of(feature.NullRegister, feature.Wave32, feature.ScratchNoBase)
	rdna23Features = []feature.Feature{feature.WGPMode, feature.ImageDim, feature.SharedVGPRs, feature.IEEEMode, feature.DLC, feature.ImageUnorm}
	gfx11Features  = rdnaFeatures.With(feature.PackedWorkItemID, feature.FastCompareToExec, feature.DualIssue, feature.ArchitectedScratch,
		feature.DeallocVGPRs, feature.PermlaneHazard, feature.WMMAHazard)
	rdna3Features = gfx11Features.With(rdna23Features...).With(feature.DualInterlockFault, feature.PartialForwardHazard, feature.MaskWriteHazard)
	gfx12Features = gfx11Features.With(feature.ArchitectedSGPRs, feature.SplitBarrier, feature.SignedScratchBase, feature.RemoteAtomics,
		feature.ScopedCachePolicy, feature.WideCopyRectangles, feature.RestrictedSOffset, feature.WaveStateReadHazard, feature.SplitTrapStatus)
)

var generations = [NumGens]struct {
	name     string // of its first processor
	features feature.Set
	// The widths of offset fields, without their sign bits.
	smemOffset, flatOffset, bufferOffset uint8
}{
	GFX908: {"gfx908", cdnaFeatures.With(feature.FlushingAtomicAdd, feature.Gather16Fault, feature.SeparateMFMAHazards), 20, 12, 12},
	GFX90A: {"gfx90a", cdna2Features.With(feature.FlushingAtomicAdd, feature.DGEMMWaitFault), 20, 12, 12},
	GFX942: {"gfx942", cdna3Features.With(feature.ByteConversionFault), 20, 12, 12},
	GFX950: {"gfx950", cdna3Features.With(feature.SlowMFMAResults), 20, 12, 12},
	GFX103: {"gfx1030", rdnaFeatures.With(rdna23Features...).With(feature.ReservedAtomicDLC, feature.NegativeScratchFault, feature.DenormModeHazard), 20, 11, 12},
	GFX11:  {"gfx1100", rdna3Features.With(feature.IgnoredTrapFault, feature.TransUseHazard), 20, 12, 12},
	GFX115: {"gfx1150", rdna3Features, 20, 12, 12},
	GFX12: {"gfx1200", gfx12Features.With(feature.WGPMode, feature.ImageDim, feature.LargeVGPRFile, feature.WideCycleCounter, feature.ZeroExtendedPC,
		feature.SGPRReadHazard, feature.PermutesWave64), 23, 23, 23},
	GFX125: {"gfx1250", gfx12Features.With(feature.NoWave64, feature.HighVGPRs, feature.AlignedVGPRs, feature.Clusters, feature.DualIssue3,
		feature.Literal64, feature.ScaledOffset, feature.SharedScratch, feature.WideBufferSize, feature.SignedGlobalOffset, feature.ScalarPairRepeats,
		feature.KernargPreload, feature.FirmwarePreloads, feature.XNACK, feature.FixedXNACK, feature.TranslationCounter, feature.SRAMECC, feature.SystemAtomics,
		feature.CoexecutionHazards, feature.TransHalfHazard, feature.HardwareRegisterHazards, feature.ScratchBaseHazard, feature.LookupHazard,
		feature.AsyncArriveFault, feature.TensorQueueFault, feature.FirstAccessFault, feature.BFloatConstantFault), 23, 23, 23},
}

// Has reports whether every processor of the generation has the feature.
func (g Gen) Has(f feature.Feature) bool { return generations[g].features.Has(f) }

// String returns the name of the generation's first processor.
func (g Gen) String() string { return generations[g].name }
