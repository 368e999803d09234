// Package inspect reports the arguments, resources and occupancy of the kernels
// in code objects, and holds them to limits.
package inspect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// The JSON of these types is a promise to users.
type (
	// A Report describes code objects.
	Report struct {
		Objects []objectFacts `json:"objects"`
	}
	objectFacts struct {
		Target  string        `json:"target"`
		Version int           `json:"code_object_version"`
		Kernels []kernelFacts `json:"kernels"`
	}
	kernelFacts struct {
		Name             string         `json:"name"`
		Args             []argFacts     `json:"args"`
		KernargBytes     int            `json:"kernarg_bytes"`
		WaveSize         int            `json:"wave_size"`
		MaxWorkgroupSize int            `json:"max_workgroup_size"`
		RequiredSize     []int          `json:"required_workgroup_size,omitempty"`
		SGPRs            int            `json:"sgprs"`
		VGPRs            int            `json:"vgprs"`
		AGPRs            int            `json:"agprs"`
		SGPRSpills       int            `json:"sgpr_spills"`
		VGPRSpills       int            `json:"vgpr_spills"`
		LDSBytes         int            `json:"lds_bytes"`
		ScratchBytes     int            `json:"scratch_bytes"`
		DynamicStack     bool           `json:"dynamic_stack"`
		Occupancy        occupancyFacts `json:"occupancy"`
	}
	argFacts struct {
		Name   string `json:"name,omitempty"`
		Type   string `json:"type,omitempty"`
		Kind   string `json:"kind"`
		Offset int    `json:"offset"`
		Size   int    `json:"size"`
	}
	occupancyFacts struct {
		Waves     int    `json:"waves"`
		MaxWaves  int    `json:"max_waves"`
		LimitedBy string `json:"limited_by"`
	}
)

// Add describes one more code object.
func (r *Report) Add(o *hsaco.Object) {
	facts := objectFacts{o.Target.String(), o.Version, []kernelFacts{}}
	for i := range o.Kernels {
		facts.Kernels = append(facts.Kernels, describeKernel(&o.Kernels[i], o.Target.Processor))
	}
	r.Objects = append(r.Objects, facts)
}

func describeKernel(k *hsaco.Kernel, p *hsaco.Processor) kernelFacts {
	waves, limit := p.Occupancy(k.Usage())
	facts := kernelFacts{
		Name: k.Name, Args: []argFacts{}, KernargBytes: k.KernargSegmentSize,
		WaveSize: k.WavefrontSize, MaxWorkgroupSize: k.MaxFlatWorkgroupSize, RequiredSize: k.ReqdWorkgroupSize,
		SGPRs: k.SGPRCount, SGPRSpills: k.SGPRSpillCount, VGPRSpills: k.VGPRSpillCount,
		LDSBytes: k.GroupSegmentSize, ScratchBytes: k.PrivateSegmentSize, DynamicStack: k.UsesDynamicStack,
		Occupancy: occupancyFacts{waves, p.MaxWaves(), string(limit)},
	}
	facts.VGPRs, facts.AGPRs = p.SplitVGPRs(k.KernelMetadata)
	for _, a := range k.ExplicitArgs() {
		facts.Args = append(facts.Args, argFacts{a.Name, a.TypeName, string(a.ValueKind), a.Offset, a.Size})
	}
	return facts
}

// JSON returns the report for programs.
func (r *Report) JSON() ([]byte, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	return append(text, '\n'), err
}

// Text returns the report for people.
func (r *Report) Text() ([]byte, error) {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, o := range r.Objects {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "target %s, code object v%d\n", o.Target, o.Version)
		for _, k := range o.Kernels {
			k.print(table)
		}
	}
	err := table.Flush()
	return text.Bytes(), err
}

func (k *kernelFacts) print(out io.Writer) {
	fmt.Fprintf(out, "\nkernel %s\n", diag.Quoted(k.Name))
	for i, a := range k.Args {
		fmt.Fprintf(out, "  arg%d\t%s\t%s\t%s, %d bytes at offset %d\n", i, cmp.Or(diag.Quoted(a.Name), "-"), cmp.Or(diag.Quoted(a.Type), "-"), diag.Quoted(a.Kind), a.Size, a.Offset)
	}
	if r := k.RequiredSize; len(r) == 3 {
		fmt.Fprintf(out, "  workgroup\texactly %d,%d,%d work-items, in waves of %d\n", r[0], r[1], r[2], k.WaveSize)
	} else {
		fmt.Fprintf(out, "  workgroup\tup to %d work-items, in waves of %d\n", k.MaxWorkgroupSize, k.WaveSize)
	}
	fmt.Fprintf(out, "  registers\t%d SGPRs, %d VGPRs", k.SGPRs, k.VGPRs)
	if k.AGPRs > 0 {
		fmt.Fprintf(out, ", %d AGPRs", k.AGPRs)
	}
	if k.SGPRSpills+k.VGPRSpills > 0 {
		fmt.Fprintf(out, "; %d SGPR and %d VGPR spills", k.SGPRSpills, k.VGPRSpills)
	}
	fmt.Fprintf(out, "\n  LDS\t%d bytes per workgroup\n  scratch\t%d bytes per work-item", k.LDSBytes, k.ScratchBytes)
	if k.DynamicStack {
		fmt.Fprint(out, ", and a dynamic stack")
	}
	o := k.Occupancy
	fmt.Fprintf(out, "\n  occupancy\t%d of %d waves per SIMD, limited by %s\n", o.Waves, o.MaxWaves, o.LimitedBy)
}
