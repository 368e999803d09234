package isel

import "github.com/wavec-dev/wavec/internal/isa"

// Fusions returns the outer, inner and fused operation of each row.
func Fusions() (rows [][3]isa.Op) {
	for outer, rules := range fusions {
		for _, rule := range rules {
			rows = append(rows, [3]isa.Op{isa.Op(outer), rule.inner, rule.fused})
		}
	}
	return rows
}
