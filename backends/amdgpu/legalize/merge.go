package legalize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Accesses of a block to neighbouring bytes become one: loads at the place of
// the first of them, and stores at that of the last. Loads and stores are done
// in separate passes, so that the one kind stands still while the other moves.

const (
	maxGroups     = 16 // the bases followed at a time
	maxGroupSize  = 64
	maxKernargGap = 8 // unused bytes that a load of arguments may span
	mergeFlags    = ir.Invariant | ir.NonTemporal | ir.NoClobber | ir.LoadScope
)

type access struct {
	v          value
	index      int   // in the block
	start, end int64 // from the base
	align      uint64
	flags      ir.Flags // of the step from the base
}

// A group is accesses from one base, any of which may move to any other.
type group struct {
	base    value
	object  uint32
	flags   ir.Flags
	members []access
	// Stores have written within this range since a group of loads began.
	writtenStart, writtenEnd int64
}

// A merge is members of a group, sorted by offset, that become one access.
type merge struct {
	base        value
	index       int // of the member whose place it takes
	first, last int // in merger.chosen
	size        int
	align       uint64
}

type merger struct {
	op     ir.Op
	groups []group
	chosen []access
	merges []merge
}

func (l *lowerer) mergeAccesses() {
	for _, l.merger.op = range [...]ir.Op{ir.OpLoad, ir.OpStore} {
		changed := false
		for b := range l.Blocks {
			if l.findMerges(ir.Block(b)); len(l.merger.merges) > 0 {
				l.applyMerges(ir.Block(b))
				changed = true
			}
		}
		if changed {
			l.Sweep()
		}
	}
}

func (l *lowerer) findMerges(b ir.Block) {
	m := &l.merger
	m.chosen, m.merges = m.chosen[:0], m.merges[:0]
	for i, v := range l.Blocks[b].Insts {
		switch in := l.Inst(v); {
		case in.Op < ir.OpLoad:
		case in.Op <= ir.OpStore && in.Order == ir.NotAtomic && in.Flags&ir.Volatile == 0:
			l.visitAccess(v, i)
		case in.Op != ir.OpIntrinsic || in.Intrinsic().Is(ir.Effect|ir.Reads):
			for len(m.groups) > 0 {
				l.closeGroup(len(m.groups) - 1)
			}
		}
	}
}

func (l *lowerer) accessedType(v value) ir.Type {
	if l.Op(v) == ir.OpStore {
		return l.Type(l.Arg(v, 1))
	}
	return l.Type(v)
}

func (l *lowerer) visitAccess(v value, index int) {
	m, in := &l.merger, *l.Inst(v)
	if in.Op != m.op && len(m.groups) == 0 {
		return
	}
	base, start, flags := l.splitAddress(l.Arg(v, 0))
	size := int64(l.Module.BitsOf(l.accessedType(v)) / 8)
	a, object := access{v, index, start, start + size, in.Align(), flags}, in.Extra
	if in.Op == ir.OpStore || m.op == ir.OpStore && !in.Has(ir.Invariant) {
		l.closeConflicting(base, object, a)
	}
	const farthest = 1 << 30 // keeps sums of offsets from wrapping
	if in.Op != m.op || start < -farthest || start > farthest {
		return
	}
	i := slices.IndexFunc(m.groups, func(g group) bool { return g.base == base && g.object == object && g.flags == in.Flags&mergeFlags })
	if i >= 0 {
		g := &m.groups[i]
		if len(g.members) < maxGroupSize && (a.end <= g.writtenStart || g.writtenEnd <= a.start) {
			g.members = append(g.members, a)
			return
		}
		l.closeGroup(i)
	} else if len(m.groups) == maxGroups {
		l.closeGroup(0)
	}
	m.groups = slices.Grow(m.groups, 1)[:len(m.groups)+1]
	g := &m.groups[len(m.groups)-1]
	*g = group{base, object, in.Flags & mergeFlags, append(g.members[:0], a), farthest, -farthest}
}

// closeConflicting ends the groups whose members cannot move past a.
func (l *lowerer) closeConflicting(base value, object uint32, a access) {
	m := &l.merger
	overlaps := func(other access) bool { return a.start < other.end && other.start < a.end }
	for i := len(m.groups) - 1; i >= 0; i-- {
		switch g := &m.groups[i]; {
		case g.flags&ir.Invariant != 0:
		case g.base == base && m.op == ir.OpLoad:
			g.writtenStart, g.writtenEnd = min(g.writtenStart, a.start), max(g.writtenEnd, a.end)
		case g.base == base:
			if slices.ContainsFunc(g.members, overlaps) {
				l.closeGroup(i)
			}
		case mayShareMemory(l.Type(base).Space(), l.Type(g.base).Space()) && !areApart(object, g.object):
			l.closeGroup(i)
		}
	}
}

