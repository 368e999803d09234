package main

import (
	"log"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/e2e/internal/scale"
)

// tenfold is how much larger the large program of a shape is.
const tenfold = 10

// scale compares wavec with itself, on a small and a large program of each shape.
func (b *bench) scale(target string) error {
	log.Printf("\n%s, scale", target)
	var times, peaks series // the large program's, beside the small one's
	for _, shape := range scale.Shapes {
		if !wanted.MatchString(shape.Name) {
			continue
		}
		small, large, err := b.growth(target, shape)
		if !b.succeeds(shape.Name, err) {
			continue
		}
		cpu := pair[float64]{large.cpu.Seconds(), small.cpu.Seconds()}
		peak := pair[float64]{float64(large.peakKiB) / 1024, float64(small.peakKiB) / 1024}
		times, peaks = append(times, cpu), append(peaks, peak)
		log.Printf("%-32s %6d: %4.0f ms %3.0f MiB   ten times: %5.0f ms %4.0f MiB   which is %5.1f and %4.1f times",
			shape.Name, shape.Size, 1000*cpu.llvm, peak.llvm, 1000*cpu.wavec, peak.wavec, cpu.wavec/cpu.llvm, peak.wavec/peak.llvm)
	}
	if len(times) > 0 {
		add := b.figures.adder(target)
		add("Ten times the size: CPU time, the worst shape", factor, times.worst())
		add("Ten times the size: memory, the worst shape", factor, peaks.worst())
		add("Ten times the size: the most MiB", whole, peaks.peak().wavec)
	}
	return nil
}

func (b *bench) growth(target string, shape scale.Shape) (small, large cost, err error) {
	var jobs [2]*job
	for i, size := range [...]int{shape.Size, tenfold * shape.Size} {
		path, err := b.store(strconv.Itoa(size)+".ll", shape.Program(size))
		if err != nil {
			return small, large, err
		}
		jobs[i] = b.wavecJob(target, path)
		if err := jobs[i].measureMemory(); err != nil {
			return small, large, err
		}
	}
	// Each size is timed over as long a stretch.
	if err := race(max(*runs, 1), append(slices.Repeat(jobs[:1], tenfold), jobs[1])...); err != nil {
		return small, large, err
	}
	return jobs[0].cost(), jobs[1].cost(), nil
}
