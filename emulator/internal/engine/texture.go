package engine

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/emulator/internal/texel"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A texture is an image resource as an instruction uses it.
type texture struct {
	texel.View
	w       *wave
	base    uint64
	size    [3]int // layers are last
	axes    int    // coordinates other than the layer
	layered bool
	// The lanes' accesses are gathered, so that the checkers see them at once. A
	// lane's nth texel goes in touched[n].
	view    *view
	touched [8]struct {
		at    lanes
		lanes uint64
	}
	next int // of the current lane
}

// A textureOp is the plan of an image instruction. Images have one level, so
// levels, biases and gradients do not affect sampling.
type textureOp struct {
	lane     func(t *textureOp, w *wave, o *op, image *texture, address [4]uint32)
	resource isa.Reg
	sampler  isa.Reg
	hasLevel bool // the coordinates are followed by a level that must be 0
	// Registers before the coordinates.
	hasBias, hasGradients bool
}

func (p *program) planTexture(o *op) {
	a := &access{writes: !o.Op.Is(isa.Load), queues: 1 << vectorMemory}
	name := o.Op.String()
	t := &textureOp{
		resource: o.Src[1+bit(a.writes)].Reg, sampler: o.Src[2].Reg,
		hasLevel: strings.HasSuffix(name, "_mip"), hasBias: strings.HasSuffix(name, "_b"), hasGradients: strings.HasSuffix(name, "_d"),
	}
	switch {
	case o.Op == isa.IMAGE_GET_LOD:
		fault.Raise(fault.ErrUnsupported)
	case o.Op == isa.IMAGE_GET_RESINFO:
		t.lane = (*textureOp).describe
	case o.Op.Is(isa.Atomic):
		t.lane = (*textureOp).modify
		a.planImageAtomic(o, strings.TrimPrefix(name, "image_atomic_"))
	case a.writes:
		t.lane = (*textureOp).store
	case strings.HasPrefix(name, "image_load"):
		t.lane = (*textureOp).load
	default:
		t.lane, a.samples = (*textureOp).sample, true
		a.queues = 1 << choose(p.gen.countsSamples, sampling, vectorMemory)
	}
	if p.gen.loadsWriteInOrder && o.Op.Is(isa.Load) {
		a.follows = a.queues
	}
	o.access, o.run = a, t.run
}

func (a *access) planImageAtomic(o *op, stem string) {
	regs := bits.OnesCount8(o.Image.DMask) / choose(o.Op == isa.IMAGE_ATOMIC_CMPSWAP, 2, 1)
	a.element = alu.Number{Kind: choose(stem == "smin" || stem == "smax", alu.Signed, alu.Unsigned), Bits: uint8(32 * regs)}
	if len(stem) == len("smin") && stem[1] == 'm' {
		stem = stem[1:]
	}
	a.planAtomic(o, stem, o.Src[0], isa.Operand{})
}

func (w *wave) texture(o *op, resource isa.Reg) *texture {
	words, layout := w.s[resource:resource+8], &texel.Layouts[w.gen.id]
	kind := texel.ImageType.Get(words)
	if kind < texel.FirstImageType {
		fault.Raisef("%s does not start an image resource", registerName(resource))
	}
	t := &w.bench.texture
	*t = texture{
		View: texel.View{Format: layout.ImageFormat(layout.Format.Get(words)), Selects: texel.ChannelSelect.Get(words)},
		w:    w, base: texel.ImageBase.Get(words) * memory.BufferAlign,
		size: [3]int{int(layout.Width.Get(words)) + 1, int(texel.ImageHeight.Get(words)) + 1, int(texel.ImageDepth.Get(words)) + 1},
	}
	// CDNA's instructions do not give the shape.
	switch dim := choose(w.gen.has(feature.ImageDim), o.Image.Dim, isa.Dim(kind-texel.FirstImageType)); dim {
	case isa.Dim1D, isa.Dim2D, isa.Dim3D:
		t.axes = int(dim-isa.Dim1D) + 1
	case isa.Dim1DArray, isa.Dim2DArray:
		t.axes, t.layered = int(dim-isa.Dim1DArray)+1, true
	default:
		fault.Raise(fmt.Errorf("%w: cube maps and multisampled images", fault.ErrUnsupported))
	}
	return t
}

