package toolchain

import (
	"errors"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// ErrorKind says whose fault an error is.
type ErrorKind int

// The kinds of error.
const (
	BadInput ErrorKind = iota + 1 // the IR is malformed or unsupported
	BadUsage                      // the options are wrong
	Internal                      // a bug in wavec
)

// Error is what every function of this package fails with.
type Error struct {
	Kind         ErrorKind
	File         string // empty if no file is to blame
	Line, Column int    // zero if unknown
	Message      string
	Hint         string

	report string
	cause  error
}

// Error returns the report as a compiler prints it, on one or more lines:
// "file:line:col: error: what", the line, a caret, and a hint.
func (e *Error) Error() string {
	if e.report != "" {
		return e.report
	}
	return diag.Report((&diag.Error{File: e.File, Line: e.Line, Column: e.Column, Message: e.Message}).WithHint(e.Hint))
}

// Unwrap returns the cause of an Internal error, and otherwise nil.
func (e *Error) Unwrap() error { return e.cause }

// guard runs work, writes what the runner has recorded even if that fails, and makes any error an *Error.
func (c *compilation) guard(work func() ([]byte, error)) (out []byte, err error) {
	err = diag.Guard("", "", func() (err error) {
		out, err = work()
		if fault, ok := errors.AsType[*ir.Error](err); ok && !diag.IsBug(err) {
			return text.Describe(c.module, fault).WithHint(diag.Hints(err))
		}
		if errors.Is(err, ir.ErrTooLarge) {
			return (&diag.Error{Message: "with its calls inlined, " + ir.ErrTooLarge.Error()}).WithHint("or use alwaysinline less")
		}
		return err
	})
	if report := c.runner.Report(); len(report) > 0 {
		if _, failed := c.opts.Dump.Write(report); failed != nil {
			err = diag.Usagef("cannot write the dump: %v", failed)
		}
	}
	if err != nil {
		return nil, classify(err)
	}
	return out, nil
}

// classify blames the input for a *diag.Error, the caller for a diag.Usagef, and wavec for the rest.
func classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if d, ok := errors.AsType[*diag.Error](err); ok && !diag.IsBug(err) {
		hint := diag.Hints(err)
		return &Error{Kind: BadInput, File: d.File, Line: d.Line, Column: d.Column, Message: d.Message, Hint: hint, report: diag.Report(d.WithHint(hint))}
	}
	if diag.IsUsage(err) {
		return &Error{Kind: BadUsage, Message: err.Error(), Hint: diag.Hints(err)}
	}
	return &Error{Kind: Internal, Message: diag.BugMessage(err), Hint: diag.HowToReport, report: diag.BugReport(err), cause: err}
}
