package listing

import (
	"fmt"

	"github.com/wavec-dev/wavec/internal/isa"
)

// String lists each block with its successors, for --dump-after.
func (f *Func) String() string {
	var text []byte
	for b, block := range f.Blocks {
		text = fmt.Appendf(text, "b%d: ; to %v\n", b, block.Successors())
		for _, in := range block.Insts {
			if text = isa.AppendText(f.Target.Arch(), append(text, '\t'), &in.Inst); in.Is(SoftWait) {
				text = append(text, " ; if anything is outstanding"...)
			}
			text = append(text, '\n')
		}
	}
	return string(text)
}
