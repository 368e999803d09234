package verify

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

func (v *Verifier) same(what string, got, want ir.Type) {
	if got != want {
		v.fail("%v has type %v, but %v is expected", what, got, want)
	}
}

func isScalar(t ir.Type, kind ir.Kind) bool { return t.Kind() == kind && !t.IsVector() }

func sameLanes(a, b ir.Type) bool { return a.IsVector() == b.IsVector() && a.Lanes() == b.Lanes() }

func (v *Verifier) checkInstruction(inst ir.Value) {
	p := v.pool
	in, args := p.Inst(inst), p.Args(inst)
	for i, arg := range args {
		a := p.Inst(arg)
		if a.Block != ir.NoBlock || a.Op <= ir.OpFloat || a.Op == ir.OpParam {
			continue
		}
		isCallee := in.Op == ir.OpCall && i == len(args)-1
		if a.Op == ir.OpAsm && isCallee || a.Op == ir.OpMetadata && (in.Op == ir.OpCall || in.Op == ir.OpIntrinsic) {
			continue
		}
		v.checkValueType(a.Type)
		v.checkConstant(arg)
	}
	if in.Type != ir.Void || in.Op.IsPure() || in.Op == ir.OpLoad {
		v.checkValueType(in.Type)
	}
	switch {
	case in.Op.IsPure():
		v.checkPure(in, args)
	case in.Op.IsTerminator():
		v.checkTerminator(in, args)
	case in.Op == ir.OpCall:
		v.checkCall(inst, in, args)
	case in.Op == ir.OpIntrinsic:
		v.checkIntrinsic(inst, in, args)
	default:
		v.checkAccess(in, args)
	}
}

// checkConstant recurses no deeper than the readers let constants nest.
func (v *Verifier) checkConstant(c ir.Value) {
	p := v.pool
	in, args := p.Inst(c), p.Args(c)
	v.require(p.IsConstant(c) && in.Op.IsPure() && in.Op != ir.OpAsm && in.Op != ir.OpMetadata, "a constant holds what is not constant")
	if v.f != nil {
		if v.place[c] != 0 {
			return
		}
		v.place[c] = 1
	}
	for _, arg := range args {
		v.checkConstant(arg)
	}
	switch {
	case in.Op == ir.OpAggregate:
		v.checkMembers(in.Type, args)
	case !in.Op.IsConstant():
		v.checkPure(in, args)
	}
}

func (v *Verifier) checkMembers(t ir.Type, members []ir.Value) {
	if !t.IsVector() && !t.IsAggregate() || v.m.Types.NumMembers(t) != uint64(len(members)) {
		v.fail("%d members do not make a %v", len(members), t)
	}
	for i, member := range members {
		v.same("a member", v.pool.Type(member), v.m.Types.Member(t, uint64(i)))
	}
}

// types returns the types of exactly n operands.
func (v *Verifier) types(args []ir.Value, n int) (t [3]ir.Type) {
	if len(args) != n {
		v.fail("the instruction has %d operands, not %d", len(args), n)
	}
	for i, arg := range args {
		t[i] = v.pool.Type(arg)
	}
	return t
}

func (v *Verifier) checkPure(in *ir.Inst, args []ir.Value) {
	switch op := in.Op; {
	case op.IsBinary():
		t := v.types(args, 2)
		v.same("an operand", t[0], in.Type)
		v.same("an operand", t[1], in.Type)
		if op >= ir.OpFAdd && !in.Type.IsFloat() || op < ir.OpFAdd && !in.Type.IsInt() {
			v.fail("%v does not apply to %v", op, in.Type)
		}
	case op.IsCast():
		if from := v.types(args, 1)[0]; !v.canCast(op, from, in.Type) {
			v.fail("%v cannot turn %v into %v", op, from, in.Type)
		}
	case op == ir.OpICmp || op == ir.OpFCmp:
		v.checkCompare(in, v.types(args, 2))
	case op == ir.OpSelect:
		t := v.types(args, 3)
		v.same("an operand", t[1], in.Type)
		v.same("an operand", t[2], in.Type)
		if t[0] != ir.I1 {
			v.same("the condition", t[0], in.Type.WithScalar(ir.I1))
		}
	case op == ir.OpFNeg || op == ir.OpFreeze:
		v.same("the operand", v.types(args, 1)[0], in.Type)
		v.require(op == ir.OpFreeze || in.Type.IsFloat(), "fneg applies to floats")
	case op == ir.OpPhi:
		for _, arg := range args {
			v.same("an operand", v.pool.Type(arg), in.Type)
		}
	case op == ir.OpGEP:
		v.checkGEP(in, args)
	case op == ir.OpExtractValue || op == ir.OpInsertValue:
		v.checkMemberAccess(in, args)
	case op == ir.OpBuildVector:
		v.checkMembers(in.Type, args)
	default:
		v.checkVectorOp(in, args)
	}
}

