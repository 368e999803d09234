package memory

import "sync"

// Garbage is a source of the junk in undefined memory and registers. It is a
// place in a pool that is the same in every run, so that filling is a copy.
type Garbage uint32

// poolWords is prime, so that runs of registers and pages do not repeat in step.
const poolWords = 4093

type junk struct {
	words [poolWords]uint32
	bytes [4 * poolWords]byte
}

// pool has no zero byte, so that a kernel which relies on zeros always fails.
var pool = sync.OnceValue(func() *junk {
	p := new(junk)
	for i := range p.words {
		word := uint32(splitMix(uint64(i)))
		for at := 0; at < 32; at += 8 {
			if word>>at&0xff == 0 {
				word |= 0xa5 << at
			}
		}
		p.words[i] = word
		le.PutUint32(p.bytes[4*i:], word)
	}
	return p
})

func splitMix(n uint64) uint64 {
	v := (n + 1) * 0x9e3779b97f4a7c15
	v = (v ^ v>>30) * 0xbf58476d1ce4e5b9
	return v ^ v>>29
}

// NewGarbage returns the garbage that belongs to a number, such as a workgroup's.
func NewGarbage(seed uint64) Garbage { return Garbage(splitMix(seed) % poolWords) }

// Fill fills b.
func (g *Garbage) Fill(b []byte) {
	for p := pool(); len(b) > 0; {
		n := copy(b, p.bytes[4**g:])
		b, *g = b[n:], (*g+Garbage(n+3)/4)%poolWords
	}
}

// FillWords fills words.
func (g *Garbage) FillWords(words []uint32) {
	for p := pool(); len(words) > 0; {
		n := copy(words, p.words[*g:])
		words, *g = words[n:], (*g+Garbage(n))%poolWords
	}
}
