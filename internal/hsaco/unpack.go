package hsaco

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// An unpacker reads MessagePack into the types of metadata.go, by their tags. A general
// library takes longer over a note than the emulator does over a small kernel.
type unpacker struct {
	rest string
	err  error
	// kernels gets each kernel's part of the note, of which only outlineKeys are read.
	kernels []string
}

var outlineKeys = [...]string{".name", ".symbol", ".kind"}

// A key names a field of a structure.
type key struct {
	name  string
	field int
}

// keys has those of each structure, in the order in which notes list them.
var keys = sync.OnceValue(func() *struct{ note, outline, kernel, arg []key } {
	of := func(t reflect.Type) (keys []key) {
		for field := range t.Fields() {
			keys = append(keys, key{strings.TrimSuffix(field.Tag.Get("msgpack"), ",omitempty"), len(keys)})
		}
		return keys
	}
	kernel := of(reflect.TypeFor[KernelMetadata]())
	outline := slices.DeleteFunc(slices.Clone(kernel), func(k key) bool { return !slices.Contains(outlineKeys[:], k.name) })
	return &struct{ note, outline, kernel, arg []key }{of(reflect.TypeFor[Metadata]()), outline, kernel, of(reflect.TypeFor[Arg]())}
})

// A family is a group of MessagePack's formats.
type family uint8

const (
	nilFamily family = iota
	boolFamily
	uintFamily
	intFamily
	arrayFamily
	mapFamily
	stringFamily // this and the next are followed by so many bytes
	otherFamily
)

// formats describes the first bytes from 0xc0 to 0xdf: the size of the number that
// follows, and what to add to it.
var formats = [32]struct {
	family      family
	size, extra uint8
}{
	2: {boolFamily, 0, 0}, {boolFamily, 0, 1}, {stringFamily, 1, 0}, {stringFamily, 2, 0}, {stringFamily, 4, 0},
	{otherFamily, 1, 1}, {otherFamily, 2, 1}, {otherFamily, 4, 1}, {otherFamily, 0, 4}, {otherFamily, 0, 8},
	{uintFamily, 1, 0}, {uintFamily, 2, 0}, {uintFamily, 4, 0}, {uintFamily, 8, 0},
	{intFamily, 1, 0}, {intFamily, 2, 0}, {intFamily, 4, 0}, {intFamily, 8, 0},
	{otherFamily, 0, 2}, {otherFamily, 0, 3}, {otherFamily, 0, 5}, {otherFamily, 0, 9}, {otherFamily, 0, 17},
	{stringFamily, 1, 0}, {stringFamily, 2, 0}, {stringFamily, 4, 0},
	{arrayFamily, 2, 0}, {arrayFamily, 4, 0}, {mapFamily, 2, 0}, {mapFamily, 4, 0},
}

// shortString starts a string of up to 31 bytes.
const shortString = 0xa0

func (u *unpacker) fail(why string) { u.err, u.rest = cmp.Or(u.err, errors.New(why)), "" }

func (u *unpacker) take(n uint64) (bytes string) {
	if n > uint64(len(u.rest)) {
		u.fail("it is cut short")
		return ""
	}
	bytes, u.rest = u.rest[:n], u.rest[n:]
	return bytes
}

// head reads the start of a value: a number, or a length.
func (u *unpacker) head() (f family, n uint64) {
	const unused = 0xc1
	if u.rest == "" || u.rest[0] == unused {
		u.fail("it is cut short, or no MessagePack")
		return nilFamily, 0
	}
	b := u.rest[0]
	switch u.rest = u.rest[1:]; {
	case b < 0x80 || b >= 0xe0:
		return intFamily, uint64(int8(b))
	case b < 0x90:
		return mapFamily, uint64(b & 15)
	case b < shortString:
		return arrayFamily, uint64(b & 15)
	case b < 0xc0:
		return stringFamily, uint64(b & 31)
	}
	format := formats[b%32]
	for _, b := range []byte(u.take(uint64(format.size))) {
		n = n<<8 | uint64(b)
	}
	if spare := 64 - 8*format.size; format.family == intFamily {
		n = uint64(int64(n<<spare) >> spare)
	}
	return format.family, n + uint64(format.extra)
}

func (u *unpacker) skip() {
	for values := uint64(1); values > 0 && u.err == nil; values-- {
		// Most of a note is short strings and small numbers.
		at, rest := 0, u.rest
		for ; values > 1 && at+32 < len(rest); values-- {
			if b := rest[at]; b&0xe0 == shortString {
				at += int(b&31) + 1
			} else if b < 0x80 {
				at++
			} else {
				break
			}
		}
		u.rest = rest[at:]
		switch f, n := u.head(); {
		case f >= stringFamily:
			u.take(n)
		case f >= arrayFamily:
			values += n << (f - arrayFamily)
		}
	}
}

const wrongType = "a value has the wrong type"

func (u *unpacker) value(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		u.structure(v)
		return
	}
	f, n := u.head()
	if v.Kind() == reflect.Pointer && f != nilFamily {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case f == nilFamily:
	case f == boolFamily && kind == reflect.Bool:
		v.SetBool(n != 0)
	case (f == uintFamily || f == intFamily) && kind == reflect.Int:
		v.SetInt(int64(n))
	case f == stringFamily && kind == reflect.String:
		v.SetString(u.take(n))
	case f != arrayFamily || kind != reflect.Slice:
		u.fail(wrongType)
	case n > uint64(len(u.rest)):
		u.take(n)
	default:
		v.Set(reflect.MakeSlice(v.Type(), int(n), int(n)))
		for i := range int(n) {
			u.value(v.Index(i))
		}
	}
}

func (u *unpacker) structure(v reflect.Value) {
	if v.Type() == reflect.TypeFor[Arg]() {
		u.fields(v, keys().arg)
		return
	}
	start := u.rest
	u.fields(v, keys().outline)
	u.kernels = append(u.kernels, start[:len(start)-len(u.rest)])
}

// fields reads a map into a structure, and skips the keys that are not listed.
func (u *unpacker) fields(v reflect.Value, keys []key) {
	f, n := u.head()
	if f != mapFamily {
		u.fail(wrongType)
	}
	for next := 0; n > 0 && u.err == nil; n-- {
		if i := find(keys, u.key(), next); i >= 0 {
			u.value(v.Field(keys[i].field))
			next = i + 1
		} else {
			u.skip()
		}
	}
}

func (u *unpacker) key() (name string) {
	if rest := u.rest; len(rest) > 32 && rest[0]&0xe0 == shortString {
		name, u.rest = rest[1:1+rest[0]&31], rest[1+rest[0]&31:]
		return name
	}
	f, size := u.head()
	if f != stringFamily {
		u.fail(wrongType)
	}
	return u.take(size)
}

// find looks from the likeliest place on.
func find(keys []key, name string, from int) int {
	for i := range keys {
		if i += from; i >= len(keys) {
			i -= len(keys)
		}
		if keys[i].name == name {
			return i
		}
	}
	return -1
}