func (v *Verifier) canCast(op ir.Op, from, to ir.Type) bool {
	if op == ir.OpBitcast {
		if from.IsPtr() || to.IsPtr() {
			return from.Scalar() == to.Scalar() && from.Lanes() == to.Lanes()
		}
		return (from.IsInt() || from.IsFloat()) && (to.IsInt() || to.IsFloat()) && v.m.BitsOf(from) == v.m.BitsOf(to)
	}
	rule := casts[op]
	if from.Kind() != rule.from || to.Kind() != rule.to || !sameLanes(from, to) {
		return false
	}
	switch op {
	case ir.OpTrunc, ir.OpFPTrunc:
		return from.Bits() > to.Bits()
	case ir.OpZExt, ir.OpSExt, ir.OpFPExt:
		return from.Bits() < to.Bits()
	}
	return op != ir.OpAddrSpaceCast || from.Space() != to.Space()
}

var casts = [...]struct{ from, to ir.Kind }{
	ir.OpTrunc:         {ir.KindInt, ir.KindInt},
	ir.OpZExt:          {ir.KindInt, ir.KindInt},
	ir.OpSExt:          {ir.KindInt, ir.KindInt},
	ir.OpFPTrunc:       {ir.KindFloat, ir.KindFloat},
	ir.OpFPExt:         {ir.KindFloat, ir.KindFloat},
	ir.OpFPToUI:        {ir.KindFloat, ir.KindInt},
	ir.OpFPToSI:        {ir.KindFloat, ir.KindInt},
	ir.OpUIToFP:        {ir.KindInt, ir.KindFloat},
	ir.OpSIToFP:        {ir.KindInt, ir.KindFloat},
	ir.OpPtrToInt:      {ir.KindPtr, ir.KindInt},
	ir.OpIntToPtr:      {ir.KindInt, ir.KindPtr},
	ir.OpAddrSpaceCast: {ir.KindPtr, ir.KindPtr},
}

func (v *Verifier) checkCompare(in *ir.Inst, t [3]ir.Type) {
	v.same("an operand", t[1], t[0])
	if in.Op == ir.OpFCmp && !t[0].IsFloat() || in.Op == ir.OpICmp && !t[0].IsInt() && !t[0].IsPtr() {
		v.fail("%v does not apply to %v", in.Op, t[0])
	}
	pred := in.Pred()
	v.require(in.Op == ir.OpFCmp && pred <= ir.FTrue || in.Op == ir.OpICmp && ir.EQ <= pred && pred <= ir.SLE, "the predicate is invalid")
	v.same("the result", in.Type, t[0].WithScalar(ir.I1))
}

func (v *Verifier) checkGEP(in *ir.Inst, args []ir.Value) {
	p, t := v.pool, in.AuxType()
	v.require(len(args) > 0 && p.Type(args[0]).IsPtr(), "the base of a getelementptr must be a pointer")
	v.checkSized(t)
	want := p.Type(args[0])
	for i, index := range args[1:] {
		indexType := p.Type(index)
		v.require(indexType.IsInt(), "an index must be an integer")
		if indexType.IsVector() {
			v.require(!want.IsVector() || sameLanes(want, indexType), "the vectors differ in length")
			want = indexType.WithScalar(want.Scalar())
		}
		switch {
		case i == 0:
		case t.Kind() == ir.KindStruct:
			n, ok := v.splatOf(index)
			if !ok || indexType.Scalar() != ir.I32 || n >= v.m.Types.NumMembers(t) {
				v.fail("an index into %v must be a constant i32 below %d", t, v.m.Types.NumMembers(t))
			}
			t = v.m.Types.Member(t, n)
		case t.Kind() == ir.KindArray || t.IsVector():
			t = v.m.Types.Member(t, 0)
		default:
			v.fail("there are too many indices: %v has no members", t)
		}
	}
	v.same("the result", in.Type, want)
}

