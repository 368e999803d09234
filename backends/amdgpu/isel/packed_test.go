package isel_test

import "math"

// packedPatterns are those of bytes, halves and pairs of floats.
var packedPatterns = []pattern{
	word("v_perm_b32", "%t = lshr i32 %x, 24; %u = and i32 %y, -65536; %p = shl i32 %x, 8; %q = and i32 %p, 65280; %w = or i32 %t, %q; %n = or i32 %w, %u",
		func(x, y, _ uint32) uint32 { return x>>24 | x<<8&0xff00 | y&0xffff0000 }),
	word("v_alignbit_b32", "%t = lshr i32 %x, 16; %u = shl i32 %y, 16; %n = or i32 %t, %u", func(x, y, _ uint32) uint32 { return x>>16 | y<<16 }),
	halvesThroughLDS("ds_load_u16_d16_hi"),
	halvesThroughLDS("ds_store_b16_d16_hi"),
	word("v_fma_mix_f32", smallNumbers+"%t = sitofp i32 %i to half; %u = fpext half %t to float;"+
		"%w = call float @llvm.fma.f32(float %u, float %g, float %g); %n = fptosi float %w to i32",
		func(x, y, _ uint32) uint32 { return (x&255 + 1) * (y & 255) }),
	word("v_fma_mixhi_f16", smallNumbers+"%t = fptrunc float %f to half; %u = fptrunc float %g to half;"+
		"%p = insertelement <2 x half> poison, half %t, i32 0; %q = insertelement <2 x half> %p, half %u, i32 1; %n = bitcast <2 x half> %q to i32",
		func(x, y, _ uint32) uint32 { return halfOf(x&255) | halfOf(y&255)<<16 }),
	packedFloats("v_pk_add_f32", "fadd", func(f, g float32) float32 { return f + g }),
	packedFloats("v_pk_mul_f32", "fmul", func(f, g float32) float32 { return f * g }),
}

// smallNumbers makes the floats %f and %g of the bytes %i and %j.
const smallNumbers = "%i = and i32 %x, 255; %j = and i32 %y, 255; %f = uitofp i32 %i to float; %g = uitofp i32 %j to float;"

// halfOf returns the bits of a small whole number as a half.
func halfOf(n uint32) uint32 {
	if n == 0 {
		return 0
	}
	return math.Float32bits(float32(n))>>13 - (127-15)<<10
}

// halvesThroughLDS stores the halves of %x far apart, and joins them the other way round.
func halvesThroughLDS(op string) pattern {
	return word(op, `%p = getelementptr i16, ptr addrspace(3) @lds, i32 %id; %q = getelementptr i16, ptr addrspace(3) %p, i32 100
		%low = trunc i32 %x to i16; %t = lshr i32 %x, 16; %high = trunc i32 %t to i16
		store i16 %low, ptr addrspace(3) %p; store i16 %high, ptr addrspace(3) %q
		fence syncscope("workgroup") release; call void @llvm.amdgcn.s.barrier(); fence syncscope("workgroup") acquire
		%u = load i16, ptr addrspace(3) %q; %w = load i16, ptr addrspace(3) %p
		%i = insertelement <2 x i16> poison, i16 %u, i32 0; %j = insertelement <2 x i16> %i, i16 %w, i32 1; %n = bitcast <2 x i16> %j to i32`,
		func(x, _, _ uint32) uint32 { return x>>16 | x<<16 })
}

// packedFloats applies one scalar operation to each half of %a and %b, taken as floats from 1 to 2.
func packedFloats(op, name string, meaning func(f, g float32) float32) pattern {
	const unit, fraction = 0x3f800000, 0x7fffff
	lane := func(a, b uint64) uint64 {
		return uint64(math.Float32bits(meaning(math.Float32frombits(uint32(a&fraction|unit)), math.Float32frombits(uint32(b&fraction|unit)))))
	}
	body := `%p = and i64 %a, 36028792732385279; %q = or i64 %p, 4575657222473777152; %f = bitcast i64 %q to <2 x float>
		%t = and i64 %b, 36028792732385279; %u = or i64 %t, 4575657222473777152; %g = bitcast i64 %u to <2 x float>
		%f0 = extractelement <2 x float> %f, i32 0; %f1 = extractelement <2 x float> %f, i32 1
		%g0 = extractelement <2 x float> %g, i32 0; %g1 = extractelement <2 x float> %g, i32 1
		%h0 = ` + name + ` float %f0, %g0; %h1 = ` + name + ` float %f1, %g1
		%i = insertelement <2 x float> poison, float %h0, i32 0; %j = insertelement <2 x float> %i, float %h1, i32 1; %r = bitcast <2 x float> %j to i64`
	return pattern{op: op, shows: op, targets: []string{"gfx942"}, body: body, wide: func(a, b, _ uint64) uint64 {
		return lane(a, b) | lane(a>>32, b>>32)<<32
	}}
}
