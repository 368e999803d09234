package engine

import (
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// An atomicOp gives the value that an atomic leaves in memory.
type atomicOp struct {
	stems  string
	ints   func(n alu.Number, old, a, b int64) int64
	floats func(f *alu.Format, old, a, b float64) float64
}

var atomicOps = []atomicOp{
	{stems: "swap storexchg", ints: func(_ alu.Number, _, a, _ int64) int64 { return a }},
	{
		stems:  "cmpswap cmpstore",
		ints:   func(_ alu.Number, old, a, b int64) int64 { return choose(old == b, a, old) },
		floats: func(_ *alu.Format, old, a, b float64) float64 { return choose(old == b, a, old) },
	},
	{stems: "add pk_add", ints: func(_ alu.Number, old, a, _ int64) int64 { return old + a }, floats: atomicAdd},
	{stems: "sub", ints: func(_ alu.Number, old, a, _ int64) int64 { return old - a }},
	{stems: "rsub", ints: func(_ alu.Number, old, a, _ int64) int64 { return a - old }},
	{stems: "csub sub_clamp", ints: func(_ alu.Number, old, a, _ int64) int64 { return max(old-a, 0) }},
	{stems: "cond_sub", ints: func(_ alu.Number, old, a, _ int64) int64 { return choose(old >= a, old-a, old) }},
	{stems: "wrap", ints: func(_ alu.Number, old, a, b int64) int64 { return choose(old >= a, old-a, old+b) }},
	{stems: "inc", ints: func(n alu.Number, old, a, _ int64) int64 { return choose(n.Less(old, a), old+1, 0) }},
	{stems: "dec", ints: func(n alu.Number, old, a, _ int64) int64 { return choose(old == 0 || n.Less(a, old), a, old-1) }},
	{
		stems:  "min",
		ints:   func(n alu.Number, old, a, _ int64) int64 { return choose(n.Less(a, old), a, old) },
		floats: func(f *alu.Format, old, a, _ float64) float64 { return f.MinNum(old, a) },
	},
	{
		stems:  "max",
		ints:   func(n alu.Number, old, a, _ int64) int64 { return choose(n.Less(old, a), a, old) },
		floats: func(f *alu.Format, old, a, _ float64) float64 { return f.MaxNum(old, a) },
	},
	{stems: "and", ints: func(_ alu.Number, old, a, _ int64) int64 { return old & a }},
	{stems: "or", ints: func(_ alu.Number, old, a, _ int64) int64 { return old | a }},
	{stems: "xor", ints: func(_ alu.Number, old, a, _ int64) int64 { return old ^ a }},
	{stems: "barrier_arrive", ints: func(_ alu.Number, old, a, _ int64) int64 { return int64(arriveAt(uint64(old), uint32(a))) }},
	{stems: "mskor", ints: func(_ alu.Number, old, a, b int64) int64 { return old&^a | b }},
}

func atomicAdd(f *alu.Format, old, a, _ float64) float64 {
	switch sum := f.Add(old, a); {
	case sum == sum:
		return sum
	case old != old || a != a:
		return alu.Quiet(choose(old != old, old, a))
	}
	return math.Float64frombits(alu.DefaultNaN)
}

// atomicStem drops from a mnemonic's words the type and those that all atomics may have.
func atomicStem(words []string) string {
	return strings.Join(slices.DeleteFunc(words[:len(words)-1], func(w string) bool { return w == "atomic" || w == "rtn" }), "_")
}

func (a *access) planAtomic(o *op, stem string, data, second isa.Operand) {
	i := slices.IndexFunc(atomicOps, func(op atomicOp) bool { return alu.HasWord(op.stems, stem) })
	if i < 0 {
		fault.Raise(fault.ErrUnsupported)
	}
	regs := (int(a.element.Bits) + 31) / 32
	if o.Op.Format() != isa.DS { // one tuple holds both operands
		second = choose(int(data.N) > regs, isa.R(data.Reg+isa.Reg(regs), regs), isa.Operand{})
	}
	a.atomic, a.data = &atomicOps[i], [2]source{newSource(isa.R(data.Reg, regs)), newSource(second)}
	a.pieces = []piece{{skip: wholeSkip(o), size: 4 * regs}}
	o.run = (*wave).readModifyWrite
}

func (w *wave) readModifyWrite(o *op) { w.eachWindow(o, (*wave).modify) }

// modify applies an atomic in each lane of the window, one after another.
func (w *wave) modify(o *op, win *window, _ *piece) {
	a := o.access
	var base uint64
	if win.view != nil {
		base = win.view.Addr
	}
	if win.space != nowhere {
		w.willUpdate(o, win)
	}
	if win.space == globalSpace && (w.isTwin() || w.checks != nil && w.checks.twin != nil) {
		if w.digestOperands(o, win); w.isTwin() {
			w.copyResult(o, win)
			return
		}
	}
	if w.modifiesWords(o, win, base) {
		w.didUpdate(win)
		return
	}
	f := &w.bench.formats[0]
	*f = w.atomicFormat(o)
	for lane := range simd.Each(win.Lanes) {
		w.lane = int(lane)
		if addr := base + win.Offset(lane); win.space != nowhere && addr&uint64(win.Size-1) != 0 {
			fault.Raisef("misaligned atomic of %d bytes at %#x", win.Size, addr)
		}
		b, x, y := win.bytes(lane), a.data[0].bits(w, w.lane), a.data[1].bits(w, w.lane)
		old := memory.ReadBits(b)
		if win.view == nil || !win.view.Shared {
			memory.WriteBits(b, a.combine(f, old, x, y))
		} else {
			for !memory.Swap(b, old, a.combine(f, old, x, y)) {
				old = memory.ReadBits(b)
			}
		}
		if dst := &o.Dst[0]; dst.Kind == isa.Register {
			for i := range isa.Reg(win.Size / 4) {
				w.vector(dst.Reg + i)[lane] = uint32(old >> (32 * i))
			}
		}
	}
	w.didUpdate(win)
}

// modifiesWords is the same for the commonest atomics: those of one aligned 32-bit integer, in memory that is not shared.
func (w *wave) modifiesWords(o *op, win *window, base uint64) bool {
	a, n := o.access, o.access.element
	if n.Bits != 32 || n.IsFloat() || a.data[1].from != fromConstant || win.space == nowhere || win.view != nil && win.view.Shared {
		return false
	}
	misaligned := uint32(base + win.Start)
	for lane := range simd.Each(win.Lanes) {
		misaligned |= win.At[lane]
	}
	if misaligned%4 != 0 {
		return false
	}
	operands, olds, data := w.vector(a.data[0].reg), &w.bench.spare, win.data[win.Start:]
	if o.Dst[0].Kind == isa.Register {
		olds = w.vector(o.Dst[0].Reg)
	}
	for lane := range simd.Each(win.Lanes) {
		word := data[win.At[lane]:][:4]
		old := le.Uint32(word)
		le.PutUint32(word, uint32(a.atomic.ints(n, n.Extend(uint64(old)), n.Extend(uint64(operands[lane])), 0)))
		olds[lane] = old
	}
	return true
}

// atomicFormat returns how an atomic of floats treats denormals.
func (w *wave) atomicFormat(o *op) alu.Format {
	n := o.access.element
	f := *alu.PlainFormat(n)
	if o.Op.Format() == isa.DS {
		f.FlushIn, f.FlushOut = w.mode.Format(n).FlushIn, w.mode.Format(n).FlushOut
	} else if w.gen.flushesAtomicAdd && n == alu.F32 {
		f.FlushIn, f.FlushOut = true, true
	}
	return f
}

func (a *access) combine(f *alu.Format, old, x, y uint64) (r uint64) {
	n := a.element
	if !n.IsFloat() {
		return uint64(a.atomic.ints(n, n.Extend(old), n.Extend(x), n.Extend(y)))
	}
	for at := uint8(0); at < max(n.Bits, 32); at += n.Bits { // twice for packed halves
		r |= f.Narrow(a.atomic.floats(f, f.Widen(old>>at&n.Ones()), f.Widen(x>>at&n.Ones()), f.Widen(y>>at&n.Ones()))) << at
	}
	return r
}