// splatOf returns the value of an integer constant or of a vector of one.
func (v *Verifier) splatOf(c ir.Value) (uint64, bool) {
	switch p := v.pool; p.Op(c) {
	case ir.OpZero:
		return 0, true
	case ir.OpAggregate:
		first := p.Arg(c, 0)
		n, ok := p.Uint(first)
		return n, ok && !slices.ContainsFunc(p.Args(c), func(elem ir.Value) bool { return elem != first })
	}
	return v.pool.Uint(c)
}

func (v *Verifier) checkMemberAccess(in *ir.Inst, args []ir.Value) {
	p, first := v.pool, 1
	if in.Op == ir.OpInsertValue {
		first = 2
	}
	v.require(len(args) > first, "an index is missing")
	t, ok := front.MemberType(&v.m.Types, p, p.Type(args[0]), args[first:])
	v.require(ok, "the indices select no member")
	if in.Op == ir.OpInsertValue {
		v.same("the member", p.Type(args[1]), t)
		t = p.Type(args[0])
	}
	v.same("the result", in.Type, t)
}

func (v *Verifier) checkVectorOp(in *ir.Inst, args []ir.Value) {
	n := 3
	if in.Op == ir.OpExtractElement {
		n = 2
	}
	t := v.types(args, n)
	if !t[0].IsVector() {
		v.fail("%v applies to vectors, not to %v", in.Op, t[0])
	}
	v.require(in.Op == ir.OpShuffle || isScalar(t[n-1], ir.KindInt), "an index must be an integer")
	switch in.Op {
	case ir.OpExtractElement:
		v.same("the result", in.Type, t[0].Scalar())
	case ir.OpInsertElement:
		v.same("the element", t[1], t[0].Scalar())
		v.same("the result", in.Type, t[0])
	default:
		v.same("an operand", t[1], t[0])
		v.checkMask(args[2], 2*t[0].Lanes())
		v.same("the result", in.Type, t[2].WithScalar(t[0].Scalar()))
	}
}

func (v *Verifier) checkMask(mask ir.Value, limit int) {
	p, t := v.pool, v.pool.Type(mask)
	v.require(t.IsVector() && t.Scalar() == ir.I32 && p.Op(mask).IsConstant(), "a shuffle's mask is a constant vector of i32")
	for _, elem := range p.Args(mask) {
		if n, ok := p.Uint(elem); !p.IsUndefined(elem) && (!ok || n >= uint64(limit)) {
			v.fail("the elements of the mask must be below %d, or poison", limit)
		}
	}
}

func (v *Verifier) checkTerminator(in *ir.Inst, args []ir.Value) {
	switch in.Op {
	case ir.OpCondBr:
		v.same("the condition", v.types(args, 1)[0], ir.I1)
	case ir.OpRet:
		v.same("the value returned", v.types(args, min(len(args), 1))[0], v.f.Signature().Elem)
	case ir.OpSwitch:
		v.checkSwitch(args)
	default:
		v.types(args, 0)
	}
}

func (v *Verifier) checkSwitch(args []ir.Value) {
	p := v.pool
	v.require(len(args) > 0 && isScalar(p.Type(args[0]), ir.KindInt), "a switch needs an integer")
	v.cases = v.cases[:0]
	wide := map[string]bool{}
	for _, c := range args[1:] {
		v.require(p.Op(c) == ir.OpInt, "a case must be an integer constant")
		v.same("a case", p.Type(c), p.Type(args[0]))
		if n, ok := p.Uint(c); ok {
			v.cases = append(v.cases, n)
		} else {
			wide[string(p.Data(c))] = true
		}
	}
	slices.Sort(v.cases)
	v.require(len(slices.Compact(v.cases))+len(wide) == len(args)-1, "the switch has a case twice")
}

