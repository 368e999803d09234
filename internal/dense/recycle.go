package dense

import (
	"reflect"
	"sync"
	"unsafe"
)

// A short process pays more for touching a new page than for computing with it, and
// ends before the collector could hand it out again. So a pass recycles its large
// tables when it is done, and the next one builds its own in the same memory.
var tables arena

const (
	leastRecycled = 512 // bytes
	// mostRecycled leaves larger tables to the collector, since the arena could hold few.
	mostRecycled = arenaSize / 4
	// mostKept is the largest table from outside the arena that stays with its owner.
	mostKept = 64 << 10
)

// Recycle gives a table's memory to later tables, of any type, and makes it nil. Nothing else may
// still refer to that memory. A small table may be left as it is, for its next use.
func Recycle[T any](table *[]T) {
	size := uintptr(cap(*table)) * unsafe.Sizeof(*new(T))
	if size >= leastRecycled && tables.release(unsafe.Pointer(unsafe.SliceData(*table)), size) || size > mostKept {
		*table = nil
	}
}

// exchange recycles s for an empty list with room for n elements.
func exchange[T any](s []T, n int) []T {
	element := unsafe.Sizeof(*new(T))
	if uintptr(n)*element < leastRecycled || !isPlain[T]() {
		return make([]T, 0, n+n/8)
	}
	if Recycle(&s); uintptr(n)*element <= mostRecycled {
		room := min(uintptr(granules(uintptr(n+n/8)*element))*granule, mostRecycled) / element
		if memory := tables.allocate(room * element); memory != nil {
			return unsafe.Slice((*T)(memory), room)[:0]
		}
	}
	return make([]T, 0, n)
}

var plainTypes sync.Map // from reflect.Type to bool

// isPlain reports whether T holds no pointer, so that the collector never reads its memory.
func isPlain[T any]() bool {
	if unsafe.Alignof(*new(T)) < unsafe.Alignof(new(T)) {
		return true
	}
	t := reflect.TypeFor[T]()
	plain, ok := plainTypes.Load(t)
	if !ok {
		plain = !holdsPointer(t)
		plainTypes.Store(t, plain)
	}
	return plain.(bool)
}

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointer(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointer(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}
