// Package scale writes programs that are large in one respect or two, to show how
// the compiler's cost grows.
package scale

import (
	"bytes"
	"fmt"
)

// A Shape is a family of programs.
type Shape struct {
	Name string
	// Size is that of a program which dwarfs the cost of starting the compiler.
	Size  int
	write func(p *program, n int)
}

// Shapes lists the families.
var Shapes = []Shape{
	{"instructions in a block", 20000, arithmetic},
	{"accesses in a block", 4000, accesses},
	{"blocks", 4000, diamonds},
	{"early exits", 2000, exits},
	{"exits from a loop", 500, loopExits},
	{"loops in a row", 1000, loopsInRow},
	{"results of loops", 1000, loopResults},
	{"live values", 2000, liveValues},
	{"live values and blocks", 500, liveAcrossBlocks},
	{"switch cases", 2000, cases},
	{"cases that fall through", 500, fallingCases},
	{"loop depth", 200, nestedLoops},
	{"branch depth", 500, nestedBranches},
	{"call depth", 1000, nestedCalls},
	{"kernels", 500, kernels},
	{"kernels and shared callees", 2000, sharedCallees},
	{"kernels and callees with LDS", 2000, calleesWithLDS},
	{"kernels and virtual calls", 2000, virtualCalls},
	{"inlined levels", 400, inlinedChain},
	{"inlined levels with loops", 100, inlinedLoops},
	{"rows of an unrolled product", 2200, unrolledProduct},
	{"entries of a table", 100000, constantTable},
	{"masked loads", 1000, maskedLoads},
	{"checks that leave", 1000, checksThatLeave},
	{"cases of an interpreter", 300, interpreter},
	{"loop depth and values that leave", 50, valuesLeavingNest},
}

// Program returns the member of size n, as LLVM IR.
func (s Shape) Program(n int) []byte {
	var p program
	s.write(&p, n)
	return p.Bytes()
}

type program struct{ bytes.Buffer }

func (p *program) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// begin starts a kernel, with a divergent value %x0 and the label b0.
func (p *program) begin(kernel int) { p.beginWith(kernel, "") }

func (p *program) beginWith(kernel int, attributes string) {
	p.line(`define amdgpu_kernel void @k%d(ptr addrspace(1) %%data, i32 %%n) %s {
b0:
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%own = getelementptr i32, ptr addrspace(1) %%data, i32 %%id
  %%x0 = load i32, ptr addrspace(1) %%own`, kernel, attributes)
}

func (p *program) end(result string) {
	p.line("  store i32 %s, ptr addrspace(1) %%own\n  ret void\n}", result)
}

func x(i int) string { return fmt.Sprintf("%%x%d", i) }

func (p *program) chain(n int) {
	ops := [...]string{"mul", "add", "xor", "sub", "add"}
	for i := 1; i <= n; i++ {
		p.line("  %s = %s i32 %s, %s", x(i), ops[i%len(ops)], x(i-1), x(max(i-4-i%7, 0)))
	}
}

func arithmetic(p *program, n int) {
	p.begin(0)
	p.chain(n)
	p.end(x(n))
}

func kernels(p *program, n int) {
	const length = 30
	for k := range n {
		p.begin(k)
		p.chain(length)
		p.end(x(length))
	}
}

func accesses(p *program, n int) {
	p.begin(0)
	for i := 1; i <= n; i++ {
		p.line(`  %%p%d = getelementptr i32, ptr addrspace(1) %%own, i32 %d
  %%v%[1]d = load i32, ptr addrspace(1) %%p%[1]d
  %%x%[1]d = add i32 %[3]s, %%v%[1]d
  store i32 %%x%[1]d, ptr addrspace(1) %%p%[1]d`, i, 64*i, x(i-1))
	}
	p.end(x(n))
}

func diamonds(p *program, n int) {
	p.begin(0)
	p.diamonds(n)
	p.end(x(n / 2))
}

// diamonds writes n blocks, with uniform and divergent branches in turn.
func (p *program) diamonds(n int) {
	for i := 1; i <= n/2; i++ {
		tested := [...]string{x(i - 1), "%n"}[i%2]
		p.line(`  %%c%d = icmp ult i32 %[4]s, %[1]d
  br i1 %%c%[1]d, label %%t%[1]d, label %%b%[1]d
t%[1]d:
  %%v%[1]d = load volatile i32, ptr addrspace(1) %%own
  %%w%[1]d = add i32 %%v%[1]d, %[3]s
  br label %%b%[1]d
b%[1]d:
  %%x%[1]d = phi i32 [ %%w%[1]d, %%t%[1]d ], [ %[3]s, %%b%[2]d ]`, i, i-1, x(i-1), tested)
	}
}

func exits(p *program, n int) {
	p.begin(0)
	for i := 1; i <= n; i++ {
		p.line(`  %%c%d = icmp eq i32 %[2]s, %[1]d
  br i1 %%c%[1]d, label %%done, label %%b%[1]d
b%[1]d:
  %%x%[1]d = load volatile i32, ptr addrspace(1) %%own`, i, x(i-1))
	}
	p.WriteString("  br label %done\ndone:\n  %result = phi i32 [ %x0, %b0 ]")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(p, ", [ %s, %%b%d ]", x(i), i)
	}
	p.line("")
	p.end("%result")
}

// loopExits has lanes waiting at every exit until the loop ends.
func loopExits(p *program, n int) {
	p.begin(0)
	p.line("  br label %%b1")
	for i := 1; i <= n; i++ {
		p.line(`b%d:
  %%x%[1]d = load volatile i32, ptr addrspace(1) %%own
  %%c%[1]d = icmp eq i32 %%x%[1]d, %%n
  br i1 %%c%[1]d, label %%t%[1]d, label %%b%[2]d
t%[1]d:
  store volatile i32 %[1]d, ptr addrspace(1) %%own
  br label %%done`, i, i%n+1)
	}
	p.line("done:")
	p.end("%x0")
}

