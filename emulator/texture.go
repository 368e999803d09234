package emulator

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A texture is an image resource as an instruction uses it.
type texture struct {
	texelView
	module  *Module
	base    uint64
	size    [3]int // layers are last
	axes    int    // coordinates other than the layer
	layered bool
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
		raise(ErrUnsupported)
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
	a.element = number{choose(stem == "smin" || stem == "smax", signed, unsigned), uint8(32 * regs)}
	if len(stem) == len("smin") && stem[1] == 'm' {
		stem = stem[1:]
	}
	a.planAtomic(o, stem, o.Src[0], isa.Operand{})
}

func (w *wave) texture(o *op, resource isa.Reg) *texture {
	words, layout := w.s[resource:resource+8], &textureLayouts[w.gen.id]
	kind := imageType.get(words)
	if kind < firstImageType {
		raisef("%s does not start an image resource", registerName(resource))
	}
	t := &texture{
		texelView: texelView{layout.imageFormat(layout.format.get(words)), channelSelect.get(words)},
		module:    w.module, base: imageBase.get(words) * bufferAlign,
		size: [3]int{int(layout.width.get(words)) + 1, int(imageHeight.get(words)) + 1, int(imageDepth.get(words)) + 1},
	}
	// CDNA's instructions do not give the shape.
	switch dim := choose(w.gen.id.IsCDNA(), isa.Dim(kind-firstImageType), o.Image.Dim); dim {
	case isa.Dim1D, isa.Dim2D, isa.Dim3D:
		t.axes = int(dim-isa.Dim1D) + 1
	case isa.Dim1DArray, isa.Dim2DArray:
		t.axes, t.layered = int(dim-isa.Dim1DArray)+1, true
	default:
		raise(fmt.Errorf("%w: cube maps and multisampled images", ErrUnsupported))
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
	w.eachAccess(o, func(lane uint) {
		var address [4]uint32
		for i, reg := range regs {
			if o.Image.A16 {
				address[2*i], address[2*i+1] = reg[lane]&0xffff, reg[lane]>>16
			} else {
				address[i] = reg[lane]
			}
		}
		t.lane(t, w, o, image, address)
	})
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
		reg := isa.R(o.original.ImageAddress(i), 1)
		w.place(&reg, false)
		w.checkArrived(&reg, nil, "read")
		regs = append(regs, w.vector(reg.Reg))
	}
	return regs[skipped:][:n]
}

// at returns the memory of a texel, or nil outside the image.
func (t *texture) at(p [3]int, write bool) []byte {
	for i, n := range t.size {
		if p[i] < 0 || p[i] >= n {
			return nil
		}
	}
	index := (uint64(p[2])*uint64(t.size[1])+uint64(p[1]))*uint64(t.size[0]) + uint64(p[0])
	return t.module.global(t.base+index*uint64(t.bytes()), t.bytes(), write)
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
	w.returnTexel(o, image, image.read(t.locate(image, address, false)), o.Image.DMask)
}

func (t *textureOp) describe(w *wave, o *op, image *texture, address [4]uint32) {
	const levels = 1
	info := texel{3: levels}
	if address[0] < levels {
		info = texel{uint32(image.size[0]), uint32(image.size[1]), uint32(image.size[2]), levels}
	}
	w.returnTexel(o, image, info, o.Image.DMask)
}

// returnTexel packs the channels in mask into the destination. Any register
// after them is the status of a partially resident image, and gets zero.
func (w *wave) returnTexel(o *op, image *texture, t texel, mask uint8) {
	var out [5]uint32
	n := 0
	for i := range eachLane(uint64(max(mask, 1))) {
		switch v := t[i]; {
		case !o.Image.D16:
			out[n] = v
		case image.isInteger():
			out[n/2] |= v & 0xffff << (n % 2 * 16)
		default:
			out[n/2] |= uint32(half.narrow(single.widen(uint64(v)))) << (n % 2 * 16)
		}
		n++
	}
	for i := range isa.Reg(o.Dst[0].N) {
		w.vector(o.Dst[0].Reg + i)[w.lane] = out[i]
	}
}

func (t *textureOp) store(w *wave, o *op, image *texture, address [4]uint32) {
	var data texel
	n := isa.Reg(0)
	for i := range eachLane(uint64(o.Image.DMask)) {
		if !o.Image.D16 {
			data[i] = w.vector(o.Src[0].Reg + n)[w.lane]
		} else if v := uint64(uint16(w.vector(o.Src[0].Reg + n/2)[w.lane] >> (n % 2 * 16))); image.isInteger() {
			data[i] = uint32(number{image.stored().kind, 16}.extend(v))
		} else {
			data[i] = uint32(single.narrow(half.widen(v)))
		}
		n++
	}
	image.write(t.locate(image, address, true), data)
}

