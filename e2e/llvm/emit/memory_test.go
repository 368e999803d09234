package emit_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/memmodel"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/backends/amdgpu/waits"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An access is one cell of the memory model's matrix.
type access struct {
	space int
	ir    string // sets %x if it has a result that is used
	mem   mir.Mem
}

func accessMatrix() (all []access) {
	scopes := []string{ir.System: "", ir.Agent: "agent", ir.Cluster: "cluster", ir.Workgroup: "workgroup", ir.Wavefront: "wavefront", ir.SingleThread: "singlethread"}
	orders := []string{ir.Unordered: "unordered", ir.Monotonic: "monotonic", ir.Acquire: "acquire", ir.Release: "release", ir.AcqRel: "acq_rel", ir.SeqCst: "seq_cst"}
	for _, space := range []int{0, 1, 3, 5} {
		p := fmt.Sprintf("ptr addrspace(%d) %%p", space)
		for flags := range (mir.Volatile | mir.NonTemporal) + 1 {
			volatile, hint := []string{"", "volatile"}[flags&1], []string{"", ", !nontemporal !{i32 1}"}[flags>>1]
			all = append(all,
				access{space, fmt.Sprintf("%%x = load %s i32, %s%s", volatile, p, hint), mir.Mem{Flags: flags}},
				access{space, fmt.Sprintf("store %s i32 %%v, %s%s", volatile, p, hint), mir.Mem{Flags: flags}})
		}
		for n := range 2 * len(scopes) {
			scope, name := ir.Scope(n/2), scopes[n/2]
			if n%2 == 1 {
				scope, name = scope|ir.OneAS, strings.TrimPrefix(name+"-one-as", "-")
			}
			for order := ir.Unordered; order <= ir.SeqCst && space != 5; order++ {
				sync := fmt.Sprintf("syncscope(%q) %s", name, orders[order])
				add := func(valid bool, spaces mir.Spaces, text string) {
					if valid {
						all = append(all, access{space, text, mir.Mem{Order: order, Scope: scope, Spaces: spaces}})
					}
				}
				add(order != ir.Release && order != ir.AcqRel, 0, "%x = load atomic i32, "+p+" "+sync+", align 4")
				add(order != ir.Acquire && order != ir.AcqRel, 0, "store atomic i32 %v, "+p+" "+sync+", align 4")
				add(order > ir.Unordered, 0, "%x = atomicrmw add "+p+", i32 %v "+sync)
				add(order > ir.Unordered, 0, "%unused = atomicrmw add "+p+", i32 %v "+sync)
				swap := "cmpxchg " + p + ", i32 %v, i32 7 " + sync + " monotonic"
				add(order > ir.Unordered, 0, "%pair = "+swap+"\n%x = extractvalue {i32, i1} %pair, 0")
				add(order > ir.Unordered, 0, "%unused = "+swap)
				add(order >= ir.Acquire && space == 0, mir.AnyMemory, "fence "+sync)
				add(order >= ir.Acquire && space == 1, mir.GlobalMemory, "fence "+sync+`, !mmra !{!"amdgpu-synchronize-as", !"global"}`)
				add(order >= ir.Acquire && space == 3, mir.LocalMemory, "fence "+sync+`, !mmra !{!"amdgpu-synchronize-as", !"local"}`)
			}
		}
	}
	return all
}

var counterPattern = regexp.MustCompile(`(vm|vs|lgkm|load|store|sample|ds|km)cnt`)

// steps gives each memory instruction as its text, and the counters that are
// waited for between them as a sorted list.
func steps(t *testing.T, tg *target.Target, lines []string) (list []string) {
	var counters []string
	flush := func() {
		slices.Sort(counters)
		list, counters = append(list, strings.Join(slices.Compact(counters), "+")), nil
	}
	for _, line := range lines {
		if strings.HasPrefix(line, "s_wait") {
			counters = append(counters, counterPattern.FindAllString(line, -1)...)
		} else if in := parse(t, tg.Arch(), line); in.Op.Format() >= isa.DS {
			flush()
			list = append(list, in.Text(tg.Arch()))
		}
	}
	flush()
	return list
}

