package mir

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func TestVerifyFindsPlantedFaults(t *testing.T) {
	for want, plant := range map[string]func(blocks []Block){
		"":                     func([]Block) {},
		"before it is defined": func(b []Block) { b[0].Insts[0], b[0].Insts[1] = b[0].Insts[1], b[0].Insts[0] },
		"only terminator":      func(b []Block) { b[0].Insts[1] = Inst{Op: Split} },
		"one end only":         func(b []Block) { b[0].Succs = []int32{0} },
	} {
		f := &Func{Regs: make([]RegInfo, 3)}
		f.Blocks = []Block{{Insts: []Inst{
			{Op: Undef, Dst: [2]Operand{Use(1)}}, {Op: Copy, Dst: [2]Operand{Use(2)}, Src: Sources{Use(1)}}, {Op: isa.S_ENDPGM},
		}}}
		plant(f.Blocks)
		if err := f.VerifyUses(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
