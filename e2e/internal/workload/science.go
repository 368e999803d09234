package workload

import (
	"math/rand/v2"
	"slices"
)

var rough = approximate[float32]

func silx() []Workload {
	const p = "science-silx-"
	escapes := generated(1024, func(r *rand.Rand, _ int) int8 { return int8(max(r.IntN(280)-152, -128)) })
	columns := generated(1000, func(_ *rand.Rand, i int) int32 { return int32(i * 7 % 256) })
	return []Workload{
		{p + "addition", "addition", size(1024), size(256), args(floats(1000), floats(1000), zeros(1000), i32(1000))},
		{p + "array_utils", "cpy2d", size(32, 16), size(16, 8), args(zeros(1600), floats(1500), i32(40), i32(50), i32(3, 2), i32(5, 7), i32(30, 15))},
		{p + "array_utils", "inplace_complex_mul_3Dby1D", size(16, 8, 4), size(8, 4, 2), args(floats(630), floats(30), i32(15), i32(7), i32(3))},
		{p + "backproj_helper", "mult", size(32, 16), size(16, 8), args(floats(900), floats(60), i32(30), i32(15))},
		{p + "bitonic", "bsort_all", size(128), size(64), args(floats(1024), local(2048))},
		{p + "bitonic", "bsort_book", size(64), size(64), args(floats(512), local(2048))},
		{p + "bitonic", "bsort_vertical", size(64, 2), size(64, 1), args(floats(1024), local(2048))},
		{p + "medfilt", "medfilt2d", size(8, 6), size(8, 1), args(floats(48), zeros(48), local(256), i32(2), i32(2), i32(8), i32(6))},
		{p + "byte_offset", "mark_exceptions", size(1024), size(128), args(escapes, i32(1000), i32(1020), zeros(1024), zeros(1024), zeros(1), unordered(1024))},
		{p + "convolution", "convol_1D_X", size(32, 8, 2), size(32, 4, 1), args(floats(420), zeros(420), floats(7), i32(7), i32(30), i32(7), i32(2))},
		{p + "convolution", "convol_2D_XY", size(32, 8, 2), size(32, 4, 1), args(floats(420), zeros(420), floats(25), i32(5), i32(5), i32(30), i32(7), i32(2))},
		{p + "convolution", "convol_3D_XYZ", size(16, 8, 4), size(8, 4, 2), args(floats(420), zeros(420), floats(27), i32(3), i32(3), i32(3), i32(15), i32(7), i32(4))},
		{p + "histogram", "histogram", size(128), size(32), args(floats(2000), i32(2000), f32(5), f32(90), i32(1), zeros(50), rough(51), i32(50), zeros(200), zeros(1), local(200))},
		{p + "linalg", "kern_gradient2D", size(32, 16), size(16, 8), args(floats(450), zeros(900), i32(30), i32(15))},
		{p + "linalg", "kern_divergence2D", size(32, 16), size(16, 8), args(floats(900), zeros(450), i32(30), i32(15))},
		{p + "max_min", "max_min_reduction_stage1", size(256), size(128), args(floats(3000), zeros(4), i32(3000), local(1024))},
		{p + "max_min", "max_min_serial", size(1), size(1), args(floats(500), i32(500), zeros(2))},
		{p + "preprocess", "corrections", size(512), size(256), slices.Concat(args(floats(512)), corrections(5), args(rough(512)))},
		{p + "sparse", "densify_csr", size(64, 8), size(64, 1), args(floats(1000), columns, rowStarts(8, 100), zeros(2048), i32(8))},
	}
}

// corrections are the arguments that switch on n corrections of 512 pixels, a
// mask and a dummy value.
func corrections(n int) []arg {
	mask := generated(512, func(r *rand.Rand, _ int) bool { return r.IntN(8) == 0 })
	return append(slices.Repeat(args(i8(1), floats(512)), n), i8(1), mask, i8(1), f32(50), f32(3), f32(0.5))
}

