package randkernel

import "slices"

const maxNesting = 3

// A region is a run of blocks with one entry and one exit. Within it, control
// may go forwards from anywhere to anywhere, and backwards only along edges
// that count their trips. Forward edges into a loop make it irreducible.
type region struct {
	*generator
	budget  int    // of statements
	pending []edge // forward edges that have no target yet
	// returns builds a return from the function, if the region may hold one.
	returns func()
}

type edge struct {
	from  *block
	index int
}

// A loop is where break and continue lead.
type loop struct {
	head, after *block
	counter     *variable
}

func (g *generator) newBlock() *block { return &block{id: g.id()} }

// enter continues in b, which comes next in the layout.
func (g *generator) enter(b *block) {
	g.function.blocks = append(g.function.blocks, b)
	g.block = b
}

func (g *generator) fallInto(b *block) {
	g.block.exit = jump(b)
	g.enter(b)
}

func (g *generator) branch(condition *variable, yes, no *block) {
	g.block.exit = exit{value: condition, targets: []*block{yes, no}}
}

// newRegion appends a region of about that many statements.
func (g *generator) newRegion(budget int, returns func()) {
	r := &region{generator: g, budget: budget, returns: returns}
	before := g.divergent
	for r.budget > 0 {
		r.construct(0, nil)
	}
	r.land(100)
	g.divergent = before
}

// land points some of the pending edges at this place.
func (r *region) land(percent int) {
	var here *block
	r.pending = slices.DeleteFunc(r.pending, func(e edge) bool {
		if !r.chance(percent) {
			return false
		}
		if here == nil {
			here = r.newBlock()
			r.fallInto(here)
		}
		e.from.exit.targets[e.index] = here
		return true
	})
}

func (r *region) sequence(nesting int, loops []loop) {
	for range 1 + r.IntN(3) {
		r.construct(nesting, loops)
	}
}

func (r *region) construct(nesting int, loops []loop) {
	r.land(30)
	r.budget--
	switch n := r.IntN(100); {
	case r.budget < 0 || n < 45:
		r.action()
	case r.chance(r.gotos):
		r.leave(nil)
		r.pending = append(r.pending, edge{r.function.blocks[len(r.function.blocks)-2], 0})
	case len(loops) > 0 && n < 65:
		r.leaveLoop(pick(r.generator, loops...))
	case nesting >= maxNesting:
		r.action()
	case n < 76:
		r.conditional(nesting+1, loops)
	case n < 82:
		r.selection(nesting+1, loops)
	case n < 98 || r.returns == nil:
		r.loop(nesting+1, loops)
	default:
		r.earlyReturn()
	}
}

// steer returns a value to branch on, and notes whether control diverges.
func (r *region) steer(t typ) *variable {
	uniform := r.chance(35)
	r.divergent = r.divergent || !uniform
	return r.value(t, uniform)
}

// leave branches away to a block or else goes on in a new one.
func (r *region) leave(to *block) {
	stay := r.newBlock()
	r.branch(r.steer(i1), to, stay)
	r.enter(stay)
}

func (r *region) leaveLoop(l loop) {
	stay := r.newBlock()
	switch r.IntN(3) {
	case 0:
		r.repeat(l, stay)
	case 1:
		r.branch(r.steer(i1), stay, l.after)
	default: // by way of a block outside the loop
		r.leave(stay)
		r.action()
		r.block.exit = jump(l.after)
	}
	r.enter(stay)
}

func (r *region) earlyReturn() {
	stay := r.newBlock()
	r.leave(stay)
	r.returns()
	r.enter(stay)
}

func (r *region) conditional(nesting int, loops []loop) {
	yes, no, join := r.newBlock(), r.newBlock(), r.newBlock()
	if r.chance(50) {
		no = join
	}
	defer func(before *variable) { r.tested = before }(r.tested)
	r.branch(r.test(), yes, no)
	r.enter(yes)
	r.sequence(nesting, loops)
	if no != join {
		r.block.exit = jump(join)
		r.enter(no)
		r.sequence(nesting, loops)
	}
	r.fallInto(join)
}

