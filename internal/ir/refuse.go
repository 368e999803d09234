package ir

import "fmt"

// Errorf blames g as a whole.
func (g *Global) Errorf(format string, args ...any) *Error {
	return &Error{Global: g, Message: fmt.Sprintf(format, args...)}
}

type refusal struct{ err *Error }

// Refuse carries a fault of the input from deep in a pass to its Catch.
func Refuse(err *Error) { panic(refusal{err}) }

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
