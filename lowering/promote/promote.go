// Package promote is scalar replacement of aggregates (SROA) and mem2reg. An
// alloca that is always read and written whole becomes an SSA value, with phis at
// the iterated dominance frontier of its stores (Cytron and others, 1991). Any
// other whose address does not escape is first split into scalars of that kind.
package promote

import (
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// Promoter holds buffers that are reused from function to function. The zero
// value is ready.
type Promoter struct {
	// Indexed also promotes small arrays with variable indices, by selects.
	Indexed bool

	ir.Builder
	graph    *cfg.Graph
	objects  []object
	pointers []pointer // by value
	accesses []access
	phis     []ir.Value
	splitter splitter
	renamer  renamer
}

type object struct {
	alloca ir.Value
	size   int64
	// whole is the type of every access, as long as none is partial.
	whole            ir.Type
	partial, escapes bool
	indexed          bool
	slices           []slice // once it is to be split
}

func (o *object) isVariable() bool { return !o.escapes && !o.partial }

// A pointer lies in an object at offset, plus an unknown multiple of stride.
type pointer struct {
	object         int32 // one more than its index; zero for any other value
	offset, stride int32
}

// An access reads or writes a value of type t, or else copies or fills size bytes.
type access struct {
	pointer
	t    ir.Type
	size int32
}

const (
	maxObjectSize = 1 << 16
	// maxRounds bounds the depth of pointers kept in allocas.
	maxRounds = 12
)

// Run promotes what it can, and reports whether that was anything.
func (p *Promoter) Run(f *ir.Func) (changed bool) {
	if !hasAllocas(f) {
		return false
	}
	p.Func, p.graph = f, cfg.Borrow(f)
	defer p.finish()
	edit.DropUnreachable(f, p.graph)
	for round := 0; round < maxRounds && hasAllocas(f); round++ {
		p.survey()
		if !p.rename() && !p.split() && !p.loadThroughChoices() {
			break
		}
		changed = true
	}
	return changed
}

func (p *Promoter) finish() {
	p.Func = nil
	p.graph.Release()
	dense.Recycle(&p.pointers)
	dense.Recycle(&p.accesses)
	dense.Recycle(&p.renamer.undo)
	dense.Recycle(&p.renamer.placed)
}

// hasAllocas looks where front ends and the inliner put them.
func hasAllocas(f *ir.Func) bool {
	for _, v := range f.Blocks[ir.Entry].Insts {
		if f.Op(v) == ir.OpAlloca {
			return true
		}
	}
	return false
}

// survey follows the address of each alloca.
func (p *Promoter) survey() {
	p.objects, p.accesses, p.phis = p.objects[:0], p.accesses[:0], p.phis[:0]
	p.pointers = dense.Zeroed(p.pointers, p.NumValues())
	for _, b := range p.graph.RPO() {
		for _, v := range p.Blocks[b].Insts {
			switch op := p.Op(v); {
			case op == ir.OpAlloca:
				p.addObject(v)
			case op == ir.OpPhi && p.Type(v).IsPtr():
				p.phis = append(p.phis, v)
			default:
				p.followArgs(v)
			}
		}
	}
	for _, phi := range p.phis {
		p.followArgs(phi)
	}
}

func (p *Promoter) addObject(alloca ir.Value) {
	count, isFixed := p.Uint(p.Arg(alloca, 0))
	size := p.Module.SizeOf(p.Inst(alloca).AuxType())
	if isFixed && max(count, size) <= maxObjectSize && count*size <= maxObjectSize {
		p.objects = append(dense.Roomy(p.objects), object{alloca: alloca, size: int64(count * size)})
		p.pointers[alloca].object = int32(len(p.objects))
	}
}

// objectAt returns the object that the value v points into, or nil.
func (p *Promoter) objectAt(v ir.Value) *object {
	if int(v) >= len(p.pointers) || p.pointers[v].object == 0 {
		return nil
	}
	return &p.objects[p.pointers[v].object-1]
}

func (p *Promoter) followArgs(v ir.Value) {
	for i, arg := range p.Args(v) {
		if at := p.pointers[arg]; at.object != 0 && !p.follow(v, i, at) {
			p.objects[at.object-1].escapes = true
		}
	}
}

// follow notes that argument i of v is the pointer at, and reports whether that use is understood.
func (p *Promoter) follow(v ir.Value, i int, at pointer) bool {
	in := p.Inst(v)
	switch id := in.Intrinsic(); {
	case alias.IsPlain(in) && in.Op == ir.OpLoad:
		return p.addAccess(at, in.Type, p.Module.StoreSize(in.Type))
	case alias.IsPlain(in):
		t := p.Type(p.Arg(v, 1))
		return i == 0 && p.addAccess(at, t, p.Module.StoreSize(t))
	case in.Op == ir.OpGEP && !in.Type.IsVector():
		return p.followStep(v, at)
	case in.Op == ir.OpAddrSpaceCast, in.Op == ir.OpBitcast && !in.Type.IsVector():
		p.pointers[v] = at
		return true
	case id.Is(ir.Transfer):
		size, isFixed := p.Uint(p.Arg(v, 2))
		volatile, _ := p.Uint(p.Arg(v, 3))
		return isFixed && volatile == 0 && p.addAccess(at, ir.Void, size)
	default:
		return id == ir.LifetimeStart || id == ir.LifetimeEnd
	}
}

func (p *Promoter) followStep(gep ir.Value, at pointer) bool {
	offset, stride, ok := int64(at.offset), int64(at.stride), true
	for step := range p.Module.Steps(&p.Pool, gep) {
		n, isConstant := p.constantIndex(step.Index)
		unit := int64(step.Bytes)
		if ok = ok && unit <= maxObjectSize && n >= -maxObjectSize && n <= maxObjectSize; isConstant {
			offset += n * unit
		} else if ok {
			if p.mayWrap(gep) { // on to any multiple of the power of two in unit
				unit &= -unit
			}
			stride = lattice.GCD(stride, unit)
		}
	}
	if !ok || max(offset, -offset) > maxObjectSize {
		return false
	}
	p.pointers[gep] = pointer{at.object, int32(offset), int32(stride)}
	return true
}

// mayWrap reports whether a GEP's offset counts only modulo the range of a pointer.
func (p *Promoter) mayWrap(gep ir.Value) bool { return p.Inst(gep).Flags&(ir.InBounds|ir.NUSW) == 0 }

func (p *Promoter) constantIndex(index ir.Value) (int64, bool) {
	if index == ir.None {
		return 1, true
	}
	return p.Int(index)
}

func (p *Promoter) addAccess(at pointer, t ir.Type, size uint64) bool {
	o := &p.objects[at.object-1]
	if size > uint64(o.size) || at.stride == 0 && (at.offset < 0 || int64(at.offset)+int64(size) > o.size) {
		return false
	}
	if o.whole == ir.Void {
		o.whole = t
	}
	o.partial = o.partial || t == ir.Void || t != o.whole || at.offset != 0 || at.stride != 0 || t.IsAggregate()
	o.indexed = o.indexed || at.stride != 0
	p.accesses = append(dense.Roomy(p.accesses), access{at, t, int32(size)})
	return true
}
