package ir

import (
	"fmt"

	"github.com/cockroachdb/errors/hintdetail"
)

// Error is a fault in the input, at a value or else at a global.
type Error struct {
	Global  *Global
	Value   Value // in Global.Func
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("@%s: %s", e.Global.Name, e.Message) }

// WithHint adds advice for the user.
func (e *Error) WithHint(hint string) error { return hintdetail.WithHint(e, hint) }

// Errorf blames the value v of f, or f as a whole if v is None.
func (f *Func) Errorf(v Value, format string, args ...any) *Error {
	return &Error{Global: f.Global, Value: v, Message: fmt.Sprintf(format, args...)}
}

// Errorf blames g as a whole.
func (g *Global) Errorf(format string, args ...any) *Error {
	return &Error{Global: g, Message: fmt.Sprintf(format, args...)}
}

type refusal struct{ err error }

// Refuse carries an *Error, with any hints, from deep in a pass to its Catch.
func Refuse(err error) { panic(refusal{err}) }

// Catch, when deferred, stores the error of a call of Refuse. Any other panic goes on.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.err
	default:
		panic(cause)
	}
}
