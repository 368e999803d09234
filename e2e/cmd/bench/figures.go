package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// figures is the final table: a row for each figure and a column for each target.
type figures struct {
	rows, targets []string
	cells         map[[2]string]string
}

// A notation writes a figure.
type notation func(float64) string

func fraction(x float64) string   { return fmt.Sprintf("1/%.3g", 1/x) }
func factor(x float64) string     { return fmt.Sprintf("%.2f", x) }
func percentage(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }
func whole(x float64) string      { return fmt.Sprintf("%.0f", x) }

// adder returns a function that fills in one of the target's cells.
func (f *figures) adder(target string) func(row string, show notation, measured float64) {
	return func(row string, show notation, measured float64) {
		if math.IsNaN(measured) { // nothing of its kind was chosen
			return
		}
		if f.cells == nil {
			f.cells = make(map[[2]string]string)
		}
		if !slices.Contains(f.rows, row) {
			f.rows = append(f.rows, row)
		}
		if !slices.Contains(f.targets, target) {
			f.targets = append(f.targets, target)
		}
		f.cells[[2]string{row, target}] = show(measured)
	}
}

// print writes Markdown.
func (f *figures) print(w io.Writer) {
	if len(f.rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n| Figure | %s |\n|---|%s\n", strings.Join(f.targets, " | "), strings.Repeat("---|", len(f.targets)))
	for _, row := range f.rows {
		fmt.Fprint(w, "| ", row, " |")
		for _, target := range f.targets {
			fmt.Fprint(w, " ", f.cells[[2]string{row, target}], " |")
		}
		fmt.Fprintln(w)
	}
}
