package flow

// plan works out where the wave goes after each block and where lanes may be
// waiting. It reports whether a loop parks lanes that its header did not know
// of, in which case it must run again.
func (l *Linearizer) plan() (again bool) {
	for i := range l.nodes {
		n := &l.nodes[i]
		n.waiting, n.edges = n.fromLatch, 0
		n.parked, n.carried, n.stale, n.maybeEmpty = false, false, false, false
	}
	l.nodes[0].edges = 1
	for i := range l.nodes {
		b, n := int32(i), &l.nodes[i]
		if n.edges == 0 {
			continue
		}
		l.planEntry(b)
		switch n.kind {
		case repeats:
			header := &l.nodes[n.succs[0]]
			header.edges++
			if all := l.union(header.waiting, n.waiting); all != header.waiting {
				header.fromLatch, again = all, true
			}
		case branches:
			if n.waiting == 0 || l.first(n.waiting) > max(n.succs[0], n.succs[1]) {
				l.arrive(n.succs[0], n.waiting).carried = true
				l.arrive(n.succs[1], n.waiting).carried = true
				break
			}
			// One side leads past waiting lanes, so its own must be parked.
			n.kind = splits
			l.planMove(n)
		case jumps, splits:
			l.planMove(n)
		}
	}
	return again
}

func (l *Linearizer) planEntry(b int32) {
	n := &l.nodes[b]
	// The lanes are somewhere: if none can be waiting, they are here.
	if n.waiting == 0 || n.saved && n.parked {
		n.maybeEmpty = false
	}
	startsRegion := n.saves != 0 // whose end counts on having lanes
	n.skips = n.maybeEmpty && (n.kind != jumps || startsRegion || n.succs[0] < l.first(n.waiting) || !l.harmless(&l.f.Blocks[b]))
	if n.skips {
		next := l.arrive(l.first(n.waiting), l.rest(n.waiting))
		next.parked, next.maybeEmpty = true, true
		n.maybeEmpty = false
	}
}

// pending returns where lanes may be once n's own have chosen their way.
func (l *Linearizer) pending(n *node) set {
	pending := n.waiting
	for _, s := range n.forwardSuccs() {
		pending = l.with(pending, s)
	}
	return pending
}

func (l *Linearizer) planMove(n *node) {
	pending := l.pending(n)
	b := l.first(pending)
	next := l.arrive(b, l.rest(pending))
	carries := b == n.succs[0] || n.kind == splits && b == n.succs[1]
	next.carried = next.carried || carries
	next.stale = next.stale || !carries
	next.parked = next.parked || l.has(n.waiting, b)
	next.maybeEmpty = next.maybeEmpty || !carries || n.kind == splits || n.maybeEmpty
}

func (l *Linearizer) arrive(b int32, waiting set) *node {
	n := &l.nodes[b]
	n.edges++
	n.waiting = l.union(n.waiting, waiting)
	return n
}

// merges reports whether the block adds its parked lanes to those that the
// wave brings. Otherwise, if it has any, they are all that it runs for.
func (n *node) merges() bool { return n.parked && n.carried && !n.stale && !n.saved }

// takesExec reports whether lanes for the block can be left in EXEC.
func (n *node) takesExec() bool { return !n.parked || n.merges() }
