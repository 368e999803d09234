package emit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/hazards"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/waits"
)

// TestShiftFault has both compilers move the amounts of the same 64-bit shifts.
func TestShiftFault(t *testing.T) {
	var sequences [][]string
	for _, code := range []string{
		"shift v[0:1] v7 v[2:3]", "shift v[0:1] v7 v[0:1]", "shift v[6:7] v7 v[6:7]", "shift v[6:7] v7 v[2:3]", "shift v[0:1] v255 v[2:3]",
		"shift v[0:1] v6 v[2:3]", "shift v[0:1] s7 v[2:3]", "shift v[0:1] v7 v[2:3]; mov v8 0", "shift v[0:1] v15 v[2:3]; mov v8 0",
	} {
		sequences = append(sequences, listingtest.Lines(code))
	}
	for id, faulty := range map[string]int{"gfx90a": 6} {
		tg, moved := listingtest.Target(t, id), 0
		plain := functionsOf(llcText(t, id, mirModule(sequences), "-x=mir", "-start-after=post-RA-hazard-rec"))
		for i, theirs := range functionsOf(llcText(t, id, mirModule(sequences), "-x=mir", "-start-before=post-RA-hazard-rec")) {
			f := listingtest.Parse(t, tg, true, plain[i])
			hazards.AvoidErrata(f)
			ours := listingtest.Text(f)
			if len(theirs) > len(plain[i]) {
				moved++
			}
			if (len(ours) > len(plain[i])) != (len(theirs) > len(plain[i])) || len(hazardsIn(t, tg, ours)) > 0 {
				t.Errorf("%s:\nllc:   %s\nwavec: %s", id, strings.Join(theirs, "; "), strings.Join(ours, "; "))
			}
		}
		if moved != faulty {
			t.Errorf("%s: llc rewrites %d shifts, want %d", id, moved, faulty)
		}
	}
}

// imageKernels mixes samples, image loads and plain loads, and uses their results in random order.
func imageKernels(count int) string {
	reads := []string{
		"call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %%u%d, <8 x i32> %%image, <4 x i32> %%sampler, i1 false, i32 0, i32 0)",
		"call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 %%x%d, <8 x i32> %%image, i32 0, i32 0)",
		"load float, ptr addrspace(1) %%p%d",
	}
	random := rand.New(rand.NewPCG(5, 6))
	var ir strings.Builder
	for k := range count {
		fmt.Fprintf(&ir, "define amdgpu_kernel void @k%d(<8 x i32> %%image, <4 x i32> %%sampler, ptr addrspace(1) %%data) {\n", k)
		ir.WriteString("%id = call i32 @llvm.amdgcn.workitem.id.x()\n")
		for i := range 5 {
			fmt.Fprintf(&ir, "%%x%d = xor i32 %%id, %[1]d\n%%u%[1]d = bitcast i32 %%x%[1]d to float\n", i)
			fmt.Fprintf(&ir, "%%p%d = getelementptr float, ptr addrspace(1) %%data, i32 %%x%[1]d\n%%v%[1]d = ", i)
			fmt.Fprintf(&ir, reads[random.IntN(len(reads))]+"\n", i)
		}
		for _, i := range random.Perm(5) {
			fmt.Fprintf(&ir, "store volatile float %%v%d, ptr addrspace(3) null\n", i)
		}
		ir.WriteString("ret void\n}\n")
	}
	return ir.String()
}

// TestImageWaits takes the waits out of llc's code, and has wavec put them back.
func TestImageWaits(t *testing.T) {
	for _, id := range []string{"gfx90a", "gfx1030", "gfx1100", "gfx1150", "gfx1200"} {
		tg := listingtest.Target(t, id)
		for _, theirs := range functionsOf(llcText(t, id, imageKernels(20), "-amdgpu-enable-delay-alu=0")) {
			theirs = slices.DeleteFunc(theirs, notAWaitForMemory.MatchString)
			f := listingtest.Parse(t, tg, true, slices.DeleteFunc(slices.Clone(theirs), isWait))
			new(waits.Inserter).Run(f, false)
			if ours := listingtest.Text(f); !slices.Equal(waitsOf(ours), waitsOf(theirs)) {
				t.Errorf("%s:\nllc:   %s\nwavec: %s", id, strings.Join(theirs, "; "), strings.Join(ours, "; "))
			}
		}
	}
}
