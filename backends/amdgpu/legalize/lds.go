package legalize

import (
	"cmp"
	"iter"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// placement is the address of an LDS variable.
type placement struct {
	variable *ir.Global
	address  uint64
}

// layOutLDS gives a variable that a callee uses one address in all the kernels
// that reach it, so that no table is needed. Each kernel's own variables come
// after those, and then the ones that the launch sizes.
func (p *Plan) layOutLDS(kernels []reach) {
	p.sharedLDS = make([]placement, len(p.funcs))
	var shared []*ir.Global
	for _, f := range p.module.Funcs() {
		for _, g := range p.Of(f).lds {
			p.checkLDS(g)
			if !f.IsKernel() && p.sharedLDS[g.Symbol].variable == nil {
				p.sharedLDS[g.Symbol].variable, shared = g, append(shared, g)
			}
		}
	}
	users := make([][]*Kernel, len(p.funcs))
	for _, reached := range kernels {
		k := p.Of(reached[0]).Kernel
		for _, f := range reached {
			for _, g := range p.Of(f).lds {
				if list := users[g.Symbol]; len(list) == 0 || list[len(list)-1] != k {
					users[g.Symbol] = append(list, k)
				}
			}
		}
	}
	for _, g := range shared {
		for _, k := range users[g.Symbol] {
			k.sharedLDS = append(k.sharedLDS, g)
		}
	}
	static, dynamic := p.sortLDS(shared)
	for _, g := range static {
		p.sharedLDS[g.Symbol].address = p.placeStatic(users[g.Symbol], g)
	}
	for _, reached := range kernels {
		p.placeOwnLDS(reached[0])
	}
	p.placeDynamicLDS(kernels, dynamic, users)
	for _, reached := range kernels {
		if f := reached[0]; p.Of(f).Kernel.LDSSize > p.Target.MaxLDS() {
			ir.Refuse(f.Errorf(ir.None, "the kernel @%s needs %d bytes of LDS, and %s has %d", f.Name,
				p.Of(f).Kernel.LDSSize, p.Target.Name, p.Target.MaxLDS()))
		} else if n := p.Of(f).Kernel.NamedBarriers; n > target.MaxNamedBarriers {
			ir.Refuse(f.Errorf(ir.None, "the kernel @%s needs %d named barriers, and the limit is %d", f.Name, n, target.MaxNamedBarriers))
		}
	}
}

func (p *Plan) checkLDS(g *ir.Global) {
	if g.Init != ir.None && !p.module.Inits.IsUndefined(g.Init) {
		ir.Refuse(g.Errorf("a variable in LDS cannot have an initialiser").WithHint("make it poison, and fill it in the kernel"))
	}
}

// sortLDS parts the variables that have a size, most aligned first, from the rest.
func (p *Plan) sortLDS(variables []*ir.Global) (static, dynamic []*ir.Global) {
	for _, g := range variables {
		if p.module.SizeOf(g.ValueType) == 0 {
			dynamic = append(dynamic, g)
		} else {
			static = append(static, g)
		}
	}
	slices.SortStableFunc(static, func(a, b *ir.Global) int {
		return cmp.Compare(p.module.AlignOfVariable(b), p.module.AlignOfVariable(a))
	})
	return static, dynamic
}

// placeStatic returns the address of a variable that has a size. Named barriers take
// no LDS: as in LLVM, the address of one has its number from bit 4 on.
func (p *Plan) placeStatic(kernels []*Kernel, g *ir.Global) uint64 {
	const barriers, tooMany = 0x802000, 1 << 20
	size, taken := p.module.SizeOf(g.ValueType), 0
	if !p.module.HoldsBarriers(g.ValueType) {
		return place(kernels, p.module.AlignOfVariable(g), size)
	}
	for _, k := range kernels {
		taken = max(taken, k.NamedBarriers)
	}
	for _, k := range kernels {
		k.NamedBarriers = taken + int(min(size/ir.NamedBarrierSize, tooMany))
	}
	return barriers + ir.NamedBarrierSize*uint64(taken+1)
}

// place reserves the lowest address that is past all that the kernels have.
func place(kernels []*Kernel, align, size uint64) uint64 {
	const tooLarge = 1 << 40 // keeps sums from overflowing
	var address uint64
	for _, k := range kernels {
		address = max(address, ir.AlignUp(uint64(k.LDSSize), align))
	}
	for _, k := range kernels {
		k.LDSSize = int(address + min(size, tooLarge))
	}
	return address
}

// ownLDS returns the variables that the kernel f names and no callee does.
func (p *Plan) ownLDS(f *ir.Func) (static, dynamic []*ir.Global) {
	isShared := func(g *ir.Global) bool { return p.sharedLDS[g.Symbol].variable != nil }
	return p.sortLDS(slices.DeleteFunc(slices.Clone(p.Of(f).lds), isShared))
}

func (p *Plan) placeOwnLDS(f *ir.Func) {
	k := p.Of(f).Kernel
	static, dynamic := p.ownLDS(f)
	for _, g := range static {
		k.lds = append(k.lds, placement{g, p.placeStatic([]*Kernel{k}, g)})
	}
	for _, g := range dynamic {
		k.DynamicLDS = true
		place([]*Kernel{k}, p.module.AlignOfVariable(g), 0)
	}
}

// placeDynamicLDS puts every unsized variable where static LDS ends. Kernels
// whose callees use one are all padded to the same end.
func (p *Plan) placeDynamicLDS(kernels []reach, shared []*ir.Global, users [][]*Kernel) {
	var padded []*Kernel
	align := uint64(1)
	for _, g := range shared {
		padded, align = append(padded, users[g.Symbol]...), max(align, p.module.AlignOfVariable(g))
	}
	for _, k := range padded {
		k.DynamicLDS = true
	}
	for _, reached := range kernels {
		if _, own := p.ownLDS(reached[0]); len(own) > 0 && slices.Contains(padded, p.Of(reached[0]).Kernel) {
			for _, g := range own {
				align = max(align, p.module.AlignOfVariable(g))
			}
		}
	}
	start := place(padded, align, 0)
	for _, g := range shared {
		p.sharedLDS[g.Symbol].address = start
	}
	for _, reached := range kernels {
		k := p.Of(reached[0]).Kernel
		_, own := p.ownLDS(reached[0])
		for _, g := range own {
			k.lds = append(k.lds, placement{g, uint64(k.LDSSize)})
		}
		slices.SortFunc(k.lds, func(a, b placement) int { return cmp.Compare(a.variable.Symbol, b.variable.Symbol) })
	}
}

// ldsAddress returns where g lies for the kernel k, which is nil in a callee.
func (p *Plan) ldsAddress(g *ir.Global, k *Kernel) uint64 {
	if shared := p.sharedLDS[g.Symbol]; shared.variable != nil {
		return shared.address
	}
	i, _ := slices.BinarySearchFunc(k.lds, g.Symbol, func(at placement, s ir.Symbol) int {
		return cmp.Compare(at.variable.Symbol, s)
	})
	return k.lds[i].address
}

// LDSVariables yields the variables that a kernel can reach, with their addresses.
func (p *Plan) LDSVariables(kernel *ir.Func) iter.Seq2[*ir.Global, uint64] {
	return func(yield func(*ir.Global, uint64) bool) {
		k := p.Of(kernel).Kernel
		for _, at := range k.lds {
			if !yield(at.variable, at.address) {
				return
			}
		}
		for _, g := range k.sharedLDS {
			if !yield(g, p.sharedLDS[g.Symbol].address) {
				return
			}
		}
	}
}
