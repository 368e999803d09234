package checker

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// Assemble reads the function's code from lines, each an instruction or a label.
func (f *Function) Assemble(lines []string) error {
	var code []byte
	labels := make(map[string]int)
	for range 2 { // the first pass finds the labels
		code = code[:0]
		for _, line := range lines {
			if name, ok := strings.CutSuffix(line, ":"); ok {
				labels[name] = len(code)
				continue
			}
			in, label, err := isa.ParseSymbolic(f.arch(), line)
			if label != "" {
				in.Offset = int32(labels[label]-len(code))/4 - 1
			}
			if err == nil {
				code, err = isa.Encode(f.arch(), code, &in)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
		}
	}
	return f.Decode(0, code)
}
