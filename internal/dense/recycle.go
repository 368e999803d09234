package dense

import (
	"math/bits"
	"reflect"
	"sync"
	"unsafe"
)

// A short process pays more for touching a new page than for computing with it, and
// ends before the collector could hand it out again. So a pass recycles its large
// tables when it is done, and the next one builds its own in the same memory. These are
// segregated free lists, with four size classes to each power of two.
var freeLists [4 * 64]sync.Pool // of the addresses of blocks, whose first word is their size

const (
	leastRecycled = 1 << 10 // bytes
	// mostRecycled leaves larger blocks to the collector, which runs by then and can split them.
	mostRecycled = 4 << 20
	// classesTried lets a table have a block of up to four times its size.
	classesTried = 8
)

// classOf returns the list for a block. Those of later lists are all larger.
func classOf(size uintptr) int {
	shift := bits.Len(uint(size)) - 3
	return 4*shift + int(size>>shift)&3
}

// leastIn returns the size at which a class starts.
func leastIn(class int) uintptr { return uintptr(4+class%4) << (class / 4) }

// Recycle gives a table's memory to later tables, of any type, and makes it nil. Nothing
// else may still refer to that memory. A small table is left as it is, for its next use.
func Recycle[T any](table *[]T) {
	block, size := unsafe.Pointer(unsafe.SliceData(*table)), uintptr(cap(*table))*unsafe.Sizeof(*new(T))
	if size > mostRecycled {
		*table = nil
	} else if size >= leastRecycled && uintptr(block)%8 == 0 && isPlain[T]() {
		*table, *(*uintptr)(block) = nil, size
		freeLists[classOf(size)].Put(block)
	}
}

// exchange recycles s for an empty list with room for n elements.
func exchange[T any](s []T, n int) []T {
	element := unsafe.Sizeof(*new(T))
	if uintptr(n)*element < leastRecycled || !isPlain[T]() {
		return make([]T, 0, n+n/8)
	}
	if Recycle(&s); uintptr(n)*element > mostRecycled {
		return make([]T, 0, n)
	}
	least := classOf(uintptr(n)*element-1) + 1
	for class := least; class < least+classesTried; class++ {
		if block, ok := freeLists[class].Get().(unsafe.Pointer); ok {
			return unsafe.Slice((*T)(block), *(*uintptr)(block)/element)[:0]
		}
	}
	// Each use rounds a block down to whole elements. The slack keeps it in its class.
	return make([]T, 0, (leastIn(least)+leastRecycled/4)/element+1)
}

var plainTypes sync.Map // from reflect.Type to bool

// isPlain reports whether T holds no pointer, so that the collector never reads its memory.
func isPlain[T any]() bool {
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
