package text

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A tokenKind is one of the constants, or else a punctuation mark or a sigil
// (% @ ! # $ ^) itself. A sigil's token includes the name that follows it.
type tokenKind byte

const (
	tokEOF tokenKind = iota
	tokWord
	tokNumber
	tokString
	tokLabel
)

type token struct {
	kind       tokenKind
	quoted     bool
	text       []byte // without sigil, quotes or colon; escapes are still in it
	start, end int
}

// A lexer holds one token of a file. It reports a fault by panicking with a
// *diag.Error, which Read recovers.
type lexer struct {
	file string
	src  []byte
	token
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isNameByte(c byte) bool {
	return c|0x20-'a' < 26 || isDigit(c) || c == '.' || c == '_' || c == '-' || c == '$'
}

func isNumeral[S string | []byte](s S) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return len(s) > 0
}

func (l *lexer) errorAt(offset int, format string, args ...any) *diag.Error {
	return diag.At(l.file, l.src, offset, fmt.Sprintf(format, args...))
}

func (l *lexer) failAt(offset int, format string, args ...any) {
	panic(l.errorAt(offset, format, args...))
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.start, format, args...) }

func (l *lexer) check(offset int, err error) {
	if err != nil {
		l.failAt(offset, "%v", err)
	}
}

func (l *lexer) expected(what string) {
	if l.kind == tokEOF {
		l.failAt(len(bytes.TrimRight(l.src, " \t\r\n")), "expected %s, found the end of the file", what)
	}
	l.fail("expected %s, found '%.40s'", what, l.src[l.start:l.end])
}

