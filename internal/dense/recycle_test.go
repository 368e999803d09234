package dense

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Tables of unlike types come and go. Each must start as it was asked for, and keep its contents.
func TestLiveTablesNeverShareMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var narrow [8][]uint16
	var wide [8][][11]uint32
	for range 5000 {
		i, n := random.IntN(8), random.IntN(4000)
		if slices.ContainsFunc(narrow[i], func(x uint16) bool { return x != uint16(i+1) }) ||
			slices.ContainsFunc(wide[i], func(x [11]uint32) bool { return x != [11]uint32{10: uint32(i)} }) {
			t.Fatal("a live table has changed")
		}
		Recycle(&narrow[i])
		Recycle(&wide[i])
		narrow[i], wide[i] = Filled(narrow[i], n, uint16(i+1)), Zeroed(wide[i], n/10)
		for j := range wide[i] {
			wide[i][j][10] += uint32(i)
		}
	}
}

func TestTablesWithPointersAreNotRecycled(t *testing.T) {
	table := Zeroed[struct{ names [2]string }](nil, leastRecycled)
	if Recycle(&table); table == nil {
		t.Error("memory that the collector reads came from the arena")
	}
}

func TestPartOfATableIsNotRecycled(t *testing.T) {
	whole := Zeroed[int32](nil, 1000)
	for _, part := range [][]int32{whole[:990:990], whole[granule/4:], whole[1:]} {
		if Recycle(&part); part == nil {
			t.Error("the arena took back memory that the rest of the table uses")
		}
	}
}