// test returns a condition. At times it tells something about a number that
// the code below then uses.
func (r *region) test() *variable {
	if r.chance(65) {
		return r.steer(i1)
	}
	t := r.typeWhere(isWideInt).element()
	var least int64
	r.tested, least = r.oneOfEight(r.steer(t))
	return r.compareInts(r.tested, splat(t, least+r.Int64N(8)))
}

func (r *region) selection(nesting int, loops []loop) {
	t, join := pick(r.generator, i32, i32, i8, i64), r.newBlock()
	arms := make([]*block, 2+r.IntN(3))
	for i := range arms {
		arms[i] = r.newBlock()
	}
	choice := exit{value: r.binary("and", r.steer(t), splat(t, 7)), cases: r.Perm(8)[:len(arms)+r.IntN(3)]}
	choice.targets = append([]*block{pick(r.generator, join, arms[0])}, arms...)
	for len(choice.targets) <= len(choice.cases) {
		choice.targets = append(choice.targets, pick(r.generator, choice.targets...))
	}
	r.block.exit = choice
	for i, arm := range arms {
		r.enter(arm)
		r.construct(nesting, loops)
		r.block.exit = jump(join)
		if i+1 < len(arms) && r.chance(25) {
			r.block.exit = jump(arms[i+1])
		}
	}
	r.enter(join)
}

func (g *generator) newLoop() loop {
	l := loop{head: g.newBlock(), after: g.newBlock(), counter: splat(i32, 0)}
	g.assign(l.counter, splat(i32, 0))
	g.counters = append(g.counters, l.counter)
	return l
}

func (r *region) loop(nesting int, loops []loop) {
	l := r.newLoop()
	var middle *block
	if r.chance(r.gotos) {
		middle = r.newBlock()
		r.leave(middle)
	}
	r.fallInto(l.head)
	loops = append(slices.Clip(loops), l)
	r.sequence(nesting, loops)
	if middle != nil {
		r.fallInto(middle)
		r.sequence(nesting, loops)
	}
	r.repeat(l, l.after)
	r.enter(l.after)
}

func (r *region) repeat(l loop, otherwise *block) {
	if r.chance(20) {
		r.repeatUpTo(l, splat(i32, 1+r.Int64N(3)), otherwise)
	} else {
		r.repeatUpTo(l, r.steer(i32), otherwise)
	}
}

// repeatUpTo goes back to the loop's head, at most three times.
func (g *generator) repeatUpTo(l loop, limit *variable, otherwise *block) {
	g.repeatBelow(l, g.mask(limit, 3), otherwise)
}

// repeatBelow goes back to the loop's head that many times.
func (g *generator) repeatBelow(l loop, times *variable, otherwise *block) {
	again := g.guard(i1, "icmp "+pick(g, "ult", "slt")+" #0, $1", l.counter, times)
	g.add(&statement{dst: l.counter, text: "$d = add " + pick(g, "", "nuw nsw ") + "#0, 1", args: []*variable{l.counter}, guard: true})
	g.branch(again, l.head, otherwise)
	g.block.exit.loops = true
}

// together appends a region and then something that needs all work-items,
// perhaps inside a loop or a branch that all of them take alike.
func (g *generator) together(budget int) {
	body := func() {
		g.newRegion(budget, nil)
		pick(g, g.exchange, g.exchange, g.acrossLanes)()
	}
	switch g.IntN(4) {
	case 0:
		l := g.newLoop()
		g.fallInto(l.head)
		body()
		g.repeatUpTo(l, pick(g, g.fixed...), l.after)
		g.enter(l.after)
	case 1:
		yes, join := g.newBlock(), g.newBlock()
		g.branch(g.guard(i1, "icmp ne #0, 0", g.mask(pick(g, g.fixed...), 6)), yes, join)
		g.enter(yes)
		body()
		g.fallInto(join)
	default:
		body()
	}
}

func (g *generator) acrossLanes() {
	if g.dialect != AMDGPU {
		return
	}
	var result *variable
	if g.chance(50) {
		x := g.expression(i32)
		result = g.emit(i32, g.declare("i32", "amdgcn.readfirstlane.i32", x), x)
	} else {
		x := g.expression(i1)
		result = g.emit(i64, g.declare("i64", "amdgcn.ballot.i64", x), x)
	}
	g.accumulate(pick(g, g.uniform...), result)
}
