package interp

import "strings"

// amdgpuIntrinsic gives AMD's intrinsics the meaning that its ISA manuals state.
func amdgpuIntrinsic(name string, t typ, args []operand) step {
	is := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case is("workitem.id.x"):
		return func(f *frame) value { return value{f.id} }
	case is("workgroup.id.x"):
		return func(f *frame) value { return value{f.group} }
	case is("s.barrier"):
		return func(f *frame) value { f.meet(nil); return nil }
	case is("sched."), is("iglp.opt"), is("s.setprio"):
		return func(*frame) value { return nil }
	case is("mfma."), is("wmma."):
		return matrixProduct(name, t, args)
	case is("make.buffer.rsrc"): // a resource is an address and a size
		return func(f *frame) value { return value{f.scalar(args[0]), f.scalar(args[2])} }
	case is("raw.ptr.buffer.load"):
		return func(f *frame) value { return t.load(f.inBuffer(args, t.size())) }
	case is("raw.ptr.buffer.store"):
		return func(f *frame) value { args[0].store(f.inBuffer(args[1:], args[0].size()), f.get(args[0])); return nil }
	case name == "perm":
		return lanewise(t, func(f *frame, _ int) uint64 {
			return permute(f.scalar(args[0])<<32|f.scalar(args[1]), f.scalar(args[2]))
		})
	case is("readfirstlane"):
		return func(f *frame) value { return f.meet(f.get(args[0]))[0] }
	case is("readlane"):
		return func(f *frame) value { return f.meet(f.get(args[0]))[f.scalar(args[1])] }
	case is("ds.bpermute"):
		return func(f *frame) value { return f.meet(f.get(args[1]))[f.scalar(args[0])/4] }
	case is("update.dpp"):
		return updateDPP(args)
	case is("ballot.i64"):
		return func(f *frame) value {
			var mask uint64
			for lane, vote := range f.meet(f.get(args[0])) {
				mask |= vote[0] << lane
			}
			return value{mask}
		}
	}
	panic("unknown intrinsic amdgcn." + name)
}

func (it *item) lane() int { return int(it.id) % it.module.waveSize }

// inBuffer takes a resource and two offsets. Out of bounds, it returns zeros that nothing else sees.
func (f *frame) inBuffer(args []operand, size int) []byte {
	resource, offset, scalarOffset := f.get(args[0]), f.scalar(args[1]), f.scalar(args[2])
	switch {
	case offset+scalarOffset+uint64(size) <= resource[1]:
		return f.memory.at(resource[0]+offset+scalarOffset, size)
	case offset < resource[1]:
		panic("generations differ on whether a buffer access is in bounds")
	}
	return make([]byte, size)
}

// permute picks each byte of a word from eight, or from the sign of an odd one, or makes it constant.
func permute(bytes, selectors uint64) (word uint64) {
	for i := 0; i < 32; i += 8 {
		switch s := selectors >> i & 0xff; {
		case s < 8:
			word |= bytes >> (8 * s) & 0xff << i
		case s < 12:
			word |= bytes >> (16*(s-8) + 15) & 1 * 0xff << i
		case s > 12:
			word |= 0xff << i
		}
	}
	return word
}

// updateDPP takes the old value, the source, the pattern, masks of rows and of banks, and
// whether a lane without a source gets zero.
func updateDPP(args []operand) step {
	return func(f *frame) value {
		wave, lane := f.meet(f.get(args[1])), f.lane()
		from, valid := dppSource(int(f.scalar(args[2])), lane)
		switch written := f.scalar(args[3])>>(lane/16)&(f.scalar(args[4])>>(lane/4%4))&1 != 0; {
		case written && valid:
			return wave[from]
		case written && f.scalar(args[5]) != 0:
			return value{0}
		}
		return f.get(args[0])
	}
}

func dppSource(control, lane int) (from int, valid bool) {
	row, column, n := lane&^15, lane&15, control&15
	switch {
	case control < 0x100:
		return lane&^3 | control>>(lane%4*2)&3, true
	case control < 0x110:
		return lane + n, column+n < 16
	case control < 0x120:
		return lane - n, column >= n
	case control < 0x130:
		return row | (column-n)&15, true
	case control < 0x140: // the whole wave: shifted or rotated, left or right
		from = lane + choose(n < 8, 1, -1)
		return from & 63, n&4 != 0 || from == from&63
	case control < 0x142:
		return lane ^ choose(n == 0, 15, 7), true
	case control < 0x144:
		return choose(n == 2, row, 32) - 1, true
	case control < 0x160:
		return row | n, true
	}
	return lane ^ n, true
}
