package diag

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/cockroachdb/errors/markers"
)

var errUsage = errors.New("bad usage")

// Usagef blames the options or the command line, with a mark that survives wrapping.
func Usagef(format string, args ...any) error {
	return markers.Mark(fmt.Errorf(format, args...), errUsage)
}

// IsUsage reports whether err has the mark of Usagef.
func IsUsage(err error) bool { return markers.Is(err, errUsage) }

// Hints returns the advice that hintdetail.WithHint has attached to err, one on each line.
func Hints(err error) string { return strings.Join(hintdetail.GetAllHints(err), "\n") }

// Report returns err as the user sees it: its text, and a line for each hint.
func Report(err error) string {
	report := err.Error()
	for _, hint := range hintdetail.GetAllHints(err) {
		report += "\nhint: " + strings.Map(printable, hint)
	}
	return Printable(report)
}
