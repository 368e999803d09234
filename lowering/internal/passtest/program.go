package passtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const prelude = `%S = type { i32, i16, i8, float, <2 x i32> }
@lds = internal addrspace(3) global [16 x i32] poison
@table = internal addrspace(4) constant [4 x i32] [i32 7, i32 -1, i32 65536, i32 3]
`

// Program returns a random module in the style of an unoptimised front end:
// every variable is an alloca. Its function main takes two buffers and two numbers.
func Program(seed uint64) []byte {
	g := generator{r: rand.New(rand.NewPCG(seed, 0))}
	g.WriteString(prelude)
	for ; g.helpers < int(seed%3); g.helpers++ {
		byValue := []string{"", "byval([4 x i32]) "}[g.helpers]
		g.function(fmt.Sprintf("internal i32 @h%d(ptr addrspace(1) %%p, ptr addrspace(1) %%q, i32 %%x, i32 %%y, ptr addrspace(5) %s%%r)", g.helpers, byValue), 3)
	}
	g.inMain = true
	g.function("i32 @main(ptr addrspace(1) %p, ptr addrspace(1) noalias %q, i32 %x, i32 %y)", 8)
	return []byte(g.String())
}

type generator struct {
	strings.Builder
	r              *rand.Rand
	names, helpers int
	inMain         bool
	depth          int
	loops          []loop
}

type loop struct{ counter, next, exit string }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("%n", g.names)
}

