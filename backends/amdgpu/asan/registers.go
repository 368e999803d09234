package asan

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/internal/ir"
)

const agprAttribute = "amdgpu-agpr-alloc"

// agprs is a value of that attribute: how many AGPRs are set aside, and the most there may be.
type agprs struct{ least, most uint64 }

const unbounded = math.MaxUint32

func agprsOf(f *ir.Func) (a agprs, ok bool) {
	attr, ok := f.Attrs.Get(agprAttribute)
	if !ok {
		return a, false
	}
	least, most, bounded := strings.Cut(attr.Value, ",")
	a.most = unbounded
	var leastErr, mostErr error
	if a.least, leastErr = strconv.ParseUint(strings.TrimSpace(least), 10, 32); bounded {
		a.most, mostErr = strconv.ParseUint(strings.TrimSpace(most), 10, 32)
	}
	if cmp.Or(leastErr, mostErr) != nil {
		ir.Refuse(f.Errorf(ir.None, "%s is min[,max], not %q", agprAttribute, attr.Value))
	}
	return a, true
}

func (a agprs) attr() ir.Attr {
	value := strconv.FormatUint(a.least, 10)
	if a.most != unbounded {
		value += "," + strconv.FormatUint(a.most, 10)
	}
	return ir.Attr{Key: agprAttribute, Quoted: true, Value: value}
}

// ShareAGPRLimits gives the runtime's functions, what they call, and the calls
// of them the limits of the kernels that reach them: the smallest of each. A
// kernel without the attribute sets no limit.
func ShareAGPRLimits(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	reach := instrument.NewReach(m)
	limited := make([]bool, len(m.Globals))
	for _, kernel := range m.Funcs() {
		if !kernel.IsKernel() {
			continue
		}
		limit, ok := agprsOf(kernel)
		if !ok {
			continue
		}
		entries := slices.DeleteFunc(reach.From(kernel), func(f *ir.Func) bool { return !IsRuntime(f.Name) })
		for _, f := range reach.From(entries...) {
			lowerLimit(f, limit)
			limited[f.Symbol] = true
		}
	}
	for _, f := range m.Funcs() {
		instrument.Each(f, func(v ir.Value) {
			if callee := f.Callee(v); callee != nil && limited[callee.Symbol] && IsRuntime(callee.Name) {
				site := *f.SiteOf(v)
				attr, _ := callee.Attrs.Get(agprAttribute)
				site.Attrs = site.Attrs.With(attr)
				f.Inst(v).Extra = m.Sites.Add(site)
			}
		})
	}
	return nil
}

func lowerLimit(f *ir.Func, limit agprs) {
	if own, ok := agprsOf(f); ok {
		limit = agprs{min(limit.least, own.least), min(limit.most, own.most)}
	}
	f.Attrs = f.Attrs.With(limit.attr())
}
