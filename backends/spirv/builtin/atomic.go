package builtin

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var atomicRows = []row{
	{"barrier", "i", (*call).barrier, 0, spec.ScopeWorkgroup},
	{"work_group_barrier", "i|i", (*call).barrier, 0, spec.ScopeWorkgroup},
	{"sub_group_barrier", "i|i", (*call).barrier, 0, spec.ScopeSubgroup},
	{"mem_fence", "i", (*call).fence, 0, 0},
	{"read_mem_fence", "i", (*call).fence, 0, 0},
	{"write_mem_fence", "i", (*call).fence, 0, 0},
	{"atomic_work_item_fence", "iii", (*call).fence, 0, 0},

	{"atomic_init", "px", (*call).initialise, 0, 0},
	{"atomic_load*", "p|ii", (*call).atomic, spec.OpAtomicLoad, 0},
	{"atomic_store*", "px|ii", (*call).atomic, spec.OpAtomicStore, 1},
	{"atomic_exchange*", "pr|ii", (*call).atomic, spec.OpAtomicExchange, 1},
	{"atomic_flag_test_and_set*", "p|ii", (*call).atomic, spec.OpAtomicFlagTestAndSet, 0},
	{"atomic_flag_clear*", "p|ii", (*call).atomic, spec.OpAtomicFlagClear, 0},
	{"atomic_compare_exchange_*", "ppx|iii", (*call).compareExchange, 0, 0},
	{"atomic_fetch_*", "pr|ii", (*call).fetch, 0, 0},
	{"atomic_*", "p|rr", (*call).oldAtomic, 0, 0},
	{"atom_*", "p|rr", (*call).oldAtomic, 0, 0},
}

// OpenCL C's cl_mem_fence_flags, and how far the first two lie from their
// bits in SPIR-V's memory semantics.
const (
	localFence, globalFence, imageFence = 1, 2, 4
	fenceShift                          = 8
)

// translate maps a small number by a table, at run time if it must.
func (c *call) translate(x ir.Value, table ...uint64) ir.Value {
	x = c.resize(x, ir.I32)
	if n, ok := c.Uint(x); ok {
		c.require(n < uint64(len(table)))
		return c.Word(table[n])
	}
	result := c.Word(table[0])
	for i := 1; i < len(table); i++ {
		result = c.Select(c.Compare(ir.EQ, x, c.Word(uint64(i))), c.Word(table[i]), result)
	}
	return result
}

// scope translates argument i, a memory_scope, if there is one.
func (c *call) scope(i int, otherwise uint64) ir.Value {
	if i >= len(c.args) {
		return c.Word(otherwise)
	}
	return c.translate(c.args[i], spec.ScopeInvocation, spec.ScopeWorkgroup, spec.ScopeDevice, spec.ScopeCrossDevice, spec.ScopeSubgroup)
}

// order translates argument i, a memory_order, if there is one. Unless that is
// relaxed, it is applied to the given memory.
func (c *call) order(i int, memory uint64) ir.Value {
	if i >= len(c.args) {
		return c.Word(spec.MemorySemanticsSequentiallyConsistent | memory)
	}
	return c.translate(c.args[i], 0, spec.MemorySemanticsAcquire|memory, spec.MemorySemanticsAcquire|memory, spec.MemorySemanticsRelease|memory,
		spec.MemorySemanticsAcquireRelease|memory, spec.MemorySemanticsSequentiallyConsistent|memory)
}

// withFenceFlags adds the memory that the first argument's flags name to an order.
func (c *call) withFenceFlags(order ir.Value) ir.Value {
	var table [2 * imageFence]uint64
	for flags := range uint64(len(table)) {
		table[flags] = flags&(localFence|globalFence)<<fenceShift | pick[uint64](flags&imageFence != 0, spec.MemorySemanticsImageMemory, 0)
	}
	memory := c.translate(c.args[0], table[:]...)
	a, constantOrder := c.Uint(order)
	if b, ok := c.Uint(memory); ok && constantOrder {
		return c.Word(a | b)
	}
	return c.Binary(ir.OpOr, order, memory)
}

func (c *call) barrier() ir.Value {
	semantics := c.withFenceFlags(c.Word(spec.MemorySemanticsSequentiallyConsistent))
	return c.Do(spec.OpControlBarrier, ir.Void, c.Word(c.n), c.scope(1, c.n), semantics)
}

