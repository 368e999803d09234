package bitcode

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A Library is a file whose function definitions join the module only when
// something names them. A kernel uses a handful of opencl.bc's 12,000, and
// declaring them all would take longer than compiling it.
//
// Loading one of its bodies may declare functions in the module, so nothing else may
// use the module meanwhile.
type Library struct{ r *reader }

// A definition is where a function lies in the file, in bits.
type definition struct {
	record, body uint32
	symbol       ir.Symbol // kept for it, so that the module has the file's order
}

// vacancy holds a function's place among the module's globals.
var vacancy = &ir.Global{Dead: true}

// ReadLibrary is Read, but leaves out the functions that the file defines.
// They never get into the module's table of names.
func ReadLibrary(m *ir.Module, name string, data []byte) (*Library, error) {
	r := &reader{isLibrary: true}
	return &Library{r}, r.read(m, name, data)
}

// Function returns the function that the library defines under a name, or nil.
func (l *Library) Function(name string) (g *ir.Global, err error) {
	defer l.r.report(&err, nil)
	if id, ok := l.r.postponed[name]; ok && name != "" {
		g = l.r.globalOf(&l.r.symbols[id])
	}
	return g, nil
}

// postpone notes the current record, which defines a function.
func (r *reader) postpone(name string) {
	if r.postponed == nil {
		const bytesPerName = 24 // a little under what mangled names take
		r.postponed, r.symbols = make(map[string]uint32, len(r.strings)/bytesPerName), slices.Grow(r.symbols, len(r.strings)/bytesPerName)
	}
	before := len(r.postponed)
	if r.postponed[name] = uint32(len(r.symbols)); name != "" && (len(r.postponed) == before || r.m.Lookup(name) != nil) {
		malformed("@%s is defined twice", name)
	}
	r.addSymbol(symbol{at: definition{record: uint32(r.from), symbol: ir.Symbol(len(r.m.Globals))}})
	r.m.Globals = append(r.m.Globals, vacancy)
}

// pickGlobal is globalOf for an index that may be out of range.
func (r *reader) pickGlobal(id uint64, what string) *ir.Global {
	pick(r.symbols, id, what)
	return r.globalOf(&r.symbols[id])
}

// globalOf returns a symbol's global, or nil for a builtin. It declares a postponed function.
func (r *reader) globalOf(s *symbol) *ir.Global {
	if s.global != nil || s.builtin != nil {
		return s.global
	}
	r.pos = uint(s.at.record)
	r.next(r.module, nil)
	name, t, conv, _ := r.takeFunctionHead()
	f := r.takeFunction(name, t, conv)
	r.pos = uint(s.at.body) + r.module.width
	body := r.enter()
	r.setBody(f, &body)
	f.Source, f.Symbol = r.source, s.at.symbol
	r.m.Globals[f.Symbol], s.global = f.Global, f.Global
	r.upgrade(f)
	return f.Global
}
