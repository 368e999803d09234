package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Images and buffers have hundreds of intrinsics, each one machine
// instruction. They stay plain calls until here, where their names are parsed,
// and leave as ir.AMDRead or ir.AMDWrite.

// hardwareCall is such a call, with its arguments still to be taken.
type hardwareCall struct {
	*lowerer
	v    value
	name string // in full
	args []value

	op        isa.Op
	mods      isa.Mods
	src       [4]value
	m0        value // where a load into LDS goes, or which workgroups share a load
	flags     ir.Flags
	hasEffect bool // though the instruction only loads

	hasOneOffset bool // the call has no argument for a buffer's scalar offset
}

// lowerHardware lowers v if it calls such a function.
func (l *lowerer) lowerHardware(v value, name string, args []value) bool {
	c := hardwareCall{lowerer: l, v: v, name: name, args: args}
	rest, ok := strings.CutPrefix(name, "llvm.amdgcn.")
	if !ok {
		return false
	}
	switch family, variant, _ := strings.Cut(rest, "."); family {
	case "image":
		c.image(variant)
	case "raw", "struct":
		c.mods.IdxEn = family == "struct"
		c.buffer(strings.TrimPrefix(variant, "ptr."))
	case "s":
		c.scalarBuffer(variant)
	default:
		return false
	}
	return true
}

func (c *hardwareCall) require(ok bool) {
	if !ok {
		c.refuseIntrinsic(c.name)
	}
}

func (c *hardwareCall) choose(op isa.Op) {
	c.require(op != isa.Invalid)
	if c.op = op; !c.target.Supports(op) {
		c.fail("%s has no instruction for %s, and @%s uses it", c.target.Name, c.name, c.Origin(c.v).Name)
	}
}

func (c *hardwareCall) next() value {
	if len(c.args) == 0 {
		c.fail("%s needs more arguments", c.name)
	}
	arg := c.args[0]
	c.args = c.args[1:]
	return arg
}

func (c *hardwareCall) constant() uint32 {
	n, ok := c.Uint(c.next())
	if !ok {
		c.fail("%s needs a constant where it has a variable", c.name)
	}
	return uint32(n)
}

// sized takes an argument that must fill n registers.
func (c *hardwareCall) sized(n int) value {
	arg := c.next()
	if t := c.Type(arg); t.Kind() > ir.KindPtr || t == ir.I1 || c.registersFor(t) != n {
		c.fail("an operand of %s must take %d registers on %s in wave%d", c.name, n, c.target.Name, c.target.WaveSize())
	}
	return c.asOperand(arg)
}

func (c *hardwareCall) registersFor(t ir.Type) int { return (c.Module.BitsOf(t) + 31) / 32 }

// source takes the instruction's source i, which has the size that its table row says.
func (c *hardwareCall) source(i int) { c.src[i] = c.sized(c.op.Info().Src[i].Regs(c.target.Wave64)) }

// instruction returns the call as far as it is parsed, with a result of type t.
func (c *hardwareCall) instruction(t ir.Type) (ir.Inst, []value) {
	if len(c.args) > 0 {
		c.fail("%s has too many arguments", c.name)
	}
	id, call := ir.AMDRead, *c.Inst(c.v)
	if c.op.Is(isa.Store|isa.Atomic|isa.Prefetch|isa.Async) || c.hasEffect || call.Has(ir.Volatile) || call.Order != ir.NotAtomic {
		id = ir.AMDWrite
	}
	fp := c.plan.Of(c.Func)
	mods := slices.Index(fp.Mods, c.mods)
	if mods < 0 {
		mods, fp.Mods = len(fp.Mods), append(fp.Mods, c.mods)
	}
	operands := []value{c.i32(int(c.op)), c.i32(mods)}
	for _, x := range c.src[:c.op.Info().NumSrc] {
		operands = append(operands, pick(x == ir.None, c.Undef(ir.I32), x))
	}
	if c.m0 != ir.None {
		operands = append(operands, c.m0)
	}
	flags := c.flags | call.Flags&(ir.Volatile|ir.NonTemporal|ir.LoadScope)
	return ir.Inst{Op: ir.OpIntrinsic, Type: t, Aux: uint64(id), Flags: flags, Order: call.Order, Scope: call.Scope}, operands
}

// finish emits the instruction, whose result must fill n registers.
func (c *hardwareCall) finish(n int) {
	t := c.Type(c.v)
	if t.Kind() > ir.KindPtr || t == ir.I1 || t != ir.Void && c.registersFor(t) != n || t == ir.Void && n != 0 {
		c.fail("the result of %s must take %d registers on %s in wave%d", c.name, n, c.target.Name, c.target.WaveSize())
	}
	in, operands := c.instruction(t)
	c.emitWithOperands(c.v, in, operands)
}

// cachePolicy takes the last argument of a buffer or image access.
func (c *hardwareCall) cachePolicy() {
	const volatile, sc1 = 1 << 31, 1 << 4
	bits := c.constant()
	if bits&volatile != 0 {
		c.Inst(c.v).Flags |= ir.Volatile
	}
	// The bit for swizzled buffers only stops LLVM from merging accesses, as wavec never does.
	known, swizzled := uint32(isa.GLC|isa.SLC), uint32(1<<3)
	switch has := c.target.Has; {
	case has(feature.ScopedCachePolicy):
		known, swizzled = uint32(isa.THMask|isa.ScopeMask|pick(has(feature.Clusters), isa.NonVolatile, 0)), 1<<6
	case has(feature.DLC):
		known |= uint32(isa.DLC)
	case has(feature.SC1) && bits&sc1 != 0:
		bits, c.mods.Cache = bits&^sc1, isa.SC1
	}
	c.mods.Cache |= isa.Cache(bits & known)
	if c.op.Is(isa.Atomic) {
		c.mods.Cache &^= 1 // the encoder sets it if there is a result
	}
	if unknown := bits &^ (known | swizzled | volatile); unknown != 0 {
		c.fail("%s has no cache policy %#x, which %s asks for", c.target.Name, unknown, c.name)
	}
	if c.hasReservedPolicy() {
		c.fail("%s cannot have the cache policy %#x on %s", c.name, bits, c.target.Name)
	}
}

func (c *hardwareCall) hasReservedPolicy() bool {
	switch cache, hint := c.mods.Cache, c.mods.Cache&isa.THMask; {
	case !c.target.Has(feature.ScopedCachePolicy):
		return c.target.Has(feature.ReservedAtomicDLC) && c.op.Is(isa.Atomic) && cache&isa.DLC != 0
	case c.op.Is(isa.Atomic):
		return hint > 2 || hint != 0 && cache&isa.ScopeMask == isa.ScopeSystem
	default:
		return c.op.Is(isa.Load|isa.Prefetch) && hint == isa.THMask
	}
}
