package scale

import (
	"fmt"
	"strings"
)

// The shapes here are those of real programs. Most grow two ways at once.

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// callees writes functions that take a generic pointer, and each call two earlier ones.
func (p *program) callees(n int) {
	p.line("define internal i32 @f0(ptr %%p, i32 %%x) noinline {\n  %%v = load i32, ptr %%p\n  ret i32 %%v\n}")
	for i := 1; i < n; i++ {
		p.line(`define internal i32 @f%d(ptr %%p, i32 %%x) noinline {
  %%v = load i32, ptr %%p
  %%w = mul i32 %%v, %[1]d
  %%r = call i32 @f%d(ptr %%p, i32 %%w)
  %%s = call i32 @f%d(ptr %%p, i32 %%r)
  %%t = add i32 %%s, %%x
  ret i32 %%t
}`, i, i/2, i*7/8)
	}
}

// kernelsPerCallee is how many kernels there are for each function that they share.
const kernelsPerCallee = 10

// callers writes n kernels. callee may write instructions, and names what a kernel calls.
func (p *program) callers(n int, callee func(kernel int) string) {
	for k := range n {
		p.begin(k)
		p.line("  %%generic = addrspacecast ptr addrspace(1) %%data to ptr\n  %%result = call i32 %s(ptr %%generic, i32 %%id)", callee(k))
		p.end("%result")
	}
}

func (p *program) directCallers(n int) {
	p.callers(n, func(k int) string { return fmt.Sprint("@f", k%(n/kernelsPerCallee)) })
}

func sharedCallees(p *program, n int) {
	p.callees(n / kernelsPerCallee)
	p.directCallers(n)
}

func calleesWithLDS(p *program, n int) {
	for i := range n / kernelsPerCallee {
		p.line(`@s%d = internal addrspace(3) global [64 x i32] poison
define internal i32 @f%[1]d(ptr %%p, i32 %%x) noinline {
  %%v = load i32, ptr %%p
  %%cell = getelementptr i32, ptr addrspace(3) @s%[1]d, i32 %%x
  %%old = atomicrmw add ptr addrspace(3) %%cell, i32 %%v monotonic
  ret i32 %%old
}`, i)
	}
	p.directCallers(n)
}

// virtualCalls lets every kernel reach every function.
func virtualCalls(p *program, n int) {
	functions := n / kernelsPerCallee
	p.callees(functions)
	p.line("@table = addrspace(1) constant [%d x ptr] [%s]", functions, list(functions, func(i int) string { return fmt.Sprint("ptr @f", i) }))
	p.callers(n, func(int) string {
		p.line("  %%entry = getelementptr ptr, ptr addrspace(1) @table, i32 %%n\n  %%f = load ptr, ptr addrspace(1) %%entry")
		return "%f"
	})
}

// template writes a recursive C++ template: each level computes %y from %x, and is inlined into the one above.
func (p *program) template(levels int, body string) {
	p.line("define linkonce_odr i32 @f0(ptr addrspace(1) %%p, i32 %%x, i32 %%n) alwaysinline {\n  ret i32 %%x\n}")
	for i := 1; i <= levels; i++ {
		p.line(`define linkonce_odr i32 @f%[1]d(ptr addrspace(1) %%p, i32 %%x, i32 %%n) alwaysinline {
entry:`+body+`
  %%result = call i32 @f%[2]d(ptr addrspace(1) %%p, i32 %%y, i32 %%n)
  ret i32 %%result
}`, i, i-1)
	}
	p.begin(0)
	p.line("  %%result = call i32 @f%d(ptr addrspace(1) %%data, i32 %%x0, i32 %%n)", levels)
	p.end("%result")
}

func inlinedChain(p *program, n int) {
	p.template(n, `
  %%at = getelementptr i32, ptr addrspace(1) %%p, i32 %[1]d
  %%v = load i32, ptr addrspace(1) %%at
  %%w = mul i32 %%v, %%x
  %%y = xor i32 %%w, %[1]d`)
}

func inlinedLoops(p *program, n int) {
	p.template(n, `
  %%row = mul i32 %%n, %[1]d
  br label %%loop
loop:
  %%j = phi i32 [ 0, %%entry ], [ %%next, %%loop ]
  %%sum = phi i32 [ 0, %%entry ], [ %%more, %%loop ]
  %%index = add i32 %%row, %%j
  %%at = getelementptr i32, ptr addrspace(1) %%p, i32 %%index
  %%v = load i32, ptr addrspace(1) %%at
  %%w = mul i32 %%v, %%x
  %%more = add i32 %%sum, %%w
  %%next = add i32 %%j, 1
  %%again = icmp ult i32 %%next, %%n
  br i1 %%again, label %%loop, label %%after
after:
  %%large = icmp ugt i32 %%more, %[1]d
  br i1 %%large, label %%scale, label %%join
scale:
  %%first = load i32, ptr addrspace(1) %%p
  %%scaled = mul i32 %%x, %%first
  br label %%join
join:
  %%y = phi i32 [ %%scaled, %%scale ], [ %%more, %%after ]`)
}

