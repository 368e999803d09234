package front

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// This file says what wavec may pass over. Nothing that could change a program's
// meaning is dropped because wavec has not heard of it.
//
// Keyword attributes and instruction flags are closed sets, so a reader refuses any that
// it does not know. Those in AttrNames promise, permit or tune, but for the few that a back
// end honours or refuses. Quoted attributes, metadata and module flags are open: front ends
// add their own, which no back end reads. There a name in a target's namespace can carry
// meaning, and must be listed here.

// KnownVersions ends the note that names the producer of a file.
const KnownVersions = "wavec knows the IR of LLVM 9 to 23"

// A nameSet lists names. One that ends in * stands for all that start so.
type nameSet []string

func (set nameSet) has(name string) bool {
	return slices.ContainsFunc(set, func(entry string) bool {
		prefix, isFamily := strings.CutSuffix(entry, "*")
		return name == entry || isFamily && strings.HasPrefix(name, prefix)
	})
}

var targetNamespaces = nameSet{"amdgpu-*", "amdgpu.*", "amdgpu_*", "amdhsa*", "spirv.*"}

var knownAttrs = nameSet{
	// A back end honours or refuses these.
	"amdgpu-flat-work-group-size", "amdgpu-waves-per-eu", "amdgpu-num-sgpr", "amdgpu-num-vgpr", "amdgpu-agpr-alloc",
	"amdgpu-max-num-workgroups", "amdgpu-ieee", "amdgpu-dx10-clamp", "amdgpu-lds-size", "amdgpu-hidden-argument",
	// Promises, permissions and findings of LLVM's analyses.
	"amdgpu-no-*", "amdgpu-unsafe-fp-atomics", "amdgpu-implicitarg-*", "amdgpu-work-item-id-*", "amdgpu-work-group-id-*",
	"amdgpu-dispatch-*", "amdgpu-queue-ptr", "amdgpu-kernarg-segment-ptr", "amdgpu-flat-scratch", "amdgpu-calls",
	"amdgpu-stack-objects", "amdgpu-elide-module-lds", "amdgpu-memory-bound", "amdgpu-wave-limiter", "amdgpu-lib-fun",
	"amdgpu-max-work-group-size", "amdgpu-tg-split",
	// Tuning of LLVM's own passes.
	"amdgpu-unroll-threshold", "amdgpu-promote-alloca-*", "amdgpu-sched-strategy", "amdgpu-post-*", "amdgpu-sgpr-hazard-*",
	"amdgpu-expert-scheduling-mode", "amdgpu-wave-priority-threshold", "amdgpu-max-memory-*",
	"amdgpu-hard-clause-length-limit", "amdgpu-prealloc-sgpr-spill-vgprs",
	// Features that are refused where they are used: graphics, GDS, address space 6, clusters, dynamic VGPRs.
	"amdgpu-color-export", "amdgpu-depth-export", "amdgpu-git-ptr-high", "amdgpu-gds-size", "amdgpu-32bit-address-high-bits",
	"amdgpu-cluster-dims", "amdgpu-dynamic-vgpr-block-size",
}

// callingAttrs are the quoted attributes outside a target's namespace that change what a program does.
var callingAttrs = nameSet{"instrument-function-*", "trap-func-name"}

// knownMetadata adds to Attachments.
var knownMetadata = nameSet{
	"amdgpu.noclobber", // LLVM overlooks what another wave stores on another path, so wavec proves this itself
	"amdgpu.last.use", "amdgpu.uniform", "amdgpu.expected.active.lanes", "amdgpu.no.remote.memory.access", "amdgpu.no.fine.grained.memory.access",
	"spirv.Source", "spirv.Generator", "spirv.String", "spirv.Extension", "spirv.Capability", "spirv.MemoryModel",
	"spirv.EntryPoint", "spirv.DecorationCacheControlINTEL",
	ExecutionMode, Decorations, ParameterDecorations, // the SPIR-V back end goes through these
}