// fence has as its defaults the one scope and order that an OpenCL 1.2 device takes.
func (c *call) fence() ir.Value {
	return c.Do(spec.OpMemoryBarrier, ir.Void, c.scope(2, spec.ScopeWorkgroup), c.withFenceFlags(c.order(1, 0)))
}

func (c *call) initialise() ir.Value {
	return c.StoreTo(c.args[0], c.args[1], c.Module.AlignOf(c.Type(c.args[1])))
}

// atomic lowers OpenCL 2.0's form: an address, n values, an order and a scope.
func (c *call) atomic() ir.Value {
	if c.suffix != "" && c.suffix != "_explicit" {
		return c.unknown()
	}
	if c.op == spec.OpAtomicFlagTestAndSet {
		return c.fromBool(c.ordered(c.op, ir.I1, 0))
	}
	return c.ordered(c.op, c.result, int(c.n))
}

func (c *call) ordered(op spec.Op, t ir.Type, values int) ir.Value {
	operands := []ir.Value{c.args[0], c.scope(values+2, spec.ScopeDevice), c.order(values+1, machine.AllMemory)}
	return c.atomicOp(op, t, append(operands, c.args[1:1+values]...)...)
}

// atomicOp finds what the first operand points to from the others.
func (c *call) atomicOp(op spec.Op, t ir.Type, operands ...ir.Value) ir.Value {
	pointee := t
	switch op {
	case spec.OpAtomicFlagTestAndSet, spec.OpAtomicFlagClear:
		pointee = ir.I32
	case spec.OpAtomicStore:
		pointee = c.Type(operands[len(operands)-1])
	}
	takesFloat := op == spec.OpAtomicLoad || op == spec.OpAtomicStore || op == spec.OpAtomicExchange
	c.require(machine.IsStorable(c.Module, pointee) && !pointee.IsVector() && (pointee.IsInt() || takesFloat && pointee.IsFloat()))
	if scope, ok := c.Uint(operands[1]); ok && scope == spec.ScopeInvocation {
		operands[1] = c.Scope(ir.SingleThread)
	}
	if c.checkSemantics(operands[2], forbiddenOrders(op, 2)); pointee.Bits() < 32 {
		return c.narrowAtomic(op, pointee, operands)
	}
	if !pointee.IsFloat() {
		return c.Access(op, t, pointee, operands...)
	}
	word := ir.Int(pointee.Bits()) // OpenCL's atomics take only integers
	if op != spec.OpAtomicLoad {
		operands[3] = c.bitcast(operands[3], word)
	}
	if t == ir.Void {
		return c.Access(op, t, word, operands...)
	}
	return c.bitcast(c.Access(op, word, word, operands...), t)
}

var updates = [...]struct {
	name             string
	signed, unsigned spec.Op
	values           int
}{
	{"add", spec.OpAtomicIAdd, spec.OpAtomicIAdd, 1},
	{"sub", spec.OpAtomicISub, spec.OpAtomicISub, 1},
	{"and", spec.OpAtomicAnd, spec.OpAtomicAnd, 1},
	{"or", spec.OpAtomicOr, spec.OpAtomicOr, 1},
	{"xor", spec.OpAtomicXor, spec.OpAtomicXor, 1},
	{"min", spec.OpAtomicSMin, spec.OpAtomicUMin, 1},
	{"max", spec.OpAtomicSMax, spec.OpAtomicUMax, 1},
	{"xchg", spec.OpAtomicExchange, spec.OpAtomicExchange, 1},
	{"inc", spec.OpAtomicIIncrement, spec.OpAtomicIIncrement, 0},
	{"dec", spec.OpAtomicIDecrement, spec.OpAtomicIDecrement, 0},
	{"cmpxchg", spec.OpAtomicCompareExchange, spec.OpAtomicCompareExchange, 2},
}

func (c *call) update(name string) (op spec.Op, values int) {
	for _, u := range updates {
		if u.name == name {
			return pick(c.unsigned(0), u.unsigned, u.signed), u.values
		}
	}
	c.unknown()
	return 0, 0
}

func (c *call) fetch() ir.Value {
	op, values := c.update(strings.TrimSuffix(c.suffix, "_explicit"))
	c.require(values == 1)
	if !c.result.IsFloat() {
		return c.ordered(op, c.result, 1)
	}
	rmw, ok := floatUpdates.Lookup(op)
	c.require(ok)
	return c.Emit(c.access(rmw, c.result, c.scope(3, spec.ScopeDevice), c.order(2, machine.AllMemory)), c.args[0], c.args[1])
}

