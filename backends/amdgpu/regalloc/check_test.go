package regalloc

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// crowded returns a loop that spills and swaps values of both banks around a call.
func crowded() *mir.Func {
	b := newBuilder("gfx942")
	b.MaxVGPRs, b.MaxSGPRs, b.Frame = 8, 16, mir.Frame{Size: 8, HasCalls: true}
	id, base := b.input(mir.VGPR, isa.V0, 1), b.input(mir.SGPR, 0, 2)
	data := b.def(isa.GLOBAL_LOAD_B128, mir.VGPR, 4, id, base)
	b.add(mir.Call, none).Extra = b.AddGroup(mir.Group{Src: []mir.Operand{base, id.Pin(isa.V0 + 1)}})
	x, y := b.RegOf(data, 0), b.RegOf(data, 1)
	header := b.newBlock(b.end(isa.S_BRANCH))
	p, q := b.phi(x, 0), b.phi(y, 0)
	b.Blocks[header].Phis[0].Args[1], b.Blocks[header].Phis[1].Args[1] = q, p
	sum := b.def(isa.V_FMAC_F32, mir.VGPR, 1, mir.Use(p), id, none, mir.Use(q))
	b.add(isa.GLOBAL_STORE_B64, none, id, b.Tuple(mir.Reg(sum.Val), p), base)
	b.end(isa.S_CBRANCH_SCC1)
	b.newBlock(header)
	b.edge(b.end(isa.S_BRANCH), header)
	b.newBlock(header)
	b.add(isa.GLOBAL_STORE_B128, none, id, data, base)
	b.end(isa.S_ENDPGM)
	return b.Func
}

func TestCheckerCatchesFaults(t *testing.T) {
	shift := func(o *mir.Operand, by int) { o.At += isa.Reg(by) }
	for _, test := range []struct {
		name  string
		bank  mir.Bank
		op    isa.Op
		plant func(in *mir.Inst)
		want  string
	}{
		{"wrong source", mir.VGPR, isa.V_FMAC_F32, func(in *mir.Inst) { in.Src[0] = in.Src[1] }, "lacks its value"},
		{"untied", mir.VGPR, isa.V_FMAC_F32, func(in *mir.Inst) { shift(&in.Dst[0], 20) }, "tied"},
		{"lost swap", mir.VGPR, isa.V_SWAP_B32, func(in *mir.Inst) { in.Src[0] = in.Dst[0] }, "lacks its value"},
		{"lost move", mir.VGPR, isa.V_MOV_B32, func(in *mir.Inst) { in.Src[0] = mir.Imm(0) }, "lacks its value"},
		{"wrong slot", mir.VGPR, isa.SCRATCH_STORE_B32, func(in *mir.Inst) { in.Offset += 64 }, "lacks its value"},
		{"slot in an alloca", mir.VGPR, isa.SCRATCH_STORE_B32, func(in *mir.Inst) { in.Offset = 4 }, "address"},
		{"odd tuple", mir.VGPR, isa.GLOBAL_LOAD_B128, func(in *mir.Inst) { shift(&in.Dst[0], 21) }, "not aligned"},
		{"replayed load", mir.VGPR, isa.GLOBAL_LOAD_B128, func(in *mir.Inst) { in.Dst[0].At = in.Src[0].At &^ 1 }, "early"},
		{"no register", mir.VGPR, isa.GLOBAL_STORE_B64, func(in *mir.Inst) { in.Src[0] = mir.Use(1) }, "no register"},
		{"wrong lane", mir.SGPR, isa.V_READLANE_B32, func(in *mir.Inst) { in.Src[1].Val ^= 1 }, "lacks its value"},
		{"lanes lost in a call", mir.SGPR, isa.V_WRITELANE_B32, func(in *mir.Inst) { in.Dst[0].At = isa.V0 + 39 }, "call"},
		{"stray instruction", mir.SGPR, isa.V_READLANE_B32, func(in *mir.Inst) { in.Op = isa.S_ADD_I32 }, "not a move"},
	} {
		t.Run(test.name, func(t *testing.T) {
			a, f := &Allocator{Check: true}, crowded()
			if test.bank == mir.SGPR {
				must(t, a.Vector(f))
			}
			before := snapshot(f)
			must(t, a.run(f, test.bank))
			in := find(f, test.op)
			if in == nil {
				t.Fatalf("no %v in\n%v", test.op, f)
			}
			test.plant(in)
			if err := check(before, f, test.bank, a.rewriter.origins); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q\n%v", err, test.want, f)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(f *mir.Func, op isa.Op) *mir.Inst {
	for _, b := range f.Blocks {
		for i := range b.Insts {
			if b.Insts[i].Op == op {
				return &b.Insts[i]
			}
		}
	}
	return nil
}
