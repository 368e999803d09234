package bitcode

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// readInstruction emits the current record, or returns None if it is dropped.
// The verifier checks the types.
func (l *loader) readInstruction() ir.Value {
	switch l.code {
	case funcBinary:
		x := l.typedOperand()
		t := l.pool.Type(x)
		y := l.operand(t)
		return l.emitFlagged(ir.Inst{Op: binaryOp(l.take(), t), Type: t}, x, y)
	case funcCast:
		x, t := l.typedOperand(), l.takeType()
		op := pick(castOps, l.take(), "cast")
		if op == ir.OpBitcast && l.r.hasBytes {
			return front.ByteCast(l.r.m, x, l.pool.Type(x), t, l.b.Emit)
		}
		return l.emitFlagged(ir.Inst{Op: op, Type: t}, x)
	case funcCompare:
		x := l.typedOperand()
		y := l.operand(l.pool.Type(x))
		return l.emitFlagged(comparison(l.take(), l.pool.Type(x)), x, y)
	case funcSelect:
		x := l.typedOperand()
		y, cond := l.operand(l.pool.Type(x)), l.typedOperand()
		return l.emitFlagged(ir.Inst{Op: ir.OpSelect, Type: l.pool.Type(x)}, cond, x, y)
	case funcNegate:
		x := l.typedOperand()
		return l.emitFlagged(ir.Inst{Op: pick([]ir.Op{ir.OpFNeg}, l.take(), "unary operation"), Type: l.pool.Type(x)}, x)
	case funcFreeze:
		x := l.typedOperand()
		return l.b.Emit(ir.Inst{Op: ir.OpFreeze, Type: l.pool.Type(x)}, x)
	case funcGEP:
		return l.readGEP()
	case funcExtractElement, funcInsertElement, funcShuffle:
		return l.readVectorOp()
	case funcExtractValue, funcInsertValue:
		return l.readMemberAccess()
	case funcPhi:
		return l.readPhi()
	case funcCall:
		return l.readCall()
	case funcRet, funcBr, funcSwitch, funcUnreachable:
		return l.readTerminator()
	}
	return l.readAccess()
}

// emitFlagged emits an instruction whose record may end with flags.
func (l *loader) emitFlagged(in ir.Inst, args ...ir.Value) ir.Value {
	in.Flags = flagsOf(in.Op, l.optional())
	return l.b.Emit(in, args...)
}

func (l *loader) readGEP() ir.Value {
	in := ir.Inst{Op: ir.OpGEP, Flags: flagsOf(ir.OpGEP, l.take()), Aux: uint64(l.takeType())}
	l.args = append(l.args[:0], l.typedOperand())
	for l.left() > 0 {
		l.args = append(l.args, l.typedOperand())
	}
	in.Type = front.GEPType(l.pool, l.args)
	return l.b.Emit(in, l.args...)
}

func (l *loader) readVectorOp() ir.Value {
	x := l.typedOperand()
	t := l.pool.Type(x)
	switch {
	case !t.IsVector():
		malformed("a vector operation has no vector")
	case l.code == funcExtractElement:
		return l.b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: t.Scalar()}, x, l.typedOperand())
	case l.code == funcInsertElement:
		return l.b.Emit(ir.Inst{Op: ir.OpInsertElement, Type: t}, x, l.operand(t.Scalar()), l.typedOperand())
	}
	y, mask := l.operand(t), l.typedOperand()
	return l.b.Emit(ir.Inst{Op: ir.OpShuffle, Type: l.pool.Type(mask).WithScalar(t.Scalar())}, x, y, mask)
}

func (l *loader) readMemberAccess() ir.Value {
	l.args = append(l.args[:0], l.typedOperand())
	in := ir.Inst{Op: ir.OpExtractValue, Type: l.pool.Type(l.args[0])}
	if l.code == funcInsertValue {
		in.Op, l.args = ir.OpInsertValue, append(l.args, l.typedOperand())
	}
	first := len(l.args)
	for l.left() > 0 {
		l.args = append(l.args, l.pool.Const(ir.I32, l.take()))
	}
	member, ok := front.MemberType(&l.r.m.Types, l.pool, in.Type, l.args[first:])
	if !ok {
		malformed("the indices of %s select no member", in.Op)
	}
	if in.Op == ir.OpExtractValue {
		in.Type = member
	}
	return l.b.Emit(in, l.args...)
}

func (l *loader) readPhi() ir.Value {
	t := l.takeType()
	l.args, l.targets = l.args[:0], l.targets[:0]
	for l.left() >= 2 {
		l.args = append(l.args, l.valueAs(uint64(len(l.values))-signed(l.take()), t))
		l.targets = append(l.targets, l.blockOf(l.take()))
	}
	v := l.emitFlagged(ir.Inst{Op: ir.OpPhi, Type: t}, l.args...)
	l.b.SetTargets(v, l.targets...)
	return v
}

