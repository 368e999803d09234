package isa_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

// A recipe is what a Decoder tells its caller of a pattern.
type recipe struct {
	common isa.Inst
	holes  []isa.Hole
}

func (r *recipe) describe(common *isa.Inst, holes []isa.Hole) { r.common, r.holes = *common, holes }

func (r *recipe) follow(w isa.Words) isa.Inst {
	in := r.common
	for _, h := range r.holes {
		if int(h.Operand) == isa.NumOperands {
			in.Offset += int32(h.Value(w))
		} else if o := in.Operand(int(h.Operand)); o.Kind == isa.Constant {
			o.Bits += uint64(h.Value(w))
		} else {
			o.Reg += isa.Reg(h.Value(w))
		}
	}
	return in
}

// A random walk from each legal instruction meets the edges of its pattern, and of those next to it.
func TestDecoderAgreesWithDecode(t *testing.T) {
	for _, a := range isatest.Archs() {
		t.Run(isatest.Name(a), func(t *testing.T) {
			t.Parallel()
			rng, known := rand.New(rand.NewPCG(3, 4)), map[*recipe]int{}
			d := isa.NewDecoder((*recipe).describe)
			for _, op := range isatest.Ops(a) {
				for _, in := range isatest.Legal(a, op, map[bool]int{false: 3, true: 300}[op == isa.V_DUAL]) {
					code := encode(t, a, &in)
					size := len(code)
					code = append(code, make([]byte, isa.MaxSize)...)
					for i, next := 0, slices.Clone(code); i < walk; i++ {
						note, valid := agree(t, d, a, next)
						if known[note]++; valid {
							copy(code, next)
						}
						copy(next, code)
						damage(rng, next[:size])
					}
				}
			}
			reused := 0
			for note, n := range known {
				if note != nil {
					reused += n - 1
				}
			}
			if reused < len(known) {
				t.Errorf("%d patterns are used again only %d times", len(known), reused)
			}
		})
	}
}

const walk = 60

// damage flips a bit, or sets or clears a run of them.
func damage(rng *rand.Rand, code []byte) {
	first, how := rng.IntN(8*len(code)), rng.IntN(4)
	if how >= 2 {
		code[first/8] ^= 1 << (first % 8)
		return
	}
	for at := first; at < min(first+[]int{2, 3, 5, 7, 8, 32}[rng.IntN(6)], 8*len(code)); at++ {
		code[at/8] = code[at/8]&^(1<<(at%8)) | byte(how)<<(at%8)
	}
}

func agree(t *testing.T, d *isa.Decoder[recipe], a isa.Arch, code []byte) (note *recipe, valid bool) {
	t.Helper()
	var got, want isa.Inst
	wantSize, wantErr := isa.Decode(a, code, &want)
	note, size, err := d.Decode(a, code, &got)
	if size != wantSize || (err == nil) != (wantErr == nil) || err == nil && got != want {
		t.Fatalf("%x is %s in %d bytes (%v), want %s in %d (%v)", code, got.Text(a), size, err, want.Text(a), wantSize, wantErr)
	}
	if found, words, n := d.Find(a, code); found != note || found != nil && (n != size || found.follow(words) != want) {
		t.Fatalf("%s is not what its pattern says", want.Text(a))
	}
	return note, err == nil
}
