package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wavec-dev/wavec/e2e/internal/codestats"
)

type mlColumn = column[*mlKernel]

func ofKernel(name string) mlColumn {
	c := kernelColumns[slices.IndexFunc(kernelColumns, func(c column[*kernel]) bool { return c.name == name })]
	return mlColumn{name, func(k *mlKernel) float64 { return c.value(k.kernel) }}
}

func inLoop(name string, kind *regexp.Regexp) mlColumn {
	return mlColumn{name, func(k *mlKernel) float64 { return float64(k.loop.Count(kind)) }}
}

var (
	loopInstructions = mlColumn{"loop", func(k *mlKernel) float64 { return float64(k.loop.Instructions()) }}
	loopCycles       = mlColumn{"cycles", func(k *mlKernel) float64 { return float64(k.cycles) }}
	loopCover        = mlColumn{"cover", func(k *mlKernel) float64 { return k.loop.Cover() }}
	loopProducts     = inLoop("matrix", codestats.Matrix)

	mlColumns = []mlColumn{
		loopInstructions, loopCycles, loopProducts, loopCover,
		inLoop("nop", codestats.Nop), inLoop("acc", codestats.AGPRMove), inLoop("mov", codestats.Move), inLoop("spill", codestats.Scratch),
		inLoop("lane", codestats.LaneMove), inLoop("lds", codestats.LDSAccess), inLoop("wait", codestats.Wait),
		ofKernel(vgprs), ofKernel(scratch), ofKernel(occupancy), ofKernel(executed), ofKernel(roundTrips),
	}
)

// withLoops keeps the kernels in which both compilers leave a matrix loop.
func withLoops(kernels ...pair[*mlKernel]) []pair[*mlKernel] {
	return slices.DeleteFunc(slices.Clone(kernels), func(k pair[*mlKernel]) bool { return k.wavec.loop == nil || k.llvm.loop == nil })
}

// perProduct measures loops for each matrix instruction, so that unrolling alone changes little.
func perProduct(c mlColumn, kernels ...pair[*mlKernel]) series {
	return mlColumn{c.name, func(k *mlKernel) float64 { return c.value(k) / loopProducts.value(k) }}.of(withLoops(kernels...)...)
}

func split(results []*mlResult) (costs []pair[cost], code, raw []pair[*mlKernel]) {
	for _, r := range results {
		costs, code, raw = append(costs, r.cost), append(code, r.code), append(raw, r.raw)
	}
	return costs, code, raw
}

func (f *figures) addML(target string, results []*mlResult) {
	if len(results) == 0 {
		return
	}
	costs, code, raw := split(results)
	add, cover := f.adder(target), loopCover.of(withLoops(code...)...)
	add("ML: kernels", whole, float64(len(code)))
	add("ML: CPU time", fraction, cpuColumn.of(costs...).ratioOfSums())
	f.addLoops(target, "ML", code)
	add("ML: cover, over llc's", factor, cover.ratioOfSums())
	add("ML: loops with under half of llc's cover", whole, float64(cover.count(func(p pair[float64]) bool { return p.wavec < p.llvm/2 })))
	add("ML: executed instructions, geometric mean", factor, ofKernel(executed).of(code...).mean())
	add("ML: memory round trips, geometric mean", factor, ofKernel(roundTrips).of(code...).mean())
	spilling := ofKernel(scratch).of(code...).count(func(p pair[float64]) bool { return p.wavec > 1.25*p.llvm })
	add("ML: kernels with over 1.25 times llc's scratch", whole, float64(spilling))
	lower := ofKernel(occupancy).of(code...).count(func(p pair[float64]) bool { return p.wavec < p.llvm })
	add("ML: kernels with lower occupancy", percentage, float64(lower)/float64(len(code)))
	f.addLoops(target, "ML, unoptimised IR", raw)
}

func (f *figures) addLoops(target, prefix string, kernels []pair[*mlKernel]) {
	add := f.adder(target)
	add(prefix+": hot loops", whole, float64(len(withLoops(kernels...))))
	add(prefix+": hot-loop instructions, geometric mean", factor, perProduct(loopInstructions, kernels...).mean())
	add(prefix+": hot-loop instructions, the worst", factor, perProduct(loopInstructions, kernels...).worst())
	add(prefix+": hot-loop cycles, geometric mean", factor, perProduct(loopCycles, kernels...).mean())
	add(prefix+": hot-loop cycles, the worst", factor, perProduct(loopCycles, kernels...).worst())
}

func (f *figures) addHeavy(target string, results []*mlResult) {
	if len(results) == 0 {
		return
	}
	costs, code, _ := split(results)
	add, bytes := f.adder(target), ofKernel(scratch).of(code...)
	add("Heavy: CPU time", fraction, cpuColumn.of(costs...).ratioOfSums())
	add("Heavy: scratch, geometric mean where both have some", factor, bytes.mean())
	add("Heavy: kernels with scratch where llc's have none", whole, float64(bytes.count(onlyWavecHas)))
	if *quick {
		return
	}
	var times series
	var peakKiB int
	for _, r := range results {
		times, peakKiB = append(times, cpuColumn.of(pair[cost]{r.rawCost, r.cost.wavec})...), max(peakKiB, r.rawCost.peakKiB)
	}
	add("Heavy, unoptimised IR: CPU time over wavec's on optimised IR, the worst", factor, times.worst())
	add("Heavy, unoptimised IR: the most MiB", whole, float64(peakKiB>>10))
}

func onlyWavecHas(p pair[float64]) bool { return p.wavec > 0 && p.llvm == 0 }

// reportML has a row for each kernel, and then one for each from unoptimised IR.
func reportML(out io.Writer, target string, results []*mlResult) {
	if len(results) == 0 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	header := []string{"\n" + target + ", wavec/llc", "ratio", "of cycles"}
	for _, c := range mlColumns {
		header = append(header, c.name)
	}
	fmt.Fprintln(w, strings.Join(append(header, cpuTime), "\t"))
	row := func(name string, k pair[*mlKernel], c pair[cost]) {
		cells := []string{name, ratio(perProduct(loopInstructions, k).mean()), ratio(perProduct(loopCycles, k).mean())}
		for _, m := range measures(mlColumns, k) {
			cells = append(cells, m.cell())
		}
		fmt.Fprintln(w, strings.Join(append(cells, cpuColumn.of(c).cell()), "\t"))
	}
	for _, r := range results {
		row(r.name, r.code, r.cost)
	}
	for _, r := range results {
		if r.raw.wavec != nil {
			row(r.name+".raw", r.raw, pair[cost]{})
		}
	}
	if err := w.Flush(); err != nil {
		panic(err)
	}
}
