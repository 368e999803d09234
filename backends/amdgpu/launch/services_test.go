package launch

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

func TestUsed(t *testing.T) {
	const frame = `define void @f(ptr %%out, i1 %%c, i64 %%n) %s {
  %%args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %s
  ret void
}`
	load := func(offset, t string) string {
		return fmt.Sprintf("\n%%p = getelementptr i8, ptr addrspace(4) %%args, i64 %s\n%%x = load %s, ptr addrspace(4) %%p", offset, t)
	}
	all := []int64{80, 88, 96, 104, 112, 200}
	machine := hooks.For(&target.Target{Target: hsaco.Target{Processor: hsaco.ProcessorNamed("gfx1100")}})
	for _, test := range []struct {
		attributes, body string
		want             []int64
	}{
		{"", load("12", "i16"), nil},
		{"", load("72", "i64"), nil},
		{"", load("73", "i64"), []int64{80}},
		{"", load("96", "<2 x i64>"), []int64{96, 104}},
		{"", "%at = select i1 %c, i64 12, i64 18" + load("%at", "i16"), nil},
		{"", "%at = and i64 %n, 87" + load("%at", "i8"), []int64{80}},
		{"", load("%n", "i8"), all},
		{"", "store ptr addrspace(4) %args, ptr %out", all},
		{"", "%bits = ptrtoint ptr addrspace(4) %args to i64", all},
		{`"amdgpu-no-hostcall-ptr"`, load("%n", "i8"), all[1:]},
	} {
		m, err := text.Parse("f.ll", fmt.Appendf(nil, frame, test.attributes, test.body))
		if err != nil {
			t.Fatal(err)
		}
		used := Used(m.Funcs()[0], machine)
		for _, row := range services {
			if used.Omits(row.kind) == slices.Contains(test.want, row.offset) {
				t.Errorf("%s: wrong about %s", test.body, row.kind)
			}
		}
	}
}
