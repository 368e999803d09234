package addrspace

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A random pointer program moves pointers about in every way that inference
// follows, and mixes all that it reads through them into one number. Each lane
// has regions of four words and holders of four pointers to itself, in each
// space. Every pointer to a region is null or lies bias bytes below its start.
type generator struct {
	*rand.Rand
	out     strings.Builder
	names   int
	bias    int
	helpers int

	block, hash       string
	pointers, holders []string
}

const wordsPerLane = 5 // of out: a region and the result

const randomGlobals = `target triple = "amdgcn-amd-amdhsa"
@shared = internal addrspace(3) global [64 x [4 x i32]] poison, align 16
@sharedHolder = internal addrspace(3) global [64 x [4 x ptr]] poison, align 16
@hiddenHolder = internal addrspace(1) global [64 x [4 x ptr]] zeroinitializer
@openHolder = protected addrspace(1) global [64 x [4 x ptr]] zeroinitializer
`

func randomProgram(seed uint64) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 3))}
	g.bias = []int{0, 0, 1, 16}[g.IntN(4)]
	g.out.WriteString(randomGlobals)
	for n := g.IntN(4); g.helpers < n; g.helpers++ {
		g.helper()
	}
	g.kernel()
	return []byte(g.out.String())
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.out, format+"\n", args...) }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

