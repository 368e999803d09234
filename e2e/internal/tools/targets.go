package tools

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// Primary is the target on which the suites run the most.
const Primary = "gfx1100"

// Wave64 may follow the name of an RDNA processor wherever the tests take a target.
const Wave64 = "+wave64"

var (
	// AllGenerations has a processor of each main generation.
	AllGenerations = []string{Primary, "gfx90a", "gfx942", "gfx1030", "gfx1200", "gfx908", "gfx1250"}
	// Generations is for the slow suites: it has the last two only under [Full].
	Generations = append(AllGenerations[:5:5], IfFull(AllGenerations[5:]...)...)
	// Targets adds the other wave size.
	Targets = slices.Concat(Generations, inWave64)
	// AllTargets adds it to AllGenerations.
	AllTargets = slices.Concat(AllGenerations, inWave64)

	inWave64 = []string{"gfx1100" + Wave64, "gfx1030" + Wave64, "gfx1200" + Wave64}
)

// IfFull returns the targets, unless the suites run only their samples.
func IfFull(targets ...string) []string {
	if Full() {
		return targets
	}
	return nil
}

// Relatives returns the processors and target IDs that Targets leaves out.
func Relatives() []string {
	ids := []string{"gfx90a:xnack-", "gfx942:sramecc+:xnack+", "gfx1150" + Wave64}
	for _, p := range hsaco.Processors {
		if !slices.Contains(Targets, p.Name) {
			ids = append(ids, p.Name)
		}
	}
	return ids
}

// Each runs a subtest for each target.
func Each(t *testing.T, targets []string, test func(t *testing.T, target string)) {
	for _, target := range targets {
		t.Run(target, func(t *testing.T) { test(t, target) })
	}
}

// SampleFor is [Sample], but keeps every item for the primary target.
func SampleFor[T any](target string, items []T, stride int) []T {
	if target == Primary {
		return items
	}
	return Sample(items, stride)
}

// SplitWave64 takes [Wave64] off a target.
func SplitWave64(target string) (id string, wave64 bool) { return strings.CutSuffix(target, Wave64) }
