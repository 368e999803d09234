package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A matrixProduct is the plan of an MFMA or WMMA instruction, which computes
// D = A·B + C for each of several blocks, in all lanes whatever the exec mask.
// A lane's registers hold a little-endian run of items.
type matrixProduct struct {
	size, depth, blocks int // D is size × size, and A is size × depth
	perLane             int // consecutive k's of A or B in one lane
	types               [3]alu.Number
	bytes               [2]*alu.ByteFormat // of A and B, if they are 8-bit floats
	keep                uint64             // the bits of an input that count
	// place returns where an element of C and D lies.
	place func(block, i, j int) (lane, item int)
}

func (p *program) planMatrix(o *op) {
	// The name is v_mfma_D_MxNxK[_Bb]_T, and some old ones have no _ before T.
	words := strings.Split(strings.TrimSuffix(o.Op.String(), "_gfx12"), "_")
	m := &matrixProduct{blocks: 1, keep: math.MaxUint64}
	_, err := fmt.Sscanf(words[3], "%dx%dx%d", &m.size, &m.size, &m.depth)
	input := strings.TrimLeft(words[len(words)-1], "0123456789x")
	if strings.HasSuffix(o.Op.String(), "xf32") {
		m.keep = ^uint64(1<<13 - 1)
	}
	t, knownInput := alu.ParseNumber(input)
	if input == "fp8" || input == "bf8" {
		t, knownInput = alu.Number{Kind: alu.Unsigned, Bits: 8}, true
		for i, name := range words[len(words)-2:] {
			m.bytes[i] = alu.ByteFormatOf(name, p.gen.fnuz)
		}
	}
	d, knownResult := alu.ParseNumber(words[2])
	if err != nil || !knownInput || !knownResult {
		fault.Raise(fault.ErrUnsupported)
	}
	m.types = [3]alu.Number{t, t, d}
	if strings.HasPrefix(input, "iu") {
		m.types[0].Kind, m.types[1].Kind = alu.Kind(o.Neg&1), alu.Kind(o.Neg>>1&1)
	}
	if words[1] == "mfma" {
		m.layOutMFMA(o)
	} else {
		m.layOutWMMA(o, p)
	}
	o.run = m.run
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

// element returns an item of a source, modified. A float64 holds any of them exactly.
func (m *matrixProduct) element(w *wave, o *op, src, lane, item int) float64 {
	n := m.types[src]
	if src < 2 && n != alu.F64 {
		lane = broadcast(o.Matrix, src, lane)
	}
	operand, at := o.Src[src], item*int(n.Bits)
	if operand.Kind == isa.Register && operand.Reg >= isa.V0 {
		operand = isa.R(operand.Reg+isa.Reg(at/32), (int(n.Bits)+31)/32)
	} else {
		at = 0
	}
	s := newSource(operand)
	v := n.Extend(s.bits(w, lane) >> (at % 32) & choose(src < 2, m.keep, math.MaxUint64))
	if src < 2 && m.bytes[src] != nil {
		return m.bytes[src].Widen(uint8(v))
	}
	if !n.IsFloat() {
		return float64(v)
	}
	x := alu.PlainFormat(n).Widen(uint64(v))
	negate := choose(n == alu.F64 && w.gen.negatesByBLGP, o.Matrix.BLGP|o.Neg, o.Neg)
	if src == 2 && o.NegHi&4 != 0 {
		x = math.Abs(x)
	} else if src < 2 && n.Bits == 16 && item%2 == 1 {
		negate = o.NegHi
	}
	return choose(negate>>src&1 != 0, -x, x)
}

// product returns the bits of an element of D. Hardware's order of summing is
// not documented. Here it is that of k, and only 32- and 64-bit inputs round
// after each step.
func (m *matrixProduct) product(w *wave, o *op, block, i, j int) int64 {
	d := m.types[2]
	f := alu.PlainFormat(d)
	lane, item := m.place(block, i, j)
	sum := m.element(w, o, 2, lane, item)
	for k := range m.depth {
		row := m.size * (block + m.blocks*(k/m.perLane))
		a, b := m.element(w, o, 0, row+i, k%m.perLane), m.element(w, o, 1, row+j, k%m.perLane)
		if m.types[0].Bits >= 32 {
			sum = f.Rounded(f.FMA(a, b, sum))
		} else {
			sum += a * b
		}
	}
	if d.IsFloat() {
		return int64(f.Narrow(choose(sum != sum, math.Float64frombits(alu.DefaultNaN), sum)))
	}
	return choose(o.Clamp, d.Truncate(sum), int64(sum))
}

func (m *matrixProduct) run(w *wave, o *op) {
	dst := w.v[o.Dst[0].Reg-isa.V0:][:o.Dst[0].N]
	results := slices.Clone(dst)
	width := m.types[2].Bits
	for n := range m.blocks * m.size * m.size {
		block, i, j := n/m.size/m.size, n/m.size%m.size, n%m.size
		lane, item := m.place(block, i, j)
		v, at := m.product(w, o, block, i, j), item*int(width)
		part := destination{shift: uint8(at % 32), width: min(width, 32), rest: keepRest}
		results[at/32][lane] = part.merge(results[at/32][lane], v)
		if width == 64 {
			results[at/32+1][lane] = uint32(v >> 32)
		}
	}
	copy(dst, results)
}
