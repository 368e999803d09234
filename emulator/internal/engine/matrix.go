package engine

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A matrixProduct is the plan of an MFMA or WMMA instruction, which computes
// D = A·B + C for each of several blocks, in all lanes whatever the exec mask.
// A lane's registers hold a little-endian run of items.
//
// Operands are unpacked into planes: the values of one item in all 64 lanes, and
// then those of the next. Every layout keeps a column of A, a row of B and a row
// of D in consecutive lanes, so a table of where they start describes it.
type matrixProduct struct {
	size, depth, blocks int           // D is size × size, and A is size × depth
	perLane             int           // consecutive k's of A or B in one lane
	types               [3]alu.Number // of A, B and C
	result              alu.Number
	bytes               [2]*alu.ByteFormat // of A and B, if they are 8-bit floats
	keep                uint64             // the bits of an input that count
	// place returns where an element of C and D lies.
	place func(block, i, j int) (lane, item int)
	// unpack, where it is set, replaces unpackDense for A or B. It puts A[i][k] or
	// B[k][i] of each block at planes[m.start(block, k)+i].
	unpack [2]func(w *wave, o *op, planes []float64)

	products []simd.Product // one for each block
	results  uint64         // the items that are part of D
}

func (p *program) planMatrix(o *op) {
	// The name is v_mfma_D_MxNxK[_Bb]_T, and some old ones have no _ before T.
	words := strings.Split(strings.NewReplacer("_gfx12", "", "_scale16", "", "_scale", "").Replace(o.Op.String()), "_")
	m := &matrixProduct{blocks: 1, keep: math.MaxUint64}
	_, err := fmt.Sscanf(words[3], "%dx%dx%d", new(int), &m.size, &m.depth)
	input := strings.TrimLeft(words[len(words)-1], "0123456789x")
	if strings.HasSuffix(o.Op.String(), "xf32") {
		m.keep = ^uint64(1<<13 - 1)
	}
	t, knownInput := alu.ParseNumber(input)
	isSmall := strings.HasSuffix(input, "f4")
	if input == "fp8" || input == "bf8" || isSmall {
		t, knownInput = alu.Number{Kind: alu.Unsigned, Bits: 8}, true
		for i, name := range words[len(words)-2:] {
			m.bytes[i] = alu.ByteFormatOf(name, p.gen.fnuz)
		}
	}
	addend, result := words[2], words[2]
	if result == "bf16f32" {
		addend, result = "f32", "bf16"
	}
	c, _ := alu.ParseNumber(addend)
	d, knownResult := alu.ParseNumber(result)
	if err != nil || !knownInput || !knownResult {
		fault.Raise(fault.ErrUnsupported)
	}
	m.types, m.result = [3]alu.Number{t, t, c}, d
	if strings.HasPrefix(input, "iu") {
		m.types[0].Kind, m.types[1].Kind = alu.Kind(o.Neg&1), alu.Kind(o.Neg>>1&1)
	}
	if strings.Contains(words[1], "mfma") {
		m.layOutMFMA(o)
	} else {
		m.layOutWMMA(o, p)
	}
	switch {
	case isSmall && p.gen.id == isa.GFX125:
		m.planSmallWMMA(o)
	case isSmall:
		m.planSmall(o)
	case o.Op.Is(isa.Tied):
		m.planSparse(o, p.waveSize)
	}
	m.finishPlan(o)
}

func (m *matrixProduct) layOutMFMA(o *op) {
	n, d := m.size, m.types[2]
	m.blocks = int(o.Dst[0].N) * 32 / int(d.Bits) * maxLanes / (n * n)
	m.perLane = m.depth * n * m.blocks / maxLanes
	height := choose(d == alu.F64, 1, 4) // consecutive rows in one lane
	blocksPerItem := (maxLanes*height + n*n - 1) / (n * n)
	rowsPerItem := maxLanes / blocksPerItem / n
	groups := n / (height * rowsPerItem)
	m.place = func(b, i, j int) (int, int) {
		return j + n*(i/height%rowsPerItem+rowsPerItem*(b%blocksPerItem)), i%height + height*(i/(height*rowsPerItem)+groups*(b/blocksPerItem))
	}
}

