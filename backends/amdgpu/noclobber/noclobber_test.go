package noclobber

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// module has a body in which G, L and P stand for global, LDS and private
// pointers, and "; " for a new line.
const module = `
@global = addrspace(1) global i32 0
@lds = addrspace(3) global [2 x i32] poison
@lds2 = addrspace(3) global i32 poison
@twin = alias i32, L @lds
@dynamic = external addrspace(3) global [0 x i32]
@dynamic2 = external addrspace(3) global [0 x i32]
@empty = addrspace(3) global [0 x i32] poison
declare void @opaque()
declare void @reader() memory(read)
declare void @writer() memory(argmem: write)
define %s void @f(G %%a, G %%b, G noalias %%own, G noalias %%own2, G noalias readonly %%input, G readonly %%plain,
    L noalias %%local, ptr %%generic, i1 %%c, i64 %%n) {
entry:
  %%slot = alloca i32, addrspace(5)
  %%slot2 = alloca i32, addrspace(5)
  %s
  ret void
}`

var shorthand = strings.NewReplacer("G ", "ptr addrspace(1) ", "G,", "ptr addrspace(1),", "L ", "ptr addrspace(3) ", "P ", "ptr addrspace(5) ", "; ", "\n")

const kernel = "amdgpu_kernel"

// mark returns the named instructions of a body, once marked.
func mark(t *testing.T, marker *Marker, convention, body string) map[string]*ir.Inst {
	t.Helper()
	m, err := text.Parse("f.ll", []byte(shorthand.Replace(fmt.Sprintf(module, convention, body))))
	if err != nil {
		t.Fatal(err)
	}
	f, named := m.Lookup("f").Func, map[string]*ir.Inst{}
	marker.Run(f, new(cfg.Graph).Build(f), alias.Spaces{Generic: target.Generic, Local: target.Local, Private: target.Private, Constant: target.Constant})
	for v := range ir.Value(f.NumValues()) {
		named[f.NameOf(v)] = f.Inst(v)
	}
	return named
}

func TestObjects(t *testing.T) {
	const walk = "br label %loop; loop:; %p = phi G [%own, %entry], [%next, %loop]; "
	const again = "; br i1 %c, label %loop, label %end; end:"
	var marker Marker
	for _, test := range []struct {
		convention, before, x, y string
		apart                    bool
	}{
		{kernel, "", "G %own", "G %a", true},
		{kernel, "", "G %own", "G %own2", true},
		{kernel, "", "G %own", "G @global", true},
		{kernel, "", "G %own", "ptr %generic", true},
		{kernel, "", "G %a", "G %b", false},
		{kernel, "", "G %a", "G %plain", false},
		{kernel, "", "G %a", "G @global", false},
		{kernel, "", "G %a", "ptr %generic", false},

		{kernel, "", "L @lds", "L @lds2", true},
		{kernel, "", "L getelementptr (i32, L @lds, i32 1)", "L @lds2", true},
		{kernel, "", "ptr addrspacecast (L @lds to ptr)", "L @lds", false},
		{kernel, "", "L @lds", "L @twin", false},
		{kernel, "", "L @dynamic", "L @dynamic2", false},
		{kernel, "", "L @dynamic", "L @empty", false},
		{kernel, "", "L @dynamic", "L %local", false},

		{kernel, "", "P %slot", "P %slot2", true},
		{kernel, "%p = addrspacecast P %slot to ptr", "ptr %p", "P %slot", false},
		{kernel, "%p = addrspacecast P %slot to ptr", "ptr %p", "L @lds", true},

		// A caller may pass anything.
		{"", "", "G %a", "G @global", false},
		{"", "", "ptr %generic", "L @lds", false},
		{"", "", "P %slot", "P %slot2", true},

		{kernel, "%p = getelementptr i32, G %own, i64 %n", "G %p", "G %a", true},
		{kernel, "%p = getelementptr i32, G %own, i64 %n", "G %p", "G %own", false},
		{kernel, "%p = select i1 %c, G %a, G %b", "G %p", "G %own", true},
		{kernel, "%p = select i1 %c, G %a, G %own", "G %p", "G %own", false},
		{kernel, "%p = select i1 %c, G %a, G %own", "G %p", "G %a", false},
		{kernel, walk + "%next = getelementptr i32, G %p, i64 1" + again, "G %p", "G %a", true},
		{kernel, walk + "%next = select i1 %c, G %p, G %a" + again, "G %p", "G %a", false},

		// These may be based on the noalias parameter.
		{kernel, "store G %own, G %a; %p = load G, G %a", "G %p", "G %own", false},
		{kernel, "%i = ptrtoint G %own to i64; %p = inttoptr i64 %i to ptr", "ptr %p", "G %own", false},
		{kernel, "%p = call G @llvm.ptrmask.p1.i64(G %own, i64 -8)", "G %p", "G %own", false},
		{kernel, "%p = freeze G %own", "G %p", "G %own", false},
		{kernel, "%v = getelementptr i32, G %own, <2 x i64> zeroinitializer; %p = extractelement <2 x ptr addrspace(1)> %v, i32 1", "G %p", "G %own", false},

		{kernel, "ret void; dead:; %p = select i1 %c, G %a, G %own", "G %p", "G %own", false},
		{kernel, "%q = select i1 %c, G %a, G %b; ret void; dead:; %p = select i1 %c, G %own, G %own", "G %p", "G %own", false},
	} {
		body := fmt.Sprintf("%s; %%x = load i32, %s; %%y = atomicrmw add %s, i32 1 monotonic", test.before, test.x, test.y)
		named := mark(t, &marker, test.convention, body)
		x, y := named["x"].Extra, named["y"].Extra
		if apart := x != y && x != alias.AnyObject && y != alias.AnyObject; apart != test.apart {
			t.Errorf("%s %s: objects %d and %d, want apart to be %t", test.convention, body, x, y, test.apart)
		}
	}
}