var floatUpdates = assoc.List[spec.Op, ir.RMW]{
	{spec.OpAtomicIAdd, ir.RMWFAdd}, {spec.OpAtomicISub, ir.RMWFSub}, {spec.OpAtomicSMin, ir.RMWFMin}, {spec.OpAtomicSMax, ir.RMWFMax},
}

// access returns the IR's atomicrmw for SPIR-V's operands, so that the legaliser can make
// a loop of it. What is not constant counts as the strongest.
func (c *call) access(rmw ir.RMW, t ir.Type, scope, semantics ir.Value) ir.Inst {
	in := ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(rmw), Type: t, Order: ir.SeqCst}
	in.SetAlign(c.Module.AlignOf(t))
	for _, s := range [...]ir.Scope{ir.Agent, ir.Workgroup, ir.Wavefront} {
		if c.Scope(s) == scope {
			in.Scope = s
		}
	}
	bits, isConstant := c.Uint(semantics)
	for order := ir.Monotonic; isConstant && order < ir.SeqCst; order++ {
		if own, _ := c.Uint(c.Semantics(order)); own&orders == bits&orders {
			in.Order = order
		}
	}
	return in
}

// narrowAtomic lowers an atomic instruction on fewer than 32 bits.
func (c *call) narrowAtomic(op spec.Op, t ir.Type, operands []ir.Value) ir.Value {
	address, last := operands[0], operands[len(operands)-1]
	in := c.access(machine.UpdateOf(op), t, operands[1], operands[2])
	switch op {
	case spec.OpAtomicLoad:
		in.Op = ir.OpLoad
		return c.Emit(in, address)
	case spec.OpAtomicStore:
		in.Op, in.Type = ir.OpStore, ir.Void
	case spec.OpAtomicIIncrement, spec.OpAtomicIDecrement:
		in.Sub, last = uint8(pick(op == spec.OpAtomicIIncrement, ir.RMWAdd, ir.RMWSub)), c.Const(t, 1)
	case spec.OpAtomicCompareExchange:
		in.Op, in.Type, in.Aux = ir.OpCmpXchg, c.Module.Types.Struct(t, ir.I1), uint64(c.access(0, t, operands[1], operands[3]).Order)
		return c.Emit(ir.Inst{Op: ir.OpExtractValue, Type: t}, c.Emit(in, address, last, operands[4]), c.Word(0))
	}
	return c.Emit(in, address, last)
}

// oldAtomic lowers OpenCL 1.2's form, which orders nothing.
func (c *call) oldAtomic() ir.Value {
	op, values := c.update(c.suffix)
	c.require(len(c.args) == 1+values)
	operands := []ir.Value{c.args[0], c.Word(spec.ScopeDevice), c.Word(0)}
	if values == 2 {
		return c.atomicOp(op, c.result, append(operands, c.Word(0), c.args[2], c.args[1])...)
	}
	return c.atomicOp(op, c.result, append(operands, c.args[1:]...)...)
}

func (c *call) compareExchange() ir.Value {
	if kind := strings.TrimSuffix(c.suffix, "_explicit"); kind != "strong" && kind != "weak" {
		return c.unknown()
	}
	t := ir.Int(c.Type(c.args[2]).Bits())
	c.require(!c.Type(c.args[2]).IsVector())
	desired := c.bitcast(c.args[2], t)
	align := c.Module.AlignOf(t)
	expected := c.LoadFrom(t, c.args[1], align)
	failure := c.order(4, machine.AllMemory)
	c.checkSemantics(failure, forbiddenOrders(spec.OpAtomicCompareExchange, 3))
	found := c.atomicOp(spec.OpAtomicCompareExchange, t, c.args[0], c.scope(5, spec.ScopeDevice), c.order(3, machine.AllMemory), failure, desired, expected)
	// Success may hand the expected value's memory to others, so only failure writes it.
	succeeded, failed, after := c.Compare(ir.EQ, found, expected), c.NewBlock(), c.NewBlock()
	c.CondBr(succeeded, after, failed)
	c.Block = failed
	c.StoreTo(c.args[1], found, align)
	c.Br(after)
	c.Block = after
	return c.fromBool(succeeded)
}
