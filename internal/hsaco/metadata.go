package hsaco

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// The ELF note that holds the metadata, as MessagePack.
const (
	noteOwner        = "AMDGPU"
	noteTypeMetadata = 32
)

// Metadata is the content of the note. In it and the types below, fields are
// in the order of their keys, which is the order that LLVM writes.
type Metadata struct {
	Kernels []KernelMetadata `msgpack:"amdhsa.kernels"`
	Printf  []string         `msgpack:"amdhsa.printf,omitempty"`
	Target  string           `msgpack:"amdhsa.target"`
	Version []int            `msgpack:"amdhsa.version"`
}

// KernelMetadata tells a runtime how to call a kernel.
type KernelMetadata struct {
	AGPRCount            *int   `msgpack:".agpr_count,omitempty"` // CDNA
	Args                 []Arg  `msgpack:".args"`
	ClusterDims          []int  `msgpack:".cluster_dims,omitempty"`
	DeviceEnqueueSymbol  string `msgpack:".device_enqueue_symbol,omitempty"`
	GroupSegmentSize     int    `msgpack:".group_segment_fixed_size"`
	KernargSegmentAlign  int    `msgpack:".kernarg_segment_align"`
	KernargSegmentSize   int    `msgpack:".kernarg_segment_size"`
	Kind                 string `msgpack:".kind,omitempty"`
	Language             string `msgpack:".language,omitempty"`
	LanguageVersion      []int  `msgpack:".language_version,omitempty"`
	MaxFlatWorkgroupSize int    `msgpack:".max_flat_workgroup_size"`
	MaxNumWorkgroupsX    int    `msgpack:".max_num_workgroups_x,omitempty"`
	MaxNumWorkgroupsY    int    `msgpack:".max_num_workgroups_y,omitempty"`
	MaxNumWorkgroupsZ    int    `msgpack:".max_num_workgroups_z,omitempty"`
	Name                 string `msgpack:".name"`
	PrivateSegmentSize   int    `msgpack:".private_segment_fixed_size"`
	ReqdWorkgroupSize    []int  `msgpack:".reqd_workgroup_size,omitempty"`
	SGPRCount            int    `msgpack:".sgpr_count"`
	SGPRSpillCount       int    `msgpack:".sgpr_spill_count"`
	Symbol               string `msgpack:".symbol"`
	UniformWorkgroupSize int    `msgpack:".uniform_work_group_size,omitempty"`
	UsesDynamicStack     bool   `msgpack:".uses_dynamic_stack"`
	VecTypeHint          string `msgpack:".vec_type_hint,omitempty"`
	VGPRCount            int    `msgpack:".vgpr_count"` // AGPRs included
	VGPRSpillCount       int    `msgpack:".vgpr_spill_count"`
	WavefrontSize        int    `msgpack:".wavefront_size"`
	// WorkgroupProcessorMode is 0 or 1 on RDNA. AMDGPUUsage calls it a boolean,
	// but LLVM writes an integer.
	WorkgroupProcessorMode *int  `msgpack:".workgroup_processor_mode,omitempty"`
	WorkgroupSizeHint      []int `msgpack:".workgroup_size_hint,omitempty"`
}

// An Arg is one explicit or hidden argument in the kernarg segment.
type Arg struct {
	Access       string    `msgpack:".access,omitempty"`
	ActualAccess string    `msgpack:".actual_access,omitempty"`
	AddressSpace string    `msgpack:".address_space,omitempty"`
	IsConst      bool      `msgpack:".is_const,omitempty"`
	IsPipe       bool      `msgpack:".is_pipe,omitempty"`
	IsRestrict   bool      `msgpack:".is_restrict,omitempty"`
	IsVolatile   bool      `msgpack:".is_volatile,omitempty"`
	Name         string    `msgpack:".name,omitempty"`
	Offset       int       `msgpack:".offset"`
	PointeeAlign int       `msgpack:".pointee_align,omitempty"`
	Size         int       `msgpack:".size"`
	TypeName     string    `msgpack:".type_name,omitempty"`
	ValueKind    ValueKind `msgpack:".value_kind"`
}

