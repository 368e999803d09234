package randkernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"
)

// Hardware sums a matrix product in an order of its own. So that every order gives one result,
// float factors are whole numbers of at most largestFactor, and accumulators stay whole and small.
const largestFactor = 3

// A product is a matrix intrinsic.
type product struct {
	name        string // after "amdgcn."
	factor      typ    // a lane's elements of A or of B
	passed      typ    // as which the intrinsic takes them
	accumulator typ
}

func mfma(name string, factor, passed typ, results int) product {
	result := map[string]typ{"f32": f32, "f64": f64, "i32": i32}[name[:3]]
	return product{"mfma." + name, factor, passed, result.times(results)}
}

var (
	half4, half8, brain4, brain8 = f16.times(4), f16.times(8), bf16.times(4), bf16.times(8)

	cdnaProducts = []product{
		mfma("f32.32x32x8f16", half4, half4, 16), mfma("f32.16x16x16f16", half4, half4, 4),
		mfma("f32.32x32x4f16", half4, half4, 32), mfma("f32.4x4x4f16", half4, half4, 4),
		mfma("f32.32x32x8bf16.1k", brain4, i16.times(4), 16), mfma("f32.16x16x16bf16.1k", brain4, i16.times(4), 4),
		mfma("f32.32x32x2f32", f32, f32, 16), mfma("f32.16x16x4f32", f32, f32, 4), mfma("f32.4x4x1f32", f32, f32, 4),
		mfma("f64.16x16x4f64", f64, f64, 4), mfma("i32.16x16x4i8", i8.times(4), i32, 16),
	}
	cdna2Products = []product{mfma("i32.32x32x8i8", i8.times(4), i32, 16), mfma("i32.16x16x16i8", i8.times(4), i32, 4)}
	cdna3Products = []product{mfma("i32.32x32x16.i8", i8.times(8), i64, 16), mfma("i32.16x16x32.i8", i8.times(8), i64, 4)}
	cdna4Products = []product{
		mfma("f32.32x32x16.f16", half8, half8, 16), mfma("f32.16x16x32.f16", half8, half8, 4),
		mfma("f32.32x32x16.bf16", brain8, brain8, 16), mfma("f32.16x16x32.bf16", brain8, brain8, 4),
		mfma("i32.32x32x32.i8", i8.times(16), i32.times(4), 16), mfma("i32.16x16x64.i8", i8.times(16), i32.times(4), 4),
	}
)

// cdna5Products take more operands than RDNA's, and deeper factors.
var cdna5Products = []product{
	{"wmma.f32.16x16x32.f16.v8f32.v16f16", f16.times(16), f16.times(16), f32.times(8)},
	{"wmma.f32.16x16x32.bf16.v8f32.v16bf16", bf16.times(16), bf16.times(16), f32.times(8)},
	{"wmma.f32.16x16x4.f32.v8f32.v2f32", f32.times(2), f32.times(2), f32.times(8)},
	{"wmma.i32.16x16x64.iu8.v8i32.v8i32", i8.times(32), i32.times(8), i32.times(8)},
}

// wmmas lists the products of 16×16 matrices in which a lane holds that many elements of a factor.
func (m *machine) wmmas(elements int) []product {
	wmma := func(input string, factor, passed, result typ) product {
		sums := result.times(16 * 16 / m.waveSize)
		return product{fmt.Sprintf("wmma.%s.16x16x16.%s.%s.%s", result.suffix(), input, sums.suffix(), passed.suffix()), factor, passed, sums}
	}
	words := i32
	if elements > 4 {
		words = i32.times(elements / 4)
	}
	return []product{
		wmma("f16", f16.times(elements), f16.times(elements), f32),
		wmma("bf16", bf16.times(elements), i16.times(elements), f32),
		wmma("iu8", i8.times(elements), words, i32),
	}
}

func (m *machine) is(prefix string) bool { return strings.HasPrefix(m.target, prefix) }

// repeatsFactors reports whether every 16 lanes must hold the same factors.
func (m *machine) repeatsFactors() bool { return m.is("gfx11") }