func (l *loader) readTerminator() ir.Value {
	op := ir.OpUnreachable
	l.args, l.targets = l.args[:0], l.targets[:0]
	switch l.code {
	case funcRet:
		if op = ir.OpRet; l.left() > 0 {
			l.args = append(l.args, l.typedOperand())
		}
	case funcBr:
		if op, l.targets = ir.OpBr, append(l.targets, l.blockOf(l.take())); l.left() > 0 {
			op, l.targets = ir.OpCondBr, append(l.targets, l.blockOf(l.take()))
			l.args = append(l.args, l.operand(ir.I1))
		}
	case funcSwitch:
		op, l.args = ir.OpSwitch, append(l.args, l.operand(l.takeType()))
		l.targets = append(l.targets, l.blockOf(l.take()))
		for l.left() > 0 {
			l.args, l.targets = append(l.args, l.value(l.take())), append(l.targets, l.blockOf(l.take()))
		}
	}
	v := l.b.Emit(ir.Inst{Op: op}, l.args...)
	l.b.SetTargets(v, l.targets...)
	return v
}

func (l *loader) readAccess() ir.Value {
	switch l.code {
	case funcLoad, funcAtomicLoad:
		address := l.typedOperand()
		in := ir.Inst{Op: ir.OpLoad, Type: l.takeType()}
		l.takePlainAccess(&in, in.Type, l.code == funcAtomicLoad)
		return l.b.Emit(in, address)
	case funcStore, funcAtomicStore:
		in, address, x := ir.Inst{Op: ir.OpStore}, l.typedOperand(), l.typedOperand()
		l.takePlainAccess(&in, l.pool.Type(x), l.code == funcAtomicStore)
		return l.b.Emit(in, address, x)
	case funcAtomicRMW, funcOldAtomicRMW:
		return l.readAtomicRMW()
	case funcCmpXchg:
		return l.readCmpXchg()
	case funcFence:
		in := ir.Inst{Op: ir.OpFence}
		l.takeAtomicity(&in)
		return l.b.Emit(in)
	case funcAlloca:
		return l.readAlloca()
	}
	if l.code < uint64(len(unsupportedInstructions)) && unsupportedInstructions[l.code] != "" {
		unsupported("the instruction '%s' is not supported", unsupportedInstructions[l.code])
	}
	unsupported("an instruction record of kind %d is unknown", l.code)
	return ir.None
}

func (l *loader) takeFlag(flag ir.Flags) ir.Flags {
	return pick([]ir.Flags{0, flag}, l.take(), "flag of a memory access")
}

// setAlign sets an encoded alignment or, if that is zero, the type's own.
func (l *loader) setAlign(in *ir.Inst, code uint64, t ir.Type) {
	if code == 0 {
		in.SetAlign(l.r.m.AlignOf(t))
	} else {
		in.SetAlign(alignment(code))
	}
}

func (l *loader) takePlainAccess(in *ir.Inst, t ir.Type, atomic bool) {
	l.setAlign(in, l.take(), t)
	if in.Flags = l.takeFlag(ir.Volatile); atomic {
		l.takeAtomicity(in)
	}
}

func (l *loader) takeOrdering() ir.Ordering {
	order := l.take()
	if order == 0 || order > uint64(ir.SeqCst) {
		malformed("there is no atomic ordering %d", order)
	}
	return ir.Ordering(order)
}

func (l *loader) takeAtomicity(in *ir.Inst) {
	in.Order = l.takeOrdering()
	names := l.r.scopes
	if names == nil {
		names = []string{"singlethread", ""}
	}
	scope, err := front.ScopeNamed(pick(names, l.take(), "synchronisation scope"))
	check(err)
	in.Scope = scope
}

func (l *loader) readAtomicRMW() ir.Value {
	const elementwise = 1 << 5
	address, x, op := l.typedOperand(), l.typedOperand(), l.take()
	if op&^elementwise >= uint64(ir.NumRMWs) {
		unsupported("operation %d of the instruction 'atomicrmw' is unknown", op)
	}
	in := ir.Inst{Op: ir.OpAtomicRMW, Type: l.pool.Type(x), Sub: uint8(op &^ elementwise), Flags: l.takeFlag(ir.Volatile)}
	if op&elementwise != 0 {
		in.Aux = front.Elementwise
	}
	l.takeAtomicity(&in)
	l.setAlign(&in, l.optional(), in.Type)
	return l.b.Emit(in, address, x)
}

