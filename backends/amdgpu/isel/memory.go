package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// accessOps is one kind of vector access in each memory.
type accessOps struct{ global, flat, local, private isa.Op }

func (ops accessOps) in(space ir.Space) isa.Op {
	switch space {
	case target.Global, target.Constant:
		return ops.global
	case target.Generic:
		return ops.flat
	case target.Local:
		return ops.local
	case target.Private:
		return ops.private
	}
	return isa.Invalid
}

func (ops accessOps) all() [4]isa.Op {
	return [...]isa.Op{ops.global, ops.flat, ops.local, ops.private}
}

// These tables are indexed by size in bytes.
var (
	loads = [...]accessOps{
		1:  {isa.GLOBAL_LOAD_U8, isa.FLAT_LOAD_U8, isa.DS_LOAD_U8, isa.SCRATCH_LOAD_U8},
		2:  {isa.GLOBAL_LOAD_U16, isa.FLAT_LOAD_U16, isa.DS_LOAD_U16, isa.SCRATCH_LOAD_U16},
		4:  {isa.GLOBAL_LOAD_B32, isa.FLAT_LOAD_B32, isa.DS_LOAD_B32, isa.SCRATCH_LOAD_B32},
		8:  {isa.GLOBAL_LOAD_B64, isa.FLAT_LOAD_B64, isa.DS_LOAD_B64, isa.SCRATCH_LOAD_B64},
		12: {isa.GLOBAL_LOAD_B96, isa.FLAT_LOAD_B96, isa.DS_LOAD_B96, isa.SCRATCH_LOAD_B96},
		16: {isa.GLOBAL_LOAD_B128, isa.FLAT_LOAD_B128, isa.DS_LOAD_B128, isa.SCRATCH_LOAD_B128},
	}
	signedLoads = [...]accessOps{
		1: {isa.GLOBAL_LOAD_I8, isa.FLAT_LOAD_I8, isa.DS_LOAD_I8, isa.SCRATCH_LOAD_I8},
		2: {isa.GLOBAL_LOAD_I16, isa.FLAT_LOAD_I16, isa.DS_LOAD_I16, isa.SCRATCH_LOAD_I16},
	}
	stores = [...]accessOps{
		1:  {isa.GLOBAL_STORE_B8, isa.FLAT_STORE_B8, isa.DS_STORE_B8, isa.SCRATCH_STORE_B8},
		2:  {isa.GLOBAL_STORE_B16, isa.FLAT_STORE_B16, isa.DS_STORE_B16, isa.SCRATCH_STORE_B16},
		4:  {isa.GLOBAL_STORE_B32, isa.FLAT_STORE_B32, isa.DS_STORE_B32, isa.SCRATCH_STORE_B32},
		8:  {isa.GLOBAL_STORE_B64, isa.FLAT_STORE_B64, isa.DS_STORE_B64, isa.SCRATCH_STORE_B64},
		12: {isa.GLOBAL_STORE_B96, isa.FLAT_STORE_B96, isa.DS_STORE_B96, isa.SCRATCH_STORE_B96},
		16: {isa.GLOBAL_STORE_B128, isa.FLAT_STORE_B128, isa.DS_STORE_B128, isa.SCRATCH_STORE_B128},
	}
)

// scalarLoads is indexed by size in words.
var scalarLoads = [...]isa.Op{
	1: isa.S_LOAD_B32, 2: isa.S_LOAD_B64, 3: isa.S_LOAD_B96, 4: isa.S_LOAD_B128, 8: isa.S_LOAD_B256, 16: isa.S_LOAD_B512,
}

const maxVectorWords = 4

func (s *Selector) describe(in *ir.Inst, space ir.Space) mir.Mem {
	mem := mir.Mem{Spaces: mir.GlobalMemory, Order: in.Order, Scope: in.Scope}
	if in.Op != ir.OpIntrinsic { // whose Extra stands for the attributes of its call
		mem.Object = in.Extra
	}
	switch space {
	case target.Generic:
		mem.Spaces = mir.AnyMemory
	case target.Local:
		mem.Spaces = mir.LocalMemory
	case target.Private:
		mem.Spaces = mir.PrivateMemory
	}
	if in.Has(ir.LoadScope) {
		mem.Flags |= mir.LoadScope
	}
	if in.Has(ir.NonTemporal) {
		mem.Flags |= mir.NonTemporal
	}
	if in.Has(ir.Volatile) {
		mem.Flags |= mir.Volatile
	} else if isUnwritten(in, space) && (space == target.Constant || in.Has(ir.Invariant)) {
		mem.Flags |= mir.Invariant
	}
	return mem
}

// isUnwritten reports whether a load reads memory that the dispatch has not
// written. The scalar cache would not see such a write.
func isUnwritten(in *ir.Inst, space ir.Space) bool {
	return in.Op == ir.OpLoad && in.Order == ir.NotAtomic && !in.Has(ir.Volatile) &&
		(space == target.Constant || space == target.Global && in.Flags&(ir.Invariant|ir.NoClobber) != 0)
}

// loadsSigned reports whether a narrow load fills its word with the sign.
func (s *Selector) loadsSigned(load ir.Value) bool { return s.values[load].extra != 0 }

