package dense

import "testing"

// Keys often differ in one field only, which may lie anywhere in the word.
func TestSlotSpreadsEveryPartOfTheKey(t *testing.T) {
	const keys, slots = 1 << 12, 1 << 14
	for shift := 0; shift <= 48; shift += 8 {
		taken := map[int]bool{}
		for key := range uint64(keys) {
			slot := Slot(key<<shift*0x9e3779b97f4a7c15, slots)
			if slot < 0 || slot >= slots {
				t.Fatalf("slot %d is outside the table", slot)
			}
			taken[slot] = true
		}
		if len(taken) < keys/2 {
			t.Errorf("keys shifted by %d take only %d slots", shift, len(taken))
		}
	}
}
