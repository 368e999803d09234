// Package assoc has association lists, for small constant tables. The literal of
// one is static data, where that of a map is built each time the program starts.
package assoc

// A List is searched in order.
type List[K comparable, V any] []struct {
	Key   K
	Value V
}

// Lookup returns the first value that has the key, and whether there is one.
func (l List[K, V]) Lookup(key K) (value V, ok bool) {
	for i := range l {
		if l[i].Key == key {
			return l[i].Value, true
		}
	}
	return value, false
}

// Get is Lookup without its second result.
func (l List[K, V]) Get(key K) V {
	value, _ := l.Lookup(key)
	return value
}
