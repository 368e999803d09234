package emulator

import (
	"bytes"
	"debug/elf"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

const testData = 0x1000

// withVariable adds a variable "v" of 16 bytes, which a relocation may patch.
func withVariable(o *hsaco.Object, relocs ...hsaco.Reloc) *hsaco.Object {
	o.Segments = append(o.Segments, hsaco.Segment{Addr: testData, Size: 16, Data: []byte{7}, Flags: elf.PF_R | elf.PF_W})
	o.Symbols = []hsaco.Symbol{{Name: "v", Addr: testData, Size: 16, Type: elf.STT_OBJECT}}
	o.Relocs = relocs
	return o
}

func TestVariablesOutliveDispatches(t *testing.T) {
	// The kernel follows the pointer in v's second half, and doubles what it finds.
	object := assemble(t, "gfx1100", `s_load_b64 s[4:5], s[4:5], 8; s_waitcnt 0; s_load_b32 s8, s[4:5], 0; s_waitcnt 0
		v_add_nc_u32 v1, s8, s8`+storeV1)
	m, err := load(withVariable(object, hsaco.Reloc{Addr: testData + 8, Type: hsaco.RelocAbs64, Value: testData}))
	if err != nil {
		t.Fatal(err)
	}
	v := m.Variable("v")
	for range 2 {
		if _, err := m.Run(t.Context(), Launch{Kernel: "k", Grid: [3]uint32{1}, Args: []Arg{Pointer(v)}}); err != nil {
			t.Fatal(err)
		}
	}
	if want := le.AppendUint64(le.AppendUint64(nil, 28), v.Address()); !bytes.Equal(v.Bytes(), want) || m.Variable("w") != nil {
		t.Errorf("v is %x, want %x", v.Bytes(), want)
	}
	if b := m.Alloc(1000); bytes.Count(b.Bytes(), []byte{0}) > 20 || b.Address()%256 != 0 {
		t.Errorf("a new buffer at %#x holds %x", b.Address(), b.Bytes())
	}
}

func TestLoadRefuses(t *testing.T) {
	for want, reloc := range map[string]hsaco.Reloc{
		`undefined symbol "f"`:    {Addr: testData, Type: hsaco.RelocAbs64, Undefined: "f"},
		"outside the code object": {Addr: testData + 12, Type: hsaco.RelocAbs64},
		"relocations of type 4":   {Addr: testData, Type: 4},
	} {
		if _, err := load(withVariable(assemble(t, "gfx1100", ""), reloc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	huge := withVariable(assemble(t, "gfx1100", ""))
	huge.Segments[1].Size = 1 << 40
	if _, err := load(huge); !errors.Is(err, ErrMemoryLimit) {
		t.Errorf("a huge segment: got %v", err)
	}
}

// Whatever the code, a dispatch ends or faults.
func FuzzRun(f *testing.F) {
	processors := []string{"gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1200/64"}
	for i := range processors {
		f.Add(uint8(i), encode(f, isa.Arch{Gen: isa.GFX11}, "v_cvt_f64_u32 v[2:3], v0; v_rcp_f64 v[0:1], v[2:3]; ds_add_u32 v0, v1"+storeV1))
	}
	f.Fuzz(func(t *testing.T, which uint8, code []byte) {
		object := assemble(t, processors[int(which)%len(processors)], "")
		object.Segments[0].Data, object.Segments[0].Size = code, uint64(len(code))
		l := oneGroup(70)
		l.MaxSteps = 200
		if _, _, err := execute(t, object, l); err != nil && !errors.As(err, new(*Fault)) {
			t.Error(err)
		}
	})
}

// Workers are used again for as long as launches keep coming, and must not hold on to the memory of earlier ones.
func TestLaterLaunchesFreeAModule(t *testing.T) {
	const size = 64 << 20
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before := heap()
	for _, l := range []Launch{{Workers: 1}, {Workers: 3}, {Workers: 1, Races: true}, {Workers: 3, Races: true}} {
		m, err := load(assemble(t, "gfx1100", busy+"global_load_b32 v1, v2, s[4:5]; s_waitcnt 0; global_store_b32 v2, v1, s[4:5]"))
		if err != nil {
			t.Fatal(err)
		}
		l.Kernel, l.Grid, l.Args = "k", [3]uint32{60}, []Arg{Pointer(m.NewBuffer(make([]byte, size)))}
		if _, err := m.Run(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		if _, _, err := execute(t, assemble(t, "gfx1100", busy), Launch{Grid: l.Grid, Workers: l.Workers}); err != nil {
			t.Fatal(err)
		}
		if l.Args = nil; heap() > before+size/2 {
			t.Errorf("with %d workers and Races %t, the buffer is kept", l.Workers, l.Races)
		}
	}
}
