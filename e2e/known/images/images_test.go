// Package images_test holds image code to the results that OpenCL specifies.
package images_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
	"github.com/wavec-dev/wavec/emulator"
)

var targets = []string{"gfx1100", "gfx908", "gfx90a", "gfx1030", "gfx1200"}

// eachProgram runs test on the code that each compiler makes of the bitcode.
func eachProgram(t *testing.T, bitcode []byte, target string, test func(*testing.T, device.Program)) {
	with := func(name string, compile func([]byte, string) ([]byte, error)) {
		t.Run(name, func(t *testing.T) {
			object, err := compile(bitcode, target)
			tools.Check(t, err)
			program, err := device.Emulate(object)
			tools.Check(t, err)
			test(t, program)
		})
	}
	with("llc", func(ir []byte, target string) ([]byte, error) { return tools.LLVMCodeObject(ir, target) })
	for _, mode := range compiler.Modes {
		with(mode.Name, mode.Compile)
	}
}

func TestDarktable(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	for _, target := range tools.Sample(targets, len(targets)) {
		modules, err := corpus.Modules(target, corpus.Darktable)
		tools.Check(t, err)
		for _, w := range workload.Darktable() {
			t.Run(target+"/"+w.Kernel, func(t *testing.T) {
				bitcode, err := modules[slices.IndexFunc(modules, func(m *corpus.Module) bool { return m.Name == w.Module })].Bitcode()
				tools.Check(t, err)
				eachProgram(t, bitcode, target, func(t *testing.T, program device.Program) {
					if _, err := w.Run(program); err != nil {
						t.Error(err)
					}
				})
			})
		}
	}
}

func TestBuiltins(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	source, err := os.ReadFile("testdata/images.cl")
	tools.Check(t, err)
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			flags, err := tools.ClangFlags(target)
			tools.Check(t, err)
			path, err := tools.Bitcode(source, append(flags, "-xcl", "-O2")...)
			tools.Check(t, err)
			bitcode, err := os.ReadFile(path)
			tools.Check(t, err)
			eachProgram(t, bitcode, target, func(t *testing.T, program device.Program) {
				checkSampling(t, program)
				checkConversions(t, program)
				checkVolumes(t, program)
			})
		})
	}
}

func bytesOf(data any) []byte {
	b, err := binary.Append(nil, binary.LittleEndian, data)
	if err != nil {
		panic(err)
	}
	return b
}

func buffer(data any) device.Arg { return device.Arg{Kind: device.Buffer, Data: bytesOf(data)} }

func texels(image emulator.Image, data any) device.Arg {
	return device.Arg{Kind: device.Texels, Image: image, Data: bytesOf(data)}
}

func run(t *testing.T, program device.Program, kernel string, global [3]int, args ...device.Arg) []device.Arg {
	t.Helper()
	if err := program.Run(&device.Launch{Kernel: kernel, Dims: 3, Global: global, Args: args}); err != nil {
		t.Fatal(err)
	}
	return args
}

