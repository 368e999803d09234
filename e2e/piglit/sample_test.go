package piglit_test

import (
	"slices"

	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// sample adds to a regular sample the files that use what differs most between
// generations: calls, scratch and the set-up of a wave.
func sample(target string, files []*piglit.File) []*piglit.File {
	chosen := tools.SampleFor(target, files, 200)
	for _, file := range files {
		setUp := file.Name == "get-global-id" || file.Name == "calls-struct" || file.Name == "amdgcn-callee-saved-registers"
		if setUp && !slices.Contains(chosen, file) {
			chosen = append(chosen, file)
		}
	}
	return chosen
}
