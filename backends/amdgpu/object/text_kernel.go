package object

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// descriptor writes the directives from which llvm-mc builds the same descriptor.
func (p *printer) descriptor(def *hsaco.Def) {
	gen, k := p.target.Gen, def.Kernel
	d := hsaco.UnpackDescriptor([hsaco.DescriptorSize]byte(def.Bytes), gen)
	wgp, architected := gen.Has(feature.WGPMode), gen.Has(feature.ArchitectedScratch)
	p.directive(".p2align 6")
	p.directive(".amdhsa_kernel %s", quoted(k.Name))
	for _, row := range [...]struct {
		name    string
		value   any
		applies bool
	}{
		{"group_segment_fixed_size", d.GroupSegmentSize, true},
		{"private_segment_fixed_size", d.PrivateSegmentSize, true},
		{"kernarg_size", d.KernargSize, true},
		{"user_sgpr_count", d.UserSGPRCount, true},
		{"user_sgpr_private_segment_buffer", d.PrivateSegmentBuffer, !architected},
		{"user_sgpr_dispatch_ptr", d.DispatchPtr, true},
		{"user_sgpr_queue_ptr", d.QueuePtr, true},
		{"user_sgpr_kernarg_segment_ptr", d.KernargPtr, true},
		{"user_sgpr_dispatch_id", d.DispatchID, true},
		{"user_sgpr_flat_scratch_init", d.FlatScratchInit, !architected},
		{"user_sgpr_kernarg_preload_length", d.PreloadLength, d.PreloadLength > 0},
		{"wavefront_size32", d.Wave32, gen.Has(feature.Wave32)},
		{"uses_dynamic_stack", d.UsesDynamicStack, true},
		{"enable_private_segment", d.PrivateSegment, architected},
		{"system_sgpr_private_segment_wavefront_offset", d.PrivateSegment, !architected},
		{"system_sgpr_workgroup_id_x", d.WorkgroupID[0], true},
		{"system_sgpr_workgroup_id_y", d.WorkgroupID[1], true},
		{"system_sgpr_workgroup_id_z", d.WorkgroupID[2], true},
		{"system_vgpr_workitem_id", d.WorkitemIDs, true},
		{"next_free_vgpr", k.VGPRCount, true},
		{"next_free_sgpr", max(k.SGPRCount-specialSGPRs(gen, true), 0), true},
		{"accum_offset", d.FirstAGPR(), gen.Has(feature.UnifiedVGPRFile)},
		{"named_barrier_count", d.NamedBarriers, d.NamedBarriers > 0},
		{"float_denorm_mode_32", d.Denorm32, true},
		{"float_denorm_mode_16_64", d.Denorm16And64, true},
		{"dx10_clamp", d.DX10Clamp, gen.Has(feature.IEEEMode)},
		{"ieee_mode", d.IEEEMode, gen.Has(feature.IEEEMode)},
		{"workgroup_processor_mode", d.WGPMode, wgp},
		{"memory_ordered", d.MemOrdered, gen.Has(feature.Wave32)},
		{"forward_progress", d.ForwardProgress, gen.Has(feature.Wave32)},
		{"inst_pref_size", d.InstPrefetch, d.InstPrefetch > 0},
	} {
		switch {
		case !row.applies:
		case row.value == true:
			p.directive("\t.amdhsa_%s 1", row.name)
		case row.value == false:
			p.directive("\t.amdhsa_%s 0", row.name)
		default:
			p.directive("\t.amdhsa_%s %d", row.name, row.value)
		}
	}
	p.directive(".end_amdhsa_kernel")
}

// metadata writes the note as YAML.
func (p *printer) metadata() error {
	packed, err := p.Metadata.Pack()
	if err != nil {
		return err
	}
	var document map[string]any
	if err := msgpack.Unmarshal(packed, &document); err != nil {
		return err
	}
	p.out = append(p.out, "\n\t.amdgpu_metadata\n---"...)
	p.mapping(document, "\n", "\n")
	p.out = append(p.out, "\n...\n\t.end_amdgpu_metadata\n"...)
	return nil
}

// mapping starts its first line with lead and the others with indent.
func (p *printer) mapping(m map[string]any, lead, indent string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		p.out, lead = append(p.out, lead+key+":"...), indent
		p.node(m[key], indent+"  ")
	}
}

func (p *printer) node(node any, indent string) {
	switch node := node.(type) {
	case map[string]any:
		p.mapping(node, " ", indent)
	case []any:
		if len(node) == 0 {
			p.out = append(p.out, " []"...)
		}
		for _, item := range node {
			p.out = append(p.out, indent+"-"...)
			p.node(item, indent+"  ")
		}
	case string: // without the tag, LLVM takes even a quoted "n" or "1" for another type
		p.out = strconv.AppendQuote(append(p.out, " !str "...), strings.ToValidUTF8(node, "\ufffd"))
	default:
		p.out = fmt.Append(append(p.out, ' '), node)
	}
}
