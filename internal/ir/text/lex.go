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
	numeral    bool   // the text is all digits, and has at most 18
	value      uint64 // of a numeral
	text       []byte // without sigil, quotes or colon; escapes are still in it
	start, end int
}

// A lexer holds one token of a file. It reports a fault by panicking with a
// *diag.Error, which Read recovers.
type lexer struct {
	file string
	src  []byte
	token
	previousEnd int // of the token before
	unclosed    int // where a bracket that is never closed lies, plus one
}

func isDigit(c byte) bool { return c-'0' < 10 }

// nameBytes marks the bytes that an unquoted name may hold.
var nameBytes = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-$")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

func isNameByte(c byte) bool { return nameBytes[c] }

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
	i, src := l.end, l.src
	if l.previousEnd = i; i < len(src) && src[i] == ' ' {
		i++
	}
	if i < len(src) && (src[i] <= ' ' || src[i] == ';' || src[i] == '/') {
		i = l.skipSpace(i)
	}
	l.start, l.quoted, l.numeral, l.text = i, false, false, l.text[:0]
	if i >= len(src) {
		l.kind, l.end = tokEOF, i
		return
	}
	switch c := src[i]; c {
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

// scanName reads a name from an offset on, and its value if it is a numeral.
func (l *lexer) scanName(from int) {
	const mostDigits = 18
	i, src, value := from, l.src, uint64(0)
	for ; i < len(src) && isDigit(src[i]); i++ {
		value = 10*value + uint64(src[i]-'0')
	}
	digits := i
	for i < len(src) && (isNameByte(src[i]) || src[i] == '\\' && l.kind == '!') {
		i++
	}
	l.text, l.end, l.value, l.numeral = src[from:i], i, value, i == digits && uint(i-from-1) < mostDigits
}

func (l *lexer) scanQuoted(quote int) {
	n := bytes.IndexByte(l.src[quote+1:], '"')
	if n < 0 {
		l.failAt(quote, "the string never ends")
	}
	l.text, l.quoted, l.end = l.src[quote+1:][:n], true, quote+n+2
}

func (l *lexer) scanWord(i int) {
	c, from := l.src[i], i
	l.kind = tokWord
	if c == '+' && isNameByte(l.byteAt(i+1)) { // such as +1 and +inf
		from++
	} else if !isNameByte(c) {
		l.fail("unexpected character %q", bytes.Runes(l.src[i:min(i+4, len(l.src))])[0])
	}
	l.scanName(from)
	if isDigit(c) || (c == '-' || c == '+') && isDigit(l.byteAt(i+1)) {
		l.kind = tokNumber
		if last := l.src[l.end-1] | 0x20; l.byteAt(l.end) == '+' && (last == 'e' || last == 'p') {
			from = l.end + 1
			l.scanName(from)
		}
	}
	if from != i {
		l.text, l.numeral = l.src[i:l.end], false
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
func (l *lexer) skipGroup() { l.skipGroupBy(l.nextMark) }

// skipItem moves past a token, or past all that a parenthesis opens.
func (l *lexer) skipItem() {
	if l.kind == '(' {
		l.skipGroup()
	} else {
		l.next()
	}
}

// groupMarks are the bytes that skipGroup looks at.
const groupMarks = "{}\";/()"

var isGroupMark = byteSet(groupMarks)

func (l *lexer) nextMark(i int) int {
	for src := l.src; i < len(src) && !isGroupMark[src[i]]; {
		i++
	}
	return i
}

// A braceFinder serves for nextMark within braces, on one pass through a file. In a function's
// body marks are far apart, so it pays to search for each with vector instructions.
type braceFinder struct {
	src  []byte
	last int
	next [len(groupMarks) - len("()")]int
}

func (f *braceFinder) nextMark(i int) int {
	if i < f.last { // after a bracket that is never closed
		clear(f.next[:])
	}
	f.last = i
	first := len(f.src)
	for m := range f.next {
		if f.next[m] < i {
			if f.next[m] = i + bytes.IndexByte(f.src[i:], groupMarks[m]); f.next[m] < i {
				f.next[m] = len(f.src)
			}
		}
		first = min(first, f.next[m])
	}
	return first
}

func (l *lexer) skipGroupBy(nextMark func(int) int) {
	open, closing := byte(l.kind), byte('}')
	if open == '(' {
		closing = ')'
	}
	i, depth := l.end, 1
	for depth > 0 {
		if i = nextMark(i); i == len(l.src) {
			l.skipUnclosed()
			return
		}
		switch i++; l.src[i-1] {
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
		}
	}
	l.seek(i)
}

// skipUnclosed recovers from a bracket that is never closed. Only the first may, or many would take quadratic time.
func (l *lexer) skipUnclosed() {
	if l.unclosed != 0 {
		l.failAt(l.unclosed-1, "the bracket is never closed")
	}
	start := l.start
	l.seek(l.nextFunction())
	l.unclosed = start + 1
}

// nextFunction returns where the next line that starts a function begins, or the end of the file.
func (l *lexer) nextFunction() int {
	for i := l.skipPast(l.end, "\nde"); i < len(l.src); i = l.skipPast(i, "\nde") {
		if bytes.HasPrefix(l.src[i:], []byte("fine ")) || bytes.HasPrefix(l.src[i:], []byte("clare ")) {
			return i - len("de")
		}
	}
	return len(l.src)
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
	if n := l.value; l.kind == tokNumber && l.numeral && n <= limit {
		l.next()
		return n
	}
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
func (t *token) isNumbered() bool { return t.numeral || !t.quoted && isNumeral(t.text) }

// key identifies what a name or label token refers to: %1 is not %"1".
func (t *token) key() []byte {
	if t.quoted && isNumeral(t.text) {
		return append([]byte{'"'}, t.text...)
	}
	return t.unescaped()
}
