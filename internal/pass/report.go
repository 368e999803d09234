package pass

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wavec-dev/wavec/internal/ir"
)

type dump struct {
	f    *ir.Func
	body string
}

type timing struct {
	pass  string
	runs  int
	total time.Duration
}

func (r *Runner) addDump(f *ir.Func, body string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dumps = append(r.dumps, dump{f, body})
}

func (r *Runner) addTime(pass string, start time.Time) {
	spent := time.Since(start)
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.times, func(t timing) bool { return t.pass == pass })
	if i < 0 {
		i, r.times = len(r.times), append(r.times, timing{pass: pass})
	}
	r.times[i].runs++
	r.times[i].total += spent
}

// Report returns the dumps in the module's order, and then the times, longest
// first. The time of a pass that works on one function is summed over them all.
func (r *Runner) Report() (text []byte) {
	slices.SortStableFunc(r.dumps, func(a, b dump) int { return cmp.Compare(a.f.Symbol, b.f.Symbol) })
	for _, d := range r.dumps {
		text = fmt.Appendf(text, "; %q after %s\n%s\n", d.f.Name, r.DumpAfter, d.body)
	}
	if len(r.times) == 0 {
		return text
	}
	all := timing{pass: "total"}
	for _, t := range r.times {
		all.runs, all.total = all.runs+t.runs, all.total+t.total
	}
	slices.SortStableFunc(r.times, func(a, b timing) int { return cmp.Compare(b.total, a.total) })
	text = fmt.Appendf(text, "%10s %6s %7s  %s\n", "ms", "%", "runs", "pass")
	for _, t := range append(r.times, all) {
		text = fmt.Appendf(text, "%10.3f %6.1f %7d  %s\n", 1000*t.total.Seconds(), 100*float64(t.total)/float64(max(all.total, 1)), t.runs, t.pass)
	}
	return text
}
