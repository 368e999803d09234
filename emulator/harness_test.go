package emulator

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

const testEntry = 0x100

// assemble makes a code object of statements that newlines or semicolons part.
// Its kernel k takes one buffer, whose address is in s[4:5] when the statements
// start. It has 32 VGPRs, 256 bytes of LDS and 64 of scratch. On RDNA, a
// processor name that ends in /64 asks for wave64.
func assemble(t testing.TB, processor, text string) *hsaco.Object {
	t.Helper()
	name, wave64 := strings.CutSuffix(processor, "/64")
	p := hsaco.ProcessorNamed(name)
	d := hsaco.Descriptor{
		GroupSegmentSize: 256, PrivateSegmentSize: 64, PrivateSegment: true, KernargPtr: true, UserSGPRCount: 2,
		WorkgroupID: [3]bool{true}, Wave32: !wave64 && !p.CDNA(),
		Denorm32: hsaco.DenormKeep, Denorm16And64: hsaco.DenormKeep, IEEEMode: true, DX10Clamp: true,
	}
	d.SetRegisters(p.Gen, 40, 32, choose(p.CDNA(), 32, 0))
	m := &hsaco.KernelMetadata{
		Name: "k", Args: []hsaco.Arg{{Size: 8, ValueKind: hsaco.GlobalBuffer}}, KernargSegmentSize: 8,
		GroupSegmentSize: 256, PrivateSegmentSize: 64, WavefrontSize: d.WaveSize(), MaxFlatWorkgroupSize: 1024,
	}
	prologue := "s_load_b64 s[4:5], s[0:1], 0;" + choose(p.Gen == isa.GFX12, "s_wait_kmcnt 0;", "s_waitcnt lgkmcnt(0);")
	code := encode(t, isa.Arch{Gen: p.Gen, Wave64: !d.Wave32}, prologue+text+";s_endpgm")
	return &hsaco.Object{
		Target:   hsaco.Target{Processor: p},
		Kernels:  []hsaco.Kernel{{KernelMetadata: m, Descriptor: d, Entry: testEntry}},
		Segments: []hsaco.Segment{{Addr: testEntry, Size: uint64(len(code)), Data: code, Flags: elf.PF_R | elf.PF_X}},
	}
}

func encode(t testing.TB, arch isa.Arch, text string) (code []byte) {
	t.Helper()
	labels := map[string]int{}
	for range 2 { // the first round finds the labels
		code = nil
		for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ';' || c == '\n' }) {
			line = strings.TrimSpace(line)
			if label, ok := strings.CutSuffix(line, ":"); ok || line == "" {
				labels[label] = len(code)
				continue
			}
			in, label, err := isa.ParseSymbolic(arch, line)
			if label != "" {
				in.Offset = int32(labels[label]-len(code))/4 - 1
			}
			if err == nil {
				code, err = isa.Encode(arch, code, &in)
			}
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		}
	}
	return code
}

// execute runs kernel k with a zeroed buffer of 256 words, and returns them.
func execute(t testing.TB, object *hsaco.Object, l Launch) ([]uint32, Stats, error) {
	t.Helper()
	m, err := load(object)
	if err != nil {
		t.Fatal(err)
	}
	out := m.NewBuffer(make([]byte, 1024))
	l.Kernel, l.Args = "k", append([]Arg{Pointer(out)}, l.Args...)
	stats, err := m.Run(t.Context(), l)
	words := make([]uint32, 256)
	for i := range words {
		words[i] = le.Uint32(out.Bytes()[4*i:])
	}
	return words, stats, err
}

func oneGroup(size uint32) Launch { return Launch{Grid: [3]uint32{size}, Block: [3]uint32{size}} }

// storeV1 writes each work-item's v1 to its word of the buffer.
const storeV1 = ";v_lshlrev_b32 v31, 2, v0; global_store_b32 v31, v1, s[4:5]"

// laneResults runs the statements in one full wave and returns each lane's v1.
func laneResults(t testing.TB, processor, text string) []uint32 {
	t.Helper()
	object := assemble(t, processor, text+storeV1)
	size := object.Kernels[0].WavefrontSize
	words, _, err := execute(t, object, oneGroup(uint32(size)))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return words[:size]
}

// A bareWave runs statements on registers that a test sets and reads directly.
type bareWave struct {
	*wave
	code *op
}

func newBareWave(t testing.TB, processor, text string) bareWave {
	t.Helper()
	m, err := load(assemble(t, processor, text))
	if err != nil {
		t.Fatal(err)
	}
	d := &dispatch{program: newProgram(m, &m.object.Kernels[0]), launch: oneGroup(64)}
	d.launch.Grid, d.launch.Block = [3]uint32{64, 1, 1}, [3]uint32{64, 1, 1}
	w := d.startGroup([3]uint32{}).waves[0]
	return bareWave{w, d.successor(d.successor(w.op))}
}

func (w bareWave) run() {
	w.next, w.state = w.code, running
	w.advance(1 << 20)
}