func TestUnwritten(t *testing.T) {
	const (
		written   ir.Flags = 0
		notYet             = ir.NoClobber
		never              = ir.NoClobber | ir.Invariant
		load               = "; %x = load i32, G %a; "
		store              = "store i32 0, G %b; "
		barrier            = "call void @llvm.amdgcn.s.barrier(); "
		ifThen             = "br i1 %c, label %then, label %else; then:; "
		orElse             = "ret void; else:; "
		workgroup          = ` syncscope("workgroup") `
		exchange           = "%r = cmpxchg G %own, i32 0, i32 1 "
	)
	var marker Marker
	for body, want := range map[string]ir.Flags{
		load:         never,
		load + store: notYet,
		store + load: written,

		"store i32 0, G %own" + load:                                         never,
		"store i32 0, L @lds; store i32 0, P %slot" + load:                   never,
		"%p = addrspacecast L @lds to ptr; store i32 0, ptr %p" + load:       never,
		"store i32 0, G @global" + load:                                      written,
		"store i32 0, ptr %generic" + load:                                   written,
		"%r = atomicrmw add G %b, i32 1 monotonic" + load:                    written,
		"%r = cmpxchg G %b, i32 0, i32 1 monotonic monotonic" + load:         written,
		"call void @llvm.memset.p1.i64(G %b, i8 0, i64 %n, i1 false)" + load: written,

		"call void @llvm.memcpy.p1.p1.i64(G %own, G %b, i64 %n, i1 false)" + load:  never,
		"call void @llvm.memmove.p1.p1.i64(G %b, G %own, i64 %n, i1 false)" + load: written,
		"%p = load G, G %own; store i32 0, G %p; %x = load i32, G %own2":           written,
		"%p = load G, G %own; store i32 0, G %own2; %x = load i32, G %p":           written,
		"%p = load G, G %own; store i32 0, G %p; %x = load i32, G %input":          never,
		store + "%x = load i32, G %plain":                                          written,
		"br label %l; l:" + load + store + "br i1 %c, label %l, label %end; end:":  written,
		ifThen + store + "br label %else; else:" + load:                            written,

		"call void @opaque()" + load:                     written,
		"call void @writer()" + load:                     written,
		"call void @reader()" + load:                     never,
		"call void @opaque() memory(none)" + load:        never,
		"call void %generic()" + load:                    written,
		`call void asm "", "~{memory}"()` + load:         written,
		load + "call void @opaque()":                     notYet,
		"call void @opaque(); %x = load i32, G %input; ": never,

		// What another wave stored counts once both have synchronised.
		ifThen + store + orElse + load:                                                                       notYet,
		ifThen + store + barrier + orElse + barrier + load:                                                   written,
		ifThen + barrier + store + orElse + barrier + load:                                                   notYet,
		ifThen + store + barrier + orElse + load + barrier:                                                   notYet,
		ifThen + store + "fence" + workgroup + "release; " + orElse + "fence" + workgroup + "acquire" + load: written,
		ifThen + store + "store volatile i32 1, L @lds; " + orElse + "%r = load volatile i32, L @lds" + load: written,
		barrier + load: never,

		// The host or another kernel may write before an acquire, and after a release.
		"fence acquire" + load:                                 written,
		`fence syncscope("agent-one-as") acquire` + load:       written,
		`fence syncscope("cluster") seq_cst` + load:            written,
		"%r = load atomic i32, G %own acquire, align 4" + load: written,
		exchange + "acquire monotonic" + load:                  written,
		exchange + "monotonic acquire" + load:                  written,
		exchange + "release seq_cst" + load:                    written,
		exchange + "monotonic monotonic" + load:                never,
		exchange + workgroup + "monotonic acquire" + load:      never,
		"fence" + workgroup + "seq_cst" + load:                 never,
		`fence syncscope("wavefront-one-as") acq_rel` + load:   never,
		load + "fence acquire":                                 notYet,
		load + "fence release":                                 notYet,
		load + "store atomic i32 1, G %own release, align 4":   notYet,

		"%x = load volatile i32, G %a":                  notYet,
		"%x = load atomic i32, G %a monotonic, align 4": notYet,
	} {
		if got := mark(t, &marker, kernel, body)["x"].Flags & never; got != want {
			t.Errorf("%s: flags %#x, want %#x", body, got, want)
		}
	}
}

// A callee cannot know what was written before it, and only global memory is followed.
func TestNotInvariant(t *testing.T) {
	var marker Marker
	if flags := mark(t, &marker, "", "%x = load i32, G %input")["x"].Flags; flags != 0 {
		t.Errorf("a callee's load has flags %#x", flags)
	}
	for _, pointer := range []string{"L @lds", "P %slot", "ptr addrspacecast (L @lds to ptr)"} {
		if mark(t, &marker, kernel, "store i32 0, L @lds; store i32 0, P %slot; %x = load i32, "+pointer)["x"].Has(ir.Invariant) {
			t.Errorf("a load from %s is invariant", pointer)
		}
	}
}
