// Package bitcode reads LLVM's bitcode, from LLVM 9 on.
//
// The container is LLVM's bitstream, and loading is lazy, as with its materialisation.
// Reading a module notes where its types, attributes and globals lie, and then
// decodes them all, or in a Library only those that are used. A body is decoded by
// its Func.Load, a constant when something uses it, and a metadata node when
// something that wavec keeps refers to it.
package bitcode

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

const (
	magic        = "BC\xc0\xde"
	wrapperMagic = "\xde\xc0\x17\x0b"
)

// Parse reads a module on its own, with all its bodies. Without a triple it
// gets AMDGPU's layout. The result is not verified.
func Parse(name string, data []byte) (*ir.Module, error) {
	m := &ir.Module{Layout: front.LayoutOf(front.AMDGPU)}
	if err := Read(m, name, data); err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		if err := f.Materialize(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Read adds the contents of a file to m, except for the bodies, which are read
// from data on demand. An error, here or then, is a *diag.Error.
func Read(m *ir.Module, name string, data []byte) error { return new(reader).read(m, name, data) }

func (r *reader) read(m *ir.Module, name string, data []byte) (err error) {
	r.m, r.file, r.source = m, name, uint32(len(m.Sources))
	m.Sources = append(m.Sources, ir.Source{Name: name})
	defer r.report(&err, nil)
	r.stream = stream{data: unwrap(data), pos: 8 * uint(len(magic)), standard: new([numBlockIDs][]abbrev)}
	r.readFile()
	return nil
}

// A reader holds what a file says outside its bodies. Once Read returns it
// does not change, unless it is a Library's, and loaders share it.
type reader struct {
	stream
	m        *ir.Module
	file     string
	source   uint32
	producer string
	strings  []byte
	layout   front.DataLayout
	hasBytes bool // some type is a byte type, such as b32

	module, typeBlock, groupBlock, listBlock *block

	types      []typeEntry
	typeErrors map[uint64]error // why a type cannot be used; some writers list types that nothing uses
	i32        uint32           // its ID, which a block of constants starts with
	groups     map[uint64]*attrGroup
	lists      []attrList
	groupOps   stream // of the group being decoded
	sections   []string
	scopes     []string
	kinds      map[uint64]metadataKind

	symbols   []symbol // the first values
	meanings  []meaning
	bodiless  int    // the symbols before this one have found their bodies
	bodyIndex uint64 // where the table of the bodies lies, in words, if there is one
	constants constantTable
	nodes     []node
	named     []node        // the records that name metadata or attach it to a global
	inits     []initialiser // that are still to build

	library *Library // nil in an input
	upgrade func(*ir.Func)

	loaders sync.Pool
}

// report turns a fault into *err. It must be deferred.
func (r *reader) report(err *error, in *ir.Func) {
	switch cause := recover().(type) {
	case nil:
	case fault:
		e := diag.Errorf(r.file, "%s", cause)
		if in != nil {
			e.Message = "in @" + in.Name + ": " + e.Message
		}
		if r.producer != "" {
			e.Notes = []string{"the file was written by " + r.producer + "; " + front.KnownVersions}
		}
		*err = e
	default:
		panic(cause)
	}
}

func check(err error) {
	if err != nil {
		unsupported("%v", err)
	}
}

// unwrap returns the bitcode inside a wrapper, or data itself.
func unwrap(data []byte) []byte {
	if bytes.HasPrefix(data, []byte(wrapperMagic)) && len(data) >= 20 {
		offset, size := uint64(binary.LittleEndian.Uint32(data[8:])), uint64(binary.LittleEndian.Uint32(data[12:]))
		if offset+size > uint64(len(data)) {
			malformed("the file ends too soon")
		}
		data = data[offset:][:size]
	}
	if !bytes.HasPrefix(data, []byte(magic)) {
		malformed("the magic number is wrong")
	}
	return data
}

// readFile reads the module last, since the names of its globals follow it.
func (r *reader) readFile() {
	const topWidth, smallestBlock = 2, 96
	var module *block
	var start uint
	for r.pos+smallestBlock <= 8*uint(len(r.data)) && r.fixed(topWidth) == enterBlock {
		r.visit(func(b *block) {
			switch b.id {
			case blockInfo:
				r.readBlockInfo(b)
			case blockIdentification:
				r.readIdentification(b)
			case blockModule:
				if module != nil {
					unsupported("the file holds several modules")
				}
				module, start = b, r.pos
			case blockStrings:
				for r.next(b, nil) {
					r.strings = r.blob
				}
			}
		})
	}
	if module == nil {
		malformed("the file holds no module")
	}
	r.pos = start
	r.readModule(module)
}

func (r *reader) readIdentification(b *block) {
	const producer, epoch = 1, 2
	for r.next(b, nil) {
		if r.code == producer {
			r.producer = r.restText()
		} else if r.code == epoch && r.take() != 0 {
			unsupported("the bitcode is of a later epoch")
		}
	}
}