func (s *Selector) load(v ir.Value, in *ir.Inst) {
	p := s.f.Arg(v, 0)
	space, size := s.f.Type(p).Space(), int(s.f.Module.StoreSize(in.Type))
	mem := s.describe(in, space)
	if in.Has(ir.Volatile) && s.isMereData(v) {
		mem.Flags |= mir.MereData
	}
	switch {
	case in.Type == ir.I1 || size > 2 && size%4 != 0 || loads[4].in(space) == isa.Invalid:
		s.unsupported()
	case isUnwritten(in, space) && s.allScalar(s.wordsOf(p)...) && s.scalarLoad(v, in, mem):
	case size <= 2:
		op := loads[size].in(space)
		if s.loadsSigned(v) {
			op = signedLoads[size].in(space)
		}
		s.setResult(v, s.memory.vectorLoad(op, 1, s.elementAddress(p, 0, op, size), mem))
	case space == target.Local && size == 8 && in.Align() < 8:
		s.setResult(v, s.memory.vectorLoad(isa.DS_LOAD_2ADDR_B32, 2, s.memory.twoAddresses(p), mem))
	default:
		var buffer [32]word
		words := buffer[:0]
		for done := 0; done < size; done += 4 * maxVectorWords {
			n := min((size-done)/4, maxVectorWords)
			op := loads[4*n].in(space)
			result := s.memory.vectorLoad(op, n, s.elementAddress(p, int64(done), op, 4*n), mem)
			for i := range n {
				words = append(words, s.m.Part(result, i, 1))
			}
		}
		s.set(v, words...)
	}
}

// elementAddress is addressAt for an access of size bytes, which may scale the index of a uniform array by itself.
func (s *Selector) elementAddress(p ir.Value, more int64, op isa.Op, size int) address {
	base, offset := s.memory.withoutOffset(p)
	if s.t.Has(feature.ScaledOffset) && op.Format() == isa.GLOBAL && s.f.Op(base) == ir.OpGEP && s.memory.fits(op, offset+more) {
		start, distance := s.pair(s.f.Arg(base, 0)), s.f.Arg(base, 1)
		step, ok := s.asProduct(distance)
		// The hardware extends the index's sign.
		if ok && step.b == imm(size) && s.isVector(step.a) && s.allScalar(start[:]...) && (step.signed || s.fitsUnsigned(s.f.Arg(distance, 0), 31)) {
			return address{s.inBank(mir.SGPR, start[:]...), s.inBank(mir.VGPR, step.a), int32(offset + more), true}
		}
	}
	return s.memory.addressAt(p, more, op)
}

// scalarLoad loads through the scalar cache, which reads whole, aligned words.
func (s *Selector) scalarLoad(v ir.Value, in *ir.Inst, mem mir.Mem) bool {
	p, size := s.f.Arg(v, 0), int(s.f.Module.StoreSize(in.Type))
	if size < 4 {
		return s.scalarLoadPart(v, in, mem)
	}
	if in.Align() < 4 {
		return false
	}
	var buffer [32]word
	words := append(buffer[:0], s.abi.preloadedAt(p, size/4)...)
	for len(words) < size/4 {
		n := min(size/4-len(words), len(scalarLoads)-1)
		for scalarLoads[n] == isa.Invalid || !s.t.Supports(scalarLoads[n]) {
			n--
		}
		result := s.scalarLoadAt(scalarLoads[n], p, int64(4*len(words)), mem)
		for i := range n {
			words = append(words, s.m.Part(result, i, 1))
		}
	}
	s.set(v, words...)
	return true
}

// scalarLoadPart cuts a byte or a short out of its word. The rest of the word
// must be unwritten too, which only constant memory promises.
func (s *Selector) scalarLoadPart(v ir.Value, in *ir.Inst, mem mir.Mem) bool {
	p, width := s.f.Arg(v, 0), uint32(s.f.Module.BitsOf(in.Type))
	base, offset := s.memory.withoutOffset(p)
	skip := offset & 3
	switch {
	case s.f.Type(p).Space() != target.Constant:
		return false
	case in.Align() >= 4:
		skip = 0
	case !s.isWordAligned(base) || uint32(8*skip)+width > 32:
		return false
	}
	whole := s.scalarLoadAt(isa.S_LOAD_B32, p, -skip, mem)
	s.set(v, s.field(whole, uint32(8*skip), width, s.loadsSigned(v)))
	return true
}

func (s *Selector) isWordAligned(p ir.Value) bool {
	switch s.f.Inst(p).Intrinsic() {
	case ir.AMDKernargSegmentPtr, ir.AMDImplicitargPtr, ir.AMDDispatchPtr, ir.AMDQueuePtr:
		return true
	}
	return s.Facts.Zeros(p)&3 == 3
}

func (s *Selector) scalarLoadAt(op isa.Op, p ir.Value, offset int64, mem mir.Mem) mir.Operand {
	at := s.memory.addressAt(p, offset, op)
	result := s.op(op, at.base, at.index)
	s.last().Offset, s.last().Mem = at.offset, mem
	return result
}

func (s *Selector) store(v ir.Value, in *ir.Inst) {
	p, x := s.f.Arg(v, 0), s.f.Arg(v, 1)
	space, size := s.f.Type(p).Space(), int(s.f.Module.StoreSize(s.f.Type(x)))
	if s.f.Type(x) == ir.I1 || size >= len(stores) || stores[size].in(space) == isa.Invalid {
		s.unsupported()
		return
	}
	op, words, mem := stores[size].in(space), s.wordsOf(x), s.describe(in, space)
	if space == target.Local && size == 8 && in.Align() < 8 {
		low, high := s.inBank(mir.VGPR, words[0]), s.inBank(mir.VGPR, words[1])
		s.memory.access(isa.DS_STORE_2ADDR_B32, none, s.memory.twoAddresses(p), low, high).Mem = mem
		return
	}
	data := s.inBank(mir.VGPR, words...)
	s.memory.access(op, none, s.elementAddress(p, 0, op, size), data, none).Mem = mem
}
