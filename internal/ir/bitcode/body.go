package bitcode

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A loader decodes one body at a time, or the module's initialisers. It is
// reused, for its buffers and caches.
type loader struct {
	stream
	r    *reader
	pool *ir.Pool
	b    ir.Builder

	values      []ir.Value // by ID; None for a constant not yet built
	shared      uint64     // how many of them are the module's
	touched     []uint32   // those of the module's that are built
	forwardRefs map[uint64]ir.Value
	forward     bool // some value was used before its definition

	constants     constantTable
	firstConstant uint64
	extents       map[ir.Value]ir.Extent
	depth         int

	nodes []node
	metas map[uint64]ir.Meta
	files map[uint64]uint32
	sites []cachedSite // by attribute list

	insts        []ir.Value // by number; None if dropped
	arena        []ir.Value // what is left for the blocks' lists
	location     ir.Pos
	bundled      bool // the next call has operand bundles
	needsUpgrade bool // see front.UpgradeBody
	args         []ir.Value
	targets      []ir.Block
}

func (r *reader) loader(pool *ir.Pool) *loader {
	l, ok := r.loaders.Get().(*loader)
	if !ok {
		l = &loader{
			r: r, stream: stream{data: r.data, standard: r.standard},
			shared: uint64(len(r.symbols) + len(r.constants.records)), sites: make([]cachedSite, len(r.lists)+1),
			forwardRefs: map[uint64]ir.Value{}, extents: map[ir.Value]ir.Extent{},
			metas: map[uint64]ir.Meta{}, files: map[uint64]uint32{},
		}
		l.values = make([]ir.Value, l.shared)
	}
	l.pool = pool
	return l
}

// release readies a loader that has met no fault for its next use.
func (l *loader) release() {
	for _, id := range l.touched {
		l.values[id] = ir.None
	}
	l.values, l.touched, l.nodes, l.insts = l.values[:l.shared], l.touched[:0], l.nodes[:0], l.insts[:0]
	l.constants = constantTable{l.constants.records[:0], l.constants.ops[:0]}
	l.pool, l.b, l.arena, l.location, l.forward, l.bundled = nil, ir.Builder{}, nil, 0, false, false
	clear(l.extents)
	clear(l.files)
	l.r.loaders.Put(l)
}

func (r *reader) load(f *ir.Func, at uint) (err error) {
	defer r.report(&err, f)
	l := r.loader(&f.Pool)
	l.b = ir.Builder{Func: f}
	b := l.enterAt(at, r.module.width, blockFunction)
	// An instruction takes about a word, and little else is in the block.
	words := int(b.end-min(l.pos, b.end)) / 32
	size := min(words, ir.MaxInstructions)
	f.Reserve(size+len(f.Signature().Fields), 2*size)
	l.arena = make([]ir.Value, 0, size)
	f.AddParams()
	for i, v := range f.Params {
		front.NoteRange(f, v, f.AttrsOf(i))
	}
	l.values = append(l.values, f.Params...)
	for part := l.readBodyPart; l.next(&b, part); {
		l.readBodyRecord(words)
	}
	if len(l.forwardRefs) > 0 {
		malformed("a value is used but never defined")
	}
	if len(f.Blocks) == 0 || int(l.b.Block) < len(f.Blocks) {
		malformed("a block has no terminator")
	}
	if l.forward {
		f.Sweep()
	}
	if l.needsUpgrade {
		l.needsUpgrade = false
		front.UpgradeBody(f)
	}
	check(f.CountBody(len(l.insts)))
	l.release()
	f.RecycleOutgrown()
	r.buildInitialisers()
	return nil
}

func (l *loader) readBodyPart(b *block) {
	switch b.id {
	case blockConstants:
		if len(l.constants.records) == 0 {
			l.firstConstant = uint64(len(l.values))
		}
		before := len(l.constants.records)
		if len(l.insts) > 0 {
			malformed("constants follow instructions")
		}
		l.readConstants(b, l.r, &l.constants)
		l.constants.registerAsm(l.r.m)
		l.values = append(l.values, make([]ir.Value, len(l.constants.records)-before)...)
	case blockMetadata:
		l.nodes, _ = l.indexMetadata(b, l.nodes, nil)
	case blockAttachments:
		l.readAttachments(b)
	case blockNames:
		l.readNames(b)
	}
}

func (l *loader) readNames(b *block) {
	const ofValue, ofBlock = 1, 2
	f := l.b.Func
	for l.next(b, nil) {
		switch id, name := l.take(), l.restText(); l.code {
		case ofBlock:
			f.Blocks[l.blockOf(id)].Name = name
		case ofValue:
			f.SetName(l.value(id), name)
		}
	}
}

