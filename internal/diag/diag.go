// Package diag says whose fault an error is, and formats it for the user.
//
// The input's fault is an *Error, which shows the line with a caret under it.
// The caller's has the mark of Usagef. wavec's own is an assertion failure with
// a stack, from Bugf or from a panic under Guard. Any of them may carry hints.
//
// Marks, hints and assertions are those of github.com/cockroachdb/errors. Import
// only its packages hintdetail, markers and assert: its root brings in net/http,
// which slows the start of the command and needs cgo.
package diag

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cockroachdb/errors/hintdetail"
)

// Error is a fault in an input file.
type Error struct {
	File         string
	Line, Column int // from 1, the column in characters; zero if unknown
	Message      string
	Excerpt      string // the text at fault
	Caret        int    // how many characters of Excerpt precede the fault; negative for no caret
	Notes        []string
}

// Errorf blames a file as a whole.
func Errorf(file, format string, args ...any) *Error {
	return &Error{File: file, Message: fmt.Sprintf(format, args...)}
}

// excerptReach is how many bytes of a line are shown on each side of a fault.
const excerptReach = 100

// At blames the byte at offset in text.
func At(file string, text []byte, offset int, message string) *Error {
	start := bytes.LastIndexByte(text[:offset], '\n') + 1
	before := text[start:offset]
	after, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	e := &Error{
		File: file, Message: message,
		Line: bytes.Count(text[:start], []byte("\n")) + 1, Column: utf8.RuneCount(before) + 1,
	}
	after = bytes.TrimRight(after, "\r")
	left, right := string(before[max(len(before)-excerptReach, 0):]), string(after[:min(len(after), excerptReach)])
	if len(left) < len(before) {
		left = "..." + strings.ToValidUTF8(left, "")
	}
	if len(right) < len(after) {
		right = strings.ToValidUTF8(right, "") + "..."
	}
	e.Excerpt, e.Caret = left+right, utf8.RuneCountInString(left)
	return e
}

// WithHint adds advice for the user.
func (e *Error) WithHint(hint string) error { return hintdetail.WithHint(e, hint) }

// Error returns the report but for its hints. It may be several lines.
func (e *Error) Error() string {
	var out strings.Builder
	switch {
	case e.Line > 0 && e.Column > 0:
		fmt.Fprintf(&out, "%s:%d:%d: ", e.File, e.Line, e.Column)
	case e.Line > 0:
		fmt.Fprintf(&out, "%s:%d: ", e.File, e.Line)
	case e.File != "":
		fmt.Fprintf(&out, "%s: ", e.File)
	}
	lines := []string{out.String() + "error: " + e.Message}
	if e.Excerpt != "" {
		lines = append(lines, e.Excerpt)
		if e.Caret >= 0 {
			lines = append(lines, strings.Map(blank, string([]rune(e.Excerpt)[:e.Caret]))+"^")
		}
	}
	for _, note := range e.Notes {
		lines = append(lines, "note: "+note)
	}
	for i, line := range lines {
		lines[i] = strings.Map(printable, line)
	}
	return strings.Join(lines, "\n")
}

// blank keeps tabs, so that the caret lines up however they are shown.
func blank(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}

// Quoted quotes a name if it would disturb a terminal or a table.
func Quoted(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// Printable replaces the control characters of a text, but for tabs and line feeds.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Map(printable, line)
	}
	return strings.Join(lines, "\n")
}

// printable keeps the input's control characters away from the terminal.
func printable(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return utf8.RuneError
	}
	return r
}