func (t *textureOp) modify(w *wave, o *op, image *texture, address [4]uint32) {
	if size := image.bytes(); size != o.access.pieces[0].size {
		raisef("an atomic of %d bytes on texels of %d", o.access.pieces[0].size, size)
	}
	w.modify(o, nil, t.locate(image, address, true))
}

// A sampler's ways to treat a coordinate outside the image.
const (
	clampWrap      = 0
	clampMirror    = 1
	clampLastTexel = 2
	clampBorder    = 6
)

func wrap(mode uint64, i, size int) int {
	switch mode {
	case clampWrap:
		return (i%size + size) % size
	case clampMirror:
		i = wrap(clampWrap, i, 2*size)
		return min(i, 2*size-1-i)
	case clampLastTexel:
		return min(max(i, 0), size-1)
	case clampBorder:
		return i
	}
	raise(fmt.Errorf("%w: the clamp mode %d", ErrUnsupported, mode))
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
	coordinate := func(i int) float64 { return choose(o.Image.A16, &half, &single).widen(uint64(address[i])) }
	for axis := range image.axes {
		x, size := coordinate(axis), image.size[axis]
		if !o.Image.Unorm && samplerUnnormalized.get(sampler) == 0 {
			x *= float64(size)
		}
		linear := samplerMagFilter.get(sampler)&1 != 0 || o.Op.Is(isa.Gather)
		if z := samplerZFilter.get(sampler); axis == 2 && z != 0 {
			linear = z == 2
		}
		fixed := i32.truncate(math.RoundToEven(x*subtexels)) - bit(linear)*subtexels/2
		f.weight[axis] = float64(bit(linear)*fixed&(subtexels-1)) / subtexels
		for side := range 2 {
			f.index[axis][side] = wrap(samplerClamps.get(sampler)>>(3*axis)&7, int(fixed>>bits.TrailingZeros(subtexels))+side, size)
		}
	}
	if image.layered {
		f.index[2][0] = wrap(clampLastTexel, int(i32.truncate(math.RoundToEven(coordinate(image.axes)))), image.size[2])
	}
	return f
}

// corner returns a texel of the footprint, which has a bit of corner for each
// axis, and its weight.
func (f *footprint) corner(image *texture, border texel, corner int) (texel, float64) {
	var p [3]int
	weight := 1.0
	for axis := range p {
		side := corner >> axis & 1
		p[axis] = f.index[axis][side]
		weight *= choose(side == 1, f.weight[axis], 1-f.weight[axis])
	}
	if b := image.at(p, false); b != nil {
		return image.read(b), weight
	}
	return image.selected(border), weight
}

func (t *textureOp) sample(w *wave, o *op, image *texture, address [4]uint32) {
	sampler, one := w.s[t.sampler:], image.one()
	borders := []texel{{}, {3: one}, {one, one, one, one}}
	if int(samplerBorder.get(sampler)) >= len(borders) || samplerBlend.get(sampler) != 0 {
		raise(fmt.Errorf("%w: a sampler with its own border colour, or a minimum or maximum filter", ErrUnsupported))
	}
	f, border := t.footprint(w, o, image, address), borders[samplerBorder.get(sampler)]
	if !o.Op.Is(isa.Gather) {
		w.returnTexel(o, image, f.blend(image, border), o.Image.DMask)
		return
	}
	var gathered texel
	for i, corner := range [...]int{2, 3, 1, 0} { // anticlockwise from the lower left
		whole, _ := f.corner(image, border, corner)
		gathered[i] = whole[bits.TrailingZeros8(o.Image.DMask)]
	}
	w.returnTexel(o, image, gathered, 0xf)
}

func (f *footprint) blend(image *texture, border texel) texel {
	if image.isInteger() {
		if slices.Max(f.weight[:]) != 0 {
			raisef("an image of integers cannot be filtered")
		}
		t, _ := f.corner(image, border, 0)
		return t
	}
	flushing := single
	flushing.flushIn, flushing.flushOut = true, true
	negativeZero := math.Copysign(0, -1) // adding to it changes nothing
	sums := [4]float64{negativeZero, negativeZero, negativeZero, negativeZero}
	for corner := range 1 << image.axes {
		if t, weight := f.corner(image, border, corner); weight != 0 {
			for i := range sums {
				sums[i] += float64(weight * flushing.widen(uint64(t[i])))
			}
		}
	}
	var t texel
	for i, sum := range sums {
		t[i] = uint32(flushing.narrow(sum))
	}
	return t
}
