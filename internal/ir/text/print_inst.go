package text

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// enterFunc names f's values and blocks, numbering them as LLVM does.
func (p *printer) enterFunc(f *ir.Func) {
	p.f, p.pool = f, &f.Pool
	p.values, p.blocks, p.lanes = make([]string, f.NumValues()), make([]string, len(f.Blocks)), map[ir.Value][]string{}
	taken, next := map[string]bool{}, -1
	name := func(given string) string {
		if given != "" {
			return "%" + unique(taken, given)
		}
		next++
		return "%" + strconv.Itoa(next)
	}
	for _, v := range f.Params {
		p.values[v] = name(f.NameOf(v))
	}
	for b, block := range f.Blocks {
		p.blocks[b] = name(block.Name)
		for _, v := range block.Insts {
			if f.Op(v) == ir.OpBuildVector {
				for range len(f.Args(v)) - 1 {
					p.lanes[v] = append(p.lanes[v], name(""))
				}
			}
			if f.Op(v) != ir.OpReplaced && f.Type(v) != ir.Void {
				p.values[v] = name(f.NameOf(v))
			}
		}
	}
}

func (p *printer) body() {
	p.put(" {\n")
	for b, block := range p.f.Blocks {
		p.putIf(b > 0, "\n")
		p.putIf(b > 0 || block.Name != "", p.blocks[b][1:], ":\n")
		for _, v := range block.Insts {
			if p.f.Op(v) != ir.OpReplaced {
				p.put("  ")
				p.instruction(v)
				p.put("\n")
			}
		}
	}
	p.put("}")
}

func (p *printer) block(b ir.Block) string {
	if b < 0 || int(b) >= len(p.blocks) {
		return "<no block>"
	}
	return p.blocks[b]
}

func (p *printer) instruction(v ir.Value) {
	in, args := p.f.Inst(v), p.f.Args(v)
	if in.Op == ir.OpBuildVector {
		p.buildVector(v, in.Type, args)
		return
	}
	p.putIf(p.values[v] != "", p.values[v], " = ")
	p.keywords(in)
	p.putIf(in.Op != ir.OpUnreachable && in.Op != ir.OpFence, " ")
	switch op := in.Op; {
	case len(args) == 2 && (op.IsBinary() || op == ir.OpICmp || op == ir.OpFCmp):
		p.typed(args[0])
		p.put(", ")
		p.value(args[1])
	case op == ir.OpCall || op == ir.OpIntrinsic:
		p.call(v, in, args)
	case op == ir.OpPhi:
		p.phi(in.Type, args, p.f.Targets(v))
	case op.IsTerminator():
		p.terminator(op, args, p.f.Targets(v))
	case op >= ir.OpAlloca:
		p.access(in, args)
	default:
		p.typedOperands(in, args)
	}
	p.instMetadata(v, in)
}

