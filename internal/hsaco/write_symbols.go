package hsaco

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
)

// A symbolTable lists Defs in the order of its entries, which follow the null one.
type symbolTable struct {
	defs   []int
	nameAt []uint32
}

// listSymbols orders both tables, and makes the sections that need no addresses.
func (w *writer) listSymbols() {
	hashes := make([]uint32, len(w.Defs))
	for i := range w.Defs {
		if d := &w.Defs[i]; d.Exported() {
			w.dynamic.defs, hashes[i] = append(w.dynamic.defs, i), gnuHash(d.Name)
		} else {
			w.static.defs = append(w.static.defs, i)
		}
	}
	w.sections[dynsymSection].Info, w.sections[symtabSection].Info = 1, 1+uint32(len(w.static.defs))
	w.static.defs = append(w.static.defs, w.dynamic.defs...)

	buckets := uint32(len(w.dynamic.defs)/4 + 1)
	slices.SortStableFunc(w.dynamic.defs, func(a, b int) int { return cmp.Compare(hashes[a]%buckets, hashes[b]%buckets) })
	w.contents[dynstrSection], w.contents[strtabSection] = w.names(&w.dynamic), w.names(&w.static)
	w.contents[gnuHashSection], w.contents[hashSection] = w.gnuHashTable(hashes, buckets), w.hashTable()
}

func (w *writer) names(t *symbolTable) []byte {
	text := []byte{0}
	for _, def := range t.defs {
		t.nameAt = append(t.nameAt, uint32(len(text)))
		text = append(append(text, w.Defs[def].Name...), 0)
	}
	return text
}

func (w *writer) symbols(t *symbolTable) []byte {
	b := make([]byte, symbolSize, symbolSize*(1+len(t.defs)))
	for i, def := range t.defs {
		d, bind := &w.Defs[def], elf.STB_LOCAL
		if d.Exported() {
			bind = d.Bind
		}
		b = append(binary.LittleEndian.AppendUint32(b, t.nameAt[i]), elf.ST_INFO(bind, d.symbolType()), byte(d.Visibility))
		section, address := uint16(fileSectionOf[d.Section]), w.address(def)
		if d.Undefined {
			section, address = uint16(elf.SHN_UNDEF), 0
		}
		b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(b, section), address)
		b = binary.LittleEndian.AppendUint64(b, d.Size)
	}
	return b
}

func gnuHash(name string) uint32 {
	h := uint32(5381)
	for _, c := range []byte(name) {
		h = h*33 + uint32(c)
	}
	return h
}

func sysvHash(name string) (h uint32) {
	for _, c := range []byte(name) {
		h = h<<4 + uint32(c)
		h = (h ^ h>>24&0xf0) & 0x0fffffff
	}
	return h
}

// gnuHashTable needs the dynamic symbols in the order of their buckets.
func (w *writer) gnuHashTable(hashes []uint32, numBuckets uint32) []byte {
	const bloomShift, symbolsPerWord = 26, 4
	defs, words := w.dynamic.defs, 1
	for words*symbolsPerWord < len(defs) {
		words *= 2
	}
	bloom, buckets, chain := make([]uint64, words), make([]uint32, numBuckets), make([]uint32, len(defs))
	for i, def := range defs {
		h := hashes[def]
		bloom[int(h/64)%words] |= 1<<(h%64) | 1<<(h>>bloomShift%64)
		if chain[i] = h | 1; buckets[h%numBuckets] == 0 { // the low bit ends a chain
			buckets[h%numBuckets] = uint32(i + 1)
		} else {
			chain[i-1] &^= 1
		}
	}
	b := appendRecord(nil, []uint32{numBuckets, 1, uint32(words), bloomShift})
	return appendRecord(appendRecord(appendRecord(b, bloom), buckets), chain)
}

func (w *writer) hashTable() []byte {
	n := uint32(1 + len(w.dynamic.defs))
	buckets, chain := make([]uint32, n), make([]uint32, n)
	for i, def := range w.dynamic.defs {
		bucket := &buckets[sysvHash(w.Defs[def].Name)%n]
		chain[i+1], *bucket = *bucket, uint32(i+1)
	}
	return appendRecord(nil, slices.Concat([]uint32{n, n}, buckets, chain))
}