func loopsInRow(p *program, n int) {
	p.begin(0)
	p.loops(n)
	p.end(x(n))
}

func loopResults(p *program, n int) {
	p.begin(0)
	p.loops(n)
	for i := range n {
		p.line("  store volatile i32 %s, ptr addrspace(1) %%own", x(i))
	}
	p.end(x(n))
}

func (p *program) loops(n int) {
	for i := 1; i <= n; i++ {
		p.line(`  br label %%h%d
h%[1]d:
  %%s%[1]d = phi i32 [ %[3]s, %%b%[2]d ], [ %%x%[1]d, %%h%[1]d ]
  %%v%[1]d = load volatile i32, ptr addrspace(1) %%own
  %%x%[1]d = add i32 %%s%[1]d, %%v%[1]d
  %%c%[1]d = icmp ult i32 %%x%[1]d, %%n
  br i1 %%c%[1]d, label %%h%[1]d, label %%b%[1]d
b%[1]d:`, i, i-1, x(i-1))
	}
}

func liveValues(p *program, n int) {
	p.begin(0)
	for i := range n {
		p.line("  %%v%d = load volatile i32, ptr addrspace(1) %%own", i)
	}
	p.line(`  br label %%loop
loop:
  %%v = load volatile i32, ptr addrspace(1) %%own
  %%again = icmp ult i32 %%v, %%n
  br i1 %%again, label %%loop, label %%done
done:`)
	for i := range n {
		p.line("  store volatile i32 %%v%d, ptr addrspace(1) %%own", i)
	}
	p.end("%v")
}

func liveAcrossBlocks(p *program, n int) {
	p.begin(0)
	for i := range n {
		p.line("  %%live%d = load volatile i32, ptr addrspace(1) %%own", i)
	}
	p.diamonds(n)
	for i := range n {
		p.line("  store volatile i32 %%live%d, ptr addrspace(1) %%own", i)
	}
	p.end(x(n / 2))
}

func (p *program) dispatch(n int) {
	p.line("  switch i32 %%x0, label %%done [")
	for i := 1; i <= n; i++ {
		p.line("    i32 %d, label %%b%d", 3*i, i)
	}
	p.line("  ]")
}

func fallingCases(p *program, n int) {
	p.begin(0)
	p.dispatch(n)
	for i := 1; i <= n; i++ {
		p.line("b%d:\n  store volatile i32 %[1]d, ptr addrspace(1) %%own\n  br label %%b%d", i, i+1)
	}
	p.line("b%d:\n  br label %%done\ndone:", n+1)
	p.end("%x0")
}

func cases(p *program, n int) {
	p.begin(0)
	p.dispatch(n)
	for i := 1; i <= n; i++ {
		p.line(`b%d:
  %%v%[1]d = load volatile i32, ptr addrspace(1) %%own
  %%x%[1]d = mul i32 %%v%[1]d, %[1]d
  br label %%done`, i)
	}
	p.WriteString("done:\n  %result = phi i32 [ %x0, %b0 ]")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(p, ", [ %s, %%b%d ]", x(i), i)
	}
	p.line("")
	p.end("%result")
}

func nestedLoops(p *program, n int) {
	p.begin(0)
	p.nest(n)
	p.end("%x0")
}

// nest gives each loop a counter, which lives through all the inner ones.
func (p *program) nest(n int) {
	for i := 1; i <= n; i++ {
		p.line(`  br label %%b%d
b%[1]d:
  %%i%[1]d = phi i32 [ 0, %%b%[2]d ], [ %%j%[1]d, %%l%[1]d ]`, i, i-1)
	}
	p.line("  br label %%l%d", n)
	for i := n; i > 0; i-- {
		p.line(`l%d:
  store volatile i32 %%i%[1]d, ptr addrspace(1) %%own
  %%j%[1]d = add i32 %%i%[1]d, 1
  %%c%[1]d = icmp ult i32 %%j%[1]d, %[3]s
  br i1 %%c%[1]d, label %%b%[1]d, label %%l%[2]d`, i, i-1, [...]string{"%x0", "%n"}[i%2])
	}
	p.line("l0:")
}

func nestedBranches(p *program, n int) {
	p.begin(0)
	for i := 1; i <= n; i++ {
		p.line(`  %%c%d = icmp ult i32 %[3]s, %%n
  br i1 %%c%[1]d, label %%b%[1]d, label %%l%[2]d
b%[1]d:
  %%x%[1]d = load volatile i32, ptr addrspace(1) %%own`, i, i-1, x(i-1))
	}
	for i := n - 1; i >= 0; i-- {
		p.line("  br label %%l%d\nl%[1]d:\n  store volatile i32 %[1]d, ptr addrspace(1) %%own", i)
	}
	p.end("%x0")
}

func nestedCalls(p *program, n int) {
	p.line("define internal i32 @f0(i32 %%x) {\n  ret i32 %%x\n}")
	for i := 1; i <= n; i++ {
		p.line(`define internal i32 @f%d(i32 %%x) {
  %%square = mul i32 %%x, %%x
  %%inner = call i32 @f%d(i32 %%square)
  %%result = xor i32 %%inner, %[1]d
  ret i32 %%result
}`, i, i-1)
	}
	p.begin(0)
	p.line("  %%result = call i32 @f%d(i32 %%x0)", n)
	p.end("%result")
}
