package intrinsics_test

import (
	"fmt"
	"testing"
)

// TestStacksOfNodes pushes a node's children, and pops until none is left. They come back in order.
func TestStacksOfNodes(t *testing.T) {
	var probes []probe
	for _, c := range []struct {
		on             machines
		name, children string
		baseAt, size   int
	}{
		{gfx1100, "rtn", "<4 x i32> <i32 8, i32 -1, i32 16, i32 24>", 18, 0},
		{gfx1200, "push4.pop1.rtn", "<4 x i32> <i32 8, i32 -1, i32 16, i32 24>", 15, 8},
		{gfx1200, "push8.pop1.rtn", "<8 x i32> <i32 8, i32 -1, i32 -1, i32 -1, i32 -1, i32 16, i32 -1, i32 24>", 15, 8},
	} {
		body := fmt.Sprintf(`%%low = and i32 %%lane, 31
			%%wave = and i32 %%lane, 32
			%%apart = mul i32 %%wave, 8
			%%dword = add i32 %%apart, %%low
			%%own = getelementptr i32, ptr addrspace(3) @tile, i32 %%dword
			store volatile i32 0, ptr addrspace(3) %%own
			%%bytes = ptrtoint ptr addrspace(3) %%own to i32
			%%state0 = shl i32 %%bytes, %d
			%%seen0 = add i32 0, 0
			`, c.baseAt-2)
		for i := range 4 {
			children := pick(i == 0, c.children, c.children[:len("<4 x i32>")]+" splat (i32 -1)")
			body += fmt.Sprintf(`%%step%[1]d = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.%[3]s(i32 %%state%[1]d, i32 -1, %[4]s, i32 %[5]d)
				%%node%[1]d = extractvalue {i32, i32} %%step%[1]d, 0
				%%state%[2]d = extractvalue {i32, i32} %%step%[1]d, 1
				%%moved%[1]d = shl i32 %%seen%[1]d, 8
				%%seen%[2]d = add i32 %%moved%[1]d, %%node%[1]d
				`, i, i+1, c.name, children, c.size)
		}
		probes = append(probes, probe{on: c.on, keeps: "ds_bvh", result: "i32", body: body + "%r = freeze i32 %seen4",
			want: func(uint32, []uint32) uint32 { return 8<<24 + 16<<16 + 24<<8 - 2 }}) // the last says that none is left
	}
	compareAndCheck(t, probes)
}
