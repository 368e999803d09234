package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// figures is the final table: a row for each goal and a column for each target.
type figures struct {
	goals, targets []string
	cells          map[[2]string]string
}

// A notation writes a figure.
type notation func(float64) string

func fraction(x float64) string   { return fmt.Sprintf("1/%.3g", 1/x) }
func factor(x float64) string     { return fmt.Sprintf("%.2f", x) }
func percentage(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }
func whole(x float64) string      { return fmt.Sprintf("%.0f", x) }

// adder returns a function that fills in one of the target's cells. A goal of NaN is none.
func (f *figures) adder(target string) func(goal string, show notation, most, measured float64) {
	return func(goal string, show notation, most, measured float64) {
		if f.cells == nil {
			f.cells = make(map[[2]string]string)
		}
		if !slices.Contains(f.goals, goal) {
			f.goals = append(f.goals, goal)
		}
		if !slices.Contains(f.targets, target) {
			f.targets = append(f.targets, target)
		}
		cell := show(measured)
		if measured > most {
			cell = "**" + cell + "**"
		}
		if !math.IsNaN(most) {
			cell += " (" + show(most) + ")"
		}
		f.cells[[2]string{goal, target}] = cell
	}
}

// print writes Markdown.
func (f *figures) print(w io.Writer) {
	fmt.Fprintf(w, "\n| Figure (goal: at most); bold misses it | %s |\n|---|%s\n", strings.Join(f.targets, " | "), strings.Repeat("---|", len(f.targets)))
	for _, goal := range f.goals {
		fmt.Fprint(w, "| ", goal, " |")
		for _, target := range f.targets {
			fmt.Fprint(w, " ", f.cells[[2]string{goal, target}], " |")
		}
		fmt.Fprintln(w)
	}
}
