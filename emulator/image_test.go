package emulator

import (
	"slices"
	"strings"
	"testing"
)

// onImage runs statements with a 2 × 2 image of the integers 10 to 13 in
// s[8:15], a sampler in s[16:19] and zero in v2 and v3, and returns v4 to v7.
func onImage(t *testing.T, processor, text string) ([]uint32, error) {
	t.Helper()
	m, err := load(assemble(t, processor, "s_load_b256 s[8:15], s[4:5], 0; s_load_b128 s[16:19], s[4:5], 32; s_waitcnt 0; v_mov_b32 v2, 0; v_mov_b32 v3, 0;"+
		"v_mov_b32 v4, 0; v_mov_b32 v5, 0; v_mov_b32 v6, 0; v_mov_b32 v7, 0;"+text+"; s_waitcnt 0; v_mov_b32 v2, 0; global_store_b128 v2, v[4:7], s[4:5]"))
	if err != nil {
		t.Fatal(err)
	}
	image, err := m.NewImage(Image{Width: 2, Height: 2, Channels: 1, Type: Uint32}, []byte{0: 10, 4: 11, 8: 12, 12: 13, 15: 0})
	if err != nil {
		t.Fatal(err)
	}
	out := slices.Concat(image.Bytes()[:32], m.NewSampler(Sampler{}).Bytes())
	_, err = m.Run(t.Context(), Launch{Kernel: "k", Grid: [3]uint32{1}, Args: []Arg{Pointer(m.NewBuffer(out))}})
	return []uint32{le.Uint32(out), le.Uint32(out[4:]), le.Uint32(out[8:]), le.Uint32(out[12:])}, err
}

func TestImageInstructions(t *testing.T) {
	const flat = " dim:SQ_RSRC_IMG_2D"
	const sample = "image_sample_lz v4, [v2, v3], s[8:15], s[16:19] dmask:1" + flat
	for _, c := range []struct {
		processor, text string
		want            []uint32
		fault           string
	}{
		{"gfx1100", "image_get_resinfo v[4:7], v2, s[8:15] dmask:15" + flat, []uint32{2, 2, 1, 1}, ""},
		{"gfx1100", "v_mov_b32 v9, 1; image_load v[4:5], [v2, v9], s[8:15] dmask:9" + flat, []uint32{12, 1, 0, 0}, ""},
		{"gfx1100", "v_mov_b32 v2, 0x10001; image_load v4, v2, s[8:15] dmask:1" + flat + " a16", []uint32{13, 0, 0, 0}, ""},
		{"gfx1100", "v_mov_b32 v9, 1; image_load_mip v4, [v2, v3, v9], s[8:15] dmask:1" + flat, []uint32{0, 0, 0, 0}, ""},
		{"gfx1030", "v_mov_b32 v2, 1.0; v_mov_b32 v3, 1.0; image_gather4_lz v[4:7], v[2:3], s[8:15], s[16:19] dmask:1" + flat, []uint32{12, 13, 11, 10}, ""},
		{"gfx1100", "v_mov_b32 v4, -1; image_atomic_umax v4, v[2:3], s[8:15] dmask:1" + flat + " glc; image_load v5, v[2:3], s[8:15] dmask:1" + flat, []uint32{10, 0xffffffff, 0, 0}, ""},
		{"gfx1200", sample + "; s_wait_samplecnt 0; v_mov_b32 v5, v4", []uint32{10, 10, 0, 0}, ""},
		{"gfx1200", sample + "; s_wait_loadcnt 0; v_mov_b32 v5, v4", nil, "missing wait: v4"},
		{"gfx1100", "ds_load_b32 v9, v2; image_load v4, [v2, v9], s[8:15] dmask:1" + flat, nil, "missing wait: v9"},
		{"gfx1100", "s_mov_b32 s11, 0; image_load v4, v[2:3], s[8:15] dmask:1" + flat, nil, "s8 does not start an image resource"},
	} {
		got, err := onImage(t, c.processor, c.text)
		if (err == nil) != (c.fault == "") || err == nil && !slices.Equal(got, c.want) || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: %s:\ngot %d, %v; want %d, %q", c.processor, c.text, got, err, c.want, c.fault)
		}
	}
}

func TestFormattedBuffers(t *testing.T) {
	// The fourth words select RGBA of 8_8_8_8_UNORM, and check the index.
	for processor, word := range map[string]string{"gfx1100": "0x1002afac", "gfx1030": "0x10038fac", "gfx90a": "0x50fac"} {
		got := laneResults(t, processor, "s_or_b32 s5, s5, 0x40000; s_mov_b32 s6, 2; s_mov_b32 s7, "+word+`; v_mov_b32 v2, 0.5; v_mov_b32 v3, 1.0
			buffer_store_format_xy v[2:3], v0, s[4:7], 0 idxen; buffer_load_dword v1, v0, s[4:7], 0 idxen; s_waitcnt 0; s_and_b32 s5, s5, 0xffff`)
		if want := []uint32{0xff80, 0xff80, 0}; !slices.Equal(got[:3], want) {
			t.Errorf("%s: got %#x, want %#x", processor, got[:3], want)
		}
	}
}

func TestRefusedImages(t *testing.T) {
	m, _ := load(assemble(t, "gfx1100", ""))
	for want, image := range map[string]Image{
		"is empty":              {Channels: 1},
		"over the limit":        {Width: 1 << 15, Channels: 1},
		"has 3 channels":        {Width: 4, Channels: 3},
		"takes 32 bytes, not 4": {Width: 2, Channels: 4, Type: Float32},
	} {
		if _, err := m.NewImage(image, make([]byte, 4)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	m, _ = load(assemble(t, "gfx942", ""))
	if _, err := m.NewImage(Image{Width: 4, Channels: 1}, make([]byte, 4)); err == nil {
		t.Error("gfx942 has images")
	}
}
