package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir/text"
)

const kernel = `define amdgpu_kernel void @k(ptr %%out) %s {
  %%args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %%id = call i32 @llvm.amdgcn.workgroup.id.y()
  %%at = getelementptr i8, ptr addrspace(4) %%args, i64 %d
  %%count = load i32, ptr addrspace(4) %%at
  %%whole = icmp ult i32 %%id, %%count
  %%size = load i16, ptr addrspace(4) %%at
  store i1 %%whole, ptr %%out
  store i16 %%size, ptr %%out
  ret void
}
!0 = !{i32 8, i32 4, i32 1}`

func TestFold(t *testing.T) {
	const uniform, required = `"uniform-work-group-size"="true"`, "!reqd_work_group_size !0"
	for _, test := range []struct {
		attributes string
		offset     int
		want       string // empty if nothing folds
	}{
		{uniform, 4, "store i1 true"},
		{uniform, 0, ""}, // another dimension's count
		{uniform, 14, ""},
		{uniform, 20, "store i16 0"},
		{uniform, 24, ""},
		{required, 14, "store i16 4"},
		{required, 4, ""},
		{required, 20, ""},
	} {
		m, err := text.Parse("k.ll", fmt.Appendf(nil, kernel, test.attributes, test.offset))
		if err != nil {
			t.Fatal(err)
		}
		f := m.Funcs()[0]
		if folded, got := Fold(f), text.FuncString(f); folded != (test.want != "") || !strings.Contains(got, test.want) {
			t.Errorf("%+v gives\n%s", test, got)
		}
	}
}
