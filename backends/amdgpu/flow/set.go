package flow

import "slices"

// set is a sorted list of blocks, never changed once made. It stays small: a
// member for each divergent region that is open.
type set []int32

func (s set) has(b int32) bool {
	_, found := slices.BinarySearch(s, b)
	return found
}

func (l *Linearizer) with(s set, b int32) set { return l.union(s, []int32{b}) }

// union returns s itself if t adds nothing to it.
func (l *Linearizer) union(s, t set) set {
	start, original := len(l.arena), s
	for len(s) > 0 && len(t) > 0 {
		next := min(s[0], t[0])
		l.arena = append(l.arena, next)
		if s[0] == next {
			s = s[1:]
		}
		if t[0] == next {
			t = t[1:]
		}
	}
	l.arena = append(append(l.arena, s...), t...)
	if len(l.arena)-start == len(original) {
		l.arena = l.arena[:start]
		return original
	}
	return l.arena[start:len(l.arena):len(l.arena)]
}
