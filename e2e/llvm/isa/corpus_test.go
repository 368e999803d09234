package isa_test

import (
	"bytes"
	"debug/elf"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// TestCorpus decodes all of llc's code for the corpus. Encoding it again must
// give the same bytes, and so must llvm-mc on our text.
func TestCorpus(t *testing.T) {
	for g := range isa.NumGens {
		a := isa.Arch{Gen: g, Wave64: !g.Has(feature.Wave32)}
		sets, stride := []string{corpus.Science}, 8
		if g == isa.GFX11 || tools.Full() {
			sets, stride = corpus.Imageless, 3
		}
		if tools.Full() && g.Has(feature.ImageDim) {
			sets = append([]string{corpus.Darktable}, sets...)
		}
		t.Run(g.String(), func(t *testing.T) {
			modules, err := corpus.Modules(g.String(), sets...)
			tools.Check(t, err)
			for _, m := range tools.Sample(modules, stride) {
				t.Run(m.Name, func(t *testing.T) {
					t.Parallel()
					bitcode, err := m.Bitcode()
					tools.Check(t, err)
					path, err := tools.LLVMCodeObjectFile(bitcode, g.String())
					tools.Check(t, err)
					checkCode(t, a, textSection(t, path))
				})
			}
		})
	}
}

func textSection(t *testing.T, path string) []byte {
	t.Helper()
	f, err := elf.Open(path)
	tools.Check(t, err)
	code, err := f.Section(".text").Data()
	tools.Check(t, err)
	tools.Check(t, f.Close())
	return code
}

func checkCode(t *testing.T, a isa.Arch, code []byte) {
	t.Helper()
	var texts []string
	var codes [][]byte
	seen := map[string]bool{}
	for at := 0; at < len(code); {
		var in isa.Inst
		n, err := isa.Decode(a, code[at:], &in)
		if err != nil {
			t.Fatalf("at %#x, [% #x]: %v", at, code[at:min(at+12, len(code))], err)
		}
		want := code[at : at+n]
		at += n
		if seen[string(want)] {
			continue
		}
		seen[string(want)] = true
		if got, err := isa.Encode(a, nil, &in); !bytes.Equal(got, want) {
			t.Fatalf("%s is %x in llc's code, and encodes as %x (%v)", in.Text(a), want, got, err)
		}
		texts, codes = append(texts, in.Text(a)), append(codes, want)
	}
	for i, v := range llvmMC(t, a, texts) {
		if !bytes.Equal(v.code, codes[i]) {
			t.Fatalf("%s is %x in llc's code, and llvm-mc gives %x %s", texts[i], codes[i], v.code, v.complaint)
		}
	}
}
