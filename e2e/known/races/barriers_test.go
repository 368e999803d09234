package races_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/barriers"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// exchanges returns a kernel whose steps each read or write one of three tiles, within a wave's own
// part or across the workgroup. A barrier follows each step, and only some guard anything.
func exchanges(name string, r *rand.Rand) string {
	const steps = 10
	var b strings.Builder
	fmt.Fprintf(&b, `kernel void %s(global int* out) {
  local int a[128], b[128]; global int* c = out + 256 + 128 * get_group_id(0);
  int i = get_local_id(0), v = i;
  a[i] = b[i] = c[i] = i;
`, name)
	for step := range steps {
		place := fmt.Sprintf("%c[i ^ %d]", "abc"[r.IntN(3)], []int{0, 1, 31, 64, 127}[r.IntN(5)])
		action := []string{"v = 3 * v + %s + %d;", "%s = 256 * v + %d;"}[r.IntN(2)]
		fmt.Fprintf(&b, "  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n  "+action+"\n", place, 200+step)
	}
	return b.String() + "  out[get_global_id(0)] = v;\n}\n"
}

// Without a barrier a kernel is reported if, and only if, a trace shows that the barrier guards an access.
func TestDeletedBarriers(t *testing.T) {
	var source string
	for seed := range uint64(8) {
		source += exchanges(fmt.Sprint("seed", seed), rand.New(rand.NewPCG(seed, 1)))
	}
	tools.Each(t, []string{tools.Primary, "gfx942"}, func(t *testing.T, target string) {
		for name, code := range codeObjects(t, []byte(source), target) {
			guarding := map[bool]int{}
			for _, k := range checked(t, code).Object.Kernels {
				deletions, err := barriers.DeleteEach(code, k.Name, func(ctx context.Context, code []byte) error {
					return checked(t, code).RunContext(ctx, device.Linear(k.Name, 2, 128, buffer()))
				})
				tools.Check(t, err)
				for _, d := range deletions {
					if guarding[d.Guards]++; d.Guards != d.Reported() {
						t.Errorf("%s's %s: the barrier at %#x guards an access: %t; without it: %v", name, k.Name, d.PC, d.Guards, d.Err)
					}
				}
			}
			if min(guarding[true], guarding[false]) < 10 {
				t.Errorf("%s: %d barriers guard an access and %d do not, which tests too little", name, guarding[true], guarding[false])
			}
		}
	})
}
