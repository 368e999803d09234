package hooks

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
)

func TestFold(t *testing.T) {
	if n, ok := (hooks{}).Fold(ir.AMDPerm, 32, [3]uint64{0x11223344, 0x55668877, 0x0d0c0804}); !ok || n != 0xff00ff44 {
		t.Errorf("perm gives %#x, %v", n, ok)
	}
	if _, ok := (hooks{}).Fold(ir.AMDFfbh, 32, [3]uint64{}); ok {
		t.Error("zero has no first bit")
	}
}
