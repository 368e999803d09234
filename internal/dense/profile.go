package dense

import "math"

// A Profile is a row of numbers, such as the register pressure at each point, to
// any range of which one can add, and of which one can take the maximum, in
// logarithmic time. It is a segment tree over the differences of neighbours.
type Profile struct{ nodes []profileNode }

// A node has the sum of a run of differences, and the greatest sum of a prefix of it.
type profileNode struct{ sum, peak int32 }

var emptyRun = profileNode{peak: math.MinInt32 / 2}

func (x profileNode) then(y profileNode) profileNode {
	return profileNode{x.sum + y.sum, max(x.peak, x.sum+y.peak)}
}

// Reset makes the row the running sums of n differences.
func (p *Profile) Reset(n int, difference func(i int) int32) {
	leaves := 1
	for leaves <= n {
		leaves *= 2
	}
	p.nodes = Zeroed(p.nodes, 2*leaves)
	for i := range n {
		d := difference(i)
		p.nodes[leaves+i] = profileNode{d, d}
	}
	for i := leaves - 1; i > 0; i-- {
		p.nodes[i] = p.nodes[2*i].then(p.nodes[2*i+1])
	}
}

// Recycle gives up the row's memory.
func (p *Profile) Recycle() { Recycle(&p.nodes) }

// AddFrom adds to every number from index i on.
func (p *Profile) AddFrom(i int, amount int32) {
	i += len(p.nodes) / 2
	d := p.nodes[i].sum + amount
	for p.nodes[i] = (profileNode{d, d}); i > 1; {
		i /= 2
		p.nodes[i] = p.nodes[2*i].then(p.nodes[2*i+1])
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
	left, right := emptyRun, emptyRun
	for from, to = from+len(p.nodes)/2, to+len(p.nodes)/2; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			left = left.then(p.nodes[from])
		}
		if to%2 == 1 {
			right = p.nodes[to-1].then(right)
		}
	}
	return left.then(right)
}
