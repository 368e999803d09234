package isa_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

var matrixMnemonic = regexp.MustCompile(`^(v_\w+_\d+x\d+x\d+)(?:_\d+b)?_(\w+)$`)

// spellings guesses at the other names of an operation.
func spellings(op isa.Op, g isa.Gen) (names []string) {
	own := op.NameOn(g)
	for other := range isa.NumGens {
		names = append(names, op.NameOn(other))
	}
	if m := matrixMnemonic.FindStringSubmatch(own); m != nil {
		names = append(names, m[1]+m[2], m[1]+strings.ReplaceAll(m[2], "_", ""))
	}
	names = append(names, strings.TrimSuffix(own, "_b32"), strings.Replace(own, "_nc_", "_", 1), strings.Replace(own, "_num_", "_", 1),
		strings.NewReplacer("_lo_u32", "_lo_i32", "_add3_", "_add3_nc_", "_xad_", "_xor_add_", "_rsub_", "_subrev_", "_sub_clamp_", "_csub_").Replace(own))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == own })
}

// Where llvm-mc takes another name for an instruction, so does Parse.
func TestAliases(t *testing.T) {
	for _, a := range isatest.Archs() {
		var lines []string
		var codes [][]byte
		for _, in := range instructions(a, 4) {
			code, _ := isa.Encode(a, nil, &in)
			for _, name := range spellings(in.Op, a.Gen) {
				lines, codes = append(lines, strings.Replace(in.Text(a), in.Op.NameOn(a.Gen), name, 1)), append(codes, code)
			}
		}
		taken := 0
		for i, v := range llvmMC(t, a, lines) {
			if !bytes.Equal(v.code, codes[i]) {
				continue
			}
			taken++
			in, err := isa.Parse(a, lines[i])
			if code, _ := isa.Encode(a, nil, &in); err != nil || !bytes.Equal(code, codes[i]) {
				t.Errorf("%s: %s gives %x, want %x: %v", isatest.Name(a), lines[i], code, codes[i], err)
			}
		}
		if taken == 0 {
			t.Errorf("%s: llvm-mc takes none of %d names", isatest.Name(a), len(lines))
		}
	}
}
