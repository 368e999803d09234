package workload

import (
	"math/rand/v2"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/emulator"
)

// The pictures are smaller than the grid, so that some work-items fall outside.
const pictureWidth, pictureHeight = 30, 13

type pixel [4]float32

// scene returns a pixel of the n-th input. Its channels are multiples of a
// quarter, so that the kernels' sums and products are exact however they fuse.
func scene(n, x, y int) (p pixel) {
	x, y = min(max(x, 0), pictureWidth-1), min(max(y, 0), pictureHeight-1)
	r := rand.New(rand.NewPCG(uint64(n), uint64(y*pictureWidth+x)))
	for i := range p {
		p[i] = float32(r.IntN(480)-20) / 4
	}
	return p
}

func paint(channels int, at func(x, y int) pixel) []byte {
	var texels []float32
	for i := range pictureWidth * pictureHeight {
		p := at(i%pictureWidth, i/pictureWidth)
		texels = append(texels, p[:channels]...)
	}
	return encode(texels)
}

func picture(channels int, texels []byte) arg {
	a := constant(device.Texels, texels)
	a.image = emulator.Image{Width: pictureWidth, Height: pictureHeight, Channels: channels, Type: emulator.Float32}
	return a
}

func input(n int) arg { return picture(4, paint(4, func(x, y int) pixel { return scene(n, x, y) })) }

// result is a black image that must come to hold what want paints.
func result(channels int, want func(x, y int) pixel) arg {
	a := picture(channels, make([]byte, 4*channels*pictureWidth*pictureHeight))
	a.want = paint(channels, want)
	return a
}

// retouched is a result that change makes of each pixel of the first input.
func retouched(channels int, change func(p *pixel, x, y int)) arg {
	return result(channels, func(x, y int) pixel {
		p := scene(0, x, y)
		change(&p, x, y)
		return p
	})
}

// Darktable returns the workloads that need images. All have known results.
func Darktable() []Workload {
	const p = "darktable-"
	grid, group, w, h := size(32, 16), size(16, 4), i32(pictureWidth), i32(pictureHeight)
	flipped := result(4, func(x, y int) pixel { return scene(0, pictureWidth-1-x, pictureHeight-1-y) })
	exposed := retouched(4, func(p *pixel, _, _ int) { p[0], p[1], p[2] = (p[0]-2)*1.5, (p[1]-2)*1.5, (p[2]-2)*1.5 })
	inverted := retouched(4, func(p *pixel, _, _ int) { p[0] = min(max(100-p[0], 0), 100) })
	highlights := retouched(1, func(p *pixel, _, _ int) {
		if p[0] *= 2; p[0] <= 90 {
			p[0] = 0
		}
	})
	softened := retouched(4, func(p *pixel, x, y int) {
		for i, other := range scene(1, x, y) {
			if i < 3 {
				p[i] = p[i]*0.75 + min(max(other, 0), 1)*0.25
			}
		}
	})
	weights := []float32{0.125, 0.25, 0.5, 1, 2}
	blurred := func(dx, dy int) arg {
		return retouched(4, func(p *pixel, x, y int) {
			p[0] = 0
			for i, weight := range weights {
				p[0] += weight * scene(0, x+(i-2)*dx, y+(i-2)*dy)[0]
			}
		})
	}
	return []Workload{
		{p + "basic", "flip", grid, group, args(input(0), flipped, w, h, i32(3))},
		{p + "basic", "exposure", grid, group, args(input(0), exposed, w, h, f32(2), f32(1.5))},
		{p + "highpass", "highpass_invert", grid, group, args(input(0), inverted, w, h)},
		{p + "bloom", "bloom_threshold", grid, group, args(input(0), highlights, w, h, f32(2), f32(90))},
		{p + "soften", "soften_mix", grid, group, args(input(0), input(1), softened, w, h, f32(0.25))},
		{p + "sharpen", "sharpen_hblur", grid, size(16, 1), args(input(0), blurred(1, 0), buffer(weights), i32(2), w, h, i32(16), local(4*20))},
		{p + "sharpen", "sharpen_vblur", grid, size(1, 8), args(input(0), blurred(0, 1), buffer(weights), i32(2), w, h, i32(8), local(4*12))},
	}
}
