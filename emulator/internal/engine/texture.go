package engine

import (
	"fmt"
	"iter"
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
	layout     *texel.Layout // and code, from which the format was last found
	code, base uint64
	size       [3]int // layers are last
	axes       int    // coordinates other than the layer
	layered    bool
	address    [4]*lanes // the coordinates, and then the level
	halves     [4]lanes  // what address points at, if it has 16 bits
	footprint
}

// A textureOp is the plan of an image instruction. Images have one level, so
// levels, biases and gradients do not affect sampling.
type textureOp struct {
	apply    func(t *textureOp, w *wave, o *op, image *texture, exec uint64)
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
		t.apply = (*textureOp).describe
	case o.Op.Is(isa.Atomic):
		t.apply = (*textureOp).modify
		a.planImageAtomic(o, strings.TrimPrefix(name, "image_atomic_"))
	case a.writes:
		t.apply = (*textureOp).store
	case strings.HasPrefix(name, "image_load"):
		t.apply = (*textureOp).load
	default:
		t.apply, a.samples = (*textureOp).sample, true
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
	words, layout := w.S[resource:resource+8], &texel.Layouts[w.gen.id]
	kind := texel.ImageType.Get(words)
	if kind < texel.FirstImageType {
		fault.Raisef("%s does not start an image resource", registerName(resource))
	}
	t := &w.bench.texture
	if code := layout.Format.Get(words); t.layout != layout || t.code != code {
		t.Format, t.layout, t.code = layout.ImageFormat(code), layout, code
	}
	t.Selects = texel.ChannelSelect.Get(words)
	t.base, t.layered = texel.ImageBase.Get(words)*memory.BufferAlign, false
	t.size = [3]int{int(layout.Width.Get(words)) + 1, int(texel.ImageHeight.Get(words)) + 1, int(texel.ImageDepth.Get(words)) + 1}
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
	if exec := w.exec(); exec != 0 {
		image := w.texture(o, t.resource)
		t.findAddress(w, o, image)
		t.apply(t, w, o, image, exec)
	}
	w.lane = -1
	w.issue(o, o.access.queues)
}

// findAddress checks the address's registers, because the instruction's operand may name only the first.
func (t *textureOp) findAddress(w *wave, o *op, image *texture) {
	skipped := int(bit(t.hasBias)) + int(bit(t.hasGradients))*2*image.axes
	n := choose(o.Op == isa.IMAGE_GET_RESINFO, 1, image.axes+int(bit(image.layered)+bit(t.hasLevel)))
	regs := choose(o.Image.A16, (n+1)/2, n)
	for i := range max(skipped+regs, int(o.Image.NumMore)+1) {
		reg := isa.R(o.ImageAddress(i), 1)
		w.place(&reg, false)
		if w.checkArrived(&reg, nil, "read"); uint(i-skipped) < uint(regs) {
			image.address[i-skipped] = w.vector(reg.Reg)
		}
	}
	for i := n - 1; i >= 0 && o.Image.A16; i-- {
		for lane, v := range image.address[i/2] {
			image.halves[i][lane] = v >> (i % 2 * 16) & 0xffff
		}
		image.address[i] = &image.halves[i]
	}
}

// A position is the indexes of each lane's texel, with the layer last.
type position [3]*lanes

// windows yields the memory of the lanes' texels. The lanes that are outside the image come last, as nowhere.
func (w *wave) windows(image *texture, p position, lanes uint64, write bool) iter.Seq[*window] {
	return func(yield func(*window) bool) {
		inside, low, high := lanes, &w.bench.low, &w.bench.high
		for axis, indexes := range p {
			inside = simd.Offsets(low, indexes, 0, uint32(image.size[axis]-1), inside)
		}
		width, height, bytes := uint64(image.size[0]), uint64(image.size[1]), uint64(image.Bytes())
		for lane := range simd.Each(inside) {
			at := ((uint64(p[2][lane])*height+uint64(p[1][lane]))*width + uint64(p[0][lane])) * bytes
			low[lane], high[lane] = uint32(at), uint32(at>>32)
		}
		for left := inside; left != 0; {
			win := w.globalWindow(low, high, image.base, int(bytes), write, left)
			if left &^= win.Lanes; !yield(win) {
				return
			}
		}
		if inside != lanes {
			yield(w.newWindow(nowhere, nil, int(bytes), lanes&^inside))
		}
	}
}

// fetch leaves texels in bench.data. Outside the image they have the stored channels of border.
func (w *wave) fetch(o *op, image *texture, p position, lanes uint64, border *[4]uint32) *texel.Texels {
	data, outside := &w.bench.data, uint64(0)
	for win := range w.windows(image, p, lanes, false) {
		if w.loadInto(o, win, data[:(win.Size+3)/4]); win.space == nowhere {
			outside = win.Lanes
		}
	}
	image.Decode(data, lanes)
	for lane := range simd.Each(outside) {
		data[0][lane], data[1][lane], data[2][lane], data[3][lane] = border[0], border[1], border[2], border[3]
	}
	image.Select(data)
	return data
}