func (m *machine) products() []product {
	switch {
	case m.is("gfx908"):
		isLater := func(p product) bool { return strings.HasSuffix(p.name, ".1k") || p.factor == f64 }
		return slices.DeleteFunc(slices.Concat(cdnaProducts, cdna2Products), isLater)
	case m.is("gfx90a"):
		return slices.Concat(cdnaProducts, cdna2Products)
	case m.is("gfx950"):
		return slices.Concat(cdnaProducts, cdna3Products, cdna4Products, cdna4Products)
	case m.cdna:
		return slices.Concat(cdnaProducts, cdna3Products)
	case m.repeatsFactors():
		return m.wmmas(16)
	case m.is("gfx125"):
		return cdna5Products
	case m.is("gfx12"):
		return m.wmmas(16 * 16 / m.waveSize)
	}
	return nil
}

// A tile is the variables of one kind of product. Loops carry them all, so a factor that is
// loaded after its last use is a prefetch for the next trip.
type tile struct {
	*generator
	product
	held    typ // the type of the factors, which may have the elements of several products
	factors []*variable
	source  *variable    // a table of factors in global memory
	stage   sharedMemory // with room for a factor of each work-item
	row     *variable    // what addresses may depend on
}

const sourceSize = 1024

// newTiles returns the steps that main loops may take with one or two tiles.
func (g *generator) newTiles() (steps []func()) {
	products := g.machine.products()
	if products == nil {
		return nil
	}
	for range pick(g, 1, 1, 2) {
		t := g.newTile(pick(g, products...))
		steps = append(steps, t.multiplyAll, t.multiply, t.multiply, t.fetch)
		steps = append(steps, some(g, 60, []func(){
			t.multiplyAll, t.multiply, t.fetch, t.put, t.get, t.get, t.rearrange, t.feedBack, g.rescale, g.readAccumulator,
		})...)
	}
	return steps
}

func (g *generator) newTile(p product) *tile {
	t := &tile{generator: g, product: p, held: p.factor.times(max(p.factor.lanes, 2)), row: g.item}
	if t.held.totalBits() < 256 && g.chance(50) {
		t.held.lanes *= 2
	}
	if g.machine.repeatsFactors() {
		t.row = g.mask(g.item, 15)
	}
	t.source, t.stage = &variable{pointerTo(globalSpace), fmt.Sprint("@factors", g.id())}, g.newSharedMemory(g.groupSize*t.size())
	g.define(t.source.initial[1:], fmt.Sprintf("%s = %saddrspace(1) global %s, align 16", t.source.initial, pick(g, "", "internal "), t.sourceText()))
	for range pick(g, 2, 2, 4, 8) {
		g.newVariable(&t.factors, t.fromSource())
	}
	t.share(t.factors[0])
	registers := pick(g, 16, 16, 32, 64, 128, 256)
	count := min(max(registers/p.accumulator.lanes, 1), 32)
	if g.machine.is("gfx125") && g.chance(10) {
		count += 32 * (1 + g.IntN(3)) // for the other banks of 256 VGPRs
	}
	for range count {
		g.newVariable(&g.accumulators, pick(g, splat(p.accumulator, 0), splat(p.accumulator, 0), g.smallWholes(p.accumulator)))
	}
	return t
}

func (t *tile) size() int { return t.held.totalBits() / 8 }

func (t *tile) sourceText() string {
	var data []byte
	for len(data) < sourceSize {
		x, bits := float64(t.IntN(2*largestFactor+1)-largestFactor), t.Uint64()
		switch t.factor.element() {
		case f16:
			bits = uint64(float16.Fromfloat32(float32(x)))
		case bf16:
			bits = uint64(math.Float32bits(float32(x)) >> 16)
		case f32:
			bits = uint64(math.Float32bits(float32(x)))
		case f64:
			bits = math.Float64bits(x)
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.factor.bits/8]
	}
	var words []string
	for word := range slices.Chunk(data, 8) {
		words = append(words, fmt.Sprint("i64 ", int64(binary.LittleEndian.Uint64(word))))
	}
	return fmt.Sprintf("[%d x i64] [%s]", len(words), strings.Join(words, ", "))
}