func (t *textureOp) run(w *wave, o *op) {
	var image *texture
	var regs []*lanes
	if w.exec() != 0 {
		image = w.texture(o, t.resource)
		regs = t.addressRegisters(w, o, image)
	}
	for lane := range simd.Each(w.exec()) {
		var address [4]uint32
		for i, reg := range regs {
			if o.Image.A16 {
				address[2*i], address[2*i+1] = reg[lane]&0xffff, reg[lane]>>16
			} else {
				address[i] = reg[lane]
			}
		}
		w.lane, image.next = int(lane), 0
		t.lane(t, w, o, image, address)
	}
	if image != nil && o.access.atomic == nil {
		image.complete(o)
	}
	w.lane = -1
	w.issue(o, o.access.queues)
}

// addressRegisters returns those of the coordinates and the level. It checks
// them here because the instruction's operand may name only the first.
func (t *textureOp) addressRegisters(w *wave, o *op, image *texture) (regs []*lanes) {
	skipped := int(bit(t.hasBias)) + int(bit(t.hasGradients))*2*image.axes
	n := image.axes + int(bit(image.layered)+bit(t.hasLevel))
	if o.Op == isa.IMAGE_GET_RESINFO {
		n = 1
	}
	n = choose(o.Image.A16, (n+1)/2, n)
	for i := range max(skipped+n, int(o.Image.NumMore)+1) {
		reg := isa.R(o.ImageAddress(i), 1)
		w.place(&reg, false)
		w.checkArrived(&reg, nil, "read")
		regs = append(regs, w.vector(reg.Reg))
	}
	return regs[skipped:][:n]
}

// at returns the memory of a texel that the current lane touches, or nil outside the image.
func (t *texture) at(p [3]int, write bool) []byte {
	if uint(p[0]) >= uint(t.size[0]) || uint(p[1]) >= uint(t.size[1]) || uint(p[2]) >= uint(t.size[2]) {
		return nil
	}
	if t.view == nil {
		t.view = t.w.viewAt(t.base)
	}
	addr := t.base + uint64((p[2]*t.size[1]+p[1])*t.size[0]+p[0])*uint64(t.Bytes())
	b, touched := t.view.Bytes(addr, t.Bytes(), write), &t.touched[t.next]
	if addr-t.base > math.MaxUint32 {
		fault.Raise(fmt.Errorf("%w: an image of over 4 GiB", fault.ErrUnsupported))
	}
	touched.at[t.w.lane], touched.lanes = uint32(addr-t.base), touched.lanes|1<<t.w.lane
	t.next++
	return b
}

// window returns the nth texels of some lanes.
func (t *texture) window(n int, lanes uint64) *window {
	win := t.w.newWindow(globalSpace, t.view.Data, t.Bytes(), lanes)
	win.view, win.Start, win.At = t.view, t.base-t.view.Addr, &t.touched[n].at
	return win
}

// complete shows the checkers what the lanes have loaded, or stores what they left in bench.data.
func (t *texture) complete(o *op) {
	for n := 0; n < len(t.touched) && t.touched[n].lanes != 0; n++ {
		if win := t.window(n, t.touched[n].lanes); o.access.writes {
			t.w.write(o, win, t.w.bench.data[:(win.Size+3)/4])
		} else {
			t.w.willRead(o, win)
		}
	}
}

// stageTexel encodes a lane's texel in bench.data.
func (w *wave) stageTexel(lane uint, view *texel.View, t texel.Texel) {
	var b [16]byte
	view.Write(b[:view.Bytes()], t)
	for i := range w.bench.data {
		w.bench.data[i][lane] = le.Uint32(b[4*i:])
	}
}

func (w *wave) writeTexel(o *op, win *window, lane uint, view *texel.View, t texel.Texel) {
	one := *win
	one.Lanes = 1 << lane
	w.stageTexel(lane, view, t)
	w.write(o, &one, w.bench.data[:(win.Size+3)/4])
}

// locate returns the memory that integer coordinates name, or nil.
func (t *textureOp) locate(image *texture, address [4]uint32, write bool) []byte {
	var p [3]int
	for i := range image.axes {
		p[i] = int(int32(address[i]))
	}
	if image.layered {
		p[2] = int(int32(address[image.axes]))
	}
	if t.hasLevel && address[image.axes+int(bit(image.layered))] != 0 {
		return nil
	}
	return image.at(p, write)
}

func (t *textureOp) load(w *wave, o *op, image *texture, address [4]uint32) {
	w.returnTexel(o, image, image.Read(t.locate(image, address, false)), o.Image.DMask)
}

func (t *textureOp) describe(w *wave, o *op, image *texture, address [4]uint32) {
	const levels = 1
	info := texel.Texel{3: levels}
	if address[0] < levels {
		info = texel.Texel{uint32(image.size[0]), uint32(image.size[1]), uint32(image.size[2]), levels}
	}
	w.returnTexel(o, image, info, o.Image.DMask)
}

