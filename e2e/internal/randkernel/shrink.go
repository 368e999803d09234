package randkernel

import (
	"bytes"
	"slices"
)

// Shrink cuts the program down for as long as fails, given its IR, says that
// the fault still shows. Every step keeps the program well-defined.
func (p *Program) Shrink(fails func(ir []byte) bool) {
	s := &shrinker{program: p, fails: fails, ir: p.IR()}
	for before := []byte(nil); !bytes.Equal(before, s.ir); {
		before = s.ir
		for _, pass := range []func(*function){s.dropEffects, s.dropEdges, s.dropValues, s.bypassValues, s.joinBlocks} {
			for _, f := range slices.Backward(p.functions) {
				if mentions(string(s.ir), f.name) {
					pass(f)
				}
			}
		}
	}
}

type shrinker struct {
	program *Program
	fails   func([]byte) bool
	ir      []byte
}

// attempt makes a change to a function, and takes it back if the fault goes.
func (s *shrinker) attempt(f *function, change func()) bool {
	saved := make([]block, len(f.blocks))
	for i, b := range f.blocks {
		saved[i] = *b
		b.statements, b.exit.targets, b.exit.cases = slices.Clone(b.statements), slices.Clone(b.exit.targets), slices.Clone(b.exit.cases)
	}
	change()
	if ir := s.program.IR(); bytes.Equal(ir, s.ir) || s.fails(ir) {
		s.ir = ir
		return true
	}
	for i, b := range f.blocks {
		*b = saved[i]
	}
	return false
}

// changeable lists the statements that are printed and are not guards.
func changeable(f *function, effect bool) []*statement {
	p := &printer{blocks: f.reachable()}
	p.findLive()
	var list []*statement
	for _, b := range p.blocks {
		for _, s := range b.statements {
			if p.needed[s] && !s.guard && s.effect == effect {
				list = append(list, s)
			}
		}
	}
	return list
}

func (s *shrinker) dropEffects(f *function) { s.drop(f, changeable(f, true)) }
func (s *shrinker) dropValues(f *function)  { s.drop(f, changeable(f, false)) }

// drop removes all the statements, or else what it can of each half.
func (s *shrinker) drop(f *function, list []*statement) {
	dropped := len(list) == 0 || s.attempt(f, func() {
		for _, b := range f.blocks {
			b.statements = slices.DeleteFunc(b.statements, func(st *statement) bool { return slices.Contains(list, st) })
		}
	})
	if !dropped && len(list) > 1 {
		s.drop(f, list[len(list)/2:])
		s.drop(f, list[:len(list)/2])
	}
}

// bypassValues replaces operations by one of their operands.
func (s *shrinker) bypassValues(f *function) {
	for _, old := range slices.Backward(changeable(f, false)) {
		for _, arg := range old.args {
			replace := func() {
				for _, b := range f.blocks {
					if i := slices.Index(b.statements, old); i >= 0 {
						b.statements[i] = &statement{dst: old.dst, args: []*variable{arg}}
					}
				}
			}
			if old.text != "" && arg.typ == old.dst.typ && s.attempt(f, replace) {
				break
			}
		}
	}
}

// dropEdges turns branches into jumps, but never into one backwards.
func (s *shrinker) dropEdges(f *function) {
	for _, b := range f.reachable() {
		for i := len(b.exit.targets) - 1; i >= 0 && len(b.exit.targets) > 1 && !b.exit.guard; i-- {
			if (i > 0 || !b.exit.loops) && s.attempt(f, func() { b.exit = jump(b.exit.targets[i]) }) {
				break
			}
		}
		for i := len(b.exit.cases) - 1; i >= 0 && len(b.exit.cases) > 1; i-- {
			s.attempt(f, func() {
				b.exit.cases, b.exit.targets = slices.Delete(b.exit.cases, i, i+1), slices.Delete(b.exit.targets, i+1, i+2)
			})
		}
	}
}

// joinBlocks gets rid of jumps: of all at once, or else of one at a time.
func (s *shrinker) joinBlocks(f *function) {
	all := func() {
		for _, b := range slices.Backward(f.reachable()) {
			removeJump(f, b)
		}
	}
	if !s.attempt(f, all) {
		for _, b := range slices.Backward(f.reachable()) {
			s.attempt(f, func() { removeJump(f, b) })
		}
	}
}

func removeJump(f *function, b *block) {
	if len(b.exit.targets) != 1 {
		return
	}
	next, preds := b.exit.targets[0], predecessors(f.reachable())
	switch {
	case len(preds[next]) == 1 && preds[next][0] == b:
		b.statements, b.exit = append(b.statements, next.statements...), next.exit
		next.statements, next.exit = nil, exit{}
	case len(b.statements) == 0:
		for _, pred := range preds[b] {
			pred.exit.targets[slices.Index(pred.exit.targets, b)] = next
		}
	}
}
