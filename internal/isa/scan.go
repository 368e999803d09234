package isa

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A scanner takes tokens off the front of a line. After an error it is empty.
type scanner struct {
	rest   string
	syntax error
}

func (s *scanner) errorf(format string, args ...any) {
	if s.syntax == nil {
		s.syntax = fmt.Errorf(format, args...)
	}
	s.rest = ""
}

func (s *scanner) expected(what string) {
	if s.done() {
		s.errorf("expected %s at the end of the line", what)
	} else {
		s.errorf("expected %s at %q", what, s.rest)
	}
}

func (s *scanner) done() bool {
	s.rest = strings.TrimLeft(s.rest, " \t\r")
	return s.rest == ""
}

func (s *scanner) accept(token string) (ok bool) {
	s.done()
	s.rest, ok = strings.CutPrefix(s.rest, token)
	return ok
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.expected(strconv.Quote(token))
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// word takes a name or an unsigned number, or nothing.
func (s *scanner) word() string {
	s.done()
	rest := strings.TrimLeftFunc(s.rest, func(r rune) bool {
		return r == '_' || r == '.' || r == '$' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	})
	word := s.rest[:len(s.rest)-len(rest)]
	s.rest = rest
	return word
}

// atNumber reports whether a number, with or without a sign, comes next.
func (s *scanner) atNumber() bool {
	s.done()
	digits := strings.TrimPrefix(s.rest, "-")
	return digits != "" && isDigit(digits[0])
}

// numeral takes the text of a number.
func (s *scanner) numeral() string {
	if !s.atNumber() {
		s.expected("a number")
		return "0"
	}
	all := s.rest
	s.accept("-")
	if word := s.word(); strings.HasSuffix(word, "e") && !strings.HasPrefix(word, "0x") && (s.accept("-") || s.accept("+")) {
		s.word()
	}
	return all[:len(all)-len(s.rest)]
}

func (s *scanner) integer(lo, hi int64) int64 {
	text := s.numeral()
	v, err := strconv.ParseInt(text, 0, 64)
	if err != nil || v < lo || v > hi {
		s.errorf("%s is not an integer from %d to %d", text, lo, hi)
		return lo
	}
	return v
}

// oneOf takes one of names, with prefix before it, and returns its index.
func (s *scanner) oneOf(prefix string, names []string) uint8 {
	word := s.word()
	i := slices.Index(names, strings.TrimPrefix(word, prefix))
	if i < 0 || word == "" {
		s.errorf("%q is none of %s%v", word, prefix, names)
	}
	return uint8(max(i, 0))
}

// list takes at most limit numbers in brackets, and packs them into fields of the given width.
func (s *scanner) list(limit, width int) (packed uint32, n int) {
	s.expect("[")
	for more := true; more && n < limit; more = n < limit && s.accept(",") {
		packed |= uint32(s.integer(0, 1<<width-1)) << (n * width)
		n++
	}
	s.expect("]")
	return packed, n
}

// operandCount returns how many operands the commas outside brackets separate.
func (s *scanner) operandCount() int {
	n, depth := 1, 0
	for _, c := range s.rest {
		switch {
		case c == '[' || c == '(':
			depth++
		case c == ']' || c == ')':
			depth--
		case c == ',' && depth == 0:
			n++
		}
	}
	return n
}
