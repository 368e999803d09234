package analysis_test

import (
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/shape"
)

// parse returns the last function of source, and its values by name.
func parse(t testing.TB, source string) (*ir.Func, map[string]ir.Value) {
	m, err := text.Parse("test.ll", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	f, named := m.Funcs()[len(m.Funcs())-1], map[string]ir.Value{}
	for v := range ir.Value(f.NumValues()) {
		named[f.NameOf(v)] = v
	}
	return f, named
}

func TestUniformityFollowsControl(t *testing.T) {
	f, named := parse(t, `define amdgpu_kernel void @k(i32 %n, i1 %flag, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %counter = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %flag, label %maybe, label %latch
maybe:
  %found = icmp eq i32 %counter, %id
  br i1 %found, label %after, label %latch
latch:
  %step = phi i32 [ 1, %loop ], [ 2, %maybe ]
  %next = add i32 %counter, %step
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %after
after:
  %exit = phi i32 [ 1, %maybe ], [ 2, %latch ]
  %last = add i32 %counter, 1
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %last)
  %load = load i32, ptr addrspace(1) %out
  %atomic = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic
  ret void
}`)
	shape.Structure(f)
	u := analysis.Uniformity(f, cfg.New(f), amdgpu)
	for name, v := range named {
		if want := slices.Contains([]string{"id", "found", "exit", "last", "atomic"}, name); u.Divergent(v) != want {
			t.Errorf("%%%s is divergent: want %v", name, want)
		}
	}
}

const countedLoops = `@table = internal addrspace(3) global [64 x i32] poison, align 16
define amdgpu_kernel void @k(i32 %n, ptr %unknown) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %scaled = shl i32 %id, 4
  br label %fixed
fixed:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fixed ]
  %inside = getelementptr i32, ptr addrspace(3) @table, i32 %i
  %i.next = add i32 %i, 4
  %end = icmp eq i32 %i.next, 64
  br i1 %end, label %open, label %fixed
open:
  %j = phi i32 [ 0, %fixed ], [ %j.next, %open ]
  %walk = phi ptr addrspace(3) [ @table, %fixed ], [ %walked, %open ]
  %walked = getelementptr i32, ptr addrspace(3) %walk, i32 1
  %j.next = add nsw i32 %j, 1
  %more = icmp slt i32 %j.next, %n
  br i1 %more, label %open, label %test
test:
  %low = icmp sgt i32 %n, -1
  %high = icmp slt i32 %n, 10
  %both = and i1 %low, %high
  br i1 %both, label %small, label %done
small:
  %guarded = mul i32 %n, 2
  %beyond = getelementptr i32, ptr addrspace(3) @table, i32 %id
  %plain = getelementptr i8, ptr %unknown, i32 4
  %flagged = getelementptr inbounds i8, ptr %unknown, i32 16
  %back = getelementptr i8, ptr %flagged, i32 -16
  %under = getelementptr i8, ptr %flagged, i32 -17
  br label %done
done:
  ret void
}`

func TestIntegersKnowLoopsAndBranches(t *testing.T) {
	for _, shaped := range []bool{false, true} {
		f, named := parse(t, countedLoops)
		if shaped {
			shape.Structure(f)
		}
		ints := analysis.Integers(f, cfg.New(f), amdgpu)
		for name, want := range map[string]struct {
			most  uint64
			zeros int
		}{"id": {255, 0}, "scaled": {4080, 4}, "j": {1<<31 - 1, 0}, "guarded": {18, 1}, "i": {60, 2}} {
			if x := ints.Of(named[name]); x.Unsigned.Hi > want.most || x.TrailingZeros() != want.zeros {
				t.Errorf("shaped: %v: %%%s is %+v, want %+v", shaped, name, x, want)
			}
		}
	}
}

func TestBoundsProveOnlyStepsWithinAnObject(t *testing.T) {
	f, named := parse(t, countedLoops)
	bounds := analysis.Bounds(analysis.Integers(f, cfg.New(f), amdgpu))
	for name, want := range map[string]bool{
		"inside": true, "flagged": true, "back": true, "walked": false, "beyond": false, "plain": false, "under": false,
	} {
		if bounds.SameObject(named[name]) != want {
			t.Errorf("%%%s is %+v: want SameObject to be %v", name, bounds.Of(named[name]), want)
		}
	}
}