var knownFlags = nameSet{
	"amdhsa_code_object_version", "amdgpu_code_object_version", "amdgpu.xnack", "amdgpu.sramecc",
	// The front end has acted on these, or they only permit.
	"amdgpu_printf_kind", "amdgpu_hostcall", "amdgpu.buffer.oob.mode", "amdgpu.tbuffer.oob.mode",
	"wchar_size", "min_enum_size", "openmp*", "nosanitize_*", "StrictVTablePointers*", "Virtual Function Elim",
	// For hosts, linkers, debuggers, profilers and other GPUs.
	"PIC Level", "PIE Level", "Code Model", "Large Data Threshold", "SemanticInterposition", "direct-access-external-data",
	"RtLibUseGOT", "frame-pointer", "uwtable", "target-abi", "stack-protector-*", "override-stack-alignment",
	"Debug Info Version", "Dwarf Version", "DWARF64", "debug-info-*", "ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO", "LTOPostLink",
	"ProfileSummary", "CSProfileSummary", "MemProf*", "nvvm*", "sycl*", "julia*",
}

// The metadata that stands for SPIR-V's execution modes and decorations.
const (
	ExecutionMode        = "spirv.ExecutionMode"
	Decorations          = "spirv.Decorations"
	ParameterDecorations = "spirv.ParameterDecorations"
)

// hintDecorations are the decorations that only promise, permit, tune or annotate, as ranges
// of their numbers in SPIR-V's specification.
var hintDecorations = [...][2]uint64{
	{0, 0},       // RelaxedPrecision
	{19, 20},     // Restrict, Aliased
	{22, 22},     // Constant
	{24, 27},     // NonWritable, NonReadable, Uniform, UniformId
	{38, 38},     // FuncParamAttr, which repeats attributes
	{40, 40},     // FPFastMathMode
	{44, 47},     // Alignment, MaxByteOffset, and their forms with ids
	{4469, 4470}, // NoSignedWrap, NoUnsignedWrap
	{5635, 5635}, // UserSemantic
	{5914, 5915}, // AliasScopeINTEL, NoAliasINTEL
	{6190, 6191}, // InitModeINTEL, ImplementInRegisterMapINTEL, which lay out an FPGA
	{6442, 6443}, // CacheControlLoadINTEL, CacheControlStoreINTEL
}

// IsHintDecoration reports whether a decoration may be left out.
func IsHintDecoration(decoration ir.Meta) bool {
	return len(decoration.Items) > 0 && slices.ContainsFunc(hintDecorations[:], func(span [2]uint64) bool {
		return span[0] <= decoration.Items[0].Int && decoration.Items[0].Int <= span[1]
	})
}

func unknown(what, name string) error {
	return fmt.Errorf("the %s %q is unknown, and to ignore it could change the program's meaning", what, name)
}

// CheckQuotedAttr refuses the key of a quoted attribute that cannot be passed over.
func CheckQuotedAttr(key string) error {
	if callingAttrs.has(key) {
		return fmt.Errorf("the attribute %q, which makes LLVM add calls, is not supported", key)
	}
	if strings.HasPrefix(key, "amdgpu-") && !knownAttrs.has(key) {
		return unknown("attribute", key)
	}
	return nil
}

// CheckMetadata refuses a kind or a list of metadata that cannot be passed over.
func CheckMetadata(name string) error {
	if targetNamespaces.has(name) && !knownMetadata.has(name) && AttachmentNamed(name) == nil {
		return unknown("metadata", name)
	}
	return nil
}

// CheckNamedMetadata is CheckMetadata for a module's list. Of the module flags it also
// refuses one on which linked modules must agree, since that marks a choice of ABI.
func CheckNamedMetadata(list ir.NamedMetadata) error {
	const mustAgree = 1
	if list.Name != "llvm.module.flags" {
		return CheckMetadata(list.Name)
	}
	for _, flag := range list.Items {
		if len(flag.Items) != 3 {
			continue
		}
		if name := flag.Items[1].Text; (flag.Items[0].Int == mustAgree || targetNamespaces.has(name)) && !knownFlags.has(name) {
			return unknown("module flag", name)
		}
	}
	return nil
}
