package regalloc

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// finish allocates both banks, and returns the listing.
func (b *builder) finish(t *testing.T) string {
	t.Helper()
	a := &Allocator{Check: true}
	must(t, a.Vector(b.Func))
	must(t, a.Scalar(b.Func))
	return b.String()
}

func (b *builder) count(block int32, is func(op isa.Op) bool) (n int) {
	for _, in := range b.Blocks[block].Insts {
		if !in.IsPseudo() && is(in.Op) {
			n++
		}
	}
	return n
}

func isMove(op isa.Op) bool    { return op == isa.V_MOV_B32 || op == isa.V_SWAP_B32 }
func isScratch(op isa.Op) bool { return op.Format() == isa.SCRATCH }

func (b *builder) vector(src ...mir.Operand) mir.Operand {
	return b.def(isa.V_ADD_F32, mir.VGPR, 1, src...)
}

// many defines n values, and returns the function that uses them.
func (b *builder) many(bank mir.Bank, n int) (use func()) {
	values := make([]mir.Operand, n)
	for i := range values {
		values[i] = b.def([]isa.Op{isa.S_NOT_B32, isa.V_NOT_B32}[bank], bank, 1, mir.Imm(uint32(i)))
	}
	return func() {
		for _, v := range values {
			b.def(isa.V_NOT_B32, mir.VGPR, 1, v)
		}
	}
}

func TestTupleMembersAreBornInPlace(t *testing.T) {
	b := newBuilder("gfx942")
	id := b.input(mir.VGPR, isa.V0, 1)
	var words [4]mir.Reg
	for _, i := range []int{2, 0, 3, 1} {
		words[i] = mir.Reg(b.vector(b.vector(id, id), id).Val)
	}
	b.add(isa.DS_STORE_B128, none, id, b.Tuple(words[:]...))
	b.end(isa.S_ENDPGM)
	if text := b.finish(t); b.count(0, isMove) > 0 || b.Used.VGPRs > 6 {
		t.Errorf("%+v\n%s", b.Used, text)
	}
}

func TestShortForms(t *testing.T) {
	b := newBuilder("gfx1100")
	id := b.input(mir.VGPR, isa.V0, 1)
	x, addend := b.vector(id, id), b.vector(id, id)
	x = b.def(isa.V_FMA_F32, mir.VGPR, 1, x, id, addend)
	x = b.def(isa.V_CNDMASK_B32, mir.VGPR, 1, x, id, b.def(isa.V_CMP_EQ_U32, mir.SGPR, 1, x, id))
	b.add(isa.V_ADD_CO_U32, b.NewTuple(mir.VGPR, 1), x, id).Dst[1] = b.NewTuple(mir.SGPR, 1)
	b.end(isa.S_ENDPGM)
	text := b.finish(t)
	if fma := find(b.Func, isa.V_FMA_F32); fma.Dst[0] != fma.Src[2] {
		t.Errorf("the addend is not the destination\n%s", text)
	}
	if find(b.Func, isa.V_CMP_EQ_U32).Dst[0].At != isa.VCC || find(b.Func, isa.V_ADD_CO_U32).Dst[1].At != isa.Null || !b.Used.VCC {
		t.Errorf("want the mask in vcc and the carry in null\n%s", text)
	}
}

func TestEdgeBlocksStayEmpty(t *testing.T) {
	b := newBuilder("gfx1100")
	id := b.input(mir.VGPR, isa.V0, 1)
	seven := b.def(mir.Copy, mir.VGPR, 1, mir.Imm(7))
	top := b.end(mir.Split, b.def(isa.V_CMP_EQ_U32, mir.SGPR, 1, id, id))
	edge := b.newBlock(top)
	b.end(isa.S_BRANCH)
	b.newBlock(top)
	x := b.vector(id, id)
	b.newBlock(edge, b.end(isa.S_BRANCH))
	p, q := b.phi(mir.Reg(id.Val), mir.Reg(x.Val)), b.phi(mir.Reg(seven.Val), mir.Reg(id.Val))
	b.add(isa.DS_STORE_B64, none, id, b.Tuple(p, q))
	b.end(isa.S_ENDPGM)
	if text := b.finish(t); len(b.Blocks[edge].Insts) > 1 || b.count(top, isMove) != 2 {
		t.Errorf("want two moves above the branch\n%s", text)
	}
}

