package toolchain

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/toolchain/internal/explain"
)

// ReportFormat is a form of the report that Explain gives.
type ReportFormat int

// The formats. docs/address-spaces.md lists the fields of the JSON.
const (
	ReportText ReportFormat = iota
	ReportJSON
	ReportHTML // one page that needs no other file
)

// Explain compiles the inputs at -O2 for one target. It reports the accesses
// that stay generic and the offsets that do not fold into their instruction,
// each with its cause and a remedy.
func Explain(inputs []Input, format ReportFormat, opts Options) ([]byte, error) {
	targets, err := opts.validate(inputs)
	switch {
	case err != nil:
		return nil, classify(err)
	case len(targets) > 1:
		return nil, classify(diag.Usagef("a report needs a single target"))
	case format < ReportText || format > ReportHTML:
		return nil, classify(diag.Usagef("unknown format of report %d", format))
	}
	opts.Level, opts.Emit, opts.FailOnFlat = O2, EmitBinary, false
	opts.Disable = slices.DeleteFunc(slices.Clone(opts.Disable), func(name string) bool { return name == inferPass })
	c := &compilation{opts: opts, target: targets[0], report: &reporting{format: format}}
	out, err := c.guard(func() ([]byte, error) {
		if _, err := c.compile(inputs); err != nil {
			return nil, err
		}
		return c.report.write()
	})
	if err != nil && c.report.Builder != nil { // whose marks have replaced the positions
		if _, located := Compile(inputs, opts); located != nil {
			return nil, located
		}
	}
	return out, err
}

// reporting is the part of a compilation that Explain adds.
type reporting struct {
	*explain.Builder
	format ReportFormat
}

func (r *reporting) start(c *compilation, facts *analysis.SpaceFacts) {
	r.Builder = explain.New(c.module, c.backend.Target(), c.backend.Hooks(), facts, r.format == ReportHTML)
	r.MarkAccesses()
}

func (r *reporting) write() ([]byte, error) {
	switch r.format {
	case ReportJSON:
		out, err := json.MarshalIndent(r.Report(), "", "  ")
		return append(out, '\n'), err
	case ReportHTML:
		return r.Report().HTML()
	}
	return r.Report().Text(), nil
}

// forbidGenericAccesses blames the first.
func (c *compilation) forbidGenericAccesses(m *ir.Module) error {
	var first *ir.Error
	total := 0
	for _, f := range m.Funcs() {
		for access := range analysis.Accesses(f, c.backend.Hooks().Spaces().Generic) {
			if total++; first == nil {
				first = f.Errorf(access.Inst, "this access is generic (flat), which --fail-on-flat forbids")
			}
		}
	}
	if first == nil {
		return nil
	}
	if total > 1 {
		first.Message += fmt.Sprintf("; there are %d in all", total)
	}
	if c.opts.Level == O0 || slices.Contains(c.opts.Disable, inferPass) {
		return first.WithHint("address spaces are inferred only at -O2, by the pass " + inferPass)
	}
	return first.WithHint("wavec explain says which spaces it may be in, why, and what to change")
}

// Unfolded passes on what the back end says to the Builder, which is made later than the back end.
func (r *reporting) Unfolded(f *ir.Func, u isel.Unfolded) { r.Builder.Unfolded(f, u) }