// modelled returns wavec's code for a, given the instruction that llc chose among lines.
func modelled(t *testing.T, tg *target.Target, a access, lines []string) (ours []string) {
	var f listing.Func
	f.Reset(tg, true, 1, 1)
	if strings.HasPrefix(a.ir, "fence") {
		memmodel.Fence(&f, a.mem)
	}
	for _, line := range lines {
		if strings.HasPrefix(line, "s_") {
			continue
		}
		if parsed := parse(t, tg.Arch(), line); parsed.Op.Is(isa.Load | isa.Store | isa.Atomic) {
			in := f.Blank(parsed.Op)
			in.Inst = parsed
			in.Cache = 0
			memmodel.Access(&f, f.Describe(in), a.mem)
		}
	}
	names := []string{"vmcnt", "vmcnt", "lgkmcnt", "lgkmcnt", "vscnt"}
	if tg.Has(feature.AGPRs) {
		names[listing.StoreCount] = "vmcnt"
	} else if tg.Supports(isa.S_WAIT_LOADCNT) {
		names = []string{"loadcnt", "samplecnt", "dscnt", "kmcnt", "storecnt"}
	}
	for _, in := range f.Take() {
		if !in.Is(listing.SoftWait) {
			ours = append(ours, in.Text(tg.Arch()))
		}
		for c, name := range names {
			if in.Is(listing.SoftWait) && in.Ref>>c&1 != 0 && (name != "samplecnt" || tg.Supports(isa.S_WAIT_SAMPLECNT)) {
				ours = append(ours, "s_wait "+name)
			}
		}
	}
	return ours
}

// unoptimisedText returns LLVM's assembly at -O0. For CDNA 5 it is that of version 23, which mended the model.
func unoptimisedText(t *testing.T, tg *target.Target, module, mode string) string {
	if !tg.Has(feature.Clusters) {
		return llcText(t, tg.Name, module, "-O0", "-mattr=+enable-flat-scratch,"+mode)
	}
	tools.Need(t, tools.NextClang)
	path, err := tools.NextLLVM([]byte(module), tg.Name, "-O0", "-S")
	tools.Check(t, err)
	text, err := os.ReadFile(path)
	tools.Check(t, err)
	return string(text)
}

// TestMemoryModel compares with llc at -O0, where it drops no wait of the model's.
func TestMemoryModel(t *testing.T) {
	matrix := accessMatrix()
	var module strings.Builder
	for i, a := range matrix {
		use := ""
		if strings.Contains(a.ir, "%x =") {
			use = `call void asm sideeffect "", "v"(i32 %x)`
		}
		fmt.Fprintf(&module, `define void @f%d(ptr addrspace(%d) %%p, i32 %%v) {
			call void asm sideeffect "s_nop 1", ""()
			%s
			call void asm sideeffect "s_nop 2", ""()
			%s
			ret void }`+"\n", i, a.space, a.ir, use)
	}
	for _, id := range slices.Concat(everyTarget(), []string{"gfx1030,+cumode", "gfx1100,+cumode", "gfx1200,+cumode"}) {
		name, mode, isCUMode := strings.Cut(id, ",")
		tg := *listingtest.Target(t, name)
		tg.CUMode = isCUMode
		functions := functionsOf(unoptimisedText(t, &tg, module.String(), mode))
		for i, a := range matrix {
			lines := functions[i][slices.Index(functions[i], "s_nop 1"):slices.Index(functions[i], "s_nop 2")]
			got, want := steps(t, &tg, modelled(t, &tg, a, lines)), steps(t, &tg, lines)
			if last := len(want) - 1; a.mem.Flags&mir.Volatile != 0 {
				want[last] = strings.TrimSuffix(want[last], "+samplecnt") // a load that does not sample need not wait for it
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: %s\nllc:   %q\nwavec: %q", id, a.ir, want, got)
			}
		}
	}
}

// AMDGPUUsage gives an unordered access the code of a plain one, though llc drops its hints.
func TestUnorderedIsPlain(t *testing.T) {
	for _, id := range everyTarget() {
		tg := listingtest.Target(t, id)
		load := []string{"global_load_b32 v0, v[0:1], off"}
		for _, flags := range []mir.MemFlags{mir.Volatile, mir.NonTemporal} {
			got := modelled(t, tg, access{mem: mir.Mem{Flags: flags, Order: ir.Unordered}}, load)
			want := modelled(t, tg, access{mem: mir.Mem{Flags: flags}}, load)
			if bare := modelled(t, tg, access{}, load); !slices.Equal(got, want) || slices.Equal(got, bare) {
				t.Errorf("%s: %q, want %q", id, got, want)
			}
		}
	}
}