func (l *lexer) byteAt(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

// seek makes the token at offset the current one.
func (l *lexer) seek(offset int) {
	l.end = offset
	l.next()
}

func (l *lexer) next() {
	i := l.skipSpace(l.end)
	l.token = token{start: i, end: i}
	if i == len(l.src) {
		return
	}
	switch c := l.src[i]; c {
	case '%', '@', '#', '$', '^', '!':
		l.kind = tokenKind(c)
		if l.byteAt(i+1) == '"' {
			l.scanQuoted(i + 1)
		} else {
			l.scanName(i + 1)
		}
	case '"':
		l.kind = tokString
		l.scanQuoted(i)
		l.scanColon()
	case '=', ',', '(', ')', '[', ']', '{', '}', '<', '>', '*', '|', ':':
		l.kind, l.end = tokenKind(c), i+1
	default:
		l.scanWord(i)
	}
}

func (l *lexer) skipSpace(i int) int {
	for src := l.src; i < len(src); i++ {
		switch src[i] {
		case ' ', '\t', '\r', '\n':
		case ';':
			i = l.endOfLine(i) - 1
		case '/':
			if l.byteAt(i+1) != '*' {
				return i
			}
			if !bytes.Contains(src[i+2:], []byte("*/")) {
				l.failAt(i, "the comment never ends")
			}
			i = l.skipPast(i+2, "*/") - 1
		default:
			return i
		}
	}
	return len(l.src)
}

// skipPast returns the offset after the next mark, or the end of the file.
func (l *lexer) skipPast(i int, mark string) int {
	if n := bytes.Index(l.src[i:], []byte(mark)); n >= 0 {
		return i + n + len(mark)
	}
	return len(l.src)
}

// endOfLine returns where the line that holds byte i ends. As in LLVM, a lone carriage return ends one.
func (l *lexer) endOfLine(i int) int {
	if n := bytes.IndexAny(l.src[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(l.src)
}

func (l *lexer) scanName(from int) {
	i, src := from, l.src
	for i < len(src) && (isNameByte(src[i]) || src[i] == '\\' && l.kind == '!') {
		i++
	}
	l.text, l.end = src[from:i], i
}

func (l *lexer) scanQuoted(quote int) {
	n := bytes.IndexByte(l.src[quote+1:], '"')
	if n < 0 {
		l.failAt(quote, "the string never ends")
	}
	l.text, l.quoted, l.end = l.src[quote+1:][:n], true, quote+n+2
}

func (l *lexer) scanWord(i int) {
	c := l.src[i]
	switch {
	case isDigit(c) || (c == '-' || c == '+') && isDigit(l.byteAt(i+1)):
		l.kind = tokNumber
		l.scanName(i + 1)
		if l.byteAt(l.end) == '+' && (l.src[l.end-1]|0x20 == 'e' || l.src[l.end-1]|0x20 == 'p') {
			l.scanName(l.end + 1)
		}
		l.text = l.src[i:l.end]
	case isNameByte(c), c == '+' && isNameByte(l.byteAt(i+1)): // such as +inf
		l.kind = tokWord
		l.scanName(i + 1)
		l.text = l.src[i:l.end]
	default:
		l.fail("unexpected character %q", bytes.Runes(l.src[i:min(i+4, len(l.src))])[0])
	}
	l.scanColon()
}

func (l *lexer) scanColon() {
	if l.byteAt(l.end) == ':' {
		l.kind = tokLabel
		l.end++
	}
}

// skipGroup moves past the bracket that closes the current one. If it is
// missing, it stops at the next function, so that the fault is found later
// and where it lies.
func (l *lexer) skipGroup() {
	open, closing := byte(l.kind), byte('}')
	if open == '(' {
		closing = ')'
	}
	i, src := l.end, l.src
	for depth := 1; depth > 0 && i < len(src); {
		c := src[i]
		i++
		switch c {
		case open:
			depth++
		case closing:
			depth--
		case '"':
			i = l.skipPast(i, `"`)
		case ';':
			i = l.endOfLine(i)
		case '/':
			i = max(i, l.skipSpace(i-1))
		case '\n':
			if bytes.HasPrefix(src[i:], []byte("define ")) || bytes.HasPrefix(src[i:], []byte("declare ")) {
				depth = 0
			}
		}
	}
	l.seek(i)
}

func (l *lexer) is(word string) bool { return l.kind == tokWord && string(l.text) == word }

func (l *lexer) accept(kind tokenKind) bool {
	if l.kind != kind {
		return false
	}
	l.next()
	return true
}

func (l *lexer) acceptWord(word string) bool { return l.is(word) && l.accept(tokWord) }

// acceptOneOf consumes a word of the list and returns its index.
func (l *lexer) acceptOneOf(words []string) (int, bool) {
	for i, word := range words {
		if l.acceptWord(word) {
			return i, true
		}
	}
	return 0, false
}

func (l *lexer) oneOf(words []string, what string) int {
	i, ok := l.acceptOneOf(words)
	if !ok {
		l.expected(what)
	}
	return i
}

func (l *lexer) expect(mark tokenKind) {
	if !l.accept(mark) {
		l.expected("'" + string(rune(mark)) + "'")
	}
}

func (l *lexer) expectWord(word string) {
	if !l.acceptWord(word) {
		l.expected("'" + word + "'")
	}
}

// more steps through a list that closing ends; i counts its items so far.
func (l *lexer) more(i int, closing tokenKind) bool {
	if l.accept(closing) {
		return false
	}
	if i > 0 && !l.accept(',') {
		l.expected("',' or '" + string(rune(closing)) + "'")
	}
	return true
}

// commaBefore consumes a comma if the byte after it and its spaces fits.
func (l *lexer) commaBefore(fits func(byte) bool) bool {
	return l.kind == ',' && fits(l.byteAt(l.skipSpace(l.end))) && l.accept(',')
}

// number reads a decimal number of at most limit.
func (l *lexer) number(limit uint64) uint64 {
	if l.kind != tokNumber || !isNumeral(l.text) {
		l.expected("a number")
	}
	n, err := strconv.ParseUint(string(l.text), 10, 64)
	if err != nil || n > limit {
		l.fail("the number is too large; the limit is %d", limit)
	}
	l.next()
	return n
}

func (l *lexer) alignment() uint64 {
	start := l.start
	align := l.number(1 << ir.MaxAlignLog)
	if align == 0 || align&(align-1) != 0 {
		l.failAt(start, "an alignment is a power of two")
	}
	return align
}

func (l *lexer) stringLiteral() string {
	if l.kind != tokString {
		l.expected("a string")
	}
	s := l.name()
	l.next()
	return s
}

// name returns the token's text with its escapes undone.
func (t *token) name() string { return string(t.unescaped()) }

func (t *token) unescaped() []byte {
	if bytes.IndexByte(t.text, '\\') < 0 {
		return t.text
	}
	out := make([]byte, 0, len(t.text))
	for s := t.text; len(s) > 0; s = s[1:] {
		c := s[0]
		if c == '\\' && len(s) > 1 && s[1] == '\\' {
			s = s[1:]
		} else if c == '\\' && len(s) > 2 {
			if n, err := strconv.ParseUint(string(s[1:3]), 16, 8); err == nil {
				c, s = byte(n), s[2:]
			}
		}
		out = append(out, c)
	}
	return out
}

// isNumbered reports whether the token is an unnamed value's number.
func (t *token) isNumbered() bool { return !t.quoted && isNumeral(t.text) }

// key identifies what a name or label token refers to: %1 is not %"1".
func (t *token) key() []byte {
	if t.quoted && isNumeral(t.text) {
		return append([]byte{'"'}, t.text...)
	}
	return t.unescaped()
}