func pyFAI() []Workload {
	const p = "science-pyfai-"
	type point struct {
		Index  int32
		Weight float32
	}
	table := generated(64*1024, func(r *rand.Rand, _ int) point { return point{r.Int32N(1000), r.Float32()} })
	matrix := func(pixelSize, bins, length int, rest ...arg) []arg {
		entries := (bins + 1) * length
		return append(args(floats(1000*pixelSize), floats(entries), indices(entries, 1000), rowStarts(bins, length)), rest...)
	}
	return []Workload{
		{p + "ocl_azim_CSR", "csr_integrate", size(256), size(64), matrix(1, 4, 300, i32(4), i8(1), f32(-1), i32(2), zeros(4), zeros(4), rough(4))},
		{p + "ocl_azim_CSR", "csr_integrate_single", size(64), size(64), matrix(1, 60, 20, i32(60), i8(1), f32(-1), i32(1), zeros(60), zeros(60), rough(60))},
		{p + "ocl_azim_CSR", "csr_integrate4", size(256), size(64), matrix(4, 4, 300, i32(4), f32(-1), i8(0), zeros(32), rough(4), rough(4))},
		{p + "ocl_azim_CSR", "csr_integrate4_single", size(64), size(64), matrix(4, 64, 20, i32(64), f32(-1), i8(0), zeros(512), rough(64), rough(64))},
		{p + "ocl_azim_LUT", "lut_integrate", size(64), size(64), args(floats(1000), table, i8(1), f32(-1), i32(2), zeros(64), zeros(64), rough(64))},
		{p + "ocl_azim_LUT", "lut_integrate4", size(64), size(64), args(floats(4000), table, f32(-1), zeros(512), rough(64), rough(64))},
		{p + "preprocess", "corrections4", size(512), size(256), slices.Concat(args(floats(512), i8(0), floats(512)), corrections(6), args(rough(2048)))},
		{p + "reduction_test4", "reduce1", size(512), size(256), args(floats(6000), i32(6000), zeros(8))},
		{p + "separate", "bsort_horizontal", size(2, 64), size(1, 64), args(floats(1024), local(2048))},
		{p + "separate", "filter_vertical", size(64), size(64), args(floats(1800), zeros(60), i32(60), i32(30), f32(-1), f32(0.5))},
		{p + "separate", "trimmed_mean_horizontal", size(64), size(64), args(floats(1800), rough(60), i32(30), i32(60), f32(-1), f32(0.2), f32(0.8))},
		{p + "sigma_clip", "mean_std_horizontal", size(2, 32), size(1, 32), args(floats(512), rough(2), rough(2), f32(-1), local(1024))},
		{p + "sigma_clip", "sigma_clip_vertical", size(32, 2), size(32, 1), args(floats(512), rough(2), rough(2), f32(-1), f32(1.5), f32(1.5), i32(3), local(1024))},
		{p + "simple_peak_picker", "simple_spot_finder", size(32, 16), size(16, 8), args(floats(450), i32(15), i32(30), i32(2), i32(2), f32(1), f32(1), f32(5), zeros(1), unordered(450), i32(450), local(512), i32(128))},
	}
}

func hip() []Workload {
	const primitives, random, seed = "hip-block_primitives", "hip-random", 0x123456789abcdef
	doubles := generated(512, func(r *rand.Rand, _ int) float64 { return r.Float64() })
	return []Workload{
		{primitives, "scan", size(512), size(256), args(floats(512), zeros(512))},
		{primitives, "reduce", size(512), size(256), args(doubles, zeros(4))},
		{primitives, "radix_sort", size(256), size(256), args(words(1024))},
		{primitives, "bitonic_sort", size(256), size(256), args(words(512))},
		{primitives, "histogram", size(512), size(256), args(words(512), zeros(256))},
		{random, "philox_normal", size(128), size(64), args(rough(1000), u64(seed), i32(1000))},
		{random, "philox_poisson", size(64), size(64), args(zeros(300), u64(seed), i32(300), f64(100))},
		{random, "mrg_uniform", size(64), size(64), args(approximate[float64](500), u64(seed), i32(500))},
	}
}
