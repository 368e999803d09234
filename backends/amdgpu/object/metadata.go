package object

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/legalize"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const triplePrefix = "amdgcn-amd-amdhsa--"

func (b *builder) moduleMetadata() hsaco.Metadata {
	meta := hsaco.Metadata{Target: triplePrefix + b.Target.String(), Version: []int{1, 2}}
	for _, format := range ir.FindMetadata(b.m.Named, "llvm.printf.fmts") {
		if len(format.Items) > 0 {
			meta.Printf = append(meta.Printf, format.Items[0].Text)
		}
	}
	return meta
}

// integers returns the n numbers of a metadata list, or nil if it has another length.
func integers(items []ir.Meta, n int) (list []int) {
	if len(items) == n {
		for _, item := range items {
			list = append(list, int(item.Int))
		}
	}
	return list
}

// kernelMetadata returns all but the names, the registers and the stack.
func (b *builder) kernelMetadata(code *emit.Code) hsaco.KernelMetadata {
	f, k := code.Func, b.plan.Of(code.Func).Kernel
	meta := hsaco.KernelMetadata{
		Args:             make([]hsaco.Arg, 0, len(k.Args)+len(hiddenArgs)),
		GroupSegmentSize: k.LDSSize, KernargSegmentSize: k.KernargSize, KernargSegmentAlign: max(k.KernargAlign, 4),
		MaxFlatWorkgroupSize: code.Attrs.MaxWorkgroupSize, WavefrontSize: b.t.WaveSize(),
		ReqdWorkgroupSize: integers(ir.FindMetadata(f.Metadata, "reqd_work_group_size"), 3),
		WorkgroupSizeHint: integers(ir.FindMetadata(f.Metadata, "work_group_size_hint"), 3),
		SGPRSpillCount:    code.Used.SpilledSGPRs, VGPRSpillCount: code.Used.SpilledVGPRs,
	}
	if versions := ir.FindMetadata(b.m.Named, "opencl.ocl.version"); len(versions) > 0 && len(versions[0].Items) >= 2 {
		meta.Language, meta.LanguageVersion = "OpenCL C", integers(versions[0].Items[:2], 2)
	}
	if hint := ir.FindMetadata(f.Metadata, "vec_type_hint"); len(hint) == 2 {
		meta.VecTypeHint = typeName(hint[0].Type, hint[1].Int != 0)
	}
	if size := code.Attrs.ClusterSize; size[0] > 0 && b.t.Has(feature.Clusters) {
		meta.ClusterDims = size[:]
	}
	readAttributes(&meta, f.Attrs)
	for i := range k.Args {
		meta.Args = append(meta.Args, explicitArg(f, i, &k.Args[i]))
	}
	meta.Args = b.appendHiddenArgs(meta.Args, f, k)
	return meta
}

func readAttributes(meta *hsaco.KernelMetadata, attrs ir.Attrs) {
	if attrs.Value("uniform-work-group-size") == "true" {
		meta.UniformWorkgroupSize = 1
	}
	if attrs.Has("device-init") {
		meta.Kind = "init"
	} else if attrs.Has("device-fini") {
		meta.Kind = "fini"
	}
	if limits := strings.Split(attrs.Value("amdgpu-max-num-workgroups"), ","); len(limits) == 3 {
		for i, field := range [...]*int{&meta.MaxNumWorkgroupsX, &meta.MaxNumWorkgroupsY, &meta.MaxNumWorkgroupsZ} {
			if n, err := strconv.ParseUint(limits[i], 10, 32); err == nil && n != 1<<32-1 {
				*field = int(n)
			}
		}
	}
}

var typeNames = [...]struct {
	t    ir.Type
	name string
}{{ir.I8, "char"}, {ir.I16, "short"}, {ir.I32, "int"}, {ir.I64, "long"}, {ir.F16, "half"}, {ir.F32, "float"}, {ir.F64, "double"}}

// typeName returns what OpenCL C calls t.
func typeName(t ir.Type, signed bool) string {
	name := "unknown"
	for _, row := range typeNames {
		if row.t == t.Scalar() {
			name = row.name
		}
	}
	if t.IsInt() && !signed {
		name = "u" + name
	}
	if t.IsVector() {
		name += strconv.Itoa(t.Lanes())
	}
	return name
}

var spaceNames = [...]string{
	target.Generic: "generic", target.Global: "global", target.Region: "region",
	target.Local: "local", target.Constant: "constant", target.Private: "private",
}