func (m *matrixProduct) layOutWMMA(o *op, p *program) {
	chunks := p.waveSize / rowSize
	if p.gen.wmmaRepeatsInputs {
		// Each row of lanes has a copy of the inputs, and each result a register.
		m.perLane = m.depth
		items := 32 / int(m.types[2].Bits)
		m.place = func(_, i, j int) (int, int) { return i%chunks*rowSize + j, i/chunks*items + int(o.OpSel>>2&1)%items }
		return
	}
	m.perLane = max(m.depth/chunks, 32/int(m.types[0].Bits))
	m.place = func(_, i, j int) (int, int) {
		if chunks == 4 {
			return i/4%2*32 + i/8*rowSize + j, i % 4
		}
		return i/8*rowSize + j, i % 8
	}
}

// broadcast returns the lane that stands in for one of A (0) or B (1).
func broadcast(m isa.Matrix, src, lane int) int {
	switch pattern := int(m.BLGP); {
	case src == 0:
		span := max(maxLanes>>m.CBSZ, 1)
		return (lane%span + span*int(m.ABID)) % maxLanes
	case pattern >= 4:
		return lane%16 + 16*(pattern-4)
	case pattern == 3:
		return (lane + 16) % maxLanes
	case pattern > 0:
		return lane%32 + 32*(pattern-1)
	}
	return lane
}

// start returns where column k of A, or row k of B, starts in the planes.
func (m *matrixProduct) start(block, k int) int {
	return k%m.perLane*maxLanes + m.size*(block+m.blocks*(k/m.perLane))
}

// finishPlan makes o run the product, once that has its shape and layout.
func (m *matrixProduct) finishPlan(o *op) {
	m.products = make([]simd.Product, m.blocks)
	for block := range m.products {
		p := &m.products[block]
		for i := range m.size {
			lane, item := m.place(block, i, 0)
			p.Rows, m.results = append(p.Rows, int32(item*maxLanes+lane)), m.results|1<<item
		}
		for k := range m.depth {
			p.Depth = append(p.Depth, int32(m.start(block, k)))
		}
	}
	o.run = choose(m.types[0] == alu.F32 && o.Op != isa.V_WMMA_F32_16X16X4_F32, m.runSingles, m.run)
}

// run multiplies in doubles. Hardware's order of summing is not documented. Here it
// is that of k, and the products of inputs narrower than 32 bits are exact.
func (m *matrixProduct) run(w *wave, o *op) {
	planes := &w.bench.planes
	for src, items := range [...]int{m.perLane, m.perLane, max(int(o.Dst[0].N)*32/int(m.types[2].Bits), bits.Len64(m.results))} {
		planes[src] = slices.Grow(planes[src][:0], items*maxLanes)[:items*maxLanes]
		if src < 2 && m.unpack[src] != nil {
			m.unpack[src](w, o, planes[src])
		} else {
			m.unpackDense(w, o, src, planes[src])
		}
	}
	for i := range m.products {
		m.products[i].Doubles(planes[2], planes[0], planes[1])
	}
	dst := w.registers(o.Dst[0].Reg, int(o.Dst[0].N))
	for item := range simd.Each(m.results) {
		m.pack(o, dst, int(item), planes[2][item*maxLanes:][:w.waveSize])
	}
}

// runSingles multiplies 32-bit floats, whose sums are rounded after each step.
func (m *matrixProduct) runSingles(w *wave, o *op) {
	a, b, dst := w.bench.data[:m.perLane], w.bench.address[:m.perLane], w.registers(o.Dst[0].Reg, int(o.Dst[0].N))
	for src, factor := range [...][]lanes{a, b} {
		for i := range factor {
			factor[i] = *m.register(w, o, src, i)
			for lane := 0; m.keep != math.MaxUint64 && lane < maxLanes; lane++ {
				factor[i][lane] &= uint32(m.keep)
			}
		}
	}
	if c := o.Src[2]; c.Kind == isa.Register && c.Reg >= isa.V0 {
		copy(dst, w.registers(c.Reg, len(dst)))
	} else {
		for i := range dst {
			fill(dst[i][:], uint32(w.read(c)))
		}
	}
	for i := range m.products {
		m.products[i].Singles(dst, a, b)
	}
}

func fill[T any](items []T, v T) {
	for i := range items {
		items[i] = v
	}
}

