package diag

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
)

// Bug is a failure of wavec itself.
type Bug struct {
	Pass, Func string // as far as they are known
	Cause      error
	Stack      []byte // of a panic
}

func (b *Bug) Error() string {
	where := ""
	if b.Pass != "" {
		where += " in pass " + b.Pass
	}
	if b.Func != "" {
		where += " on @" + b.Func
	}
	return fmt.Sprintf("internal error%s: %v", where, b.Cause)
}

func (b *Bug) Unwrap() error { return b.Cause }

// HowToReport is the hint that goes with a Bug.
const HowToReport = "this is a bug in wavec; please report it at https://github.com/wavec-dev/wavec/issues, " +
	"with the input, the command and the output of wavec version"

// placed is an error that knows where it arose, in case nobody else is to blame.
type placed struct {
	error
	pass, function string
}

func (p *placed) Unwrap() error { return p.error }

// Guard runs work and turns a panic into a *Bug. An error keeps the innermost
// names that it passes, either of which may be empty, for AsBug.
func Guard(pass, function string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Bug{Cause: asError(cause), Stack: debug.Stack()}
		}
		switch e := err.(type) { //nolint:errorlint // only an unwrapped one can still be changed
		case nil:
		case *Bug:
			e.Pass, e.Func = cmp.Or(e.Pass, pass), cmp.Or(e.Func, function)
		case *placed:
			e.pass, e.function = cmp.Or(e.pass, pass), cmp.Or(e.function, function)
		default:
			if pass != "" || function != "" {
				err = &placed{err, pass, function}
			}
		}
	}()
	return work()
}

// AsBug blames wavec for err.
func AsBug(err error) *Bug {
	if bug, ok := errors.AsType[*Bug](err); ok {
		return bug
	}
	if p, ok := errors.AsType[*placed](err); ok {
		return &Bug{Pass: p.pass, Func: p.function, Cause: err}
	}
	return &Bug{Cause: err}
}

func asError(cause any) error {
	if err, ok := cause.(error); ok {
		return err
	}
	return fmt.Errorf("%v", cause)
}