func expect(t *testing.T, what string, got device.Arg, want any) {
	t.Helper()
	if err := device.SameBytes(got.Data, bytesOf(want)); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

// sample follows the OpenCL specification, one axis at a time from the last,
// for an image of one channel. Coordinates are in texels.
func sample(data []float32, size []int, layered bool, s emulator.Sampler, at []float64) float64 {
	last := len(size) - 1
	if last < 0 {
		return float64(data[0])
	}
	n, x := size[last], at[last]
	slice := func(i int) float64 {
		switch {
		case layered || s.Addressing == emulator.ClampToEdge:
			i = min(max(i, 0), n-1)
		case s.Addressing == emulator.Repeat:
			i = (i + 8*n) % n
		case s.Addressing == emulator.MirroredRepeat:
			i = min((i+8*n)%(2*n), (8*n-1-i)%(2*n))
		case i < 0 || i >= n:
			return 0
		}
		return sample(data[i*len(data)/n:][:len(data)/n], size[:last], false, s, at)
	}
	switch {
	case layered:
		return slice(int(math.RoundToEven(x)))
	case !s.Linear:
		return slice(int(math.Floor(x)))
	}
	i := math.Floor(x - 0.5)
	return (i+1.5-x)*slice(int(i)) + (x-0.5-i)*slice(int(i)+1)
}

func checkSampling(t *testing.T, program device.Program) {
	for name, size := range map[string][]int{"1d": {7}, "2d": {5, 3}, "3d": {3, 4, 5}, "1d_array": {6, 3}, "2d_array": {3, 5, 2}} {
		r := rand.New(rand.NewPCG(1, uint64(len(name))))
		whole := append(slices.Clone(size), 0, 0)
		image := emulator.Image{Width: whole[0], Height: whole[1], Depth: whole[2], Array: len(name) > 2, Channels: 1, Type: emulator.Float32}
		data := make([]float32, image.Width*max(image.Height, 1)*max(image.Depth, 1))
		for i := range data {
			data[i] = float32(r.IntN(100))
		}
		for bits := range 16 {
			s := emulator.Sampler{Addressing: emulator.Addressing(bits / 4), Normalized: bits&1 != 0, Linear: bits&2 != 0}
			if !s.Normalized && s.Addressing >= emulator.Repeat {
				continue // OpenCL leaves it undefined
			}
			var points, want [64][4]float32
			for i := range points {
				at := make([]float64, len(size))
				for axis, n := range size {
					at[axis] = float64(2*r.IntN(12*n)+1)/8 - float64(n) // never on the edge of a texel
					points[i][axis] = float32(at[axis])
					if s.Normalized && (!image.Array || axis < len(size)-1) {
						points[i][axis] /= float32(n)
					}
				}
				want[i] = [4]float32{float32(sample(data, size, image.Array, s, at)), 0, 0, 1}
			}
			got := run(t, program, "sample_"+name, [3]int{len(points), 1, 1}, texels(image, data), device.Arg{Kind: device.Sampling, Sampler: s}, buffer(points))
			expect(t, fmt.Sprintf("%s, %+v", name, s), got[2], want)
		}
	}
}

func checkConversions(t *testing.T, program device.Program) {
	for _, c := range []struct {
		kernel                        string
		channel                       emulator.ChannelType
		stored, read, written, result any
	}{
		{"f", emulator.Unorm8, []uint8{0, 51, 255, 255}, []float32{0, 0.2, 1, 1}, []float32{-1, 0.5, 2, float32(math.NaN())}, []uint8{0, 128, 255, 0}},
		{"f", emulator.Snorm16, []int16{-32768, -32767, 0, 32767}, []float32{-1, -1, 0, 1}, []float32{-2, 0.25, 1, 0}, []int16{-32767, 8192, 32767, 0}},
		{"f", emulator.Float16, []uint16{0x3c00, 0xc000, 1, 0}, []float32{1, -2, 0x1p-24, 0}, []float32{0.5, 1e9, 0, 3}, []uint16{0x3800, 0x7c00, 0, 0x4200}},
		{"h", emulator.Float32, []float32{1, -2, 0.5, 0}, []uint16{0x3c00, 0xc000, 0x3800, 0}, []uint16{0x4200, 0, 0x3c00, 1}, []float32{3, 0, 1, 0x1p-24}},
		{"i", emulator.Int8, []int8{-128, -1, 0, 127}, []int32{-128, -1, 0, 127}, []int32{-300, -5, 5, 300}, []int8{-128, -5, 5, 127}},
		{"ui", emulator.Uint16, []uint16{0, 1, 40000, 65535}, []uint32{0, 1, 40000, 65535}, []uint32{7, 70000, 1 << 31, 0}, []uint16{7, 65535, 65535, 0}},
	} {
		image := emulator.Image{Width: 1, Height: 1, Channels: 4, Type: c.channel}
		got := run(t, program, "convert_"+c.kernel, [3]int{1, 1, 1}, texels(image, c.stored), texels(image, c.stored), buffer(c.written))
		expect(t, fmt.Sprint("reading type ", c.channel), got[2], c.read)
		expect(t, fmt.Sprint("writing type ", c.channel), got[1], c.result)
	}
}

func checkVolumes(t *testing.T, program device.Program) {
	var volume [4][3][2][2]uint8
	var transposed [2][3][4][2]uint8
	for i := range 24 {
		x, y, z := i%2, i/2%3, i/6
		volume[z][y][x] = [2]uint8{uint8(i), uint8(200 + i)}
		transposed[x][y][z] = volume[z][y][x]
	}
	in := texels(emulator.Image{Width: 2, Height: 3, Depth: 4, Channels: 2, Type: emulator.Uint8}, volume)
	out := texels(emulator.Image{Width: 4, Height: 3, Depth: 2, Array: true, Channels: 2, Type: emulator.Uint8}, [48]byte{})
	expect(t, "describe", run(t, program, "describe", [3]int{1, 1, 1}, in, buffer([5]int32{}))[1], []int32{2, 3, 4, 1, 1})
	// Work-items beyond the images read zeros and write nothing.
	expect(t, "transpose", run(t, program, "transpose", [3]int{3, 4, 5}, in, out)[1], transposed)
}

func TestDepthImages(t *testing.T) {
	const source = `kernel void halve(read_only image2d_depth_t from, write_only image2d_depth_t to) {
			int2 at = (int2)(get_global_id(0), get_global_id(1));
			write_imagef(to, at, read_imagef(from, at) / 2);
		}`
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	for _, target := range targets {
		flags, err := tools.ClangFlags(target)
		tools.Check(t, err)
		path, err := tools.Bitcode([]byte(source), append(flags, "-xcl", "-cl-std=CL2.0", "-Xclang", "-cl-ext=+cl_khr_depth_images", "-O2")...)
		tools.Check(t, err)
		bitcode, err := os.ReadFile(path)
		tools.Check(t, err)
		eachProgram(t, bitcode, target, func(t *testing.T, program device.Program) {
			image := emulator.Image{Width: 2, Height: 2, Channels: 1, Type: emulator.Float32}
			args := run(t, program, "halve", [3]int{2, 2, 1}, texels(image, []float32{1, 2, 3, 4}), texels(image, make([]float32, 4)))
			expect(t, target, args[1], []float32{0.5, 1, 1.5, 2})
		})
	}
}

// The channels that a mask names are the first elements of the value, however many it has.
func TestChannelMasks(t *testing.T) {
	const source = `float4 load(int, int, int8, int, int) __asm("llvm.amdgcn.image.load.1d.v4f32.i32.v8i32");
		void store(float4, int, int, int8, int, int) __asm("llvm.amdgcn.image.store.1d.v4f32.i32.v8i32");
		kernel void move(read_only image1d_t from, write_only image1d_t to) {
			float4 greenAndAlpha = load(0xa, 0, *__builtin_astype(from, constant int8 *), 0, 0);
			store(greenAndAlpha.yxxy, 0x3, 0, *__builtin_astype(to, constant int8 *), 0, 0);
		}`
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	for _, target := range targets {
		flags, err := tools.ClangFlags(target)
		tools.Check(t, err)
		path, err := tools.Bitcode([]byte(source), append(flags, "-xcl", "-O0")...)
		tools.Check(t, err)
		bitcode, err := os.ReadFile(path)
		tools.Check(t, err)
		eachProgram(t, bitcode, target, func(t *testing.T, program device.Program) {
			from, to := emulator.Image{Width: 1, Channels: 4, Type: emulator.Float32}, emulator.Image{Width: 1, Channels: 2, Type: emulator.Float32}
			args := run(t, program, "move", [3]int{1, 1, 1}, texels(from, []float32{1, 2, 3, 4}), texels(to, make([]float32, 2)))
			expect(t, target, args[1], []float32{4, 2})
		})
	}
}
