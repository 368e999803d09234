package spirv_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// TestCases runs the kernel k(out, n) of each file as one work-group of 64, with out a zeroed
// i32[64] and n = 3. The comments that start with "out:" give the result, repeated to fill it.
func TestCases(t *testing.T) {
	const items = 64
	paths, err := filepath.Glob("testdata/cases/*.ll")
	tools.Check(t, err)
	for _, path := range paths {
		name := "cases/" + filepath.Base(path)
		var pattern, want []int32
		for _, match := range regexp.MustCompile(`(?m)^; out:(.*)`).FindAllStringSubmatch(string(source(t, name, "")), -1) {
			for word := range strings.FieldsSeq(match[1]) {
				n, err := strconv.ParseInt(word, 0, 64)
				tools.Check(t, err)
				pattern = append(pattern, int32(n))
			}
		}
		for i := range items {
			want = append(want, pattern[i%len(pattern)])
		}
		for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
			t.Run(fmt.Sprint(filepath.Base(path), "/", level), func(t *testing.T) {
				check(t, name, level, "k", items, words(device.Buffer, want...), words(device.Buffer, make([]int32, items)...), words[int32](device.Value, 3))
			})
		}
	}
}
