package fold

import (
	"sort"

	"github.com/wavec-dev/wavec/internal/ir"
)

// isFixed reports whether the variable g always holds its initialiser.
func isFixed(g *ir.Global) bool {
	return g.Constant && g.Init != ir.None && !g.IsAlias && !g.ExternallyInitialized && !g.Linkage.IsReplaceable()
}

// Load returns the size bytes, at most eight, at an offset in the constant
// variable g. It fails where they are part of an address.
func Load(m *ir.Module, g *ir.Global, offset int64, size int) (bits uint64, ok bool) {
	if !isFixed(g) || offset < 0 || uint64(offset)+uint64(size) > m.StoreSize(m.Inits.Type(g.Init)) {
		return 0, false
	}
	for i := range size {
		b, ok := byteAt(m, g.Init, uint64(offset)+uint64(i))
		if !ok {
			return 0, false
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits, true
}

func byteAt(m *ir.Module, v ir.Value, offset uint64) (byte, bool) {
	for {
		in := m.Inits.Inst(v)
		switch {
		case offset >= m.StoreSize(in.Type), in.Op == ir.OpZero, m.Inits.IsUndefined(v):
			return 0, true
		case in.HasData():
			return m.Inits.Data(v)[offset], true
		case in.Op == ir.OpInt, in.Op == ir.OpFloat:
			return byte(in.Aux >> (8 * offset)), in.Type.Bits() <= 64
		case in.Op != ir.OpAggregate, in.Type.IsVector() && uint64(m.ScalarBits(in.Type)) != 8*m.SizeOf(in.Type.Scalar()):
			return 0, false
		}
		members := m.Inits.Args(v)
		i := sort.Search(len(members), func(i int) bool { return m.OffsetOf(in.Type, uint64(i)) > offset }) - 1
		v, offset = members[i], offset-m.OffsetOf(in.Type, uint64(i))
	}
}
