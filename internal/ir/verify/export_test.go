package verify

import (
	"math/rand/v2"

	"github.com/wavec-dev/wavec/internal/ir"
)

// RandomSignature draws the result and argument types of a valid call of id
// from types, and says which arguments must be constants. It may find none.
func RandomSignature(m *ir.Module, id ir.Intrinsic, types []ir.Type, random *rand.Rand) (chosen []ir.Type, constant []bool) {
	slots := id.Signature()
	chosen, constant = make([]ir.Type, len(slots)), make([]bool, len(slots))
	v, bound := Verifier{m: m}, ir.Void
	for n := range slots {
		i, found := (n+1)%len(slots), false // the result comes last
		for _, j := range random.Perm(len(types)) {
			trial := bound
			if found = v.fits(slots[i]&^ir.Immediate, types[j], &trial); found {
				chosen[i], constant[i], bound = types[j], slots[i]&ir.Immediate != 0, trial
				break
			}
		}
		if !found {
			return nil, nil
		}
	}
	return chosen, constant
}
