// Package asmtest makes code objects from lines of assembly, for the emulator's tests.
package asmtest

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const entry = 0x100

// Assemble makes a code object of statements that newlines or semicolons part.
// Its kernel k takes one buffer, whose address is in s[4:5] when the statements
// start. It has 32 VGPRs, 256 bytes of LDS and 64 of scratch. On RDNA, a
// processor name that ends in /64 asks for wave64.
func Assemble(t testing.TB, processor, text string) *hsaco.Object {
	t.Helper()
	name, wave64 := strings.CutSuffix(processor, "/64")
	p := hsaco.ProcessorNamed(name)
	d := hsaco.Descriptor{
		GroupSegmentSize: 256, PrivateSegmentSize: 64, PrivateSegment: true, KernargPtr: true, UserSGPRCount: 2,
		WorkgroupID: [3]bool{true}, Wave32: !wave64 && p.Has(feature.Wave32),
		Denorm32: hsaco.DenormKeep, Denorm16And64: hsaco.DenormKeep, IEEEMode: true, DX10Clamp: true,
	}
	d.SetRegisters(p.Gen, 40, 32, choose(p.Has(feature.AGPRs), 32, 0))
	m := &hsaco.KernelMetadata{
		Name: "k", Args: []hsaco.Arg{{Size: 8, ValueKind: hsaco.GlobalBuffer}}, KernargSegmentSize: 8,
		GroupSegmentSize: 256, PrivateSegmentSize: 64, WavefrontSize: d.WaveSize(), MaxFlatWorkgroupSize: 1024,
	}
	prologue := "s_load_b64 s[4:5], s[0:1], 0;" + choose(isa.S_WAIT_KMCNT.On(p.Gen), "s_wait_kmcnt 0;", "s_waitcnt lgkmcnt(0);")
	code := Encode(t, isa.Arch{Gen: p.Gen, Wave64: !d.Wave32}, prologue+text+";s_endpgm")
	return &hsaco.Object{
		Target:   hsaco.Target{Processor: p},
		Kernels:  []hsaco.Kernel{{KernelMetadata: m, Descriptor: d, Entry: entry}},
		Segments: []hsaco.Segment{{Addr: entry, Size: uint64(len(code)), Data: code, Flags: elf.PF_R | elf.PF_X}},
	}
}

// Encode assembles statements, which may have labels.
func Encode(t testing.TB, arch isa.Arch, text string) (code []byte) {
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

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}