// EncodeMsgpack writes what the tags say. Reflection would take a fiftieth of a compilation.
func (a *Arg) EncodeMsgpack(e *msgpack.Encoder) error {
	type field struct {
		key, text    string
		number       int
		flag, always bool
	}
	all := [...]field{
		{key: ".access", text: a.Access},
		{key: ".actual_access", text: a.ActualAccess},
		{key: ".address_space", text: a.AddressSpace},
		{key: ".is_const", flag: a.IsConst},
		{key: ".is_pipe", flag: a.IsPipe},
		{key: ".is_restrict", flag: a.IsRestrict},
		{key: ".is_volatile", flag: a.IsVolatile},
		{key: ".name", text: a.Name},
		{key: ".offset", number: a.Offset, always: true},
		{key: ".pointee_align", number: a.PointeeAlign},
		{key: ".size", number: a.Size, always: true},
		{key: ".type_name", text: a.TypeName},
		{key: ".value_kind", text: string(a.ValueKind)},
	}
	fields := slices.DeleteFunc(all[:], func(f field) bool { return f == field{key: f.key} })
	err := e.EncodeMapLen(len(fields))
	for _, f := range fields {
		switch err = cmp.Or(err, e.EncodeString(f.key)); {
		case f.text != "":
			err = cmp.Or(err, e.EncodeString(f.text))
		case f.flag:
			err = cmp.Or(err, e.EncodeBool(true))
		default:
			err = cmp.Or(err, e.EncodeInt(int64(f.number)))
		}
	}
	return err
}

// A ValueKind tells a runtime how to fill an argument.
type ValueKind string

// Hidden reports whether the runtime, not the caller, supplies the argument.
func (k ValueKind) Hidden() bool { return strings.HasPrefix(string(k), "hidden_") }

// The kinds of argument.
const (
	ByValue              ValueKind = "by_value"
	GlobalBuffer         ValueKind = "global_buffer"
	DynamicSharedPointer ValueKind = "dynamic_shared_pointer"
	Sampler              ValueKind = "sampler"
	Image                ValueKind = "image"
	Pipe                 ValueKind = "pipe"
	Queue                ValueKind = "queue"

	HiddenBlockCountX      ValueKind = "hidden_block_count_x"
	HiddenBlockCountY      ValueKind = "hidden_block_count_y"
	HiddenBlockCountZ      ValueKind = "hidden_block_count_z"
	HiddenGroupSizeX       ValueKind = "hidden_group_size_x"
	HiddenGroupSizeY       ValueKind = "hidden_group_size_y"
	HiddenGroupSizeZ       ValueKind = "hidden_group_size_z"
	HiddenRemainderX       ValueKind = "hidden_remainder_x"
	HiddenRemainderY       ValueKind = "hidden_remainder_y"
	HiddenRemainderZ       ValueKind = "hidden_remainder_z"
	HiddenGlobalOffsetX    ValueKind = "hidden_global_offset_x"
	HiddenGlobalOffsetY    ValueKind = "hidden_global_offset_y"
	HiddenGlobalOffsetZ    ValueKind = "hidden_global_offset_z"
	HiddenGridDims         ValueKind = "hidden_grid_dims"
	HiddenPrintfBuffer     ValueKind = "hidden_printf_buffer"
	HiddenHostcallBuffer   ValueKind = "hidden_hostcall_buffer"
	HiddenMultigridSyncArg ValueKind = "hidden_multigrid_sync_arg"
	HiddenHeapV1           ValueKind = "hidden_heap_v1"
	HiddenDefaultQueue     ValueKind = "hidden_default_queue"
	HiddenCompletionAction ValueKind = "hidden_completion_action"
	HiddenDynamicLDSSize   ValueKind = "hidden_dynamic_lds_size"
	HiddenPrivateBase      ValueKind = "hidden_private_base"
	HiddenSharedBase       ValueKind = "hidden_shared_base"
	HiddenQueuePtr         ValueKind = "hidden_queue_ptr"
)

// ExplicitArgs returns the arguments that the caller supplies. They may be part of Args.
func (k *KernelMetadata) ExplicitArgs() []Arg {
	n := len(k.Args)
	for n > 0 && k.Args[n-1].ValueKind.Hidden() {
		n--
	}
	isHidden := func(a Arg) bool { return a.ValueKind.Hidden() }
	if slices.ContainsFunc(k.Args[:n], isHidden) {
		return slices.DeleteFunc(slices.Clone(k.Args), isHidden)
	}
	return k.Args[:n:n]
}
