package device

import "encoding/binary"

// BufferOf returns a buffer that holds a copy of the items.
func BufferOf[T any](items ...T) Arg { return Arg{Kind: Buffer, Data: encode(items)} }

// ValueOf returns an argument that is passed by value.
func ValueOf[T any](item T) Arg { return Arg{Kind: Value, Data: encode(item)} }

func encode(data any) []byte {
	encoded, err := binary.Append(nil, binary.LittleEndian, data)
	if err != nil {
		panic(err) // tests pass only types of fixed size
	}
	return encoded
}

// Items returns the content of an argument.
func Items[T any](arg Arg) []T {
	var zero T
	items := make([]T, len(arg.Data)/binary.Size(zero))
	if _, err := binary.Decode(arg.Data, binary.LittleEndian, items); err != nil {
		panic(err)
	}
	return items
}

// Linear returns a launch in one dimension.
func Linear(kernel string, groups, size int, args ...Arg) *Launch {
	return &Launch{Kernel: kernel, Dims: 1, Global: [3]int{groups * size, 1, 1}, Local: [3]int{size, 1, 1}, Args: args}
}
