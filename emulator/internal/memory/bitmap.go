package memory

// A Bitmap has a bit for each byte of a region. It takes room only around the
// bits that have been set.
type Bitmap struct{ pages []*[pageWords]uint64 }

const pageWords = 128

// IsNew reports whether no bit has ever been set.
func (b *Bitmap) IsNew() bool { return b.pages == nil }

// word splits the first word's bits off a range.
func word(at, end uint64) (page, index, mask, next uint64) {
	next = min(end, (at|63)+1)
	return at / 64 / pageWords, at / 64 % pageWords, (2<<((next-at-1)%64) - 1) << (at % 64), next
}

// Set sets the bits from at up to end.
func (b *Bitmap) Set(at, end uint64) {
	for at < end {
		page, index, mask, next := word(at, end)
		if have := uint64(len(b.pages)); page >= have {
			b.pages = append(b.pages, make([]*[pageWords]uint64, page+1-have)...)
		}
		if b.pages[page] == nil {
			b.pages[page] = new([pageWords]uint64)
		}
		b.pages[page][index] |= mask
		at = next
	}
}

// Clear clears the bits from at up to end, which have been set.
func (b *Bitmap) Clear(at, end uint64) {
	for at < end {
		page, index, mask, next := word(at, end)
		b.pages[page][index] &^= mask
		at = next
	}
}

// Any reports whether a bit is set from at up to end.
func (b *Bitmap) Any(at, end uint64) bool {
	for at < end {
		page, index, mask, next := word(at, end)
		if page < uint64(len(b.pages)) && b.pages[page] != nil && b.pages[page][index]&mask != 0 {
			return true
		}
		at = next
	}
	return false
}

// All reports whether every bit is set from at up to end.
func (b *Bitmap) All(at, end uint64) bool {
	for at < end {
		page, index, mask, next := word(at, end)
		if page >= uint64(len(b.pages)) || b.pages[page] == nil || b.pages[page][index]&mask != mask {
			return false
		}
		at = next
	}
	return true
}
