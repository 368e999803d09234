package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"text/tabwriter"
)

// A column is a measure of a T: of a module's cost or code, or of a kernel.
type column[T any] struct {
	name  string
	value func(T) float64
}

// The measures that the figures are made from.
const (
	cpuTime       = "CPU ms"
	wallTime      = "wall ms"
	peakMemory    = "peak MiB"
	instructions  = "instructions"
	vgprs         = "VGPRs"
	scratch       = "scratch"
	occupancy     = "occupancy"
	executed      = "executed"
	blockingWaits = "blocking waits"
	roundTrips    = "round trips"
)

var (
	cpuColumn   = column[cost]{cpuTime, func(c cost) float64 { return c.cpu.Seconds() * 1000 }}
	costColumns = []column[cost]{
		cpuColumn,
		{wallTime, func(c cost) float64 { return c.wall.Seconds() * 1000 }},
		{peakMemory, func(c cost) float64 { return float64(c.peakKiB) / 1024 }},
	}
	codeColumns = []column[*code]{
		{instructions, func(c *code) float64 { return float64(c.Instructions) }},
		{"hints", func(c *code) float64 { return float64(c.Hints) }},
		{"generic", func(c *code) float64 { return float64(c.Generic) }},
	}
	kernelColumns = []column[*kernel]{
		{vgprs, func(k *kernel) float64 { return float64(k.vgprs) }},
		{scratch, func(k *kernel) float64 { return float64(k.scratch) }},
		{occupancy, func(k *kernel) float64 { return float64(k.occupancy) }},
		{executed, func(k *kernel) float64 { return float64(k.stats.Instructions) }},
		{blockingWaits, func(k *kernel) float64 { return float64(k.stats.BlockingWaits) }},
		{roundTrips, func(k *kernel) float64 { return float64(k.stats.RoundTrips) }},
	}
)

// A series is one measure of several things.
type series []pair[float64]

func (c column[T]) of(items ...pair[T]) (s series) {
	for _, item := range items {
		s = append(s, pair[float64]{c.value(item.wavec), c.value(item.llvm)})
	}
	return s
}

func (s series) sum() (total pair[float64]) {
	for _, p := range s {
		total.wavec, total.llvm = total.wavec+p.wavec, total.llvm+p.llvm
	}
	return total
}

// geometricMean is that of the ratios, over the n pairs that have no zero.
func (s series) geometricMean() (mean float64, n int) {
	for _, p := range s {
		if p.wavec > 0 && p.llvm > 0 {
			mean += math.Log(p.wavec / p.llvm)
			n++
		}
	}
	return math.Exp(mean / float64(n)), n
}

func (s series) mean() float64 {
	mean, _ := s.geometricMean()
	return mean
}

func (s series) ratioOfSums() float64 { return s.sum().wavec / s.sum().llvm }

func (s series) ratioOfPeaks() float64 { return s.peak().wavec / s.peak().llvm }

func (s series) peak() (peak pair[float64]) {
	for _, p := range s {
		peak.wavec, peak.llvm = max(peak.wavec, p.wavec), max(peak.llvm, p.llvm)
	}
	return peak
}

func (s series) worst() (ratio float64) {
	if len(s) == 0 {
		return math.NaN()
	}
	for _, p := range s {
		ratio = max(ratio, p.wavec/p.llvm)
	}
	return ratio
}

func (s series) count(test func(pair[float64]) bool) int {
	return len(slices.DeleteFunc(slices.Clone(s), func(p pair[float64]) bool { return !test(p) }))
}

// cell shows the means of both compilers.
func (s series) cell() string {
	s = slices.DeleteFunc(slices.Clone(s), func(p pair[float64]) bool { return p == pair[float64]{} })
	if len(s) == 0 {
		return "-"
	}
	total := s.sum()
	return fmt.Sprintf("%.0f/%.0f", total.wavec/float64(len(s)), total.llvm/float64(len(s)))
}

func (r *result) kernels() (names []string, kernels []pair[*kernel]) {
	names = slices.Sorted(maps.Keys(r.code.llvm.kernels))
	for _, name := range names {
		kernels = append(kernels, pair[*kernel]{r.code.wavec.kernels[name], r.code.llvm.kernels[name]})
	}
	return names, kernels
}

type measure struct {
	name string
	series
}

type measureList []measure

func (all measureList) named(name string) series {
	return all[slices.IndexFunc(all, func(m measure) bool { return m.name == name })].series
}

func measures[T any](columns []column[T], items ...pair[T]) (all []measure) {
	for _, c := range columns {
		all = append(all, measure{c.name, c.of(items...)})
	}
	return all
}

// measuresOf lists everything that was measured, over some modules.
func measuresOf(results ...*result) measureList {
	var costs []pair[cost]
	var codes []pair[*code]
	var kernels []pair[*kernel]
	for _, r := range results {
		costs = append(costs, r.cost)
		if r.code.llvm != nil {
			_, more := r.kernels()
			codes, kernels = append(codes, r.code), append(kernels, more...)
		}
	}
	all := append(measures(codeColumns, codes...), measures(kernelColumns, kernels...)...)
	if *quick {
		return all
	}
	return append(measures(costColumns, costs...), all...)
}

func report(out io.Writer, title string, results []*result) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	all := measuresOf(results...)
	row := func(name string, cells []measure) {
		fmt.Fprint(w, name)
		for range len(all) - len(cells) {
			fmt.Fprint(w, "\t")
		}
		for _, m := range cells {
			fmt.Fprint(w, "\t", m.cell())
		}
		fmt.Fprintln(w)
	}
	fmt.Fprint(w, "\nwavec/LLVM; from VGPRs on, a kernel's mean")
	for _, m := range all {
		fmt.Fprint(w, "\t", m.name)
	}
	fmt.Fprintln(w)
	for _, r := range results {
		row(r.name, measuresOf(r))
		if *perKernel && r.code.llvm != nil {
			names, kernels := r.kernels()
			for i, name := range names {
				row("  "+name, measures(kernelColumns, kernels[i]))
			}
		}
	}
	summarise(w, title, all)
	if err := w.Flush(); err != nil {
		panic(err)
	}
}

func summarise(w io.Writer, title string, all []measure) {
	fmt.Fprintf(w, "\n%s\twavec's sum\tLLVM's sum\tratio of sums\tgeometric mean\tover\twavec's is higher in\tlower in\n", title)
	for _, m := range all {
		total := m.sum()
		mean, n := m.geometricMean()
		fmt.Fprintf(w, "%s\t%.0f\t%.0f\t%s\t%s\t%d\t%d\t%d\n", m.name, total.wavec, total.llvm, ratio(total.wavec/total.llvm), ratio(mean), n,
			m.count(func(p pair[float64]) bool { return p.wavec > p.llvm }),
			m.count(func(p pair[float64]) bool { return p.wavec < p.llvm }))
	}
}

func ratio(x float64) string {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "-"
	case x > 0 && x < 0.5:
		return fmt.Sprintf("%.3f (1/%.1f)", x, 1/x)
	}
	return fmt.Sprintf("%.3f", x)
}
