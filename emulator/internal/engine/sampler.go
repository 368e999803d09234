package engine

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/emulator/internal/texel"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A footprint is the two texels on each axis that each lane's sample falls between.
type footprint struct {
	index   [3][2]lanes
	weight  [3]lanes // of the second, in subtexels
	blended uint64   // the lanes that have any
	border  [4]uint32
	result  texel.Texels
}

// subtexels is the precision of a coordinate, the least that Direct3D allows.
const subtexels = 256

func (t *textureOp) sample(w *wave, o *op, image *texture, exec uint64) {
	sampler, one := w.S[t.sampler:], image.One()
	borders := [...][4]uint32{{}, {3: one}, {one, one, one, one}}
	if int(texel.SamplerBorder.Get(sampler)) >= len(borders) || texel.SamplerBlend.Get(sampler) != 0 {
		fault.Raise(fmt.Errorf("%w: a sampler with its own border colour, or a minimum or maximum filter", fault.ErrUnsupported))
	}
	image.border = borders[texel.SamplerBorder.Get(sampler)]
	image.findFootprint(o, sampler, exec)
	if o.Op.Is(isa.Gather) {
		for i, corner := range [...]int{2, 3, 1, 0} { // anticlockwise from the lower left
			image.result[i] = w.corner(o, image, corner, exec)[bits.TrailingZeros8(o.Image.DMask)]
		}
		w.returnChannels(o.Dst[0], 0xf, o.Image.D16, &image.View, &image.result, exec)
		return
	}
	if whole := exec &^ image.blended; whole != 0 {
		data := w.corner(o, image, 0, whole)
		for i := 0; i < len(data) && !image.IsInteger(); i++ {
			filter(&data[i], whole)
		}
		w.returnChannels(o.Dst[0], o.Image.DMask, o.Image.D16, &image.View, data, whole)
	}
	if image.blended != 0 {
		w.returnChannels(o.Dst[0], o.Image.DMask, o.Image.D16, &image.View, w.blend(o, image), image.blended)
	}
}

func (t *texture) findFootprint(o *op, sampler []uint32, exec uint64) {
	t.blended = 0
	for axis := range t.axes {
		size, scale, mode := t.size[axis], float64(subtexels), texel.SamplerClamps.Get(sampler)>>(3*axis)&7
		if !o.Image.Unorm && texel.SamplerUnnormalized.Get(sampler) == 0 {
			scale *= float64(size)
		}
		linear := texel.SamplerMagFilter.Get(sampler)&1 != 0 || o.Op.Is(isa.Gather)
		if z := texel.SamplerZFilter.Get(sampler); axis == 2 && z != 0 {
			linear = z == 2
		}
		wrap(mode, 0, size) // refuses an unknown mode
		index, weight := &t.index[axis], &t.weight[axis]
		*weight = lanes{}
		for lane := range simd.Each(exec) {
			fixed := nearest(t.address[axis][lane], o.Image.A16, scale) - bit(linear)*subtexels/2
			i := int(fixed >> bits.TrailingZeros(subtexels))
			if index[0][lane] = uint32(i); uint(i) >= uint(size) {
				index[0][lane] = uint32(wrap(mode, i, size))
			}
			if linear {
				index[1][lane], weight[lane] = uint32(wrap(mode, i+1, size)), uint32(fixed)%subtexels
				t.blended |= uint64(bit(weight[lane] != 0)) << lane
			}
		}
	}
	for lane := range simd.Each(choose(t.layered, exec, 0)) {
		t.index[2][0][lane] = uint32(wrap(texel.ClampLastTexel, int(nearest(t.address[t.axes][lane], o.Image.A16, 1)), t.size[2]))
	}
}

// nearest scales a coordinate, and rounds it to a 32-bit integer.
func nearest(coordinate uint32, isHalf bool, scale float64) int64 {
	x := float64(math.Float32frombits(coordinate))
	if isHalf {
		x = alu.Half.Widen(uint64(coordinate))
	}
	if x = math.RoundToEven(x * scale); math.Abs(x) <= math.MaxInt32 {
		return int64(x)
	}
	return alu.I32.Truncate(x)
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

// corner fetches a texel of the footprint. corner has a bit for each axis.
func (w *wave) corner(o *op, image *texture, corner int, lanes uint64) *texel.Texels {
	p := position{&w.bench.noWords, &w.bench.noWords, choose(image.layered, &image.index[2][0], &w.bench.noWords)}
	for axis := range image.axes {
		p[axis] = &image.index[axis][corner>>axis&1]
	}
	return w.fetch(o, image, p, lanes, &image.border)
}

// filter gives what the filter makes of floats that have all the weight: it flushes denormals and quiets NaNs.
func filter(channel *lanes, lanes uint64) {
	const sign, infinity, quiet, smallest = 1 << 31, 0x7f800000, 1 << 22, 1 << 23
	for lane, v := range channel[:bits.Len64(lanes)] {
		if v&^sign-1 < smallest-1 {
			channel[lane] = v & sign
		} else if v&^sign > infinity {
			channel[lane] = v | quiet
		}
	}
}

func (w *wave) blend(o *op, image *texture) *texel.Texels {
	if image.IsInteger() {
		w.lane = simd.First(image.blended)
		fault.Raisef("an image of integers cannot be filtered")
	}
	flushing := alu.Single
	flushing.FlushIn, flushing.FlushOut = true, true
	var sums [4][maxLanes]float64
	for i := range sums {
		fill(sums[i][:], math.Copysign(0, -1)) // adding to it changes nothing
	}
	for corner := range 1 << image.axes {
		weights, lanes := image.weightsOf(corner)
		data := w.corner(o, image, corner, lanes)
		for i := range sums {
			for lane := range simd.Each(lanes) {
				sums[i][lane] += float64(weights[lane] * flushing.Widen(uint64(data[i][lane])))
			}
		}
	}
	for i := range sums {
		for lane := range simd.Each(image.blended) {
			image.result[i][lane] = uint32(flushing.Narrow(sums[i][lane]))
		}
	}
	return &image.result
}

// weightsOf returns the weights of a corner, and the lanes in which it has any.
func (t *texture) weightsOf(corner int) (weights [maxLanes]float64, lanes uint64) {
	for lane := range simd.Each(t.blended) {
		weights[lane] = 1
		for axis := range t.axes {
			second := t.weight[axis][lane]
			weights[lane] *= float64(choose(corner>>axis&1 == 1, second, subtexels-second)) / subtexels
		}
		lanes |= uint64(bit(weights[lane] != 0)) << lane
	}
	return weights, lanes
}
