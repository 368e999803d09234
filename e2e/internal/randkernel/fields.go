package randkernel

import "fmt"

// A piece of scratch is used only at constant offsets, as a C struct is, so
// that a compiler may split it into fields.
const pieceSize = 32

func (g *generator) allowFields() {
	g.hasPieces = true
	g.actions = append(g.actions, (*generator).useFields, (*generator).useFields)
}

func (g *generator) newPiece() *variable {
	text := fmt.Sprintf("$d = alloca [%d x i8], align 16, addrspace(5)\nstore #0, ptr addrspace(5) $d, align 16", pieceSize)
	contents := g.constant(i32.times(pieceSize / 4))
	return g.add(&statement{dst: g.temporary(pointerTo(privateSpace)), text: text, args: []*variable{contents}, guard: true})
}

// fieldOf returns an address of size bytes in a piece, mostly aligned as a field would be.
func (g *generator) fieldOf(piece *variable, size int) *variable {
	step := pick(g, min(size&-size, 16), min(size&-size, 16), 4, 1)
	return g.offset(piece, splat(i32, int64(g.IntN(pieceSize-size+1)/step*step)))
}

func (g *generator) fieldType() typ {
	return g.typeWhere(func(t typ) bool { return t.storable() && t.totalBits() <= 8*pieceSize })
}

// useFields writes fields, copies them in bulk, and reads some back, not always as they were written.
func (g *generator) useFields() {
	first := g.IntN(2)
	from, to := g.pieces[first], g.pieces[1-first]
	for range g.IntN(3) {
		t := g.fieldType()
		g.effect(void, "store #0, #1, align 1", g.withoutNaN(g.operand(t)), g.fieldOf(from, t.totalBits()/8))
	}
	size := pick(g, 2, 4, 7, 8, 12, 16, 24, pieceSize, pieceSize)
	outside := func() *variable { p, _ := g.within(g.anyWindow(), windowSize, size, false); return p }
	switch g.IntN(6) {
	case 0:
		g.bulk("memcpy", outside(), g.fieldOf(from, size), size)
	case 1:
		g.bulk("memcpy", g.fieldOf(to, size), outside(), size)
	case 2:
		g.bulk("memmove", g.fieldOf(to, size), g.fieldOf(to, size), size)
	case 3:
		g.bulk("memset", g.fieldOf(to, size), g.operand(i8), size)
	default:
		g.bulk("memcpy", g.fieldOf(to, size), g.fieldOf(from, size), size)
	}
	for range 1 + g.IntN(2) {
		t := g.fieldType()
		g.mixIn(g.withoutNaN(g.emit(t, "load "+t.String()+", #0, align 1", g.fieldOf(to, t.totalBits()/8))))
	}
}

func (g *generator) bulk(name string, to, from *variable, size int) {
	name += "." + to.typ.suffix()
	if from.typ.kind == pointer {
		name += "." + from.typ.suffix()
	}
	args := []*variable{to, from, splat(i32, int64(size)), splat(i1, 0)}
	g.effect(void, g.declare("void", name+".i32", args...), args...)
}
