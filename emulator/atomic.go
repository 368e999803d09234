package emulator

import (
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// An atomicOp gives the value that an atomic leaves in memory.
type atomicOp struct {
	stems  string
	ints   func(n number, old, a, b int64) int64
	floats func(f *format, old, a, b float64) float64
}

var atomicOps = []atomicOp{
	{stems: "swap storexchg", ints: func(_ number, _, a, _ int64) int64 { return a }},
	{
		stems:  "cmpswap cmpstore",
		ints:   func(_ number, old, a, b int64) int64 { return choose(old == b, a, old) },
		floats: func(_ *format, old, a, b float64) float64 { return choose(old == b, a, old) },
	},
	{stems: "add pk_add", ints: func(_ number, old, a, _ int64) int64 { return old + a }, floats: atomicAdd},
	{stems: "sub", ints: func(_ number, old, a, _ int64) int64 { return old - a }},
	{stems: "rsub", ints: func(_ number, old, a, _ int64) int64 { return a - old }},
	{stems: "csub sub_clamp", ints: func(_ number, old, a, _ int64) int64 { return max(old-a, 0) }},
	{stems: "cond_sub", ints: func(_ number, old, a, _ int64) int64 { return choose(old >= a, old-a, old) }},
	{stems: "wrap", ints: func(_ number, old, a, b int64) int64 { return choose(old >= a, old-a, old+b) }},
	{stems: "inc", ints: func(n number, old, a, _ int64) int64 { return choose(n.less(old, a), old+1, 0) }},
	{stems: "dec", ints: func(n number, old, a, _ int64) int64 { return choose(old == 0 || n.less(a, old), a, old-1) }},
	{
		stems:  "min",
		ints:   func(n number, old, a, _ int64) int64 { return choose(n.less(a, old), a, old) },
		floats: func(f *format, old, a, _ float64) float64 { return f.minNum(old, a) },
	},
	{
		stems:  "max",
		ints:   func(n number, old, a, _ int64) int64 { return choose(n.less(old, a), a, old) },
		floats: func(f *format, old, a, _ float64) float64 { return f.maxNum(old, a) },
	},
	{stems: "and", ints: func(_ number, old, a, _ int64) int64 { return old & a }},
	{stems: "or", ints: func(_ number, old, a, _ int64) int64 { return old | a }},
	{stems: "xor", ints: func(_ number, old, a, _ int64) int64 { return old ^ a }},
	{stems: "mskor", ints: func(_ number, old, a, b int64) int64 { return old&^a | b }},
}

func atomicAdd(f *format, old, a, _ float64) float64 {
	switch sum := f.add(old, a); {
	case sum == sum:
		return sum
	case old != old || a != a:
		return quiet(choose(old != old, old, a))
	}
	return math.Float64frombits(defaultNaN)
}

// atomicStem drops from a mnemonic's words the type and those that all atomics may have.
func atomicStem(words []string) string {
	return strings.Join(slices.DeleteFunc(words[:len(words)-1], func(w string) bool { return w == "atomic" || w == "rtn" }), "_")
}

func (a *access) planAtomic(o *op, stem string, data, second isa.Operand) {
	i := slices.IndexFunc(atomicOps, func(op atomicOp) bool { return hasWord(op.stems, stem) })
	if i < 0 {
		raise(ErrUnsupported)
	}
	regs := (int(a.element.bits) + 31) / 32
	if o.Op.Format() != isa.DS { // one tuple holds both operands
		second = choose(int(data.N) > regs, isa.R(data.Reg+isa.Reg(regs), regs), isa.Operand{})
	}
	a.atomic, a.data = &atomicOps[i], [2]source{newSource(isa.R(data.Reg, regs)), newSource(second)}
	a.pieces = []piece{{size: 4 * regs}}
	o.run = (*wave).readModifyWrite
}

func (w *wave) readModifyWrite(o *op) {
	a := o.access
	size := a.pieces[0].size
	f := *plainFormat(a.element)
	if o.Op.Format() == isa.DS {
		f.flushIn, f.flushOut = w.mode.format(a.element).flushIn, w.mode.format(a.element).flushOut
	} else if w.gen.flushesAtomicAdd && a.element == f32 {
		f.flushIn, f.flushOut = true, true
	}
	w.eachAccess(o, func(uint) { w.modify(o, &f, a.locate(w, o, 0, size)) })
}

// modify applies the current lane's atomic to b, which is nil if the access is dropped.
func (w *wave) modify(o *op, f *format, b []byte) {
	a, old := o.access, readBits(b)
	writeBits(b, a.combine(f, old, a.data[0].bits(w, w.lane), a.data[1].bits(w, w.lane)))
	if dst := o.Dst[0]; dst.Kind == isa.Register {
		for i := range isa.Reg(a.pieces[0].size / 4) {
			w.vector(dst.Reg + i)[w.lane] = uint32(old >> (32 * i))
		}
	}
}

func (a *access) combine(f *format, old, x, y uint64) (r uint64) {
	n := a.element
	if !n.isFloat() {
		return uint64(a.atomic.ints(n, n.extend(old), n.extend(x), n.extend(y)))
	}
	for at := uint8(0); at < max(n.bits, 32); at += n.bits { // twice for packed halves
		r |= f.narrow(a.atomic.floats(f, f.widen(old>>at&n.ones()), f.widen(x>>at&n.ones()), f.widen(y>>at&n.ones()))) << at
	}
	return r
}
