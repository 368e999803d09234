package main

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

type inspectCommand struct {
	File, Output string
	JSON         bool
	resourceLimits
}

func (c *inspectCommand) define(f *flagSet) {
	f.file(&c.File, "A code object, linked or not, or an offload bundle, or - for standard input.")
	f.BoolVar(&c.JSON, "json", false, "Print JSON.")
	f.StringVar(&c.Output, "o", standard, "Write the report to `OUT`.")
	c.resourceLimits.define(f)
}

// A codeObject is one of the code objects in a file.
type codeObject struct {
	*hsaco.Object
	bytes []byte
}

func readCodeObjects(path string, std *streams, read func([]byte) (*hsaco.Object, error)) (objects []codeObject, err error) {
	inputs, err := readInputs([]string{path}, std.in)
	if err != nil {
		return nil, err
	}
	path, file := inputs[0].Name, inputs[0].Data
	parts, err := hsaco.Unbundle(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, part := range parts {
		object, err := read(part)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, codeObject{object, part})
	}
	return objects, nil
}

// The JSON of these types is a promise to users.
type (
	inspection struct {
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

func (c *inspectCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, []string{c.File}); err != nil {
		return err
	}
	objects, err := readCodeObjects(c.File, std, hsaco.Inspect)
	if err != nil {
		return err
	}
	var all inspection
	for _, o := range objects {
		facts := objectFacts{o.Target.String(), o.Version, []kernelFacts{}}
		for i := range o.Kernels {
			facts.Kernels = append(facts.Kernels, describeKernel(&o.Kernels[i], o.Target.Processor))
		}
		all.Objects = append(all.Objects, facts)
	}
	if err := c.enforce(&all); err != nil {
		return err
	}
	var report bytes.Buffer
	if c.JSON {
		encoder := json.NewEncoder(&report)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(all)
	} else {
		err = all.print(&report)
	}
	if err != nil {
		return err
	}
	return writeOutput(c.Output, report.Bytes(), std.out)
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

func (all *inspection) print(out io.Writer) error {
	var text bytes.Buffer
	for i, o := range all.Objects {
		if i > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "target %s, code object v%d\n", o.Target, o.Version)
		for _, k := range o.Kernels {
			k.print(&text)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := text.WriteTo(table); err != nil {
		return err
	}
	return table.Flush()
}

func (k *kernelFacts) print(out *bytes.Buffer) {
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
		out.WriteString(", and a dynamic stack")
	}
	o := k.Occupancy
	fmt.Fprintf(out, "\n  occupancy\t%d of %d waves per SIMD, limited by %s\n", o.Waves, o.MaxWaves, o.LimitedBy)
}
