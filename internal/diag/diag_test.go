package diag

import (
	"errors"
	"strings"
	"testing"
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
	if bug, ok := errors.AsType[*Bug](err); !ok || bug.Stack == nil || err.Error() != "internal error in pass outer on @f: oops" {
		t.Errorf("got %v", err)
	}
}