// smallWholes returns a constant whose elements are whole numbers, at times all the same.
func (g *generator) smallWholes(t typ) *variable {
	if g.chance(50) {
		return splat(t, g.Int64N(9)-4)
	}
	return &variable{t, t.literal(func() string { return splat(t.element(), g.Int64N(65)-32).initial })}
}

// slot returns the offset of one of the first n factors in a table, or of one a few trips further on.
func (t *tile) slot(n int, moves bool) *variable {
	index := t.guard(i32, "add #0, $1", t.guard(i32, "mul #0, $1", t.row, splat(i32, 2*t.Int64N(8)+1)), pick(t.generator, t.fixed[0], splat(i32, t.Int64N(64))))
	index = t.mask(index, n-1)
	if moves && t.trip != nil {
		index = t.guard(i32, "add "+pick(t.generator, "", "nuw nsw ")+"#0, $1", index, t.trip)
	}
	return t.guard(i32, "mul "+pick(t.generator, "", "nsw ")+"#0, $1", index, splat(i32, int64(t.size())))
}

// read loads a factor whole, or gathers its elements from that many bytes apart.
func (t *tile) read(p *variable, stride int) *variable {
	align := min(t.size(), 16)
	if t.chance(25) {
		return t.gather(run{p, t.held, stride, align}, nil)
	}
	return t.emit(t.held, fmt.Sprintf("load %s, #0, align %d", t.held, align), p)
}

func (t *tile) fromSource() *variable {
	offset := t.slot(sourceSize/2/t.size(), true)
	if t.size() <= 16 && t.chance(40) {
		words := i32
		if t.size() > 4 {
			words = i32.times(t.size() / 4)
		}
		return t.cast("bitcast", t.bufferLoad(words, t.resource(t.source, sourceSize), offset, splat(i32, 0)), t.held)
	}
	return t.read(t.offset(t.source, offset), t.held.bits/8*pick(t.generator, 1, 1, 2, 4))
}

func (t *tile) anyFactor() *variable { return pick(t.generator, t.factors...) }

func (t *tile) fetch() { t.assign(t.anyFactor(), t.fromSource()) }

func (t *tile) put() { t.share(t.anyFactor()) }

// share writes each work-item's factor to LDS, once all have read what was there.
func (t *tile) share(factor *variable) {
	p := t.offset(t.stage.base, t.guard(i32, "mul #0, $1", t.item, splat(i32, int64(t.size()))))
	t.write(t.stage, func() {
		if t.chance(20) {
			t.scatter(run{p, t.held, t.held.bits / 8, min(t.size(), 16)}, factor, nil)
		} else {
			t.effect(void, fmt.Sprintf("store #0, #1, align %d", min(t.size(), 16)), factor, p)
		}
	})
}

// get reads other work-items' factors, at times transposed.
func (t *tile) get() {
	p := t.offset(t.stage.base, t.slot(t.groupSize/2, false))
	t.using(t.stage, func() { t.assign(t.anyFactor(), t.read(p, pick(t.generator, t.size(), t.held.bits/8))) })
}

func (t *tile) rearrange() {
	x, y := t.anyFactor(), t.anyFactor()
	switch n := t.IntN(4); {
	case n == 0 && isFloat(t.held):
		x = t.emit(t.held, "fneg #0", x)
	case n == 1:
		x = t.emit(t.held, "select #0, #1, #2", t.guard(i1, "icmp ne #0, 0", t.mask(pick(t.generator, t.row, t.fixed[1]), 5)), x, y)
	default:
		x = pick(t.generator, t.shuffleOf, t.regularShuffleOf)(x, y, t.held)
	}
	t.assign(t.anyFactor(), x)
}

// feedBack makes a factor of an accumulator, as attention does with its scores.
func (t *tile) feedBack() {
	sums := t.anyAccumulator()
	x := t.regularShuffleOf(sums, t.anyAccumulator(), sums.typ.times(t.held.lanes))
	if isFloat(x.typ) {
		x = t.intrinsic("maximum", t.intrinsic("minimum", x, splat(x.typ, largestFactor)), splat(x.typ, -largestFactor))
	}
	if x = t.convertElements(x, t.held); t.machine.repeatsFactors() || t.chance(25) {
		t.share(x)
		t.get()
		return
	}
	t.assign(t.anyFactor(), x)
}

