// Package regalloc gives physical registers to a function's virtual ones. It
// runs twice: for VGPRs on the per-lane graph, and for SGPRs on the per-wave one.
//
// # Phases
//
// Every virtual register has 32 bits, and a tuple is a constraint at the
// instruction that names it. The first three phases only give advice. The fourth
// makes the code right, whatever they advised.
//
//  1. Liveness gives each value its live range, as a list of segments.
//  2. The coalescer merges the ranges that phis, copies and tied operands relate
//     into bundles, which share a register, as in Cranelift's regalloc2. Bundles
//     that a tuple puts side by side form a merge set, as in Mesa's ir3.
//  3. The planner gives each merge set the lowest registers that are free for all
//     of its ranges: priority-based binpacking, wide tuples first. It neither
//     splits nor spills, so it may leave some sets out.
//  4. The walker is a linear scan with second chances (Traub, Holloway and Smith,
//     "Quality and Speed in Linear-scan Register Allocation", 1998). It follows
//     the plan where it can. Elsewhere it splits live ranges with parallel moves,
//     and evicts the value with the greatest next-use distance (Braun and Hack,
//     "Register Spilling and Live-Range Splitting for SSA-Form Programs", 2009).
//  5. The resolver adds moves where the two ends of an edge disagree, which also
//     takes the function out of SSA form.
//  6. The rewriter numbers the spill slots and splices the added code in.
//
// With a complete plan, the walker adds only the copies that were not coalesced.
//
// # Spilling
//
// Where a kernel needs more VGPRs than it may have, the spiller first takes whole
// merge sets out of the way, by their cost in loops. The walker spills the rest:
// SGPRs, and the VGPRs of code with calls.
//
// A value that it evicts anywhere is stored once, after its definition, so an
// eviction takes no code. A constant is rematerialised instead of being reloaded.
// With two registers:
//
//	a = load         v0 = load      a is evicted below,
//	                 store a, v0    so it is stored here
//	b = load         v1 = load
//	c = load         v0 = load      a's next use is farther than b's: it gives way
//	d = b + c        v1 = v1 + v0
//	                 v0 = reload a
//	e = a + d        v0 = v0 + v1
//
// # Tuples
//
// Here x, y and the two halves of the store's operand form one merge set, so x and
// y are computed where the store reads them. The second store wants them the other
// way round. It gets a merge set of its own, and the walker gathers them there.
//
//	x = ...          v0 = ...
//	y = ...          v1 = ...
//	store {x y}      store v[0:1]
//	                 v2 = v0
//	store {y x}      store v[1:2]
//
// # Checking
//
// With Allocator.Check, a data-flow analysis proves of each result that every
// instruction finds the values that it named, after regalloc2's symbolic checker.
package regalloc
