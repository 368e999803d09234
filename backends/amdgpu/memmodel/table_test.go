package memmodel

import (
	"reflect"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

func TestGenericHasItsMembersModel(t *testing.T) {
	for i := range hsaco.Processors {
		p := &hsaco.Processors[i]
		for _, member := range p.Members() {
			if !reflect.DeepEqual(models[p.Gen], models[member.Gen]) {
				t.Errorf("%s and %s differ", p.Name, member.Name)
			}
		}
	}
}