func (g *generator) emit(format string, args ...any) string {
	name := g.name()
	g.line("  %s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *generator) label(name string) { g.line("%s:", name[1:]) }

func (g *generator) oneOf(choices ...string) string { return choices[g.r.IntN(len(choices))] }

const private = "ptr addrspace(5) "

func (g *generator) function(header string, statements int) {
	g.line("define %s {", header)
	for _, v := range []string{"a i32", "b i32", "c i32", "i0 i32", "i1 i32", "i2 i32", "arr [4 x i32]", "other [4 x i32]", "s %S", "t %S", "ptr ptr addrspace(5)"} {
		name, t, _ := strings.Cut(v, " ")
		g.line("  %%%s = alloca %s, addrspace(5)", name, t)
		if t != "i32" && name != "ptr" {
			g.line("  store %s zeroinitializer, %s%%%s", t, private, name)
		}
	}
	g.line("  store i32 %%x, %s%%a\n  store i32 %%y, %[1]s%%b\n  store i32 3, %[1]s%%c\n  store %[1]s%%a, %[1]s%%ptr", private)
	g.statements(statements)
	g.line("  ret i32 %s\n}", g.emit("xor i32 %s, %s", g.expression(2), g.emit("load i32, %s%%a", private)))
}

func (g *generator) index(limit int) string {
	if g.r.IntN(3) == 0 {
		return fmt.Sprint(g.r.IntN(limit))
	}
	return g.emit("and i32 %s, %d", g.expression(1), limit-1)
}

// address returns a typed pointer to four bytes.
func (g *generator) address() string {
	switch g.r.IntN(16) {
	case 0, 1:
		return private + g.emit("getelementptr inbounds [4 x i32], %s%s, i32 0, i32 %s", private, g.oneOf("%arr", "%other"), g.index(4))
	case 2:
		return private + g.emit("getelementptr inbounds i8, %s%s, i32 %s", private, g.oneOf("%s", "%t"), g.oneOf("0", "0", "8", "16", "20"))
	case 3, 4, 5:
		index := g.emit("%s i32 %s to i64", g.oneOf("sext", "zext"), g.emit("add nsw i32 %s, %d", g.index(8), g.r.IntN(5)))
		return "ptr addrspace(1) " + g.emit("getelementptr inbounds i32, ptr addrspace(1) %s, i64 %s", g.oneOf("%p", "%q"), index)
	case 6:
		return "ptr addrspace(3) " + g.emit("getelementptr i32, ptr addrspace(3) @lds, i32 %s", g.index(4))
	case 7:
		if !g.inMain {
			return private + g.emit("getelementptr i32, %s%%r, i32 %s", private, g.index(4))
		}
		return private + g.emit("load %s, %[1]s%%ptr", private)
	case 8:
		return "ptr " + g.emit("addrspacecast %s%%c to ptr", private)
	}
	return private + g.oneOf("%a", "%b", "%c")
}

func (g *generator) leaf() string {
	switch n := g.r.IntN(20); {
	case n < 4:
		return g.oneOf("0", "1", "2", "3", "8", "255", "-1", "65535", "-2147483648", "123456789")
	case n < 10 && len(g.loops) > 0:
		return g.emit("load i32, %s%s", private, g.loops[g.r.IntN(len(g.loops))].counter)
	case n == 10:
		return g.emit("call i32 @llvm.amdgcn.workitem.id.x()")
	case n == 11:
		return g.emit("load i32, ptr addrspace(4) %s", g.emit("getelementptr i32, ptr addrspace(4) @table, i32 %s", g.index(4)))
	case n == 12:
		t := g.oneOf("i8", "i16")
		return g.emit("%s %s %s to i32", g.oneOf("zext", "sext"), t, g.emit("load %s, %s", t, g.address()))
	case n == 13:
		return g.emit("bitcast float %s to i32", g.emit("load float, %s", g.address()))
	case n == 14:
		return g.oneOf("%x", "%y")
	}
	return g.emit("load i32, %s", g.address())
}

func (g *generator) expression(depth int) string {
	if depth == 0 || g.r.IntN(4) == 0 {
		return g.leaf()
	}
	x, y := g.expression(depth-1), g.expression(depth-1)
	switch g.r.IntN(14) {
	case 0:
		return g.emit("%s i32 %s, %s", g.oneOf("shl", "lshr", "ashr"), x, g.emit("and i32 %s, 31", y))
	case 1:
		return g.emit("%s i32 %s, %s", g.oneOf("udiv", "urem"), x, g.emit("or i32 %s, 1", y))
	case 2:
		return g.emit("select i1 %s, i32 %s, i32 %s", g.condition(), x, y)
	case 3:
		return g.emit("zext i1 %s to i32", g.condition())
	case 4: // poison that must stay where it is
		return g.emit("select i1 %s, i32 %s, i32 %s", g.emit("icmp ult i32 %s, 100", x), g.emit("mul nuw nsw i32 %s, 1000", x), y)
	case 5:
		whole := g.emit("load <4 x i32>, %s%%arr, align 4", private)
		return g.emit("extractelement <4 x i32> %s, i32 %s", g.emit("insertelement <4 x i32> %s, i32 %s, i32 1", whole, x), g.index(4))
	}
	return g.emit("%s i32 %s, %s", g.oneOf("add", "add", "sub", "mul", "and", "or", "xor"), x, y)
}

func (g *generator) condition() string {
	return g.emit("icmp %s i32 %s, %s", g.oneOf("eq", "ne", "slt", "ult", "sge", "ugt"), g.expression(1), g.leaf())
}

func (g *generator) statements(most int) {
	g.depth++
	for range 1 + g.r.IntN(most) {
		if g.depth < 4 && g.r.IntN(3) == 0 {
			[]func(){g.branch, g.branch, g.loop, g.loop, g.guardedDivision, g.cases}[g.r.IntN(6)]()
		} else {
			g.simpleStatement()
		}
	}
	g.depth--
}

func (g *generator) simpleStatement() {
	switch n := g.r.IntN(24); {
	case n == 0:
		g.line("  call void @llvm.amdgcn.s.barrier()")
	case n == 1:
		g.line("  store volatile i32 %s, ptr addrspace(1) %%p", g.emit("call i32 @llvm.amdgcn.readfirstlane.i32(i32 %s)", g.leaf()))
	case n == 2:
		g.line("  store %s%s, %[1]s%%ptr", private, g.oneOf("%a", "%b"))
	case n == 3:
		g.line("  call void @llvm.memcpy.p5.p5.i32(%s%%t, %[1]s%%s, i32 24, i1 false)", private)
	case n == 4:
		g.line("  call void @llvm.memcpy.p5.p1.i32(%s%s, ptr addrspace(1) %%p, i32 %s, i1 false)", private, g.oneOf("%arr", "%s"), g.oneOf("16", "8", "6"))
	case n == 5:
		g.line("  call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) %%q, %s%s, i32 16, i1 false)", private, g.oneOf("%arr", "%other"))
	case n == 6:
		g.line("  call void @llvm.memset.p5.i32(%s%s, i8 %s, i32 12, i1 false)", private, g.oneOf("%other", "%t"), g.oneOf("0", "17"))
	case n == 7:
		g.line("  store %%S %s, %s%%s", g.emit("load %%S, %s%%t", private), private)
	case n == 8:
		t := g.oneOf("i8", "i16")
		g.line("  store %s %s, %s", t, g.emit("trunc i32 %s to %s", g.expression(1), t), g.address())
	case n < 12 && g.helpers > 0:
		helper := g.r.IntN(g.helpers)
		result := g.emit("call i32 @h%d(ptr addrspace(1) %%p, ptr addrspace(1) %s, i32 %s, i32 %s, %s%s%%arr)",
			helper, g.oneOf("%p", "%q"), g.leaf(), g.leaf(), private, []string{"", "byval([4 x i32]) "}[helper])
		g.line("  store i32 %s, %s", result, g.address())
	default:
		g.line("  store i32 %s, %s", g.expression(2), g.address())
	}
}

// jump ends a block with a jump to next or, now and then, further.
func (g *generator) jump(next string) {
	switch n := g.r.IntN(12); {
	case n < 2 && len(g.loops) > 0:
		inner := g.loops[len(g.loops)-1]
		g.line("  br label %s", g.oneOf(inner.next, inner.exit))
	case n == 2:
		g.line("  ret i32 %s", g.leaf())
	default:
		g.line("  br label %s", next)
	}
}

func (g *generator) branch() {
	then, otherwise, end := g.name(), g.name(), g.name()
	if g.r.IntN(3) == 0 { // && or ||, as a value
		first, second, join := g.name(), g.name(), g.name()
		g.line("  br label %s", first)
		g.label(first)
		shortcut := g.oneOf("false", "true")
		g.line("  br i1 %s, label %s, label %s", g.condition(), second, join)
		g.label(second)
		cond := g.condition()
		g.line("  br label %s", join)
		g.label(join)
		g.line("  br i1 %s, label %s, label %s", g.emit("phi i1 [%s, %s], [%s, %s]", shortcut, first, cond, second), then, otherwise)
	} else {
		g.line("  br i1 %s, label %s, label %s", g.condition(), then, otherwise)
	}
	for _, arm := range []string{then, otherwise} {
		if g.label(arm); g.r.IntN(4) > 0 {
			g.statements(2)
		}
		g.jump(end)
	}
	g.label(end)
}

func (g *generator) guardedDivision() {
	then, end, y := g.name(), g.name(), g.emit("and i32 %s, 1", g.leaf())
	g.line("  br i1 %s, label %s, label %s", g.emit("icmp ne i32 %s, 0", y), then, end)
	g.label(then)
	outside := g.emit("getelementptr i32, ptr addrspace(1) %%p, i32 %s", g.emit("mul i32 %s, 1000", g.emit("xor i32 %s, 1", y)))
	x := g.oneOf("%x", g.emit("load i32, ptr addrspace(1) %s", outside))
	g.line("  store i32 %s, %s%%a\n  br label %s", g.emit("udiv i32 %s, %s", x, y), private, end)
	g.label(end)
}

func (g *generator) cases() {
	arms := []string{g.name(), g.name(), g.name(), g.name()}
	g.line("  switch i32 %s, label %s [i32 0, label %s i32 1, label %s i32 2, label %[4]s i32 3, label %s]", g.index(8), arms[3], arms[0], arms[1], arms[2])
	for i, arm := range arms[:3] {
		g.label(arm)
		g.statements(1)
		g.jump(g.oneOf(arms[i+1], arms[3]))
	}
	g.label(arms[3])
}

func (g *generator) loop() {
	l := loop{fmt.Sprint("%i", len(g.loops)), g.name(), g.name()}
	head, body := g.name(), g.name()
	bound := g.index(8)
	g.line("  store i32 %s, %s%s\n  br label %s", g.oneOf("0", "0", "1"), private, l.counter, head)
	g.label(head)
	g.line("  br i1 %s, label %s, label %s", g.emit("icmp slt i32 %s, %s", g.emit("load i32, %s%s", private, l.counter), bound), body, l.exit)
	g.label(body)
	g.loops = append(g.loops, l)
	g.statements(3)
	g.loops = g.loops[:len(g.loops)-1]
	g.line("  br label %s", l.next)
	g.label(l.next)
	g.line("  store i32 %s, %s%s", g.emit("add nsw i32 %s, %s", g.emit("load i32, %s%s", private, l.counter), g.oneOf("1", "1", "2")), private, l.counter)
	g.line("  br label %s", head)
	g.label(l.exit)
}
