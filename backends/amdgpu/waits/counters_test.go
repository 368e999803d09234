package waits

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

func TestGenericCountsAsItsMembers(t *testing.T) {
	for i := range hsaco.Processors {
		p := &hsaco.Processors[i]
		for _, member := range p.Members() {
			if counterModels[p.Gen] != counterModels[member.Gen] {
				t.Errorf("%s and %s differ", p.Name, member.Name)
			}
		}
	}
}