func (t *tile) ownAccumulators() []*variable {
	return slices.DeleteFunc(slices.Clone(t.accumulators), func(v *variable) bool { return v.typ != t.accumulator })
}

func (t *tile) anyAccumulator() *variable { return pick(t.generator, t.ownAccumulators()...) }

// input returns what one product takes of a factor.
func (t *tile) input() *variable {
	x := t.anyFactor()
	if t.factor.lanes == 0 {
		return t.extract(x, t.IntN(t.held.lanes))
	}
	if t.held != t.factor {
		first := t.IntN(2) * t.factor.lanes
		x = t.shuffleBy(x, x, t.factor, func(i int) int { return first + i })
	}
	if x.typ != t.passed {
		x = t.cast("bitcast", x, t.passed)
	}
	return x
}

func (t *tile) multiplyInto(result, a, b, addend *variable) {
	args, no := []*variable{a, b, addend}, splat(i1, 0)
	switch {
	case t.machine.is("gfx125") && isInt(t.factor):
		args = []*variable{splat(i1, t.Int64N(2)), a, splat(i1, t.Int64N(2)), b, addend, no, no, no} // signs, and no reuse or clamp
	case t.machine.is("gfx125"):
		args = []*variable{no, a, no, b, splat(i16, 0), addend, no, no} // no negation or reuse
	case t.machine.cdna:
		args = append(args, splat(i32, 0), splat(i32, 0), splat(i32, 0)) // no broadcasts
	case isInt(t.factor):
		args = []*variable{splat(i1, t.Int64N(2)), a, splat(i1, t.Int64N(2)), b, addend, no} // signs, and no clamp
	}
	t.assign(result, t.emit(t.accumulator, t.declare(t.accumulator.String(), "amdgcn."+t.name, args...), args...))
}

func (t *tile) multiply() {
	sums := t.anyAccumulator()
	addend := pick(t.generator, sums, sums, sums, sums, t.anyAccumulator(), splat(t.accumulator, 0), t.smallWholes(t.accumulator))
	for range 1 + t.IntN(3) {
		t.multiplyInto(sums, t.input(), t.input(), addend)
		addend = sums
	}
}

// multiplyAll is a step of a GEMM.
func (t *tile) multiplyAll() {
	a, b := []*variable{t.input(), t.input()}, []*variable{t.input(), t.input(), t.input()}
	for i, sums := range t.ownAccumulators() {
		t.multiplyInto(sums, a[i%len(a)], b[i%len(b)], sums)
	}
}

// rescale changes an accumulator between products, each lane in its own way. It grows by little.
func (g *generator) rescale() {
	if len(g.accumulators) == 0 {
		return
	}
	sums := pick(g, g.accumulators...)
	e, bits := sums.typ.element(), g.leaf(i32)
	number := func(x *variable) *variable {
		if isFloat(e) {
			return g.guard(e, "sitofp #0 to "+e.String(), x)
		}
		return x
	}
	add, mul := "add", "mul"
	if isFloat(e) {
		add, mul = "fadd", "fmul"
	}
	sign := number(g.guard(i32, "sub #0, $1", g.mask(bits, 2), splat(i32, 1)))
	small := number(g.mask(bits, 31))
	switch g.IntN(5) {
	case 0:
		g.assign(sums, g.binary(mul, sums, g.broadcast(sign, sums.typ)))
	case 1:
		g.assign(sums, g.binary(add, sums, pick(g, g.broadcast(small, sums.typ), g.smallWholes(sums.typ))))
	case 2:
		g.assign(sums, g.insertAt(sums, small, g.IntN(sums.typ.lanes)))
	default: // an element at a time, as Triton writes it
		elements, biased := make([]*variable, sums.typ.lanes), g.chance(30)
		for i := range elements {
			if elements[i] = g.binary(mul, g.extract(sums, i), sign); biased {
				elements[i] = g.binary(add, elements[i], small)
			}
		}
		g.assign(sums, g.vectorOf(elements, nil))
	}
}

func (g *generator) readAccumulator() {
	if len(g.accumulators) > 0 {
		sums := pick(g, g.accumulators...)
		g.mixIn(g.extract(sums, g.IntN(sums.typ.lanes)))
	}
}
