package randkernel

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A machine is what an ML kernel is written for.
type machine struct {
	target   string
	cdna     bool
	waveSize int
}

// GenerateML returns a program in the manner of ML kernels: matrix products in loops, runs of
// narrow accesses and of like operations, induction variables, moves across lanes, and more live
// values than registers. It serves one target ID only, which "+wave64" may follow.
func GenerateML(seed uint64, target string) *Program {
	m := &machine{target: target, cdna: strings.HasPrefix(target, "gfx9"), waveSize: 32}
	if m.cdna || strings.HasSuffix(target, "+wave64") {
		m.waveSize = 64
	}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x6d6c)), program: &Program{target: target}, machine: m}
	g.chooseMLFeatures()
	g.defineTable()
	if g.chance(15) {
		g.actions = append(g.actions, (*generator).call)
		g.callees = append(g.callees, g.newCallee())
	}
	g.kernel()
	return g.program
}

const targetFormat = "; target: %s\n"

var targetComment = regexp.MustCompile(`(?m)^` + fmt.Sprintf(targetFormat, `(\S+)`))

// TargetOf returns the one target that a printed [Program] serves, or "" if it serves all.
func TargetOf(ir []byte) string {
	if match := targetComment.FindSubmatch(ir); match != nil {
		return string(match[1])
	}
	return ""
}

var mlTypeFamilies = [][]typ{
	{i64},
	{i8, i16},
	{f16, f16.times(2), f16.times(4), f16.times(8)},
	{bf16, bf16.times(2), bf16.times(4), bf16.times(8)},
	{i16.times(2), i16.times(4), i8.times(4), i8.times(8)},
	{f32.times(2), f32.times(4), f32.times(8)},
	{i32.times(2), i32.times(4)},
}

func (g *generator) chooseMLFeatures() {
	g.groupSize = pick(g, 64, 64, 128) // whole waves, as products and moves across lanes need
	g.gotos = pick(g, 0, 0, 0, 15)
	g.types = slices.Concat(append(some(g, pick(g, 25, 50), mlTypeFamilies), []typ{i32, i32, i1, f32, f32})...)
	g.spaces = append(some(g, 30, []int{privateSpace}), localSpace, globalSpace)
	g.chooseExpressions(append(expressionRules(),
		expressionRule{4, func(t typ) bool { return t == i32 }, (*generator).permuteBytes},
		expressionRule{6, isVector, (*generator).regularShuffle},
	))
	g.actions = append([]func(*generator){(*generator).update, (*generator).update}, some(g, 55, []func(*generator){
		(*generator).readRun, (*generator).readRun, (*generator).writeRun, (*generator).writeRun,
		(*generator).likeOperations, (*generator).likeOperations, (*generator).walk, (*generator).walk,
		(*generator).rescale, (*generator).readAccumulator, (*generator).tally, (*generator).hint,
		(*generator).store, (*generator).movePointer, (*generator).swap,
	})...)
}

// budget returns the kernel's attributes. Those of an ML kernel often leave it few registers.
func (g *generator) budget() string {
	const sizes = `"amdgpu-flat-work-group-size"="1,%d"`
	if g.machine == nil {
		return fmt.Sprintf(sizes, g.groupSize)
	}
	return fmt.Sprintf(sizes, pick(g, g.groupSize, g.groupSize, 512, 1024)) + pick(g, "", "", ` "amdgpu-waves-per-eu"="2"`, ` "amdgpu-waves-per-eu"="4"`)
}