// register returns register i of a source, after the broadcast of an MFMA.
func (m *matrixProduct) register(w *wave, o *op, src, i int) *lanes {
	reg := w.vector(o.Src[src].Reg + isa.Reg(i))
	if src == 2 || m.types[src] == alu.F64 || choose(src == 0, o.Matrix.CBSZ, o.Matrix.BLGP) == 0 {
		return reg
	}
	for lane := range reg {
		w.bench.spare[lane] = reg[broadcast(o.Matrix, src, lane)]
	}
	return &w.bench.spare
}

// unpackDense fills planes with a source's items, modified. A double holds any of them exactly.
func (m *matrixProduct) unpackDense(w *wave, o *op, src int, planes []float64) {
	n := m.types[src]
	if operand := o.Src[src]; operand.Kind != isa.Register || operand.Reg < isa.V0 {
		fill(planes, valueOf(n, w.read(operand)))
	} else if n == alu.F64 {
		for i := range planes {
			pair := w.registers(operand.Reg+isa.Reg(i/maxLanes*2), 2)
			planes[i] = math.Float64frombits(uint64(pair[1][i%maxLanes])<<32 | uint64(pair[0][i%maxLanes]))
		}
	} else {
		step := 32 / int(n.Bits) * maxLanes
		for i := 0; i*step < len(planes); i++ {
			m.widen(src, planes[i*step:][:step], m.register(w, o, src, i), w.waveSize)
		}
	}
	if n.IsFloat() {
		m.applySigns(w, o, src, planes)
	}
}

func valueOf(n alu.Number, bits uint64) float64 {
	if n.IsFloat() {
		return alu.PlainFormat(n).Widen(bits & n.Ones())
	}
	return float64(n.Extend(bits))
}

// widen fills the planes of the items in the first n lanes of one register.
func (m *matrixProduct) widen(src int, planes []float64, reg *lanes, n int) {
	t := m.types[src]
	if simd.Widen(t, planes, reg, n) {
		return
	}
	for at := uint8(0); at < 32; at, planes = at+t.Bits, planes[maxLanes:] {
		switch plane := planes[:n]; {
		case src < 2 && m.bytes[src] != nil:
			values := m.bytes[src].Values()
			for lane, v := range reg[:n] {
				plane[lane] = values[uint8(v>>(at%32))]
			}
		case t.IsFloat():
			for lane, v := range reg[:n] {
				plane[lane] = valueOf(t, uint64(v>>(at%32)))
			}
		default:
			for lane, v := range reg[:n] {
				plane[lane] = float64(t.Extend(uint64(v >> (at % 32))))
			}
		}
	}
}

func (m *matrixProduct) applySigns(w *wave, o *op, src int, planes []float64) {
	n := m.types[src]
	even := choose(n == alu.F64 && w.gen.negatesByBLGP, o.Matrix.BLGP|o.Neg, o.Neg)
	odd, abs := choose(src < 2 && n.Bits == 16, o.NegHi, even), src == 2 && o.NegHi&4 != 0
	if (even|odd)>>src&1 == 0 && !abs {
		return
	}
	for i, x := range planes {
		x = choose(abs, math.Abs(x), x)
		planes[i] = choose(choose(i/maxLanes%2 == 0, even, odd)>>src&1 != 0, -x, x)
	}
}

// pack rounds a plane of sums into an item of the destination.
func (m *matrixProduct) pack(o *op, dst []lanes, item int, sums []float64) {
	d := m.result
	at := item * int(d.Bits)
	reg := &dst[at/32]
	if d == alu.F32 && simd.NarrowToSingles(reg, sums) {
		return
	}
	part, f := destination{shift: uint8(at % 32), width: min(d.Bits, 32), rest: keepRest}, alu.PlainFormat(d)
	for lane, sum := range sums {
		var v int64
		switch {
		case d.IsFloat():
			v = int64(f.Narrow(choose(sum != sum, math.Float64frombits(alu.DefaultNaN), sum)))
		case o.Clamp:
			v = d.Truncate(sum)
		default:
			v = int64(sum)
		}
		if reg[lane] = part.merge(reg[lane], v); d.Bits == 64 {
			dst[at/32+1][lane] = uint32(v >> 32)
		}
	}
}
