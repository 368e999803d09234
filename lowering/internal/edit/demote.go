package edit

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A Demoter makes regions of a function safe to copy. A value that is used
// outside its region goes there through an alloca, which every copy will
// write, and which package promote later turns into the right phis.
type Demoter struct {
	slotOf []ir.Value
	slots  []ir.Value
}

// Run demotes what leaves the regions. regionOf numbers them by block, with
// zero for none. A phi uses its arguments at the ends of its predecessors.
func (d *Demoter) Run(f *ir.Func, regionOf []int32) {
	d.slotOf, d.slots = dense.Zeroed(d.slotOf, f.NumValues()), d.slots[:0]
	leaves := func(v ir.Value, to ir.Block) bool {
		from := f.Inst(v).Block
		return from != ir.NoBlock && regionOf[from] != 0 && regionOf[from] != regionOf[to]
	}
	reload := func(b *ir.Builder, user ir.Value, i int) {
		v := f.Arg(user, i)
		if d.slotOf[v] == ir.None {
			d.slotOf[v] = Slot(f, f.Type(v))
			d.slots = append(d.slots, d.slotOf[v])
		}
		f.SetArg(user, i, b.LoadFrom(f.Type(v), d.slotOf[v], f.Inst(d.slotOf[v]).Align()))
	}
	b := ir.Builder{Func: f}
	for block := range ir.Block(len(f.Blocks)) {
		for _, v := range b.Reopen(block) {
			for i, arg := range f.Args(v) {
				if f.Op(v) != ir.OpPhi && leaves(arg, block) {
					reload(&b, v, i)
				}
			}
			for _, to := range successors(f, v) {
				for _, phi := range f.Phis(to) {
					for i, pred := range f.Targets(phi) {
						if pred == block && leaves(f.Arg(phi, i), block) {
							reload(&b, phi, i)
							sameOnAllEdges(f, phi, i)
						}
					}
				}
			}
			b.Keep(v)
		}
	}
	for block, region := range regionOf {
		if region != 0 {
			d.storeAtEnd(&b, ir.Block(block))
		}
	}
	PlaceSlots(f, d.slots)
	dense.Recycle(&d.slotOf)
}

func successors(f *ir.Func, v ir.Value) []ir.Block {
	if f.Op(v).IsTerminator() {
		return f.Targets(v)
	}
	return nil
}

// sameOnAllEdges gives argument i to the phi's other edges from the same block.
func sameOnAllEdges(f *ir.Func, phi ir.Value, i int) {
	for j, pred := range f.Targets(phi) {
		if pred == f.Targets(phi)[i] {
			f.SetArg(phi, j, f.Arg(phi, i))
		}
	}
}

func (d *Demoter) storeAtEnd(b *ir.Builder, block ir.Block) {
	b.Block = block
	end := dense.Pop(&b.Blocks[block].Insts)
	for _, v := range b.Blocks[block].Insts {
		if int(v) < len(d.slotOf) && d.slotOf[v] != ir.None {
			b.StoreTo(d.slotOf[v], v, b.Inst(d.slotOf[v]).Align())
		}
	}
	b.Keep(end)
}