// returnTexel packs the channels in mask into the destination. Any register
// after them is the status of a partially resident image, and gets zero.
func (w *wave) returnTexel(o *op, image *texture, t texel.Texel, mask uint8) {
	w.returnChannels(o.Dst[0], mask, o.Image.D16, &image.View, t)
}

func (w *wave) returnChannels(dst isa.Operand, mask uint8, halves bool, view *texel.View, t texel.Texel) {
	var out [5]uint32
	n := 0
	for i := range simd.Each(uint64(max(mask, 1))) {
		switch v := t[i]; {
		case !halves:
			out[n] = v
		case view.IsInteger():
			out[n/2] |= v & 0xffff << (n % 2 * 16)
		default:
			out[n/2] |= uint32(alu.Half.Narrow(alu.Single.Widen(uint64(v)))) << (n % 2 * 16)
		}
		n++
	}
	for i := range isa.Reg(dst.N) {
		w.vector(dst.Reg + i)[w.lane] = out[i]
	}
}

func (w *wave) takeChannels(src isa.Operand, mask uint8, halves bool, view *texel.View) (data texel.Texel) {
	n, last := isa.Reg(0), isa.Reg(src.N-1)
	for i := range simd.Each(uint64(mask)) {
		if !halves {
			data[i] = w.vector(src.Reg + min(n, last))[w.lane]
		} else if v := uint64(uint16(w.vector(src.Reg + min(n/2, last))[w.lane] >> (n % 2 * 16))); view.IsInteger() {
			data[i] = uint32(alu.Number{Kind: view.Stored().Kind, Bits: 16}.Extend(v))
		} else {
			data[i] = uint32(alu.Single.Narrow(alu.Half.Widen(v)))
		}
		n++
	}
	return data
}

func (t *textureOp) store(w *wave, o *op, image *texture, address [4]uint32) {
	data := w.takeChannels(o.Src[0], o.Image.DMask, o.Image.D16, &image.View)
	if t.locate(image, address, true) != nil {
		w.stageTexel(uint(w.lane), &image.View, data)
	}
}

func (t *textureOp) modify(w *wave, o *op, image *texture, address [4]uint32) {
	if size := image.Bytes(); size != o.access.pieces[0].size {
		fault.Raisef("an atomic of %d bytes on texels of %d", o.access.pieces[0].size, size)
	}
	if t.locate(image, address, true) != nil {
		w.modify(o, image.window(0, 1<<w.lane), nil)
	} else {
		w.modify(o, w.newWindow(nowhere, nil, image.Bytes(), 1<<w.lane), nil)
	}
}

func wrap(mode uint64, i, size int) int {
	switch mode {
	case texel.ClampWrap:
		return (i%size + size) % size
	case texel.ClampMirror:
		i = wrap(texel.ClampWrap, i, 2*size)
		return min(i, 2*size-1-i)
	case texel.ClampLastTexel:
		return min(max(i, 0), size-1)
	case texel.ClampBorder:
		return i
	}
	fault.Raise(fmt.Errorf("%w: the clamp mode %d", fault.ErrUnsupported, mode))
	return 0
}

// A footprint is the two texels on each axis that a sample falls between.
type footprint struct {
	index  [3][2]int
	weight [3]float64 // of the second
}

// subtexels is the precision of a coordinate, the least that Direct3D allows.
const subtexels = 256

func (t *textureOp) footprint(w *wave, o *op, image *texture, address [4]uint32) (f footprint) {
	sampler := w.s[t.sampler:]
	coordinate := func(i int) float64 { return choose(o.Image.A16, &alu.Half, &alu.Single).Widen(uint64(address[i])) }
	for axis := range image.axes {
		x, size := coordinate(axis), image.size[axis]
		if !o.Image.Unorm && texel.SamplerUnnormalized.Get(sampler) == 0 {
			x *= float64(size)
		}
		linear := texel.SamplerMagFilter.Get(sampler)&1 != 0 || o.Op.Is(isa.Gather)
		if z := texel.SamplerZFilter.Get(sampler); axis == 2 && z != 0 {
			linear = z == 2
		}
		fixed := alu.I32.Truncate(math.RoundToEven(x*subtexels)) - bit(linear)*subtexels/2
		f.weight[axis] = float64(bit(linear)*fixed&(subtexels-1)) / subtexels
		for side := range 1 + int(bit(linear)) {
			f.index[axis][side] = wrap(texel.SamplerClamps.Get(sampler)>>(3*axis)&7, int(fixed>>bits.TrailingZeros(subtexels))+side, size)
		}
	}
	if image.layered {
		f.index[2][0] = wrap(texel.ClampLastTexel, int(alu.I32.Truncate(math.RoundToEven(coordinate(image.axes)))), image.size[2])
	}
	return f
}

