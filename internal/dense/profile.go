package dense

import "math"

// A Profile is a row of numbers, such as the register pressure at each point, to
// any range of which one can add, and of which one can take the maximum, in
// logarithmic time. It keeps the differences of neighbours, and a segment tree
// over short runs of them, which only a question about a long range brings up to date.
type Profile struct {
	differences []int32
	nodes       []profileNode
	stale       []int32 // the leaves that have changed, perhaps more than once
}

const leafRun = 8

// A node has the sum of a run of differences, and the greatest sum of a prefix of it.
type profileNode struct{ sum, peak int32 }

var emptyRun = profileNode{peak: math.MinInt32 / 2}

func (x profileNode) then(y profileNode) profileNode {
	return profileNode{x.sum + y.sum, max(x.peak, x.sum+y.peak)}
}

// Reset makes the row n zeros. It returns their differences, which the caller may set at once.
func (p *Profile) Reset(n int) []int32 {
	p.differences, p.nodes, p.stale = Zeroed(p.differences, n+leafRun), p.nodes[:0], p.stale[:0]
	return p.differences[:n]
}

// Recycle gives up the row's memory.
func (p *Profile) Recycle() {
	Recycle(&p.differences)
	Recycle(&p.nodes)
}

// AddFrom adds to every number from index i on.
func (p *Profile) AddFrom(i int, amount int32) {
	p.differences[i] += amount
	if leaf := int32(i / leafRun); len(p.nodes) > 0 && (len(p.stale) == 0 || p.stale[len(p.stale)-1] != leaf) {
		p.stale = append(p.stale, leaf)
	}
}

// Add adds to the numbers from index from up to, but without, to.
func (p *Profile) Add(from, to int, amount int32) {
	p.AddFrom(from, amount)
	p.AddFrom(to, -amount)
}

// Rise returns by how much the greatest number in [from, to) exceeds the one before from.
func (p *Profile) Rise(from, to int) int32 { return p.run(from, to).peak }

// Max returns the greatest number in [from, to), which is very small if that is empty.
func (p *Profile) Max(from, to int) int32 { return p.run(0, from).sum + p.Rise(from, to) }

func (p *Profile) run(from, to int) profileNode {
	if to-from <= 4*leafRun {
		return p.scan(from, max(from, to))
	}
	p.update()
	first, end := from/leafRun+1, to/leafRun
	left, right := p.scan(from, first*leafRun), p.scan(end*leafRun, to)
	for first, end = first+len(p.nodes)/2, end+len(p.nodes)/2; first < end; first, end = (first+1)/2, end/2 {
		if first%2 == 1 {
			left = left.then(p.nodes[first])
		}
		if end%2 == 1 {
			right = p.nodes[end-1].then(right)
		}
	}
	return left.then(right)
}

func (p *Profile) scan(from, to int) profileNode {
	run := emptyRun
	for _, d := range p.differences[from:to] {
		run.sum += d
		run.peak = max(run.peak, run.sum)
	}
	return run
}

func (p *Profile) update() {
	leaves := len(p.differences) / leafRun
	if len(p.nodes) == 0 {
		p.nodes = Emptied(p.nodes, 2*leaves)[:2*leaves]
		for i := range leaves {
			p.nodes[leaves+i] = p.scan(i*leafRun, (i+1)*leafRun)
		}
		for i := leaves - 1; i > 0; i-- {
			p.nodes[i] = p.nodes[2*i].then(p.nodes[2*i+1])
		}
	}
	for len(p.stale) > 0 {
		leaf := int(Pop(&p.stale))
		p.nodes[leaves+leaf] = p.scan(leaf*leafRun, (leaf+1)*leafRun)
		for i := (leaves + leaf) / 2; i > 0; i /= 2 {
			p.nodes[i] = p.nodes[2*i].then(p.nodes[2*i+1])
		}
	}
}
