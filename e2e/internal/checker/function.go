package checker

import (
	"fmt"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A Function is decoded code with its control-flow graph.
type Function struct {
	Name   string
	Target hsaco.Target
	Wave64 bool
	Kernel bool
	VGPRs  int // that a kernel's descriptor allocates

	code    []*inst // the first stands for the caller
	deleted *inst
}

func (f *Function) arch() isa.Arch { return isa.Arch{Gen: f.Target.Gen, Wave64: f.Wave64} }

// Len returns the number of instructions.
func (f *Function) Len() int { return len(f.code) - 1 }

// At returns instruction i.
func (f *Function) At(i int) *isa.Inst { return &f.code[i+1].Inst }

// Address returns where instruction i lies.
func (f *Function) Address(i int) uint64 { return f.code[i+1].address }

// Text returns instruction i with its address.
func (f *Function) Text(i int) string { return f.describe(f.code[i+1]) }

// Decode reads the function's code, which lies at that address.
func (f *Function) Decode(address uint64, code []byte) error {
	f.code = []*inst{{}}
	at := make(map[uint64]*inst)
	for len(code) > 0 {
		in := &inst{address: address}
		size, err := isa.Decode(f.arch(), code, &in.Inst)
		if err != nil {
			return fmt.Errorf("at %#x: %w", address, err)
		}
		in.size = uint64(size)
		in.findOperands(f.arch())
		if last := f.code[len(f.code)-1]; !last.Op.Is(isa.EndsBlock) {
			last.next = append(last.next, in)
		}
		f.code, at[address] = append(f.code, in), in
		code, address = code[size:], address+uint64(size)
	}
	for i, in := range f.code {
		switch {
		case in.Op.Is(isa.Branch) && !in.Op.Is(isa.Call):
			to := at[in.address+4+uint64(4*int64(int16(in.Offset)))]
			if to == nil {
				return fmt.Errorf("%s leads to no instruction", f.describe(in))
			}
			in.next, to.join = append(in.next, to), true
		case in.Op == isa.S_ADD_PC_I64:
			if to := at[in.address+in.size+in.Src[0].Bits]; to != nil {
				in.next, to.join = append(in.next, to), true
			}
		case in.Op == isa.S_SETPC_B64:
			if to := at[f.computedTarget(i)]; to != nil && to != f.code[1] {
				in.next, to.join = append(in.next, to), true
			}
		}
	}
	if f.Target.Gen == isa.GFX12 {
		f.markVectorReadPairs()
	}
	if cdna5(f) {
		return f.applyBanks()
	}
	return nil
}

// computedTarget returns where a long branch leads: an s_setpc just after an
// s_getpc and the addition of a constant. For any other it returns 0.
func (f *Function) computedTarget(i int) uint64 {
	pair, distance := f.code[i].Src[0], int64(0)
	for back := i - 1; back > max(i-10, 0); back-- {
		switch in := f.code[back]; {
		case !in.writes.overlap(pair):
		case in.Op == isa.S_GETPC_B64:
			return in.address + 4 + uint64(distance)
		case in.is(isa.S_ADD_U32, isa.S_ADD_NC_U64) && in.Src[1].Kind == isa.Constant:
			distance = int64(int32(in.Src[1].Bits))
		case in.Op != isa.S_ADDC_U32 && in.Op != isa.S_SEXT_I32_I16:
			return 0
		}
	}
	return 0
}

// A verdict is what an instruction means for a danger that reaches it.
type verdict uint8

const (
	lasts verdict = iota
	over
	strikes
)

// follow carries a state from first along every path, and returns an
// instruction at which the danger strikes, or nil. The states must be finite.
func follow[S comparable](f *Function, first *inst, start S, step func(*inst, S) (S, verdict)) *inst {
	type visit struct {
		in    *inst
		state S
	}
	var seen map[visit]bool
	work := make([]visit, 0, 8)
	for _, in := range first.next {
		work = append(work, visit{in, start})
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if v.in.join {
			if seen[v] {
				continue
			}
			if seen == nil {
				seen = make(map[visit]bool)
			}
			seen[v] = true
		}
		outcome := lasts
		if v.in != f.deleted {
			v.state, outcome = step(v.in, v.state)
		}
		switch outcome {
		case strikes:
			return v.in
		case lasts:
			for _, in := range v.in.next {
				work = append(work, visit{in, v.state})
			}
		}
	}
	return nil
}

// until is follow for a danger that has no state.
func until(f *Function, first *inst, step func(*inst) verdict) *inst {
	return follow(f, first, struct{}{}, func(in *inst, s struct{}) (struct{}, verdict) { return s, step(in) })
}

// judge turns two conditions into a verdict. The first wins.
func judge(strike, end bool) verdict {
	switch {
	case strike:
		return strikes
	case end:
		return over
	}
	return lasts
}