// corner returns a texel of the footprint, which has a bit of corner for each
// axis, and its weight.
func (f *footprint) corner(image *texture, border texel.Texel, corner int) (texel.Texel, float64) {
	var p [3]int
	weight := 1.0
	for axis := range p {
		side := corner >> axis & 1
		p[axis] = f.index[axis][side]
		weight *= choose(side == 1, f.weight[axis], 1-f.weight[axis])
	}
	if b := image.at(p, false); b != nil {
		return image.Read(b), weight
	}
	return image.Selected(border), weight
}

func (t *textureOp) sample(w *wave, o *op, image *texture, address [4]uint32) {
	sampler, one := w.s[t.sampler:], image.One()
	borders := []texel.Texel{{}, {3: one}, {one, one, one, one}}
	if int(texel.SamplerBorder.Get(sampler)) >= len(borders) || texel.SamplerBlend.Get(sampler) != 0 {
		fault.Raise(fmt.Errorf("%w: a sampler with its own border colour, or a minimum or maximum filter", fault.ErrUnsupported))
	}
	f, border := t.footprint(w, o, image, address), borders[texel.SamplerBorder.Get(sampler)]
	if !o.Op.Is(isa.Gather) {
		w.returnTexel(o, image, f.blend(image, border), o.Image.DMask)
		return
	}
	var gathered texel.Texel
	for i, corner := range [...]int{2, 3, 1, 0} { // anticlockwise from the lower left
		whole, _ := f.corner(image, border, corner)
		gathered[i] = whole[bits.TrailingZeros8(o.Image.DMask)]
	}
	w.returnTexel(o, image, gathered, 0xf)
}

// filtered returns what the filter makes of a float that has all the weight: it flushes denormals and quiets NaNs.
func filtered(bits uint32) uint32 {
	const sign, infinity, quiet = 1 << 31, 0x7f800000, 1 << 22
	switch {
	case bits&infinity == 0:
		return bits & sign
	case bits&^sign > infinity:
		return bits | quiet
	}
	return bits
}

func (f *footprint) blend(image *texture, border texel.Texel) texel.Texel {
	if f.weight == [3]float64{} {
		t, _ := f.corner(image, border, 0)
		for i := 0; i < len(t) && !image.IsInteger(); i++ {
			t[i] = filtered(t[i])
		}
		return t
	}
	if image.IsInteger() {
		fault.Raisef("an image of integers cannot be filtered")
	}
	flushing := alu.Single
	flushing.FlushIn, flushing.FlushOut = true, true
	negativeZero := math.Copysign(0, -1) // adding to it changes nothing
	sums := [4]float64{negativeZero, negativeZero, negativeZero, negativeZero}
	for corner := range 1 << image.axes {
		if t, weight := f.corner(image, border, corner); weight != 0 {
			for i := range sums {
				sums[i] += float64(weight * flushing.Widen(uint64(t[i])))
			}
		}
	}
	var t texel.Texel
	for i, sum := range sums {
		t[i] = uint32(flushing.Narrow(sum))
	}
	return t
}

// accessFormatted runs a buffer load or store that converts by the resource's format.
func (w *wave) accessFormatted(o *op) {
	a := o.access
	for lanes := w.exec(); lanes != 0; {
		view := w.bufferView(o)
		win := a.locate(w, o, 0, view.Bytes(), lanes)
		if !a.writes && win.space != nowhere {
			w.willRead(o, win)
		}
		for lane := range simd.Each(win.Lanes) {
			w.moveFormatted(o, win, lane, &view)
		}
		lanes &^= win.Lanes
	}
	w.lane = -1
	w.issue(o, a.queues)
}

func (w *wave) bufferView(o *op) texel.View {
	if o.Op.Is(isa.Typed) {
		return texel.Layouts[w.gen.id].TypedView(o.Format)
	}
	return texel.Layouts[w.gen.id].BufferView(w.s[o.access.resource:])
}

func (w *wave) moveFormatted(o *op, win *window, lane uint, view *texel.View) {
	a := o.access
	if w.lane = int(lane); !a.writes {
		w.returnChannels(o.Dst[0], a.channels, a.halves, view, view.Read(win.bytes(lane)))
		return
	}
	t := w.takeChannels(o.Src[0], a.channels, a.halves, view)
	w.writeTexel(o, win, lane, view, t)
}
