package hazards

import "github.com/wavec-dev/wavec/backends/amdgpu/listing"

// A clause is a run of memory instructions of one unit. After a page fault the
// whole run may be replayed, so none of it may overwrite a source of any of it.
// This is the hazard SoftClause, from LLVM's checkSoftClauseHazards.
type clause struct {
	unit          listing.Kind
	loads         bool
	overlaps      bool
	read, written listing.RegSet
}

// mustBreak adds in, and reports whether it has to start a new clause that
// nothing separates from the old one yet.
func (c *clause) mustBreak(in *listing.Inst, unit listing.Kind, separated bool) bool {
	if unit == 0 {
		c.unit = 0
		return false
	}
	continues, own := unit == c.unit && !separated, listing.Overlap(in.Writes(), in.Reads())
	breaks := continues && c.loads &&
		(in.Is(listing.Stores) || own || c.overlaps || c.written.Meets(in.Reads()) || c.read.Meets(in.Writes()))
	if breaks || !continues {
		*c = clause{unit: unit}
	}
	c.overlaps = c.overlaps || own || c.read.Meets(in.Writes())
	for _, run := range in.Reads() {
		c.read.Add(run)
	}
	for _, run := range in.Writes() {
		c.written.Add(run)
		c.loads = true
	}
	return breaks
}