func TestSpillsStayOutOfLoops(t *testing.T) {
	b := newBuilder("gfx1100")
	b.MaxVGPRs = 24
	useInside, useAfter := b.many(mir.VGPR, 8), b.many(mir.VGPR, 30)
	header := b.newBlock(b.end(isa.S_BRANCH))
	b.many(mir.VGPR, 10)()
	useInside()
	b.end(isa.S_CBRANCH_SCC1)
	latch := b.newBlock(header)
	b.edge(b.end(isa.S_BRANCH), header)
	b.newBlock(header)
	useAfter()
	b.end(isa.S_ENDPGM)
	if text := b.finish(t); b.count(header, isScratch)+b.count(latch, isScratch) > 0 || b.Used.VGPRs > 24 || b.Frame.Size == 0 {
		t.Errorf("%+v\n%s", b.Used, text)
	}
}

func TestSlotsAreReused(t *testing.T) {
	b := newBuilder("gfx1100")
	b.MaxVGPRs = 24
	for range 5 {
		b.many(mir.VGPR, 30)()
	}
	b.end(isa.S_ENDPGM)
	if b.finish(t); b.Frame.Size == 0 || b.Frame.Size > 4*8 {
		t.Errorf("the frame has %d bytes, for %d spills", b.Frame.Size, b.Used.SpilledVGPRs)
	}
}

func TestConstantsAreRematerialised(t *testing.T) {
	b := newBuilder("gfx1100")
	b.MaxVGPRs = 24
	k := b.def(mir.Copy, mir.VGPR, 1, mir.Imm(1234))
	b.vector(k, k)
	b.many(mir.VGPR, 24)()
	b.vector(k, k)
	b.end(isa.S_ENDPGM)
	if text := b.finish(t); b.Frame.Size > 0 || strings.Count(text, "0x4d2") != 2 {
		t.Error(text)
	}
}

func TestSpillsToAGPRs(t *testing.T) {
	for _, test := range []struct{ workgroup, values, agprs, frame int }{{256, 300, 44, 0}, {256, 520, 256, 32}, {512, 300, 0, 176}} {
		b := newBuilder("gfx942")
		b.MaxAGPRs = b.Target.Budget(&target.Attributes{MaxWorkgroupSize: test.workgroup, MaxAGPRs: 256}).AGPRs
		b.many(mir.VGPR, test.values)()
		b.end(isa.S_ENDPGM)
		if b.finish(t); b.Used.AGPRs < test.agprs || b.Used.AGPRs > min(test.agprs*11/10, 256) || b.Frame.Size < test.frame || b.Frame.Size > test.frame*9/8 {
			t.Errorf("%+v: got %d AGPRs and %d bytes", test, b.Used.AGPRs, b.Frame.Size)
		}
	}
}

func TestLaneShortage(t *testing.T) {
	build := func() *mir.Func {
		b := newBuilder("gfx1100")
		b.MaxVGPRs, b.MaxSGPRs = 24, 24
		useScalars := b.many(mir.SGPR, 60)
		b.many(mir.VGPR, 24)()
		useScalars()
		b.end(isa.S_ENDPGM)
		return b.Func
	}
	a, f := &Allocator{Check: true}, build()
	must(t, a.Vector(f))
	if shortage, ok := errors.AsType[*LaneShortage](a.Scalar(f)); !ok || shortage.VGPRs != 2 {
		t.Fatalf("got %v, want a shortage of 2", shortage)
	}
	f, err := allocate(a, build)
	if must(t, err); f.Used.VGPRs != 24 || f.Used.SGPRs > 24 {
		t.Errorf("%+v", f.Used)
	}
}

// BenchmarkScaling shows that the time for each instruction stays level.
func BenchmarkScaling(b *testing.B) {
	shapes := map[string]func(n int) *mir.Func{
		"branchy": func(n int) *mir.Func { return randomFunc(3, "gfx1100", n) },
		"straight": func(n int) *mir.Func {
			g := newGenerator(3, "gfx1100")
			g.depth = 99
			return g.function(n)
		},
	}
	for _, shape := range []string{"straight", "branchy"} {
		for _, n := range []int{2000, 20000, 200000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				a := new(Allocator)
				for b.Loop() {
					if _, err := allocate(a, func() *mir.Func {
						b.StopTimer()
						defer b.StartTimer()
						return shapes[shape](n)
					}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/inst")
			})
		}
	}
}
