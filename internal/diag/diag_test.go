package diag

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/errors/hintdetail"
)

func TestReport(t *testing.T) {
	long := strings.Repeat("x", 500)
	for _, c := range []struct{ text, want string }{
		{"one\r\n\té @ two\r\nthree", "f:2:4: error: bad\n\té @ two\n\t  ^"},
		{"\x1b[2J@", "f:1:5: error: bad\n\ufffd[2J@\n    ^"},
		{long + "@" + long, "f:1:501: error: bad\n..." + long[:100] + "@" + long[:99] + "...\n" + strings.Repeat(" ", 103) + "^"},
	} {
		if got := At("f", []byte(c.text), strings.Index(c.text, "@"), "bad").Error(); got != c.want {
			t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
		}
	}
}

func TestGuardNamesPassAndFunction(t *testing.T) {
	err := Guard("outer", "", func() error { return Guard("", "f", func() error { panic("oops") }) })
	report := BugReport(err)
	if !IsBug(err) || !strings.HasPrefix(report, "internal error in pass outer on @f: oops\nhint: this is a bug") || !strings.Contains(report, "diag_test.go") {
		t.Errorf("got %s", report)
	}
}

func TestMarksAndHintsSurviveWrapping(t *testing.T) {
	err := fmt.Errorf("outer: %w", hintdetail.WithHint(Usagef("inner"), "do\x1b this"))
	if got, want := Report(err), "outer: inner\nhint: do\ufffd this"; !IsUsage(err) || IsBug(err) || got != want {
		t.Errorf("got %q, want a usage error that says %q", got, want)
	}
	if IsUsage(errors.New("inner")) {
		t.Error("an error without the mark counts as a usage error")
	}
}