// unrolledProduct keeps a tile of accumulators through one block. n counts the rows that it updates.
func unrolledProduct(p *program, n int) {
	const tile = 22
	p.beginWith(0, `"amdgpu-flat-work-group-size"="1,256"`)
	element := func(name string, index int) string {
		p.line("  %%p%s = getelementptr float, ptr addrspace(1) %%own, i32 %d", name, 64*index)
		return "ptr addrspace(1) %p" + name
	}
	var sums [tile * tile]string
	for i := range sums {
		sums[i] = "0.0"
	}
	for step := range (n + tile - 1) / tile {
		for i := range 2 * tile {
			name := fmt.Sprintf("v%d.%d", step, i)
			p.line("  %%%s = load float, %s", name, element(name, 2*tile*step+i))
		}
		for i, sum := range sums {
			sums[i] = fmt.Sprintf("%%c%d.%d", step, i)
			p.line("  %s = call float @llvm.fma.f32(float %%v%d.%d, float %%v%[2]d.%[4]d, float %s)", sums[i], step, i/tile, tile+i%tile, sum)
		}
	}
	for i, sum := range sums {
		p.line("  store float %s, %s", sum, element(fmt.Sprint("out", i), i+1))
	}
	p.end("%x0")
}

func constantTable(p *program, n int) {
	p.line("@table = addrspace(4) constant [%d x i32] [%s]", n, list(n, func(i int) string { return fmt.Sprint("i32 ", i*7919%1000) }))
	p.begin(0)
	p.line("  %%at = getelementptr i32, ptr addrspace(4) @table, i32 %%x0\n  %%result = load i32, ptr addrspace(4) %%at")
	p.end("%result")
}

// checkedLoad ends block b(i-1) with a bounds check, and adds what it guards to the sum in block t(i).
func (p *program) checkedLoad(i int, sum, outOfBounds string) {
	p.line(`  %%i%d = add i32 %%id, %d
  %%c%[1]d = icmp ult i32 %%i%[1]d, %%n
  br i1 %%c%[1]d, label %%t%[1]d, label %[4]s
t%[1]d:
  %%p%[1]d = getelementptr i32, ptr addrspace(1) %%data, i32 %%i%[1]d
  %%v%[1]d = load i32, ptr addrspace(1) %%p%[1]d
  %%sum%[1]d = add i32 %[3]s, %%v%[1]d
  br label %%b%[1]d
b%[1]d:`, i, 64*i, sum, outOfBounds)
}

func maskedLoads(p *program, n int) {
	p.begin(0)
	for i := 1; i <= n; i++ {
		p.checkedLoad(i, x(i-1), fmt.Sprintf("%%b%d", i))
		p.line("  %%x%d = phi i32 [ %s, %%b%d ], [ %%sum%[1]d, %%t%[1]d ]", i, x(i-1), i-1)
	}
	p.end(x(n))
}

func checksThatLeave(p *program, n int) {
	p.begin(0)
	for i := 1; i <= n; i++ {
		p.checkedLoad(i, x(i-1), "%done")
		p.line("  %%x%d = add i32 %%sum%[1]d, 1", i)
	}
	p.line("  br label %%done\ndone:\n  %%result = phi i32 %s", list(n+1, func(i int) string { return fmt.Sprintf("[ %%x%d, %%b%[1]d ]", i) }))
	p.end("%result")
}

// interpreter has a switch of n cases in a loop, each of which sets one of the registers.
func interpreter(p *program, n int) {
	const registers = 16
	p.begin(0)
	p.line("  br label %%head\nhead:\n  %%pc = phi i32 [ %%id, %%b0 ], [ %%next, %%latch ]")
	for r := range registers {
		p.line("  %%r%d = phi i32 [ %[1]d, %%b0 ], [ %%m%[1]d, %%latch ]", r)
	}
	p.line("  %%at = getelementptr i32, ptr addrspace(1) %%data, i32 %%pc\n  %%op = load i32, ptr addrspace(1) %%at")
	p.line("  switch i32 %%op, label %%done [")
	for i := range n {
		p.line("    i32 %d, label %%c%[1]d", i)
	}
	p.line("  ]")
	for i := range n {
		p.line(`c%d:
  %%t%[1]d = mul i32 %%r%d, %d
  %%v%[1]d = xor i32 %%t%[1]d, %%r%[4]d
  store i32 %%v%[1]d, ptr addrspace(1) %%data
  br label %%latch`, i, i*7%registers, i+2, i/registers%registers)
	}
	p.line("latch:")
	for r := range registers {
		p.line("  %%m%d = phi i32 %s", r, list(n, func(i int) string {
			if i%registers == r {
				return fmt.Sprintf("[ %%v%d, %%c%[1]d ]", i)
			}
			return fmt.Sprintf("[ %%r%d, %%c%d ]", r, i)
		}))
	}
	p.line("  %%next = add i32 %%pc, 1\n  br label %%head\ndone:")
	p.end("%r0")
}

// valuesLeavingNest uses each loop's counter after the whole nest.
func valuesLeavingNest(p *program, n int) {
	p.begin(0)
	p.nest(n)
	for i := 1; i <= n; i++ {
		p.line("  store volatile i32 %%j%d, ptr addrspace(1) %%own", i)
	}
	p.end("%x0")
}