// mainLoops appends the heart of an ML kernel, all of which the whole workgroup runs together.
func (g *generator) mainLoops() {
	for at := 0; at < areaSize; at += 16 { // or else most bytes are alike, and a wrong offset does not show
		noise := g.emit(i32.times(4), "load <4 x i32>, #0, align 16", g.offset(g.areas[globalSpace], splat(i32, int64(at))))
		g.effect(void, "store #0, #1, align 16", noise, g.offset(g.areas[localSpace], splat(i32, int64(at^windowSize))))
	}
	if g.chance(15) {
		for range 40 + g.IntN(120) {
			g.newVariable(&g.varying, g.scrambled(pick(g, f32, f32, i32, f16.times(2)), g.varying[0]))
		}
	}
	steps := append([]func(){g.action}, some(g, 50, []func(){
		g.action, g.hint, g.hint, g.moveAcrossLanes, g.tallyInLDS, func() { g.newRegion(2, nil) },
	})...)
	if g.chance(75) {
		steps = append(steps, g.newTiles()...)
	}
	for range 1 + g.IntN(2) {
		g.mainLoop(steps, pick(g, 0, 1, 1, 1, 1, 2))
	}
	for at := 0; at < areaSize; at += 32 { // so that every store to LDS matters
		g.digest(g.emit(i32.times(8), "load <8 x i32>, #0, align 16", g.offset(g.areas[localSpace], splat(i32, int64(at)))))
	}
}

func (g *generator) mainLoop(steps []func(), depth int) {
	if depth == 0 {
		for range 3 + g.IntN(10) {
			pick(g, steps...)()
		}
		return
	}
	l, outer := g.newLoop(), g.trip
	if g.chance(30) { // the loop may not run at all
		enter := g.newBlock()
		g.branch(g.guard(i1, "icmp ne #0, 0", g.mask(pick(g, g.fixed...), 28)), enter, l.after)
		g.enter(enter)
	}
	g.fallInto(l.head)
	g.trip = l.counter
	g.mainLoop(steps, depth-1)
	for range g.IntN(3) {
		pick(g, steps...)()
	}
	g.repeatUpTo(l, pick(g, pick(g, g.fixed...), splat(i32, 1+g.Int64N(3))), l.after)
	g.askToUnroll()
	g.enter(l.after)
	g.trip = outer
}

// unrollRequests are the properties of the loop metadata !0, !1...
var unrollRequests = []string{`count", i32 2`, `count", i32 3`, `count", i32 4`, `full"`, `enable"`, `disable"`}

// askToUnroll at times marks the branch that ends the block, which goes back to a loop's head.
func (g *generator) askToUnroll() {
	if g.chance(30) {
		g.block.exit.metadata = fmt.Sprintf(", !llvm.loop !%d", g.IntN(len(unrollRequests)))
	}
}

func loopMetadata(text string) (nodes string) {
	for i, request := range unrollRequests {
		if strings.Contains(text, fmt.Sprintf("!llvm.loop !%d", i)) {
			nodes += fmt.Sprintf("!%d = distinct !{!%[1]d, !{!\"llvm.loop.unroll.%s}}\n", i, request)
		}
	}
	return nodes
}

// hint asks something of the scheduler, which must never change a result.
func (g *generator) hint() {
	call := func(name string, args ...*variable) {
		g.effect(void, g.declare("void", "amdgcn."+name, args...), args...)
	}
	kinds := func() *variable { return splat(i32, pick(g, 0, 1<<g.IntN(11), 1<<g.IntN(11), g.Int64N(1<<11))) }
	switch g.IntN(6) {
	case 0:
		call("iglp.opt", splat(i32, pick(g, 0, 0, 0, g.Int64N(4)))) // llc crashes on the others, but for its GEMMs and attention
	case 1:
		call("s.setprio", splat(i16, g.Int64N(4)))
	case 2, 3:
		call("sched.barrier", kinds())
	default:
		const valu, mfma, vmemRead, dsRead, dsWrite = 0x2, 0x8, 0x20, 0x100, 0x200
		for range 1 + g.IntN(5) {
			usual := splat(i32, pick[int64](g, valu, mfma, mfma, vmemRead, dsRead, dsWrite))
			call("sched.group.barrier", pick(g, usual, usual, kinds()), splat(i32, 1+g.Int64N(4)), splat(i32, pick[int64](g, 0, 0, 1)))
		}
	}
}
