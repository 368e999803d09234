package bitcode

import (
	"bytes"
	"hash/maphash"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A Library is a file whose globals, types and attributes join the module only when
// something names them. A kernel uses a handful of opencl.bc's 13,000 globals, and
// declaring them all would take longer than compiling it.
//
// Loading one of its bodies may add to the module, so nothing else may use the
// module meanwhile.
type Library struct {
	r       *reader
	seed    maphash.Seed
	buckets []uint32 // each the ID plus one of the first symbol in a chain
}

// ReadLibrary is Read, but leaves out the file's globals. They never get into the module's table of names.
// The module keeps no part of data but for the bodies that are not loaded.
func ReadLibrary(m *ir.Module, name string, data []byte) (*Library, error) {
	l := &Library{r: new(reader), seed: maphash.MakeSeed()}
	l.r.library = l
	return l, l.r.read(m, name, data)
}

// Lookup returns the library's global of a name, or nil.
func (l *Library) Lookup(name string) (g *ir.Global, err error) {
	r, wanted := l.r, []byte(name)
	defer r.report(&err, nil)
	for next := *l.bucket(wanted); next != 0; next = r.symbols[next-1].sameHash {
		if r.seek(r.module, uint(r.symbols[next-1].record)); !bytes.Equal(r.takeName(), wanted) {
			continue
		}
		if g != nil {
			malformed("@%s is defined twice", name)
		}
		g = r.globalOf(uint64(next-1), "global")
	}
	r.buildInitialisers()
	return g, nil
}

// reserve sizes the tables by the string table.
func (l *Library) reserve() {
	const bytesPerName = 24 // a little under what mangled names take
	names := len(l.r.strings) / bytesPerName
	l.r.symbols, l.buckets = make([]symbol, 0, names), make([]uint32, names/2+64)
}

func (l *Library) bucket(name []byte) *uint32 {
	return &l.buckets[dense.Slot(maphash.Bytes(l.seed, name), len(l.buckets))]
}
