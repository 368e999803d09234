package link

import (
	"github.com/wavec-dev/wavec/internal/ir"
)

// Symbols returns the names that a file defines for others, and those that it
// needs from them. A weak reference is no need: it never extracts an archive's member.
func Symbols(file File) (defined, undefined []string, err error) {
	m := New("").Module
	if err := readFile(m, file); err != nil {
		return nil, nil, err
	}
	for _, g := range m.Globals {
		switch {
		case g.Linkage.IsLocal() || g.Linkage == ir.Appending || g.Linkage == ir.ExternWeak || g.Name == "":
		case strength(g) > borrowed:
			defined = append(defined, g.Name)
		default:
			undefined = append(undefined, g.Name)
		}
	}
	return defined, undefined, nil
}