// areApart reports whether two objects, as package alias numbers them, share no byte.
func areApart(a, b uint32) bool { return a != b && a != 0 && b != 0 }

// closeGroup picks the merges within group i, and drops it. Its list of
// members moves past the end of the groups, for the next one to use.
func (l *lowerer) closeGroup(i int) {
	m := &l.merger
	g := m.groups[i]
	copy(m.groups[i:], m.groups[i+1:])
	m.groups[len(m.groups)-1] = g
	m.groups = m.groups[:len(m.groups)-1]

	slices.SortStableFunc(g.members, func(a, b access) int { return cmp.Compare(a.start, b.start) })
	for rest := g.members; len(rest) > 1; {
		align := knownAlign(rest[0], g.members)
		n, size := l.longestRun(g.base, rest, align)
		if n > 1 {
			index := rest[0].index
			for _, a := range rest[:n] {
				index = pick(m.op == ir.OpLoad, min(index, a.index), max(index, a.index))
			}
			m.merges = append(m.merges, merge{g.base, index, len(m.chosen), len(m.chosen) + n, size, align})
			m.chosen = append(m.chosen, rest[:n]...)
		}
		rest = rest[n:]
	}
}

// knownAlign returns the best alignment for a that the members imply.
func knownAlign(a access, members []access) uint64 {
	best := a.align
	for _, other := range members {
		best = max(best, 1<<bits.TrailingZeros64(other.align|uint64(a.start-other.start)))
	}
	return best
}

// longestRun returns how many of the sorted accesses one instruction can do, and its size.
func (l *lowerer) longestRun(base value, accesses []access, align uint64) (n, size int) {
	start, end := accesses[0].start, accesses[0].end
	isKernarg := l.Inst(base).Intrinsic() == ir.AMDKernargSegmentPtr && l.merger.op == ir.OpLoad
	if n = 1; end-start < 4 && align < 4 && l.Type(base).Space() == target.Constant {
		return n, 0 // the scalar unit may be able to load the parts, and not the whole
	}
	for i, a := range accesses[1:] {
		if a.start > end+pick[int64](isKernarg, maxKernargGap, 0) || (a.start-start)%min(a.end-a.start, 4) != 0 || a.end-start > 64 {
			break
		}
		if isKernarg && start%8 != 0 && a.end-a.start > 4 {
			break // a 64-bit argument would land in an odd register
		}
		end = max(end, a.end)
		bytes := int(end - start)
		if padded := 1 << bits.Len(uint(bytes-1)); isKernarg && padded-bytes <= padded/4 && int(start)+padded <= l.kernel.KernargSize {
			bytes = padded
		}
		if accessSize(l.merger.op, l.Type(base).Space(), align, bytes) == bytes {
			n, size = i+2, bytes
		}
	}
	return n, size
}

func (l *lowerer) applyMerges(b ir.Block) {
	merges := l.merger.merges
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.index, b.index) })
	clear(l.recent[:])
	for i, v := range l.Reopen(b) {
		if len(merges) > 0 && merges[0].index == i {
			l.applyMerge(&merges[0], *l.Inst(v))
			merges = merges[1:]
		} else if l.Op(v) != ir.OpReplaced {
			l.Keep(v)
		}
	}
}

// applyMerge emits the one access, in the manner of in.
func (l *lowerer) applyMerge(m *merge, in ir.Inst) {
	members := l.merger.chosen[m.first:m.last]
	start := members[0].start
	l.Pos = in.Pos
	in.SetAlign(m.align)
	address := l.offsetPtr(l.Resolve(m.base), start, members[0].flags)
	s := l.bits.reset()
	if in.Op == ir.OpStore {
		for _, a := range members {
			switch x, bits := l.Resolve(l.Arg(a.v, 1)), 8*int(a.end-a.start); {
			case l.Type(x).IsVector():
				l.packDwords(s, x)
			case bits >= 32:
				l.pack(s, l.Type(x), x)
			case l.Op(x) == ir.OpTrunc && l.Type(l.Arg(x, 0)) == ir.I32:
				s.addWord(l.Resolve(l.Arg(x, 0)), bits)
			default:
				s.addWord(l.zext(x, ir.I32), bits)
			}
			l.Remove(a.v)
		}
		l.storeBytes(s, in, address)
		return
	}
	l.loadBytes(s, in, address, m.size)
	for _, a := range members {
		var x [1]value
		switch t, at := l.Type(a.v), 8*int(a.start-start); {
		case t.IsVector():
			x[0] = l.sliceDwords(s, at, t.Lanes())
		case a.end-a.start < 4:
			x[0] = l.carrier(l.slice(s, at, t.Bits()), t)
		default:
			l.unpack(s, at, t, x[:])
		}
		l.Replace(a.v, x[0])
	}
}
