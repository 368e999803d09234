package diag

import (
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

// Guard runs work and turns a panic into a *Bug. It adds the names, either of
// which may be empty, to a *Bug that lacks them.
func Guard(pass, function string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Bug{Cause: asError(cause), Stack: debug.Stack()}
		}
		if bug, ok := err.(*Bug); ok { //nolint:errorlint // only an unwrapped one can still be changed
			if bug.Pass == "" {
				bug.Pass = pass
			}
			if bug.Func == "" {
				bug.Func = function
			}
		}
	}()
	return work()
}

func asError(cause any) error {
	if err, ok := cause.(error); ok {
		return err
	}
	return fmt.Errorf("%v", cause)
}
