package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// runAdded follows an instruction that the allocator wrote.
func (c *checker) runAdded(in *mir.Inst) {
	dst, src := in.Dst[0], in.Src[0]
	switch op := in.Op; {
	case c.bank == mir.VGPR && (op == mir.Copy || op == isa.S_ADD_I32):
		c.bases[dst] = int(src.Val)
	case op == isa.V_SWAP_B32:
		x, y := c.register(dst, 0), c.register(src, 0)
		c.contents[x], c.contents[y] = c.contents[y], c.contents[x]
	case op == isa.V_MOV_B32 || op == isa.V_MOV_B64 || op == isa.S_MOV_B32 || op == isa.S_MOV_B64:
		for i := range int(dst.N) {
			contents := []versioned{c.current(c.symbolIn(c.after, src, i))}
			if from, ok := c.locate(src, i); ok {
				contents = append(contents, c.contents[from]...)
				if !c.isFixed(src.At + isa.Reg(i)) {
					contents = contents[1:]
				}
			}
			c.contents[c.register(dst, i)] = contents
		}
	case op == isa.V_READLANE_B32:
		from := c.lane(src, in.Src[1])
		c.contents[c.register(dst, 0)] = c.contents[from]
	case op == isa.V_WRITELANE_B32:
		to := c.lane(dst, in.Src[1])
		c.contents[to] = c.contents[c.register(src, 0)]
	case op == isa.V_ACCVGPR_READ_B32:
		from := c.slot(-int(src.At))
		c.contents[c.register(dst, 0)] = c.contents[from]
	case op == isa.V_ACCVGPR_WRITE_B32:
		to := c.slot(-int(dst.At))
		c.contents[to] = c.contents[c.register(src, 0)]
	case op.Format() == isa.SCRATCH:
		c.runScratch(in)
	default:
		c.require(false, "%s is not a move", c.after.InstString(in))
	}
}

// isFixed reports whether a Copy may name r, which is in the file, as its source.
func (c *checker) isFixed(r isa.Reg) bool {
	return r == target.StackPointer || r == target.FramePointer || r == isa.VCC || r == isa.VCCHi
}

func (c *checker) runScratch(in *mir.Inst) {
	data, base := in.Dst[0], in.Src[1]
	if in.Op.Is(isa.Store) {
		data, base = in.Src[1], in.Src[2]
	}
	start, known := c.bases[base]
	_, reach := c.after.Target.Gen.OffsetRange(in.Op)
	start += int(in.Offset)
	c.require(known && in.Offset <= reach && start >= c.before.Frame.Size && start%4 == 0, "a slot's address is wrong")
	for i := range int(data.N) {
		from, to := c.slot(start+4*i), c.register(data, i)
		if in.Op.Is(isa.Store) {
			from, to = to, from
		}
		c.contents[to] = c.contents[from]
	}
}

func (c *checker) register(o mir.Operand, i int) location {
	at, ok := c.locate(o, i)
	c.require(ok, "a move names a register outside the file")
	return at % maxRegs
}

func (c *checker) lane(vgpr, lane mir.Operand) location {
	c.laneVGPRs[vgpr.At] = true
	c.require(int(lane.Val) < c.after.Target.WaveSize(), "a lane does not exist")
	return c.slot(int(vgpr.At)<<6 | int(lane.Val))
}

func (c *checker) slot(key int) location {
	at, ok := c.slots[key]
	if !ok {
		at = location(len(c.contents))
		c.slots[key], c.contents = at, append(c.contents, nil)
	}
	return at
}
