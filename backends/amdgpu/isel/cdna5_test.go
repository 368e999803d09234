package isel_test

import "math"

func onCDNA5(shows, body string, meaning func(a, b, c uint64) uint64) pattern {
	return pattern{op: shows, shows: shows, targets: []string{"gfx1250"}, body: body, wide: meaning}
}

// doubles makes %f and %g of %x and %y, and returns the bits of %u.
func doubles(shows, body string, meaning func(f, g float64) float64) pattern {
	body = "%f = uitofp i32 %x to double; %g = uitofp i32 %y to double;" + body + "; %r = bitcast double %u to i64"
	return onCDNA5(shows, body, func(a, b, _ uint64) uint64 { return math.Float64bits(meaning(float64(uint32(a)), float64(uint32(b)))) })
}

// bfloats makes two whole numbers below 8 in %f, and returns the bits of %u, which is exact.
func bfloats(shows, body string, meaning func(f float32) float32) pattern {
	body = "%p = bitcast i32 %x to <2 x i16>; %q = and <2 x i16> %p, splat (i16 7); %f = uitofp <2 x i16> %q to <2 x bfloat>;" +
		body + "; %n = bitcast <2 x bfloat> %u to i32; %r = zext i32 %n to i64"
	return onCDNA5(shows, body, func(a, _, _ uint64) uint64 {
		return uint64(math.Float32bits(meaning(float32(a&7)))>>16 | math.Float32bits(meaning(float32(a>>16&7))))
	})
}

var cdna5Patterns = []pattern{
	onCDNA5("v_add_nc_u64_e32 [^,]+, 0x123456789", "%r = add i64 %a, u0x123456789", func(a, _, _ uint64) uint64 { return a + 0x123456789 }),
	onCDNA5("v_sub_nc_u64_e32", "%r = sub i64 %a, %b", func(a, b, _ uint64) uint64 { return a - b }),
	onCDNA5("v_mul_u64_e32", "%r = mul i64 %a, %b", func(a, b, _ uint64) uint64 { return a * b }),
	onCDNA5("s_mul_u64 .*0x123456789", "%r = mul i64 %a, u0x123456789", func(a, _, _ uint64) uint64 { return a * 0x123456789 }),
	onCDNA5("v_min_u64", "%r = call i64 @llvm.umin.i64(i64 %a, i64 %b)", func(a, b, _ uint64) uint64 { return min(a, b) }),
	onCDNA5("v_max_i64", "%p = icmp slt i64 %a, %b; %r = select i1 %p, i64 %b, i64 %a", func(a, b, _ uint64) uint64 { return uint64(max(int64(a), int64(b))) }),
	onCDNA5("v_mad_nc_i64_i32", "%p = sext i32 %x to i64; %q = sext i32 %y to i64; %t = mul i64 %p, %q; %r = add i64 %t, %c",
		func(a, b, c uint64) uint64 { return uint64(int64(int32(a))*int64(int32(b))) + c }),
	onCDNA5("v_mad_u32", "%t = mul i32 %x, %y; %n = add i32 %t, %z; %r = zext i32 %n to i64", func(a, b, c uint64) uint64 { return uint64(uint32(a*b + c)) }),
	onCDNA5("global_store_b64 .* scale_offset", "%r = add i64 %a, 0", func(a, _, _ uint64) uint64 { return a }),
	doubles("v_mul_f64_e32 [^,]+, 0x3fb999999999999a", "%u = fmul double %f, 0.1", func(f, _ float64) float64 { return f * 0.1 }),
	doubles("v_fmaak_f64", "%u = call double @llvm.fma.f64(double %f, double %g, double 0.1)", func(f, g float64) float64 { return math.FMA(f, g, 0.1) }),
	doubles("v_fmamk_f64", "%u = call double @llvm.fma.f64(double 0.1, double %f, double %g)", func(f, g float64) float64 { return math.FMA(0.1, f, g) }),
	bfloats("v_pk_add_bf16", "%u = fsub <2 x bfloat> splat (bfloat 9.0), %f", func(f float32) float32 { return 9 - f }),
	bfloats("v_pk_mul_bf16", "%u = fmul <2 x bfloat> %f, %f", func(f float32) float32 { return f * f }),
	bfloats("v_pk_fma_bf16", "%u = call <2 x bfloat> @llvm.fma.v2bf16(<2 x bfloat> %f, <2 x bfloat> splat (bfloat 2.0), <2 x bfloat> splat (bfloat 1.0))",
		func(f float32) float32 { return 2*f + 1 }),
}