// keywords prints the operation with its flags and predicate.
func (p *printer) keywords(in *ir.Inst) {
	p.put(in.Op.String())
	p.putIf((in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.Order != ir.NotAtomic, " atomic")
	flags := in.Flags & flagsOf(in.Op)
	if in.Op != ir.OpFCmp && !p.holdsFloats(in.Type) {
		flags &^= ir.FastMath
	}
	for _, w := range flagWords {
		if flags&w.flags == w.flags {
			p.put(" ", w.word)
			flags &^= w.flags
		}
	}
	switch in.Op {
	case ir.OpICmp:
		p.put(" ", wordAt(intPredWords, in.Sub-uint8(ir.EQ)))
	case ir.OpFCmp:
		p.put(" ", wordAt(floatPredWords, in.Sub))
	case ir.OpAtomicRMW:
		p.put(" ", wordAt(rmwWords, in.Sub))
	}
}

func wordAt(words []string, i uint8) string {
	if int(i) >= len(words) {
		return "<invalid>"
	}
	return words[i]
}

// holdsFloats reports whether a result of type t may have fast-math flags.
func (p *printer) holdsFloats(t ir.Type) bool {
	for t.Kind() == ir.KindArray {
		t = p.m.Types.Of(t).Elem
	}
	if t.Kind() == ir.KindStruct {
		fields := slices.Compact(slices.Clone(p.m.Types.Of(t).Fields))
		return len(fields) == 1 && fields[0].IsFloat()
	}
	return t.IsFloat()
}

// typedOperands prints the operands of a pure operation, each with its type.
func (p *printer) typedOperands(in *ir.Inst, args []ir.Value) {
	n := len(args)
	switch in.Op {
	case ir.OpGEP:
		p.typ(in.AuxType())
		p.put(", ")
	case ir.OpExtractValue:
		n = min(n, 1)
	case ir.OpInsertValue:
		n = min(n, 2)
	}
	p.typedList(args[:n])
	for _, index := range args[n:] {
		p.put(", ")
		p.value(index)
	}
	if in.Op.IsCast() {
		p.put(" to ")
		p.typ(in.Type)
	}
}

func (p *printer) buildVector(v ir.Value, t ir.Type, elems []ir.Value) {
	vector := "poison"
	for i, elem := range elems {
		name := p.values[v]
		if i < len(p.lanes[v]) {
			name = p.lanes[v][i]
		}
		p.putIf(i > 0, "\n  ")
		p.put(name, " = insertelement ")
		p.typ(t)
		p.put(" ", vector, ", ")
		p.typed(elem)
		p.printf(", i32 %d", i)
		vector = name
	}
}

func (p *printer) phi(t ir.Type, values []ir.Value, preds []ir.Block) {
	p.typ(t)
	for i, value := range values {
		p.putIf(i > 0, ",")
		p.put(" [ ")
		p.value(value)
		p.put(", ", p.block(preds[i]), " ]")
	}
}

func (p *printer) terminator(op ir.Op, args []ir.Value, targets []ir.Block) {
	if op == ir.OpSwitch {
		for i, arg := range args {
			p.putIf(i > 0, "\n    ")
			p.typed(arg)
			p.put(", label ", p.block(targets[i]))
			p.putIf(i == 0, " [")
		}
		p.put("\n  ]")
		return
	}
	p.putIf(op == ir.OpRet && len(args) == 0, "void")
	p.typedList(args)
	for i, target := range targets {
		p.putIf(i+len(args) > 0, ", ")
		p.put("label ", p.block(target))
	}
}

func (p *printer) access(in *ir.Inst, args []ir.Value) {
	switch in.Op {
	case ir.OpAlloca:
		p.typ(in.AuxType())
		if count := p.capture(func() { p.typedList(args) }); count != "i32 1" {
			p.put(", ", count)
		}
		args = nil
	case ir.OpLoad:
		p.typ(in.Type)
		p.put(", ")
	case ir.OpStore:
		args = slices.Clone(args)
		slices.Reverse(args)
	}
	p.typedList(args)
	if in.Order != ir.NotAtomic {
		p.putIf(in.Scope != ir.System, " syncscope(", quote(front.ScopeName(in.Scope)), ")")
		p.put(" ", wordAt(orderingWords, uint8(in.Order)))
		p.putIf(in.Op == ir.OpCmpXchg, " ", wordAt(orderingWords, uint8(in.Aux)))
	}
	if in.Op != ir.OpFence {
		p.printf(", align %d", in.Align())
	}
	p.putIf(in.Op == ir.OpAlloca && in.Type.Space() != 0, ", ", spaceText(in.Type.Space()))
}

func (p *printer) call(v ir.Value, in *ir.Inst, args []ir.Value) {
	site := p.f.SiteOf(v)
	if in.Op == ir.OpIntrinsic {
		p.resultOf(site, in.Type)
		p.intrinsic(in, args)
	} else {
		p.callee(site, in, args[len(args)-1])
		args = args[:len(args)-1]
	}
	p.put("(")
	for i, arg := range args {
		p.putIf(i > 0, ", ")
		p.typ(p.typeOf(arg))
		p.attrs(site.AttrsOf(i))
		inTuple := in.Intrinsic() == ir.ReadRegister
		p.put(" ")
		p.putIf(inTuple, "!{")
		p.value(arg)
		p.putIf(inTuple, "}")
	}
	p.put(")")
	p.funcAttrs(site.Attrs)
}

func (p *printer) callee(site *ir.Site, in *ir.Inst, callee ir.Value) {
	t := in.Type
	if in.AuxType().Kind() == ir.KindFunc && p.m.Types.Of(in.AuxType()).Variadic {
		t = in.AuxType()
	}
	text, typeText := p.capture(func() { p.resultOf(site, t) }), p.capture(func() { p.resultOf(&ir.Site{}, t) })
	p.put(text[:len(text)-len(typeText)])
	space := p.typeOf(callee).Space()
	p.putIf(space != 0, spaceText(space), " ")
	p.put(typeText)
	p.value(callee)
}

// intrinsic prints the full name of the one called, and has it declared.
func (p *printer) intrinsic(in *ir.Inst, args []ir.Value) {
	id := in.Intrinsic()
	params := make([]ir.Type, len(args))
	for i, arg := range args {
		params[i] = p.typeOf(arg)
	}
	name := p.capture(func() {
		p.put("llvm.", id.Name())
		for _, t := range p.overloads(id, in.Type, params) {
			p.put(".")
			p.mangle(t)
		}
	})
	p.put("@", name)
	p.intrinsics.of(p.capture(func() {
		p.typ(in.Type)
		p.put(" @", name, "(")
		p.types(params)
		p.put(")")
	}))
}

func (p *printer) overloads(id ir.Intrinsic, result ir.Type, params []ir.Type) (types []ir.Type) {
	for _, c := range id.Overloads() {
		switch {
		case c == 'r':
			types = append(types, result)
		case c == 'm' && result.Kind() == ir.KindStruct:
			for _, field := range p.m.Types.Of(result).Fields {
				if field != ir.I1 {
					types = append(types, field)
				}
			}
		case int(c-'0') < len(params):
			types = append(types, params[c-'0'])
		}
	}
	return types
}

func (p *printer) instMetadata(v ir.Value, in *ir.Inst) {
	attach := func(name, items string) { p.put(", !", name, " ", p.node("!{"+items+"}")) }
	for i := range front.Attachments {
		if kind := &front.Attachments[i]; in.Flags&kind.Flag == ir.NonTemporal {
			attach(kind.Name, "i32 1")
		} else if in.Flags&kind.Flag != 0 {
			attach(kind.Name, "")
		}
	}
	mayHaveRange := in.Op == ir.OpLoad || (in.Op == ir.OpCall || in.Op == ir.OpIntrinsic) && !p.f.SiteOf(v).ResultAttrs.Has("range")
	if r, ok := p.f.Ranges[v]; ok && mayHaveRange {
		attach("range", fmt.Sprintf("i%d %s, i%[1]d %[3]s", in.Type.Bits(), scalarText(in.Type, r.Lo), scalarText(in.Type, r.Hi)))
	}
	if in.ULPs != 0 && in.Type.IsFloat() {
		attach("fpmath", "float "+floatText(ir.F32, uint64(math.Float32bits(float32(in.ULPs)/4))))
	}
	if in.Has(ir.NotPrivate) {
		attach("noalias.addrspace", "i32 5, i32 6")
	}
	const local, global = `!"amdgpu-synchronize-as", !"local"`, `!"amdgpu-synchronize-as", !"global"`
	switch in.Flags & (ir.FenceLocal | ir.FenceGlobal) {
	case ir.FenceLocal:
		attach("mmra", local)
	case ir.FenceGlobal:
		attach("mmra", global)
	case ir.FenceLocal | ir.FenceGlobal:
		attach("mmra", p.node("!{"+global+"}")+", "+p.node("!{"+local+"}"))
	}
}