func (v *Verifier) checkCall(inst ir.Value, in *ir.Inst, args []ir.Value) {
	p := v.pool
	v.require(len(args) > 0 && isScalar(p.Type(args[len(args)-1]), ir.KindPtr), "the callee must be a pointer")
	v.require(in.AuxType().Kind() == ir.KindFunc, "the call has no function type")
	if g := v.f.GlobalOf(args[len(args)-1]); g != nil && g.Func == nil && !g.IsAlias {
		v.fail("the callee is a variable")
	}
	signature, site, args := v.m.Types.Of(in.AuxType()), v.f.SiteOf(inst), args[:len(args)-1]
	if n := len(signature.Fields); len(args) < n || len(args) > n && !signature.Variadic {
		v.fail("the call has %d arguments, but its type has %d", len(args), n)
	}
	for i, arg := range args {
		if v.checkParamAttrs(site.AttrsOf(i), p.Type(arg)); i < len(signature.Fields) {
			v.same("an argument", p.Type(arg), signature.Fields[i])
		}
	}
	v.same("the result", in.Type, signature.Elem)
}

func (v *Verifier) checkAccess(in *ir.Inst, args []ir.Value) {
	var t [3]ir.Type
	switch in.Op {
	case ir.OpAlloca:
		v.checkAlloca(in, args)
		return
	case ir.OpFence:
		v.require(in.Order >= ir.Acquire, "a fence is acquire, release, acq_rel or seq_cst")
		return
	case ir.OpLoad:
		t = v.types(args, 1)
		t[1] = in.Type
		v.require(in.Order != ir.Release && in.Order != ir.AcqRel, "a load cannot release")
	case ir.OpStore:
		t = v.types(args, 2)
		v.require(in.Order != ir.Acquire && in.Order != ir.AcqRel, "a store cannot acquire")
	case ir.OpAtomicRMW:
		t = v.types(args, 2)
		v.checkRMW(in, t[1])
	case ir.OpCmpXchg:
		t = v.types(args, 3)
		v.checkCmpXchg(in, t)
	}
	if !isScalar(t[0], ir.KindPtr) {
		v.fail("the address has type %v, which is not a pointer", t[0])
	}
	if in.Order != ir.NotAtomic && (t[1].Kind() > ir.KindPtr || v.m.BitsOf(t[1]) < 8 || bits.OnesCount(uint(v.m.BitsOf(t[1]))) != 1) {
		v.fail("%v cannot be accessed atomically: that takes a number or pointer of 1, 2, 4 or more bytes", t[1])
	}
}

func (v *Verifier) checkAlloca(in *ir.Inst, args []ir.Value) {
	v.checkSized(in.AuxType())
	v.require(isScalar(v.types(args, 1)[0], ir.KindInt), "the number of elements must be an integer")
	if want := v.m.Layout.AllocaSpace; in.Type != ir.Ptr(want) {
		ir.Refuse(v.fault("on this target an alloca must be in address space %d", want).
			WithHint("give it that addrspace, and use addrspacecast where a generic pointer is needed"))
	}
}

func (v *Verifier) checkRMW(in *ir.Inst, t ir.Type) {
	v.same("the result", in.Type, t)
	v.require(in.Order >= ir.Monotonic, "an atomicrmw is at least monotonic")
	switch in.RMW() {
	case ir.RMWXchg:
	case ir.RMWFAdd, ir.RMWFSub, ir.RMWFMax, ir.RMWFMin, ir.RMWFMaximum, ir.RMWFMinimum, ir.RMWFMaximumNum, ir.RMWFMinimumNum:
		v.require(t.IsFloat(), "the operation applies to floats")
	default:
		v.require(in.RMW() < ir.NumRMWs, "the operation is unknown")
		v.require(t.IsInt() && t.Bits() >= 8, "the operation applies to integers")
	}
}

func (v *Verifier) checkCmpXchg(in *ir.Inst, t [3]ir.Type) {
	v.same("the new value", t[2], t[1])
	v.require(isScalar(t[1], ir.KindInt) || isScalar(t[1], ir.KindPtr), "cmpxchg applies to integers and pointers")
	failure := ir.Ordering(in.Aux)
	v.require(in.Order >= ir.Monotonic && failure >= ir.Monotonic, "a cmpxchg is at least monotonic")
	v.require(failure != ir.Release && failure != ir.AcqRel, "a cmpxchg that fails cannot release")
	v.same("the result", in.Type, v.m.Types.Struct(t[1], ir.I1))
}
