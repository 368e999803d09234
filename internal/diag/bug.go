package diag

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cockroachdb/errors/assert"
	"github.com/cockroachdb/errors/hintdetail"
)

// HowToReport is the hint that goes with a bug.
const HowToReport = "this is a bug in wavec; please report it at https://github.com/wavec-dev/wavec/issues, " +
	"with the input, the command and the output of wavec version"

// Bugf reports a broken invariant: an assertion failure, with the caller's stack as its detail.
// Package withstack is not used, since it links in net/http and with that cgo.
func Bugf(format string, args ...any) error {
	return hintdetail.WithDetail(assert.WithAssertionFailure(fmt.Errorf(format, args...)), string(debug.Stack()))
}

// IsBug reports whether err comes from Bugf or from a panic under Guard.
func IsBug(err error) bool { return assert.HasAssertionFailure(err) }

// BugMessage says what failed, in which pass and on which function.
func BugMessage(err error) string {
	where := ""
	if p, ok := errors.AsType[*placed](err); ok {
		if p.pass != "" {
			where += " in pass " + p.pass
		}
		if p.function != "" {
			where += " on @" + p.function
		}
	}
	return fmt.Sprintf("internal error%s: %v", where, err)
}

// BugReport is BugMessage, how to report it, and the stack if there is one.
func BugReport(err error) string {
	report := BugMessage(err) + "\nhint: " + HowToReport
	if stack := hintdetail.FlattenDetails(err); stack != "" {
		report += "\n\n" + stack
	}
	return report
}

// placed is an error that knows where it arose, in case it turns out to be a bug.
type placed struct {
	error
	pass, function string
}

func (p *placed) Unwrap() error { return p.error }

// Guard runs work and turns a panic into a bug. An error keeps the innermost
// names that it passes, either of which may be empty, for BugMessage.
func Guard(pass, function string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); !IsBug(err) {
				err = Bugf("%v", cause)
			}
		}
		if p, ok := errors.AsType[*placed](err); ok {
			p.pass, p.function = cmp.Or(p.pass, pass), cmp.Or(p.function, function)
		} else if err != nil && (pass != "" || function != "") {
			err = &placed{err, pass, function}
		}
	}()
	return work()
}
