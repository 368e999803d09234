package front

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// AMDGPU's address spaces, as far as upgrades depend on them.
const (
	flatSpace    = 0
	localSpace   = 3
	privateSpace = 5
)

// A Builtin is an llvm.* function whose calls do not stay OpCalls.
type Builtin struct {
	ID      ir.Intrinsic
	Dropped bool // its calls say nothing that wavec keeps
	rmw     ir.RMW
	// upgrade emits the modern form, or returns None if the call has that
	// form already or is malformed.
	upgrade func(bi *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value
	// exact is set if the name takes no type suffixes.
	exact bool
}

// upgrades lists the intrinsics whose name or form has changed, as LLVM's AutoUpgrade does.
var upgrades = [...]struct {
	name string
	Builtin
}{
	{"dbg.declare", Builtin{Dropped: true}},
	{"dbg.value", Builtin{Dropped: true}},
	{"dbg.addr", Builtin{Dropped: true}},
	{"dbg.assign", Builtin{Dropped: true}},
	{"dbg.label", Builtin{Dropped: true}},
	{"experimental.noalias.scope.decl", Builtin{Dropped: true}},
	{"var.annotation", Builtin{Dropped: true}},

	{"lifetime.start", Builtin{ID: ir.LifetimeStart, upgrade: dropSize}},
	{"lifetime.end", Builtin{ID: ir.LifetimeEnd, upgrade: dropSize}},
	{"memcpy", Builtin{ID: ir.Memcpy, upgrade: moveAlignment}},
	{"memmove", Builtin{ID: ir.Memmove, upgrade: moveAlignment}},
	{"memset", Builtin{ID: ir.Memset, upgrade: moveAlignment}},
	{"objectsize", Builtin{ID: ir.Objectsize, upgrade: padObjectsize}},
	{"expect.with.probability", Builtin{ID: ir.Expect, upgrade: dropProbability}},
	{"invariant.group.barrier", Builtin{ID: ir.LaunderInvariantGroup}},
	{"returnaddress", Builtin{ID: ir.Returnaddress}}, // which LLVM 23 gives a suffix
	{"read_volatile_register", Builtin{ID: ir.ReadRegister}},
	{"convert.to.fp16", Builtin{upgrade: toHalf}},
	{"convert.from.fp16", Builtin{upgrade: fromHalf}},
	{"stackaddress", Builtin{ID: ir.Stacksave}},
	{"amdgcn.wwm", Builtin{ID: ir.AMDStrictWwm}},
	{"amdgcn.ldexp", Builtin{ID: ir.Ldexp}},
	{"amdgcn.alignbit", Builtin{ID: ir.FShr}},
	{"amdgcn.global.load.async.lds", Builtin{ID: ir.AMDGlobalLoadLds}}, // wavec waits for these as for any load into LDS
	{"amdgcn.load.async.to.lds", Builtin{ID: ir.AMDLoadToLds}},

	{"amdgcn.wmma.f32.16x16x4.f32", Builtin{ID: ir.AMDWmmaF3216x16x4F32, upgrade: negateFactors}},
	{"amdgcn.wmma.f32.16x16x32.f16", Builtin{ID: ir.AMDWmmaF3216x16x32F16, upgrade: negateFactors}},
	{"amdgcn.wmma.f32.16x16x32.bf16", Builtin{ID: ir.AMDWmmaF3216x16x32Bf16, upgrade: negateFactors}},
	{"amdgcn.wmma.f16.16x16x32.f16", Builtin{ID: ir.AMDWmmaF1616x16x32F16, upgrade: negateFactors}},
	{"amdgcn.wmma.bf16.16x16x32.bf16", Builtin{ID: ir.AMDWmmaBf1616x16x32Bf16, upgrade: negateFactors}},
	{"amdgcn.wmma.bf16f32.16x16x32.bf16", Builtin{ID: ir.AMDWmmaBf16f3216x16x32Bf16, upgrade: negateFactors}},
	{"amdgcn.swmmac.f32.16x16x64.f16", Builtin{ID: ir.AMDSwmmacF3216x16x64F16, upgrade: negateFactors}},
	{"amdgcn.swmmac.f32.16x16x64.bf16", Builtin{ID: ir.AMDSwmmacF3216x16x64Bf16, upgrade: negateFactors}},
	{"amdgcn.swmmac.f16.16x16x64.f16", Builtin{ID: ir.AMDSwmmacF1616x16x64F16, upgrade: negateFactors}},
	{"amdgcn.swmmac.bf16.16x16x64.bf16", Builtin{ID: ir.AMDSwmmacBf1616x16x64Bf16, upgrade: negateFactors}},
	{"amdgcn.swmmac.bf16f32.16x16x64.bf16", Builtin{ID: ir.AMDSwmmacBf16f3216x16x64Bf16, upgrade: negateFactors}},
	{"amdgcn.wmma.i32.16x16x64.iu8", Builtin{ID: ir.AMDWmmaI3216x16x64Iu8, upgrade: addClamp}},
	{"amdgcn.swmmac.i32.16x16x128.iu8", Builtin{ID: ir.AMDSwmmacI3216x16x128Iu8, upgrade: addClamp}},
	{"amdgcn.tensor.load.to.lds", Builtin{ID: ir.AMDTensorLoadToLds, upgrade: toFourGroups}},
	{"amdgcn.tensor.load.to.lds.d2", Builtin{ID: ir.AMDTensorLoadToLds, upgrade: toFourGroups}},
	{"amdgcn.tensor.store.from.lds", Builtin{ID: ir.AMDTensorStoreFromLds, upgrade: toFourGroups}},
	{"amdgcn.tensor.store.from.lds.d2", Builtin{ID: ir.AMDTensorStoreFromLds, upgrade: toFourGroups}},
	{"amdgcn.global.load.monitor.b32", Builtin{ID: ir.AMDGlobalLoadMonitorB32, upgrade: toCachePolicy}},
	{"amdgcn.global.load.monitor.b64", Builtin{ID: ir.AMDGlobalLoadMonitorB64, upgrade: toCachePolicy}},
	{"amdgcn.global.load.monitor.b128", Builtin{ID: ir.AMDGlobalLoadMonitorB128, upgrade: toCachePolicy}},
	{"amdgcn.flat.load.monitor.b32", Builtin{ID: ir.AMDFlatLoadMonitorB32, upgrade: toCachePolicy}},
	{"amdgcn.flat.load.monitor.b64", Builtin{ID: ir.AMDFlatLoadMonitorB64, upgrade: toCachePolicy}},
	{"amdgcn.flat.load.monitor.b128", Builtin{ID: ir.AMDFlatLoadMonitorB128, upgrade: toCachePolicy}},

	{"amdgcn.atomic.inc", Builtin{rmw: ir.RMWUIncWrap, upgrade: toAtomicRMW}},
	{"amdgcn.atomic.dec", Builtin{rmw: ir.RMWUDecWrap, upgrade: toAtomicRMW}},
	{"amdgcn.atomic.cond.sub.u32", Builtin{rmw: ir.RMWUSubCond, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.csub", Builtin{rmw: ir.RMWUSubSat, upgrade: toAtomicRMW}},
	{"amdgcn.ds.fadd", Builtin{rmw: ir.RMWFAdd, upgrade: toAtomicRMW}},
	{"amdgcn.ds.fmin", Builtin{rmw: ir.RMWFMin, upgrade: toAtomicRMW}},
	{"amdgcn.ds.fmax", Builtin{rmw: ir.RMWFMax, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.fadd", Builtin{rmw: ir.RMWFAdd, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.fmin", Builtin{rmw: ir.RMWFMin, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.fmax", Builtin{rmw: ir.RMWFMax, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.fmin.num", Builtin{rmw: ir.RMWFMin, upgrade: toAtomicRMW}},
	{"amdgcn.global.atomic.fmax.num", Builtin{rmw: ir.RMWFMax, upgrade: toAtomicRMW}},
	{"amdgcn.flat.atomic.fmin.num", Builtin{rmw: ir.RMWFMin, upgrade: toAtomicRMW}},
	{"amdgcn.flat.atomic.fmax.num", Builtin{rmw: ir.RMWFMax, upgrade: toAtomicRMW}},
	{"amdgcn.flat.atomic.fadd", Builtin{rmw: ir.RMWFAdd, upgrade: toAtomicRMW}},
	{"amdgcn.flat.atomic.fmin", Builtin{rmw: ir.RMWFMin, upgrade: toAtomicRMW}},
	{"amdgcn.flat.atomic.fmax", Builtin{rmw: ir.RMWFMax, upgrade: toAtomicRMW}},
}

// builtinExactly returns the builtin whose name, without suffixes, is this one, or nil.
func builtinExactly(name string) *Builtin {
	for i := range upgrades {
		if upgrades[i].name == name {
			return &upgrades[i].Builtin
		}
	}
	if id := ir.IntrinsicNamed(name); id != ir.NotIntrinsic {
		return &Builtin{ID: id, exact: id.Overloads() == ""}
	}
	return nil
}

// BuiltinNamed returns what a function's name stands for, or nil if it is an
// ordinary function or an intrinsic that wavec does not know.
func BuiltinNamed(name string) *Builtin {
	name, ok := strings.CutPrefix(name, "llvm.")
	if !ok {
		return nil
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		if bi := builtinExactly(name[:end]); bi != nil && (end == len(name) || !bi.exact && startsWithType(name[end+1:])) {
			return bi
		}
	}
	return nil
}

// startsWithType tells a type from more words of a longer name. LLVM ignores what the
// suffixes say, so some front ends write them as they write types elsewhere.
func startsWithType(s string) bool {
	word, _, _ := strings.Cut(s, ".")
	return slices.ContainsFunc(typeWords, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) ||
		len(word) > 1 && strings.IndexByte("ifpvab", word[0]) >= 0 && '0' <= word[1] && word[1] <= '9'
}

var typeWords = []string{"bf16", "sl_", "s_", "half", "bfloat", "float", "double", "ptr", "<"}

// Emit appends a call of a builtin that is not Dropped. Of call it uses the
// type, flags and site. It returns None if the arguments make no sense.
func (bi *Builtin) Emit(b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	call.Op, call.Aux = ir.OpIntrinsic, uint64(bi.ID)
	if bi.upgrade != nil {
		if v := bi.upgrade(bi, b, call, args); v != ir.None || bi.ID == ir.NotIntrinsic {
			return v
		}
	}
	return b.Emit(call, args...)
}

// dropSize also finds the alloca behind the casts that typed pointers needed. A
// marker on anything else becomes one on poison, which means nothing.
func dropSize(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 2 {
		return ir.None
	}
	if call.Extra != 0 {
		site := ir.Site{ParamAttrs: []ir.Attrs{b.Module.Sites.At(call.Extra).AttrsOf(1)}}
		call.Extra = b.Module.Sites.Add(site)
	}
	object := args[1]
	for range ir.MaxNesting {
		op := b.Op(object)
		if op != ir.OpBitcast && op != ir.OpAddrSpaceCast && (op != ir.OpGEP || !b.AreZero(b.Args(object)[1:])) {
			break
		}
		object = b.Arg(object, 0)
	}
	if b.Op(object) != ir.OpAlloca {
		object = b.Poison(b.Type(args[1]))
	}
	return b.Emit(call, object)
}

// moveAlignment turns the fourth of five arguments into align attributes.
func moveAlignment(bi *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 5 {
		return ir.None
	}
	call.Extra = 0
	if align, ok := b.Uint(args[3]); ok && align != 0 {
		attrs := ir.Attrs{{Key: "align", Int: align}}
		site := ir.Site{ParamAttrs: []ir.Attrs{attrs}}
		if bi.ID != ir.Memset {
			site.ParamAttrs = append(site.ParamAttrs, attrs)
		}
		call.Extra = b.Module.Sites.Add(site)
	}
	return b.Emit(call, args[0], args[1], args[2], args[4])
}

func padObjectsize(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	for len(args) == 2 || len(args) == 3 {
		args = append(args[:len(args):len(args)], b.Bool(false))
	}
	return b.Emit(call, args...)
}

func dropProbability(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	call.Extra = 0
	return b.Emit(call, args[:min(2, len(args))]...)
}

func toHalf(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 1 {
		return ir.None
	}
	return b.Cast(ir.OpBitcast, b.Cast(ir.OpFPTrunc, args[0], ir.F16), call.Type)
}

func fromHalf(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 1 {
		return ir.None
	}
	return b.Cast(ir.OpFPExt, b.Cast(ir.OpBitcast, args[0], ir.F16), call.Type)
}

// toAtomicRMW upgrades (address, value [, ordering, scope, volatile]). The
// intrinsics always selected the hardware's instruction, so the result carries
// the promises that allow it; their scope argument never worked.
func toAtomicRMW(bi *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) < 2 || !b.Type(args[0]).IsPtr() || b.Type(args[1]) != call.Type || call.Type.Kind() > ir.KindFloat {
		return ir.None
	}
	address, x := args[0], args[1]
	in := ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(bi.rmw), Type: call.Type, Order: ir.SeqCst, Scope: ir.Agent}
	if len(args) == 5 {
		// The argument counts as the C++ enumeration does, with a gap for consume.
		orders := [...]ir.Ordering{2: ir.Monotonic, 4: ir.Acquire, 5: ir.Release, 6: ir.AcqRel}
		if n, ok := b.Uint(args[2]); ok && n < uint64(len(orders)) && orders[n] != ir.NotAtomic {
			in.Order = orders[n]
		}
		if !b.IsUint(args[4], 0) {
			in.Flags |= ir.Volatile
		}
	}
	space := b.Type(address).Space()
	if space != localSpace {
		in.Flags |= ir.NoFineGrainedMemory
		if bi.rmw == ir.RMWFAdd && in.Type == ir.F32 {
			in.Flags |= ir.IgnoreDenormalMode
		}
	}
	if space == flatSpace {
		in.Flags |= ir.NotPrivate
	}
	in.SetAlign(b.Module.AlignOf(in.Type))
	if in.Type != ir.Vector(ir.I16, 2) {
		return b.Emit(in, address, x)
	}
	in.Type = ir.Vector(ir.BF16, 2)
	return b.Cast(ir.OpBitcast, b.Emit(in, address, b.Cast(ir.OpBitcast, x, in.Type)), call.Type)
}
