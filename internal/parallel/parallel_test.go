package parallel

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
)

func TestLowestFailureWins(t *testing.T) {
	for jobs := 1; jobs < 20; jobs++ {
		done := make([]bool, 100)
		err := Each(jobs, len(done), func(worker, i int) error {
			if done[i] = worker < jobs; i >= 40 {
				panic(i)
			}
			return nil
		})
		if !diag.IsBug(err) || err.Error() != "40" {
			t.Fatalf("with %d jobs: %v", jobs, err)
		}
		for i := range 40 {
			if !done[i] {
				t.Fatalf("with %d jobs, item %d was left out", jobs, i)
			}
		}
	}
}
