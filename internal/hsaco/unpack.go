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
	// kernels gets each kernel's part of the note, of which only the name and kind are read.
	kernels []Kernel
}

// A key names a field of a structure.
type key struct {
	name  string
	field int
}

// keys has those of each structure, in the order in which notes list them.
var keys = sync.OnceValue(func() *struct{ note, kernel, arg []key } {
	of := func(t reflect.Type) (keys []key) {
		for field := range t.Fields() {
			keys = append(keys, key{strings.TrimSuffix(field.Tag.Get("msgpack"), ",omitempty"), len(keys)})
		}
		return keys
	}
	return &struct{ note, kernel, arg []key }{of(reflect.TypeFor[Metadata]()), of(reflect.TypeFor[KernelMetadata]()), of(reflect.TypeFor[Arg]())}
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

// A token says what its first byte shows of a value: its own bytes, or 0, and the values in it.
type token struct{ size, values uint8 }

var tokens = sync.OnceValue(func() *[256]token {
	table := new([256]token)
	for b := range table {
		u := unpacker{rest: string([]byte{byte(b), 0, 0, 0, 0, 0, 0, 0, 0})}
		switch f, n := u.head(); {
		case u.err != nil || f >= arrayFamily && len(u.rest) < 8: // a length follows
		case f >= stringFamily:
			table[b].size = uint8(1 + n)
		case f >= arrayFamily:
			table[b] = token{1, uint8(n << (f - arrayFamily))}
		default:
			table[b].size = uint8(9 - len(u.rest))
		}
	}
	return table
})

func (u *unpacker) skip() {
	tokens := tokens()
	for values := uint64(1); u.err == nil; values-- {
		// Most of a note is short strings, small numbers and small maps.
		at, rest := 0, u.rest
		for values > 0 && at+32 < len(rest) {
			t := tokens[rest[at]]
			if t.size == 0 {
				break
			}
			at, values = at+int(t.size), values+uint64(t.values)-1
		}
		if u.rest = rest[at:]; values == 0 {
			return
		}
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
		if v.Set(reflect.MakeSlice(v.Type(), int(n), int(n))); v.Type() == reflect.TypeFor[[]KernelMetadata]() {
			u.kernels = slices.Grow(u.kernels, int(n))
		}
		for i := range int(n) {
			u.value(v.Index(i))
		}
	}
}

func (u *unpacker) structure(v reflect.Value) {
	switch s := v.Addr().Interface().(type) {
	case *Arg:
		u.arg(s, v)
	case *KernelMetadata:
		u.outline(s)
	}
}

// arg reads the fields that every argument has without reflection, since they are most of a kernel's.
func (u *unpacker) arg(a *Arg, v reflect.Value) {
	for n, next, others := u.entries(), 0, keys().arg; n > 0 && u.err == nil; n-- {
		switch name := u.text(); name {
		case ".offset":
			a.Offset = u.integer()
		case ".size":
			a.Size = u.integer()
		case ".value_kind":
			a.ValueKind = ValueKind(u.text())
		default:
			next = u.field(v, others, name, next)
		}
	}
}

func (u *unpacker) integer() int {
	f, n := u.head()
	if f != uintFamily && f != intFamily {
		u.fail(wrongType)
	}
	return int(n)
}

func (u *unpacker) outline(k *KernelMetadata) {
	start := u.rest
	for n := u.entries(); n > 0 && u.err == nil; n-- {
		switch u.text() {
		case ".name":
			k.Name = u.text()
		case ".kind":
			k.Kind = u.text()
		default:
			u.skip()
		}
	}
	u.kernels = append(u.kernels, Kernel{encoded: start[:len(start)-len(u.rest)]})
}

// entries starts a map.
func (u *unpacker) entries() uint64 {
	f, n := u.head()
	if f != mapFamily {
		u.fail(wrongType)
	}
	return n
}

// fields reads a map into a structure, and skips the keys that are not listed.
func (u *unpacker) fields(v reflect.Value, keys []key) {
	for n, next := u.entries(), 0; n > 0 && u.err == nil; n-- {
		next = u.field(v, keys, u.text(), next)
	}
}

// field reads the value of a key, which is likely to be the next in keys, and returns the one after it.
func (u *unpacker) field(v reflect.Value, keys []key, name string, next int) int {
	i := find(keys, name, next)
	if i < 0 {
		u.skip()
		return next
	}
	u.value(v.Field(keys[i].field))
	return i + 1
}

func (u *unpacker) text() (name string) {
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
