package ir

import "github.com/wavec-dev/wavec/internal/dense"

// Compact numbers the values anew, in the same order, if many have been removed:
// side tables have an entry for each number. The function must have been swept.
func (f *Func) Compact() {
	if f.removed < 64 || 3*f.removed < len(f.insts) {
		return
	}
	f.removed = 0
	number := f.packValues()
	renumber := func(values []Value) {
		for i, v := range values {
			values[i] = number[v]
		}
	}
	renumber(f.operands)
	renumber(f.constants)
	renumber(f.Params)
	for b := range f.Blocks {
		renumber(f.Blocks[b].Insts)
	}
	f.renumberNotes(number)
	dense.Recycle(&number)
}

// packValues closes the gaps among the records and among their operands, and returns each value's new number.
func (p *Pool) packValues() []Value {
	number := dense.Zeroed[Value](nil, len(p.insts))
	for _, c := range p.constants {
		number[c] = c // even if it has been replaced, since a gap would hide the entries after it
	}
	operands, kept := dense.Emptied[Value](nil, len(p.operands)), Value(1)
	for v := 1; v < len(p.insts); v++ {
		if in := &p.insts[v]; in.Op != OpReplaced || number[v] != None {
			first := uint32(len(operands))
			operands = append(operands, p.operands[in.args:][:in.numArgs]...)
			in.args = first
			p.insts[kept], number[v] = *in, kept
			kept++
		}
	}
	dense.Recycle(&p.operands)
	p.insts, p.operands = p.insts[:kept], operands
	return number
}

func (f *Func) renumberNotes(number []Value) {
	named := 0
	for v, name := range f.nameOf {
		if to := number[v]; to != None {
			f.nameOf[to], named = name, int(to)+1
		}
	}
	f.nameOf = f.nameOf[:named]
	if len(f.Ranges) == 0 {
		return
	}
	ranges := make(map[Value]Range, len(f.Ranges))
	for v, r := range f.Ranges {
		if number[v] != None {
			ranges[number[v]] = r
		}
	}
	f.Ranges = ranges
}

// DropBody makes a dead function a declaration, and gives its memory to others.
func (f *Func) DropBody() {
	f.RecycleValues()
	f.Params, f.Blocks, f.Ranges, f.targets, f.names, f.nameOf = nil, nil, nil, nil, nil, nil
}