func explicitArg(f *ir.Func, i int, layout *legalize.Arg) hsaco.Arg {
	text := func(key string) string {
		if items := ir.FindMetadata(f.Metadata, key); i < len(items) {
			return items[i].Text
		}
		return ""
	}
	qualifiers := strings.Fields(text("kernel_arg_type_qual"))
	arg := hsaco.Arg{
		Offset: layout.Offset, Size: layout.Size, Name: text("kernel_arg_name"), TypeName: text("kernel_arg_type"),
		IsConst: slices.Contains(qualifiers, "const"), IsRestrict: slices.Contains(qualifiers, "restrict"),
		IsVolatile: slices.Contains(qualifiers, "volatile"), IsPipe: slices.Contains(qualifiers, "pipe"),
	}
	if arg.Name == "" {
		arg.Name = layout.Name
	}
	if access := text("kernel_arg_access_qual"); access == "read_only" || access == "write_only" || access == "read_write" {
		arg.Access = access
	}
	t, attrs := f.Signature().Fields[i], f.AttrsOf(i)
	if t.IsPtr() && attrs.Has("noalias") {
		if attrs.Has("readonly") || attrs.Has("readnone") {
			arg.ActualAccess = "read_only"
		} else if attrs.Has("writeonly") {
			arg.ActualAccess = "write_only"
		}
	}
	t = layout.Type
	arg.ValueKind = valueKind(t, text("kernel_arg_base_type"), arg.IsPipe)
	if (arg.ValueKind == hsaco.GlobalBuffer || arg.ValueKind == hsaco.DynamicSharedPointer) && int(t.Space()) < len(spaceNames) {
		arg.AddressSpace = spaceNames[t.Space()]
	}
	if t == ir.Ptr(target.Local) {
		align, _ := attrs.Get("align")
		arg.PointeeAlign = max(int(align.Int), 1)
	}
	return arg
}

var imageTypes = [...]string{
	"image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t", "image2d_array_depth_t",
	"image2d_array_msaa_t", "image2d_array_msaa_depth_t", "image2d_depth_t", "image2d_msaa_t", "image2d_msaa_depth_t", "image3d_t",
}

func valueKind(t ir.Type, baseType string, isPipe bool) hsaco.ValueKind {
	switch {
	case isPipe:
		return hsaco.Pipe
	case slices.Contains(imageTypes[:], baseType):
		return hsaco.Image
	case baseType == "sampler_t":
		return hsaco.Sampler
	case baseType == "queue_t":
		return hsaco.Queue
	case !t.IsPtr() || t.IsVector():
		return hsaco.ByValue
	case t.Space() == target.Local:
		return hsaco.DynamicSharedPointer
	}
	return hsaco.GlobalBuffer
}

// hiddenArgs is the layout of the implicit arguments.
var hiddenArgs = [...]struct {
	kind         hsaco.ValueKind
	offset, size int
}{
	{hsaco.HiddenBlockCountX, 0, 4}, {hsaco.HiddenBlockCountY, 4, 4}, {hsaco.HiddenBlockCountZ, 8, 4},
	{hsaco.HiddenGroupSizeX, 12, 2}, {hsaco.HiddenGroupSizeY, 14, 2}, {hsaco.HiddenGroupSizeZ, 16, 2},
	{hsaco.HiddenRemainderX, 18, 2}, {hsaco.HiddenRemainderY, 20, 2}, {hsaco.HiddenRemainderZ, 22, 2},
	{hsaco.HiddenGlobalOffsetX, 40, 8}, {hsaco.HiddenGlobalOffsetY, 48, 8}, {hsaco.HiddenGlobalOffsetZ, 56, 8},
	{hsaco.HiddenGridDims, 64, 2},
	{hsaco.HiddenPrintfBuffer, 72, 8},
	{hsaco.HiddenHostcallBuffer, 80, 8},
	{hsaco.HiddenMultigridSyncArg, 88, 8},
	{hsaco.HiddenHeapV1, 96, 8},
	{hsaco.HiddenDefaultQueue, 104, 8},
	{hsaco.HiddenCompletionAction, 112, 8},
	{hsaco.HiddenDynamicLDSSize, 120, 4},
	{hsaco.HiddenQueuePtr, 200, 8},
}

func (b *builder) appendHiddenArgs(args []hsaco.Arg, f *ir.Func, k *legalize.Kernel) []hsaco.Arg {
	dynamicLDS := k.DynamicLDS || slices.Contains(f.Signature().Fields, ir.Ptr(target.Local)) ||
		f.Attrs.Has("wavec-dynamic-lds") // software LDS
	for _, row := range hiddenArgs {
		switch {
		case row.offset+row.size > k.ImplicitSize:
		case k.Services.Omits(row.kind):
		case row.kind == hsaco.HiddenPrintfBuffer && b.Metadata.Printf == nil:
		case row.kind == hsaco.HiddenDynamicLDSSize && !dynamicLDS:
		default:
			args = append(args, hsaco.Arg{ValueKind: row.kind, Offset: k.ImplicitOffset + row.offset, Size: row.size})
		}
	}
	return args
}