func (l *loader) readCmpXchg() ir.Value {
	address, expected := l.typedOperand(), l.typedOperand()
	t := l.pool.Type(expected)
	x := l.operand(t)
	in := ir.Inst{Op: ir.OpCmpXchg, Type: l.r.m.Types.Struct(t, ir.I1), Flags: l.takeFlag(ir.Volatile)}
	l.takeAtomicity(&in)
	in.Aux = uint64(l.takeOrdering())
	in.Flags |= l.takeFlag(ir.Weak)
	l.setAlign(&in, l.optional(), t)
	return l.b.Emit(in, address, expected, x)
}

func (l *loader) readAlloca() ir.Value {
	const explicitType = 1 << 6
	t, countType := l.takeType(), l.takeType()
	count, packed := l.valueAs(l.take(), countType), l.take()
	if packed&explicitType == 0 {
		malformed("an alloca has no type")
	}
	if packed>>11 != 0 {
		unsupported("a flag of the instruction 'alloca' is unknown")
	}
	in := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(l.r.layout.AllocaSpace), Aux: uint64(t)}
	if l.left() > 0 {
		in.Type = ir.Ptr(space(l.take()))
	}
	l.setAlign(&in, packed&31|packed>>8&7<<5, t)
	return l.b.Emit(in, count)
}

// The fields of a call's second operand.
const (
	convShift        = 1
	convMask         = 1023
	callMustTail     = 1 << 14
	callExplicitType = 1 << 15
	callHasFlags     = 1 << 17
)

type cachedSite struct {
	conv  ir.Conv
	index uint32
}

func (l *loader) readCall() ir.Value {
	list, markers := l.take(), l.take()
	in := ir.Inst{Op: ir.OpCall, Extra: l.site(list, ir.Conv(markers>>convShift&convMask))}
	if markers&callMustTail != 0 {
		unsupported("the instruction 'musttail' is not supported")
	}
	if markers >= 2*callHasFlags {
		unsupported("a flag of the instruction 'call' is unknown")
	}
	if markers&callHasFlags != 0 {
		in.Flags = flagsOf(ir.OpCall, l.take())
	}
	t := l.takeType()
	if markers&callExplicitType == 0 || t.Kind() != ir.KindFunc {
		malformed("a call has no function type")
	}
	signature := l.r.m.Types.Of(t)
	in.Type, in.Aux = signature.Elem, uint64(t)
	callee, builtin := l.takeCallee()
	if l.bundled && (builtin == nil || builtin.ID != ir.Assume) {
		unsupported("operand bundles are not supported")
	}
	if l.bundled = false; builtin != nil && builtin.Dropped && in.Type == ir.Void {
		return ir.None
	}
	l.takeArguments(signature)
	v := l.emitCall(in, callee, builtin)
	if list != 0 {
		front.NoteRange(l.b.Func, v, l.r.attrList(list).ResultAttrs)
	}
	return v
}

func (l *loader) takeCallee() (ir.Value, *front.Builtin) {
	id := l.takeID()
	if id < uint64(len(l.r.symbols)) && l.r.globalOf(id, "value") == nil {
		return ir.None, l.r.meanings[id].builtin
	}
	return l.typedValue(id), nil
}

func (l *loader) takeArguments(signature *ir.Composite) {
	l.args = l.args[:0]
	for _, t := range signature.Fields {
		if t != ir.Metadata {
			l.args = append(l.args, l.operand(t))
			continue
		}
		meta, _ := l.meta(l.takeID())
		l.args = append(l.args, l.pool.NewData(ir.OpMetadata, t, []byte(front.OperandText(meta))))
	}
	for signature.Variadic && l.left() > 0 {
		l.args = append(l.args, l.typedOperand())
	}
}

func (l *loader) emitCall(in ir.Inst, callee ir.Value, builtin *front.Builtin) ir.Value {
	if builtin == nil {
		l.args = append(l.args, callee)
		return l.b.Emit(in, l.args...)
	}
	v := ir.None
	if !builtin.Dropped {
		v = builtin.Emit(&l.b, in, l.args)
	}
	if v == ir.None {
		malformed("the arguments of a call do not fit its intrinsic")
	}
	return v
}

// site returns the module's entry for an attribute list and a convention.
func (l *loader) site(list uint64, conv ir.Conv) uint32 {
	if cached := pick(l.sites, list, "attribute list"); cached.conv == conv && (cached.index != 0 || list == 0) {
		return cached.index
	}
	site := *l.r.attrList(list)
	site.Conv = conv
	l.sites[list] = cachedSite{conv, l.r.m.Sites.Add(site)}
	return l.sites[list].index
}
