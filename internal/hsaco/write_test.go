package hsaco

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"testing"
)

func TestHashFunctions(t *testing.T) {
	if gnu, sysv := gnuHash("printf"), sysvHash("freelocale"); gnu != 0x156b2bb8 || sysv != 0x0c335095 {
		t.Errorf("got %#x and %#x", gnu, sysv)
	}
}

// TestWriteLookUp finds every symbol as a loader does, through each hash table.
func TestWriteLookUp(t *testing.T) {
	p := Program{Version: 6, Target: Target{Processor: ProcessorNamed("gfx1100")}, Metadata: Metadata{Version: []int{1, 2}}}
	for i := range 200 {
		d := Def{Name: fmt.Sprint("symbol", i), Bind: elf.SymBind(i % 3), Section: Section(i % 4), Size: 8, Align: 4 << (i % 13)}
		if d.Section != Zeroed {
			d.Bytes = binary.LittleEndian.AppendUint64(nil, uint64(i))
		}
		p.Defs = append(p.Defs, d)
	}
	file, err := Write(&p)
	if err != nil {
		t.Fatal(err)
	}
	o, err := Read(file)
	if err != nil {
		t.Fatal(err)
	}
	f, _ := elf.NewFile(bytes.NewReader(file))
	symbols, _ := f.DynamicSymbols()
	word := func(section string, i uint32) uint32 {
		return binary.LittleEndian.Uint32(file[f.Section(section).Offset+4*uint64(i):])
	}
	inSysV := func(name string) bool {
		buckets := word(".hash", 0)
		i := word(".hash", 2+sysvHash(name)%buckets)
		for i != 0 && symbols[i-1].Name != name {
			i = word(".hash", 2+buckets+i)
		}
		return i != 0
	}
	inGNU := func(name string) bool {
		const s = ".gnu.hash"
		h, buckets, first, words, shift := gnuHash(name), word(s, 0), word(s, 1), word(s, 2), word(s, 3)
		bloom := func(bit uint32) bool { return word(s, 4+h/64%words*2+bit%64/32)>>(bit%32)&1 != 0 }
		for i := word(s, 4+2*words+h%buckets); i != 0 && bloom(h) && bloom(h>>shift); i++ {
			entry := word(s, 4+2*words+buckets+i-first)
			if found := entry|1 == h|1 && symbols[i-1].Name == name; found || entry&1 != 0 {
				return found
			}
		}
		return false
	}
	for _, d := range p.Defs {
		if inSysV(d.Name) != d.Exported() || inGNU(d.Name) != d.Exported() {
			t.Errorf("%s: exported is %v, but the tables say %v and %v", d.Name, d.Exported(), inSysV(d.Name), inGNU(d.Name))
		}
		if s := o.Symbol(d.Name); s.Addr%d.Align != 0 || !bytes.Equal(o.Bytes(s.Addr, s.Size), d.Bytes) {
			t.Errorf("%s is misplaced, at %#x", d.Name, s.Addr)
		}
	}
	for _, s := range f.Progs {
		if s.Type == elf.PT_LOAD && (s.Vaddr-s.Off)%s.Align != 0 {
			t.Errorf("the segment at %#x is not congruent to its offset", s.Vaddr)
		}
	}
}
