package cprintf

import (
	"fmt"
	"strconv"
	"strings"
)

// An Entry of the metadata's amdhsa.printf describes one call.
type Entry struct {
	// ID starts each of the call's records. It is zero in HIP, whose Format
	// starts with a hash and a comma instead.
	ID     uint32
	Sizes  []int // of the arguments in a record, in bytes
	Format string
}

// escapes pairs characters with their spellings in an entry.
var escapes = [...][2]string{{"\a", `\a`}, {"\b", `\b`}, {"\f", `\f`}, {"\n", `\n`}, {"\r", `\r`}, {"\v", `\v`}, {":", `\72`}}

// String returns the entry as ID:N:SIZE:...:FORMAT.
func (e Entry) String() string {
	text := fmt.Sprintf("%d:%d:", e.ID, len(e.Sizes))
	for _, size := range e.Sizes {
		text += strconv.Itoa(size) + ":"
	}
	for _, pair := range escapes {
		e.Format = strings.ReplaceAll(e.Format, pair[0], pair[1])
	}
	return text + e.Format
}

// ParseEntry is the inverse of [Entry.String].
func ParseEntry(text string) (e Entry, ok bool) {
	var numbers []int
	for len(numbers) < 2 || len(numbers) < 2+numbers[1] {
		field, rest, found := strings.Cut(text, ":")
		n, err := strconv.ParseUint(field, 10, 31)
		if !found || err != nil {
			// LLVM counts the arguments that the format leaves over, but gives them no size.
			if len(numbers) < 2 {
				return e, false
			}
			break
		}
		numbers, text = append(numbers, int(n)), rest
	}
	e = Entry{uint32(numbers[0]), numbers[2:], text}
	if e.ID != 0 {
		for _, pair := range escapes {
			e.Format = strings.ReplaceAll(e.Format, pair[1], pair[0])
		}
	}
	return e, true
}