// notAWaitForMemory matches the hints and remedies that other passes add.
var notAWaitForMemory = regexp.MustCompile(`^s_(nop|clause|wait_alu|waitcnt_depctr|sendmsg)`)

func isWait(line string) bool { return strings.HasPrefix(line, "s_wait") }

// TestRandomWaits has llc and wavec put waits into the same code, loops and branches included.
func TestRandomWaits(t *testing.T) {
	const pool = "mov V S; add V V V; add V V V; smov S 0; load V s[8:9] V; load V P v9; store V; ldsload V V; ldsstore V; sload P s[8:9];" +
		"flatload V; flatstore V; scratchstore V; atomic V V; barrier 0; skip; loop"
	choices := map[string][]string{"S": {"s0", "s2", "s4"}, "V": {"v0", "v1", "v2", "v3", "v4", "v5"}, "P": {"s[0:1]", "s[2:3]"}}
	count := 200
	if tools.Full() {
		count = 1000
	}
	for _, id := range everyTarget() {
		tg, pool := listingtest.Target(t, id), pool
		if !tg.Supports(isa.S_BARRIER) {
			pool = strings.ReplaceAll(pool, "barrier", "signal")
		}
		sequences := randomSequences(pool, choices, count, 10)
		tg.Optimize = true
		text := llcText(t, id, mirModule(sequences), "-x=mir", "-start-before=si-insert-waitcnts", "-amdgpu-enable-delay-alu=0", "-mattr=+enable-flat-scratch")
		var inserter waits.Inserter
		differ := 0
		for i, theirs := range functionsOf(text) {
			theirs = slices.DeleteFunc(theirs, notAWaitForMemory.MatchString)
			bare := slices.DeleteFunc(slices.Clone(theirs), isWait)
			f := listingtest.Parse(t, tg, true, bare)
			inserter.Run(f, false)
			ours := listingtest.Text(f)
			if tg.Has(feature.TranslationCounter) {
				checkReplays(t, f)
			}
			if slices.Equal(waitsOf(ours), waitsOf(theirs)) {
				continue
			}
			// In a loop, llc may keep a wait that only its first pass over the loop needed.
			if differ++; !slices.Contains(sequences[i], "loop") || differ > count/25 {
				t.Errorf("%s:\nllc:   %s\nwavec: %s", id, strings.Join(theirs, "; "), strings.Join(ours, "; "))
			}
			checkPaths(t, f)
		}
	}
}

// checkReplays leaves XCNT to the checker: wavec waits in more places than llc, which also puts some of its waits in earlier.
func checkReplays(t *testing.T, listed *listing.Func) {
	var code []string
	for b := range listed.Blocks {
		code = append(code, fmt.Sprintf(".L%d:", b))
		for _, in := range listed.Blocks[b].Insts {
			if text := in.Text(listed.Target.Arch()); in.Is(listing.ToBlock) {
				code = append(code, fmt.Sprintf("%s .L%d", in.Op, in.Ref))
			} else {
				code = append(code, text)
			}
		}
	}
	for _, c := range strictly(t, listed.Target, false, code) {
		if strings.Contains(c.Rule, "may be replayed") {
			t.Errorf("%s\nthe checker finds%v", strings.Join(code, "; "), c)
		}
	}
}

// checkPaths makes straight-line code of paths through f, which must need no further wait.
func checkPaths(t *testing.T, f *listing.Func) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		var path []string
		for block := &f.Blocks[0]; len(block.Successors()) > 0; {
			for _, in := range block.Insts {
				if !in.Op.Is(isa.Branch) {
					path = append(path, in.Text(f.Target.Arch()))
				}
			}
			block = &f.Blocks[block.Succs[random.IntN(len(block.Successors()))]]
		}
		straight := listingtest.Parse(t, f.Target, true, path)
		if new(waits.Inserter).Run(straight, false); !slices.Equal(listingtest.Text(straight), path) {
			t.Fatalf("a wait is missing from %s", strings.Join(path, "; "))
		}
	}
}

// waitsOf lists the waits, each with the number of other instructions before it.
func waitsOf(lines []string) (list []string) {
	others := 0
	for _, line := range lines {
		if strings.HasPrefix(line, "s_wait_xcnt") {
			continue // see checkReplays
		}
		if strings.HasPrefix(line, "s_wait") {
			list = append(list, fmt.Sprint(others, strings.ReplaceAll(line, "0x", "")))
		} else if !strings.HasSuffix(line, ":") {
			others++
		}
	}
	slices.Sort(list)
	return list
}
