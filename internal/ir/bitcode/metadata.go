package bitcode

import (
	"path"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// A node is a metadata string, or where a record of metadata lies.
type node struct {
	block *block // nil for a string
	at    uint   // in bits: of the record, or of the string
	size  uint   // of the string, in bytes
}

type metadataKind struct {
	name       string
	attachment *front.Attachment // nil if instructions drop it
	err        error             // why it cannot be used
}

func (r *reader) readMetadataKinds(b *block) {
	r.kinds = make(map[uint64]metadataKind, 64)
	for r.next(b, nil) {
		id, name := r.take(), r.restText()
		r.kinds[id] = metadataKind{name, front.AttachmentNamed(name), front.CheckMetadata(name)}
	}
}

// kindOf returns a kind that is used. A file lists others too.
func (r *reader) kindOf(id uint64) metadataKind {
	kind := r.kinds[id]
	check(kind.err)
	return kind
}

// indexMetadata appends a block's nodes, and the records that use them.
func (s *stream) indexMetadata(b *block, nodes, named []node) (_, _ []node) {
	for s.next(b, nil) {
		switch here := (node{block: b, at: s.from}); s.code {
		case metaStrings:
			nodes = s.indexStrings(nodes)
		case metaIndexOffset:
			nodes = s.followIndex(b, nodes)
		case metaName, metaNamed, metaOfGlobal:
			named = append(named, here)
		case metaKind, metaIndex:
		default:
			nodes = append(nodes, here)
		}
	}
	return nodes, named
}

// indexStrings reads a blob of lengths, as 6-bit VBRs, and then characters.
func (s *stream) indexStrings(nodes []node) []node {
	n, offset := s.take(), s.take()
	if offset > uint64(len(s.blob)) || n > offset*8 {
		malformed("the metadata strings are cut short")
	}
	start := uint(cap(s.data) - cap(s.blob))
	lengths := stream{data: s.data, pos: 8 * start}
	for range n {
		size := lengths.vbr(6)
		if size > uint64(len(s.blob))-offset {
			malformed("the metadata strings are cut short")
		}
		nodes = append(nodes, node{at: 8 * (start + uint(offset)), size: uint(size)})
		offset += size
	}
	return nodes
}

// followIndex jumps over the nodes to the index of their positions.
func (s *stream) followIndex(b *block, nodes []node) []node {
	at := s.pos
	distance := s.take() | s.take()<<32
	if at > b.end || distance > uint64(b.end-at) {
		malformed("the metadata index lies outside its block")
	}
	if s.pos += uint(distance); !s.next(b, nil) || s.code != metaIndex {
		malformed("the metadata index is missing")
	}
	for _, step := range s.ops {
		at += uint(step)
		nodes = append(nodes, node{block: b, at: at})
	}
	return nodes
}

func (l *loader) nodeOf(id uint64) node {
	if shared := uint64(len(l.r.nodes)); id >= shared {
		return pick(l.nodes, id-shared, "metadata node")
	}
	return l.r.nodes[id]
}

func (l *loader) stringOf(n node) string { return string(l.data[n.at/8:][:n.size]) }

// open returns a stream whose current record is n, which is not a string.
func (l *loader) open(n node) *stream { return l.stream.open(n.block, n.at) }

// meta converts a node, or reports false for what ir.Meta does not hold: debug
// information, cycles, addresses and huge trees.
func (l *loader) meta(id uint64) (ir.Meta, bool) {
	if meta, known := l.metas[id]; known {
		return meta, true
	}
	budget := front.MaxMetaParts
	meta, ok := l.convert(id, 0, &budget)
	if ok && id < uint64(len(l.r.nodes)) {
		l.metas[id] = meta
	}
	return meta, ok
}

// items converts a tuple. Of a list, it keeps the items that ir.Meta holds even if there are others.
func (l *loader) items(id uint64, isList bool) (items []ir.Meta) {
	n := l.nodeOf(id)
	if !isList || n.block == nil {
		tuple, _ := l.meta(id)
		return tuple.Items
	}
	if s := l.open(n); s.code == metaTuple || s.code == metaDistinct {
		for _, ref := range s.ops[:min(len(s.ops), front.MaxListItems)] {
			if ref != 0 && ref-1 != id {
				item, _ := l.meta(ref - 1)
				items = append(items, item)
			}
		}
	}
	return items
}

func (l *loader) convert(id uint64, depth int, budget *int) (ir.Meta, bool) {
	if *budget--; *budget < 0 || depth > ir.MaxNesting/2 {
		return ir.Meta{}, false
	}
	n := l.nodeOf(id)
	if n.block == nil {
		return ir.Meta{Text: l.stringOf(n)}, true
	}
	switch s := l.open(n); s.code {
	case metaOldString:
		return ir.Meta{Text: s.restText()}, true
	case metaValue:
		s.take()
		return l.number(s.take())
	case metaTuple, metaDistinct:
		tuple := ir.Meta{IsTuple: true, Items: make([]ir.Meta, len(s.ops))}
		for i, ref := range s.ops {
			ok := ref != 0
			if ok {
				tuple.Items[i], ok = l.convert(ref-1, depth+1, budget)
			}
			if !ok {
				return ir.Meta{}, false
			}
		}
		return tuple, true
	}
	return ir.Meta{}, false
}

// number converts a value if it is poison or a scalar constant of at most 64 bits.
func (l *loader) number(id uint64) (ir.Meta, bool) {
	table, c := l.recordOf(id)
	if c == nil {
		return ir.Meta{}, false
	}
	s, t := table.operands(c), l.r.typeOf(uint64(c.typeID))
	if c.code == constUndef || c.code == constPoison {
		return ir.Meta{Type: t, IsPoison: true}, front.IsStorable(t)
	}
	if t.IsVector() || !t.IsInt() && !t.IsFloat() || t.Bits() > 64 {
		return ir.Meta{}, false
	}
	bits := s.optional()
	if c.code == constInteger {
		bits = signed(bits)
	}
	return ir.Meta{Type: t, Int: bits & ir.Mask(t.Bits())}, c.code == constInteger || c.code == constFloat || c.code == constNull
}

func (l *loader) readNamedMetadata() {
	name := ""
	for _, n := range l.r.named {
		switch s := l.open(n); s.code {
		case metaName:
			name = s.restText()
		case metaNamed:
			list := ir.NamedMetadata{Name: name}
			for _, id := range s.ops {
				if name == front.ExecutionMode {
					l.readExecutionMode(id)
				} else if item, ok := l.meta(id); ok && item.IsTuple {
					list.Items = append(list.Items, item)
				}
			}
			if check(front.CheckNamedMetadata(list)); list.Items != nil {
				l.r.m.Named = append(l.r.m.Named, list)
			}
		default:
			if g := l.r.globalOf(s.take(), "global"); g != nil {
				l.attachToGlobal(s, g)
			}
		}
	}
}

func (l *loader) readExecutionMode(id uint64) {
	tuple := l.open(l.recordNode(id))
	function := l.open(l.recordNode(tuple.take() - 1))
	function.take() // its type
	g := l.r.globalOf(function.take(), "function of an execution mode")
	if function.code != metaValue || g == nil {
		malformed("an execution mode names no function")
	}
	var mode []ir.Meta
	for tuple.left() > 0 {
		item, _ := l.meta(tuple.take() - 1)
		mode = append(mode, item)
	}
	front.AddExecutionMode(g, mode)
}

// recordNode returns a node that must not be a string.
func (l *loader) recordNode(id uint64) node {
	n := l.nodeOf(id)
	if n.block == nil {
		malformed("metadata holds a string where a node belongs")
	}
	return n
}

func (l *loader) attachToGlobal(s *stream, g *ir.Global) {
	for s.left() > 0 {
		name := l.r.kindOf(s.take()).name
		if tuple, ok := l.meta(s.take()); ok && tuple.IsTuple && name != "" {
			g.Metadata = append(g.Metadata, ir.NamedMetadata{Name: name, Items: tuple.Items})
		}
	}
}

func (l *loader) readAttachments(b *block) {
	for l.next(b, nil) {
		if len(l.ops)%2 == 0 {
			l.attachToGlobal(&l.stream, l.b.Global)
			continue
		}
		v := pick(l.insts, l.take(), "instruction")
		for l.left() > 0 {
			if kind, id := l.r.kindOf(l.take()).attachment, l.take(); kind.Matters(l.b.Func, v) {
				check(kind.Apply(l.b.Func, v, l.items(id, kind.IsList)))
			}
		}
	}
}

// fileOf returns the source of a scope, given by its ID plus one.
func (l *loader) fileOf(scope uint64) uint32 {
	file, known := l.files[scope]
	if known {
		return file
	}
	file = l.r.source
	if s := l.field(scope, metaSubprogram, 4, metaBlock, 2, metaBlockFile, 2); s != 0 {
		if name := l.textOf(l.field(s, metaFile, 1)); path.IsAbs(name) {
			file = l.r.m.DebugSource(name)
		} else if name != "" {
			file = l.r.m.DebugSource(path.Join(l.textOf(l.field(s, metaFile, 2)), name))
		}
	}
	l.files[scope] = file
	return file
}

// field returns an operand of the node with ID ref-1, or zero. The places are
// pairs: a kind of record, and the operand's index in that kind.
func (l *loader) field(ref uint64, places ...uint64) uint64 {
	if ref == 0 || l.nodeOf(ref-1).block == nil {
		return 0
	}
	for s := l.open(l.nodeOf(ref - 1)); len(places) > 0; places = places[2:] {
		if s.code == places[0] && places[1] < uint64(len(s.ops)) {
			return s.ops[places[1]]
		}
	}
	return 0
}

func (l *loader) textOf(ref uint64) string {
	if ref == 0 || l.nodeOf(ref-1).block != nil {
		return ""
	}
	return l.stringOf(l.nodeOf(ref - 1))
}