// position returns what integer coordinates name. A level other than 0 puts a lane outside the image.
func (t *textureOp) position(w *wave, image *texture) position {
	p := position{&w.bench.noWords, &w.bench.noWords, &w.bench.noWords}
	if copy(p[:], image.address[:image.axes]); image.layered {
		p[2] = image.address[image.axes]
	}
	if t.hasLevel {
		for lane, level := range image.address[image.axes+int(bit(image.layered))] {
			w.bench.spare[lane] = choose(level == 0, p[0][lane], ^uint32(0))
		}
		p[0] = &w.bench.spare
	}
	return p
}

func (t *textureOp) load(w *wave, o *op, image *texture, exec uint64) {
	data := w.fetch(o, image, t.position(w, image), exec, &[4]uint32{})
	w.returnChannels(o.Dst[0], o.Image.DMask, o.Image.D16, &image.View, data, exec)
}

func (t *textureOp) describe(w *wave, o *op, image *texture, exec uint64) {
	const levels = 1
	info := &w.bench.data
	for lane, level := range image.address[0] {
		for axis, size := range image.size {
			info[axis][lane] = choose(level < levels, uint32(size), 0)
		}
	}
	info[3].Fill(levels)
	w.returnChannels(o.Dst[0], o.Image.DMask, o.Image.D16, &image.View, info, exec)
}

// returnChannels packs the channels in mask into the destination. Any register
// after them is the status of a partially resident image, and gets zero.
func (w *wave) returnChannels(dst isa.Operand, mask uint8, halves bool, view *texel.View, t *texel.Texels, lanes uint64) {
	regs, n := w.registers(dst.Reg, int(dst.N)), 0
	for i := range simd.Each(uint64(max(mask, 1))) {
		if !halves {
			regs[n].Merge(&t[i], lanes)
		}
		for lane := range simd.Each(choose(halves, lanes, 0)) {
			v := t[i][lane]
			if !view.IsInteger() {
				v = uint32(alu.Half.Narrow(alu.Single.Widen(uint64(v))))
			}
			regs[n/2][lane] = choose(n%2 == 0, v&0xffff, regs[n/2][lane]|v<<16)
		}
		n++
	}
	for i := choose(halves, (n+1)/2, n); i < len(regs); i++ {
		regs[i].Merge(&w.bench.noWords, lanes)
	}
}

// takeChannels leaves the bytes of the channels in mask in bench.data, and returns its registers that they fill.
func (w *wave) takeChannels(src isa.Operand, mask uint8, halves bool, view *texel.View, active uint64) []lanes {
	regs, data, n := w.registers(src.Reg, int(src.N)), &w.bench.data, 0
	for i := range data {
		if mask>>i&1 == 0 {
			data[i] = lanes{}
			continue
		}
		data[i] = regs[min(choose(halves, n/2, n), len(regs)-1)]
		for lane := range simd.Each(choose(halves, active, 0)) {
			if v := uint64(uint16(data[i][lane] >> (n % 2 * 16))); view.IsInteger() {
				data[i][lane] = uint32(alu.Number{Kind: view.Stored().Kind, Bits: 16}.Extend(v))
			} else {
				data[i][lane] = uint32(alu.Single.Narrow(alu.Half.Widen(v)))
			}
		}
		n++
	}
	view.Encode(data, active)
	return data[:(view.Bytes()+3)/4]
}

func (t *textureOp) store(w *wave, o *op, image *texture, exec uint64) {
	data := w.takeChannels(o.Src[0], o.Image.DMask, o.Image.D16, &image.View, exec)
	for win := range w.windows(image, t.position(w, image), exec, true) {
		w.write(o, win, data)
	}
}

func (t *textureOp) modify(w *wave, o *op, image *texture, exec uint64) {
	if size := image.Bytes(); size != o.access.pieces[0].size {
		fault.Raisef("an atomic of %d bytes on texels of %d", o.access.pieces[0].size, size)
	}
	for win := range w.windows(image, t.position(w, image), exec, true) {
		w.modify(o, win, nil)
	}
}

// accessFormatted runs a buffer load or store that converts by the resource's format.
func (w *wave) accessFormatted(o *op) {
	a, data := o.access, &w.bench.data
	for lanes := w.exec(); lanes != 0; {
		view := w.bufferView(o)
		win := a.locate(w, o, 0, view.Bytes(), lanes)
		if lanes &^= win.Lanes; a.writes {
			w.write(o, win, w.takeChannels(o.Src[0], a.channels, a.halves, &view, win.Lanes))
			continue
		}
		w.loadInto(o, win, data[:(win.Size+3)/4])
		view.Decode(data, win.Lanes)
		view.Select(data)
		w.returnChannels(o.Dst[0], a.channels, a.halves, &view, data, win.Lanes)
	}
	w.lane = -1
	w.issue(o, a.queues)
}

func (w *wave) bufferView(o *op) texel.View {
	if o.Op.Is(isa.Typed) {
		return texel.Layouts[w.gen.id].TypedView(o.Format)
	}
	return texel.Layouts[w.gen.id].BufferView(w.S[o.access.resource:])
}