func (g *generator) value(format string, args ...any) string {
	name := "%" + g.name()
	g.line("  %s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *generator) start(block string) {
	g.block = block
	g.line("%s:", block)
}

func (g *generator) recent(list []string) string {
	return list[len(list)-1-min(g.IntN(len(list)), g.IntN(len(list)))]
}

func (g *generator) pointer() string { return g.recent(g.pointers) }
func (g *generator) holder() string  { return g.recent(g.holders) }
func (g *generator) keep(p string)   { g.pointers = append(g.pointers, p) }

func (g *generator) mix(x string) {
	g.hash = g.value("add i32 %s, %s", g.value("mul i32 %s, 1664525", g.hash), x)
}

func (g *generator) condition() string {
	return g.value("icmp ne i32 %s, 0", g.value("and i32 %s, %d", g.hash, 1<<g.IntN(12)))
}

// zero returns a zero that no compiler can see.
func (g *generator) zero() string { return g.value("sub i32 %%n, 3") }

func (g *generator) kernel() {
	g.line("define amdgpu_kernel void @k(ptr %%out, i32 %%n) {")
	g.start("entry")
	lane := g.value("call i32 @llvm.amdgcn.workitem.id.x()")
	mine := g.value("getelementptr inbounds [%d x i32], ptr %%out, i32 %s", wordsPerLane, lane)
	own := func(element, variable string, space int) string {
		return g.value("getelementptr inbounds [4 x %s], ptr addrspacecast (ptr addrspace(%d) @%s to ptr), i32 %s", element, space, variable, lane)
	}
	private := func(t string) string {
		return g.value("addrspacecast ptr addrspace(5) %s to ptr", g.value("alloca %s, align 8, addrspace(5)", t))
	}
	g.hash, g.pointers, g.holders = g.value("mul i32 %s, 40503", lane), []string{"null"}, nil
	for i, region := range []string{mine, own("i32", "shared", 3), private("[4 x i32]")} {
		g.line("  call void @llvm.memset.p0.i64(ptr %s, i8 %d, i64 16, i1 false)", region, i+1)
		if g.bias > 0 {
			region = g.value("getelementptr i8, ptr %s, i32 %d", region, -g.bias)
		}
		g.keep(region)
	}
	for range 1 + g.IntN(6) {
		holder := []func() string{
			func() string { return own("ptr", "sharedHolder", 3) }, func() string { return own("ptr", "hiddenHolder", 1) },
			func() string { return own("ptr", "openHolder", 1) }, func() string { return private("[4 x ptr]") },
			func() string { return private("[32 x i8]") }, func() string { return private("{ ptr, [3 x ptr] }") },
		}[g.IntN(6)]()
		g.line("  call void @llvm.memset.p0.i64(ptr align 8 %s, i8 0, i64 32, i1 false)", holder)
		g.holders = append(g.holders, holder)
	}
	g.Shuffle(len(g.pointers), func(i, j int) { g.pointers[i], g.pointers[j] = g.pointers[j], g.pointers[i] })
	g.statements(4 + g.IntN(16))
	for _, holder := range g.holders {
		g.access(g.value("load ptr, ptr %s", g.cell(holder)))
	}
	g.line("  store i32 %s, ptr %s\n  ret void\n}", g.hash, g.value("getelementptr inbounds i32, ptr %s, i32 4", mine))
}

// helper writes a function that may call itself, once.
func (g *generator) helper() {
	g.line("define %s { ptr, i32 } @h%d(ptr %%p, ptr %%q, ptr %%holder, i32 %%hash, i32 %%n, i1 %%again) noinline {",
		[]string{"internal", "internal", "protected"}[g.IntN(3)], g.helpers)
	g.start("entry")
	g.hash, g.pointers, g.holders = "%hash", []string{"%p", "%q"}, []string{"%holder"}
	g.statements(1 + g.IntN(5))
	if g.IntN(4) == 0 {
		g.branch("%again", func() { g.call(g.helpers, false) }, func() {})
	}
	half := g.value("insertvalue { ptr, i32 } poison, ptr %s, 0", g.pointer())
	g.line("  ret { ptr, i32 } %s\n}", g.value("insertvalue { ptr, i32 } %s, i32 %s, 1", half, g.hash))
}

func (g *generator) call(helper int, again bool) {
	result := g.value("call { ptr, i32 } @h%d(ptr %s, ptr %s, ptr %s, i32 %s, i32 %%n, i1 %v)",
		helper, g.pointer(), g.pointer(), g.holder(), g.hash, again)
	g.keep(g.value("extractvalue { ptr, i32 } %s, 0", result))
	g.hash = g.value("extractvalue { ptr, i32 } %s, 1", result)
}

// branch runs one of two bodies, and joins their hashes and their last pointers.
func (g *generator) branch(condition string, bodies ...func()) {
	blocks, join := []string{g.name(), g.name()}, g.name()
	g.line("  br i1 %s, label %%%s, label %%%s", condition, blocks[0], blocks[1])
	hash, pointers, holders := g.hash, len(g.pointers), len(g.holders)
	var hashes, last []string
	for i, body := range bodies {
		g.start(blocks[i])
		body()
		g.line("  br label %%%s", join)
		hashes = append(hashes, fmt.Sprintf("[ %s, %%%s ]", g.hash, g.block))
		last = append(last, fmt.Sprintf("[ %s, %%%s ]", g.pointers[len(g.pointers)-1], g.block))
		g.hash, g.pointers, g.holders = hash, g.pointers[:pointers], g.holders[:holders]
	}
	g.start(join)
	g.hash = g.value("phi i32 %s", strings.Join(hashes, ", "))
	g.keep(g.value("phi ptr %s", strings.Join(last, ", ")))
}

func (g *generator) loop() {
	before, header, after, latch, next := g.block, g.name(), g.name(), g.name(), g.name()
	g.line("  br label %%%s", header)
	g.start(header)
	phi := func(t, first, suffix string) string {
		return g.value("phi %s [ %s, %%%s ], [ %%%s%s, %%%s ]", t, first, before, next, suffix, latch)
	}
	count, p := phi("i32", "0", ""), phi("ptr", g.pointer(), ".p")
	g.hash = phi("i32", g.hash, ".hash")
	g.keep(p)
	g.statements(2)
	g.line("  br label %%%s", latch)
	g.start(latch)
	g.line("  %%%s = add i32 %s, 1\n  %%%[1]s.hash = add i32 %[3]s, 1", next, count, g.hash)
	g.line("  %%%s.p = bitcast ptr %s to ptr", next, g.pointer())
	g.line("  br i1 %s, label %%%s, label %%%s", g.value("icmp ult i32 %%%s, %%n", next), header, after)
	g.start(after)
}

func (g *generator) access(p string) {
	g.branch(g.value("icmp ne ptr %s, null", p), func() {
		at := g.value("getelementptr %s i8, ptr %s, i32 %d", g.inBounds(), p, g.bias+4*g.IntN(4))
		g.mix(g.value("load i32, ptr %s", at))
		if g.IntN(2) == 0 {
			g.line("  store i32 %s, ptr %s", g.hash, at)
		}
	}, func() {})
}

func (g *generator) inBounds() string {
	if g.bias == 0 && g.IntN(3) > 0 {
		return "inbounds"
	}
	return ""
}

func (g *generator) cell(holder string) string {
	index := fmt.Sprint(g.IntN(4))
	if g.IntN(5) == 0 {
		index = g.value("and i32 %s, %d", g.hash, 1+g.IntN(3))
	}
	return g.value("getelementptr %s ptr, ptr %s, i32 %s", g.inBounds(), holder, index)
}

// launder passes p through integer arithmetic.
func (g *generator) launder(p string) string {
	return g.value("inttoptr i64 %s to ptr", g.value("add i64 %s, %s", g.value("ptrtoint ptr %s to i64", p), g.value("zext i32 %s to i64", g.zero())))
}

func (g *generator) statements(n int) {
	for range n {
		switch choice := g.IntN(20); {
		case choice < 4:
			g.access(g.pointer())
		case choice < 9:
			g.expression()
		case choice < 16:
			g.memory()
		case choice < 18 && g.helpers > 0:
			g.call(g.IntN(g.helpers), true)
		case choice == 18:
			g.loop()
		default:
			p := g.pointer()
			use := func() { g.access(p) }
			g.branch(g.value("call i1 @llvm.amdgcn.is.%s(ptr %s)", []string{"shared", "private"}[g.IntN(2)], p), use, use)
		}
	}
}

func (g *generator) expression() {
	p, q := g.pointer(), g.pointer()
	switch g.IntN(9) {
	case 0:
		g.keep(g.value("select i1 %s, ptr %s, ptr %s", g.condition(), p, q))
	case 1:
		g.branch(g.condition(), func() { g.statements(1) }, func() { g.keep(q) })
	case 2:
		g.keep(g.value("inttoptr i64 %s to ptr", g.value("ptrtoint ptr %s to i64", p)))
	case 3:
		g.keep(g.launder(p))
	case 4:
		g.mix(g.value("zext i1 %s to i32", g.value("icmp eq ptr %s, %s", p, q)))
	case 5:
		both := g.value("insertelement <2 x ptr> %s, ptr %s, i32 1", g.value("insertelement <2 x ptr> poison, ptr %s, i32 0", p), q)
		g.line("  store <2 x ptr> %s, ptr %s, align 8", both, g.value("getelementptr ptr, ptr %s, i32 %d", g.holder(), g.IntN(3)))
		g.keep(g.value("extractelement <2 x ptr> %s, i32 %d", both, g.IntN(2)))
	case 6:
		g.keep(g.value("getelementptr %s i8, ptr %s, i32 %s", g.inBounds(), p, g.zero()))
	case 7:
		g.keep(g.value("call ptr @llvm.ptrmask.p0.i64(ptr %s, i64 -1)", p))
	default:
		g.holders = append(g.holders, g.value("select i1 %s, ptr %s, ptr %s", g.condition(), g.holder(), g.holder()))
	}
}

func (g *generator) memory() {
	switch g.IntN(14) {
	case 0, 1, 2, 3:
		g.line("  store ptr %s, ptr %s", g.pointer(), g.cell(g.holder()))
	case 4, 5, 6:
		g.keep(g.value("load ptr, ptr %s", g.cell(g.holder())))
	case 7:
		g.line("  store i64 %s, ptr %s", g.value("load i64, ptr %s", g.cell(g.holder())), g.cell(g.holder()))
	case 8:
		g.line("  store i64 %s, ptr %s", g.value("ptrtoint ptr %s to i64", g.pointer()), g.cell(g.holder()))
	case 9:
		g.holders = append(g.holders, g.launder(g.holder()))
	case 10: // the address of a holder passes through memory
		cell := g.cell(g.holder())
		old := g.value("load ptr, ptr %s", cell)
		g.line("  store ptr %s, ptr %s", g.holder(), cell)
		g.holders = append(g.holders, g.value("load volatile ptr, ptr %s", cell))
		g.line("  store ptr %s, ptr %s", old, cell)
	default:
		cells := 1 + g.IntN(4)
		at := func() string {
			return g.value("getelementptr inbounds ptr, ptr %s, i32 %d", g.holder(), g.IntN(5-cells))
		}
		size := fmt.Sprint(8 * cells)
		if g.IntN(5) == 0 {
			size = g.value("add i32 %s, %s", g.zero(), size)
		}
		g.line("  call void @llvm.memmove.p0.p0.i32(ptr align 8 %s, ptr align 8 %s, i32 %s, i1 false)", at(), at(), size)
	}
}