func (l *loader) readBodyRecord(words int) {
	switch code := l.code; {
	case code == funcBlocks:
		n := l.take()
		if l.b.Blocks != nil || n == 0 || n > uint64(words)*16 {
			malformed("the number of blocks is wrong")
		}
		if n > ir.MaxInstructions {
			check(ir.ErrTooLarge)
		}
		l.b.Blocks = make([]ir.BlockData, n)
		l.b.Blocks[0].Insts = l.arena
	case code == funcLocation:
		at := ir.Position{Source: l.r.source, Line: uint32(l.take()), Column: uint32(l.take()), File: l.fileOf(l.take())}
		l.location = l.b.AddPosition(at)
		l.locate()
	case code == funcLocationAgain:
		l.locate()
	case code == funcBundle:
		l.bundled = true
	case funcBlockUsers <= code && code <= funcLastDebug:
	case int(l.b.Block) >= len(l.b.Blocks):
		malformed("an instruction is in no block")
	default:
		l.define(l.readInstruction())
	}
}

// locate gives the last instruction the current position.
func (l *loader) locate() {
	if n := len(l.insts); n > 0 && l.insts[n-1] != ir.None {
		l.pool.Inst(l.insts[n-1]).Pos = l.location
	}
}

// define numbers a new instruction, and moves on if it ends its block.
func (l *loader) define(v ir.Value) {
	l.insts = append(l.insts, v)
	if check(l.b.CountInstruction(len(l.insts))); v == ir.None {
		return
	}
	in := l.pool.Inst(v)
	for l.left() > 0 { // what a later LLVM appends is zero unless it is used
		if l.take() != 0 {
			unsupported("the instruction '%v' has a field that is unknown", in.Op)
		}
	}
	l.needsUpgrade = l.needsUpgrade || front.NeedsUpgrade(l.r.m, in)
	if in.Op.IsTerminator() {
		l.endBlock()
	}
	if in.Type == ir.Void {
		return
	}
	id := uint64(len(l.values))
	if l.values = append(l.values, v); len(l.forwardRefs) == 0 {
		return
	}
	if placeholder, used := l.forwardRefs[id]; used {
		if l.pool.Type(placeholder) != in.Type {
			malformed("a value is used with a type that it does not have")
		}
		l.b.Replace(placeholder, v)
		delete(l.forwardRefs, id)
	}
}

// endBlock hands the unused room of the block's list to the next block.
func (l *loader) endBlock() {
	insts := &l.b.Blocks[l.b.Block].Insts
	n := len(*insts)
	*insts, l.arena = (*insts)[:n:n], (*insts)[n:]
	if l.b.Block++; int(l.b.Block) < len(l.b.Blocks) {
		l.b.Blocks[l.b.Block].Insts = l.arena
	}
}

// value returns the value with an ID that must already exist.
func (l *loader) value(id uint64) ir.Value {
	if v := pick(l.values, id, "value"); v != ir.None {
		return v
	}
	return l.build(id)
}

// valueAs returns a value that has type t, if it is yet to come.
func (l *loader) valueAs(id uint64, t ir.Type) ir.Value {
	if id < uint64(len(l.values)) {
		if v := l.values[id]; v != ir.None {
			return v
		}
		return l.build(id)
	}
	v, used := l.forwardRefs[id]
	if !used {
		v, l.forward = l.pool.New(ir.Inst{Type: t}), true
		l.forwardRefs[id] = v
	}
	return v
}

// takeID takes the distance back to a value; it wraps around at 32 bits.
func (l *loader) takeID() uint64 { return uint64(uint32(len(l.values)) - uint32(l.take())) }

func (l *loader) takeType() ir.Type { return l.r.typeOf(l.take()) }

// operand takes a value whose type is known.
func (l *loader) operand(t ir.Type) ir.Value { return l.valueAs(l.takeID(), t) }

// typedOperand takes a value, and its type if it is yet to come.
func (l *loader) typedOperand() ir.Value { return l.typedValue(l.takeID()) }

func (l *loader) typedValue(id uint64) ir.Value {
	if id < uint64(len(l.values)) {
		return l.valueAs(id, ir.Void)
	}
	return l.valueAs(id, l.takeType())
}

func (l *loader) blockOf(id uint64) ir.Block {
	if id >= uint64(len(l.b.Blocks)) {
		malformed("there is no block %d", id)
	}
	return ir.Block(id)
}
