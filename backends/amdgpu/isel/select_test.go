package isel_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

const lanes = 64

// kernel computes the i64 %r from the i64s %a, %b and %c, which differ between
// lanes unless they are to be uniform. Their low halves are %x, %y and %z.
func kernel(body string, uniform bool) string {
	index := "%id"
	if uniform {
		index = "0"
	}
	return fmt.Sprintf(`target triple = "amdgcn-amd-amdhsa"
@lds = addrspace(3) global [2048 x i64] poison, align 8
define amdgpu_kernel void @k(ptr addrspace(1) noalias %%in, ptr addrspace(1) noalias %%out) {
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%from = getelementptr [3 x i64], ptr addrspace(1) %%in, i32 %s
  %%all = load <3 x i64>, ptr addrspace(1) %%from, align 8
  %%a = extractelement <3 x i64> %%all, i32 0
  %%b = extractelement <3 x i64> %%all, i32 1
  %%c = extractelement <3 x i64> %%all, i32 2
  %%x = trunc i64 %%a to i32
  %%y = trunc i64 %%b to i32
  %%z = trunc i64 %%c to i32
  %s
  %%to = getelementptr i64, ptr addrspace(1) %%out, i32 %%id
  store i64 %%r, ptr addrspace(1) %%to
  ret void
}`, index, strings.ReplaceAll(body, ";", "\n "))
}

func compile(t *testing.T, source string, opts toolchain.Options) []byte {
	t.Helper()
	if opts.Check = true; opts.Targets == nil {
		opts.Targets = []string{"gfx1100"}
	}
	out, err := toolchain.Compile([]toolchain.Input{{Name: "k.ll", Data: []byte(source)}}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func run(t *testing.T, code []byte, inputs []uint64) []uint64 {
	t.Helper()
	module, err := emulator.Load(code)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, inputs)
	in, out := module.NewBuffer(data), module.NewBuffer(make([]byte, 8*lanes))
	launch := emulator.Launch{
		Kernel: "k", Grid: [3]uint32{lanes}, Block: [3]uint32{lanes},
		Args: []emulator.Arg{emulator.Pointer(in), emulator.Pointer(out)},
	}
	if _, err := module.Run(t.Context(), launch); err != nil {
		t.Fatal(err)
	}
	results := make([]uint64, lanes)
	if _, err := binary.Decode(out.Bytes(), binary.LittleEndian, results); err != nil {
		t.Fatal(err)
	}
	return results
}

// A pattern is some IR, the instruction that it must become, and its meaning.
type pattern struct {
	op, body string
	shows    string // a regular expression for the assembly, if op is not made by selection alone
	targets  []string
	wide     func(a, b, c uint64) uint64
	narrow   func(x, y, z uint32) uint32 // in place of wide: the body ends in the i32 %n
}

func call(name, x, y string) string {
	return fmt.Sprintf("call i32 @llvm.%s.i32(i32 %s, i32 %s)", name, x, y)
}

func nested(op, outer, inner string, meaning func(x, y, z uint32) uint32) pattern {
	return pattern{op: op, body: "%t = " + call(inner, "%x", "%y") + "; %n = " + call(outer, "%t", "%z"), narrow: meaning}
}

func floats(op, name string, pick func(x, y, z float32) float32) pattern {
	body := "%f = sitofp i32 %x to float; %g = sitofp i32 %y to float; %h = sitofp i32 %z to float;" +
		"%t = call float @llvm.NAME.f32(float %f, float %g); %u = call float @llvm.NAME.f32(float %t, float %h); %n = bitcast float %u to i32"
	return pattern{op: op, body: strings.ReplaceAll(body, "NAME", name), narrow: func(x, y, z uint32) uint32 {
		return math.Float32bits(pick(float32(int32(x)), float32(int32(y)), float32(int32(z))))
	}}
}

func word(op, body string, meaning func(x, y, z uint32) uint32) pattern {
	return pattern{op: op, body: body, narrow: meaning}
}

// clamps takes the floats %f, between -2 and 2, and %g, a quarter of it, to the clamped %u.
func clamps(op, body string, meaning func(f, g float32) float32) pattern {
	body = "%p = and i32 %x, -65536; %i = sitofp i32 %p to float; %f = fmul float %i, 0x3E10000000000000; %g = fdiv float %f, 4.0;" + body
	body = strings.ReplaceAll(body, "MIN", "%u = call float @llvm.minnum.f32(float %m, float 1.0)") + "; %n = bitcast float %u to i32"
	return pattern{op: op, shows: op + `.* clamp`, body: body, narrow: func(x, _, _ uint32) uint32 {
		f := float32(int32(x&^0xffff)) / (1 << 30)
		return math.Float32bits(min(max(meaning(f, f/4), 0), 1))
	}}
}

// throughLDS stores two values far apart, and takes the second from the first after a barrier.
func throughLDS(op, t string, elements int) pattern {
	p := pattern{op: op, shows: op, wide: func(a, b, _ uint64) uint64 { return a - b }}
	first, second, result := "%a", "%b", "%r"
	if t == "i32" {
		first, second, result, p.narrow = "%x", "%y", "%n", func(x, y, _ uint32) uint32 { return x - y }
	}
	p.body = fmt.Sprintf(`%%p = getelementptr %s, ptr addrspace(3) @lds, i32 %%id; %%q = getelementptr %[1]s, ptr addrspace(3) %%p, i32 %[2]d
		store %[1]s %[3]s, ptr addrspace(3) %%p; store %[1]s %[4]s, ptr addrspace(3) %%q
		fence syncscope("workgroup") release; call void @llvm.amdgcn.s.barrier(); fence syncscope("workgroup") acquire
		%%t = load %[1]s, ptr addrspace(3) %%p; %%u = load %[1]s, ptr addrspace(3) %%q; %[5]s = sub %[1]s %%t, %%u`, t, elements, first, second, result)
	return p
}

// chasing loads a pointer from one far row of LDS, and through it a second row. Both addresses
// must take in their rows' offsets before the accesses can pair.
func chasing() pattern {
	const words, far = 8, 4100
	var stores, loads strings.Builder
	for i := range 2 * words {
		from, offset := "%p", far+8+8*i
		if i >= words {
			from = "%q"
		}
		fmt.Fprintf(&stores, "%%s%d = getelementptr i8, ptr addrspace(3) %%own, i32 %d; store volatile i32 %%%c, ptr addrspace(3) %%s%[1]d;", i, offset, "xyz"[i%3])
		fmt.Fprintf(&loads, "%%l%d = getelementptr i8, ptr addrspace(3) %s, i32 %d; %%v%[1]d = load i32, ptr addrspace(3) %%l%[1]d;", i, from, offset)
		fmt.Fprintf(&loads, "%%t%d = add i32 %%t%d, %%v%[2]d;", i+1, i)
	}
	body := fmt.Sprintf(`%%own = getelementptr [35 x i32], ptr addrspace(3) @lds, i32 %%id; %%slot = getelementptr i8, ptr addrspace(3) %%own, i32 %d
		store ptr addrspace(3) %%own, ptr addrspace(3) %%slot; %s
		fence syncscope("workgroup") release; call void @llvm.amdgcn.s.barrier(); fence syncscope("workgroup") acquire
		%%lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 0, i32 %%id); %%p = getelementptr [35 x i32], ptr addrspace(3) @lds, i32 %%lane
		%%link = getelementptr i8, ptr addrspace(3) %%p, i32 %[1]d; %%q = load ptr addrspace(3), ptr addrspace(3) %%link
		%%t0 = add i32 0, 0; %[3]s %%n = add i32 %%t%d, 0`, far, &stores, &loads, 2*words)
	return pattern{op: "ds_load_2addr_b32", shows: "ds_load_2addr_b32", body: body, narrow: func(x, y, z uint32) uint32 { return 6*x + 5*y + 5*z }}
}

// looping halves %x for as long as the condition on the half %n holds, or fails.
func looping(op, condition, branch string) pattern {
	return pattern{
		op: op, shows: op, body: "br label %entry; entry:; br label %loop; loop:; %t = phi i32 [%x, %entry], [%n, %loop];" +
			"%n = lshr i32 %t, 1; %p = icmp " + condition + "; br i1 %p, " + branch + "; done:",
		narrow: func(x, _, _ uint32) uint32 {
			for x >>= 1; x > 1000; {
				x >>= 1
			}
			return x
		},
	}
}

func scalarFloat(op, name string, meaning func(f, g float32) float32) pattern {
	const unit, fraction = 0x3f800000, 0x7fffff
	body := "%p = and i32 %x, 8388607; %q = or i32 %p, 1065353216; %f = bitcast i32 %q to float; %u = " + name + " float %f, 0.75; %n = bitcast float %u to i32"
	return pattern{op: op, shows: op, targets: []string{"gfx1200"}, body: body, narrow: func(x, _, _ uint32) uint32 {
		return math.Float32bits(meaning(math.Float32frombits(x&fraction|unit), 0.75))
	}}
}

var patterns = []pattern{
	clamps("v_add_f32_e64", "%t = fadd float %f, %g; %m = call float @llvm.maxnum.f32(float %t, float 0.0); MIN", func(f, g float32) float32 { return f + g }),
	clamps("v_max_f32_e64", "%t = call float @llvm.maxnum.f32(float %f, float %g); %m = call float @llvm.maxnum.f32(float %t, float 0.0); MIN",
		func(f, g float32) float32 { return max(f, g) }),
	clamps("v_mul_f32_e64", "%t = fmul float %f, %g; %u = call float @llvm.amdgcn.fmed3.f32(float %t, float 0.0, float 1.0)",
		func(f, g float32) float32 { return f * g }),
	throughLDS("ds_load_2addr_b32", "i32", 65),
	throughLDS("ds_store_2addr_b32", "i32", 255),
	throughLDS("ds_load_2addr_stride64_b32", "i32", 512),
	throughLDS("ds_store_2addr_stride64_b32", "i32", 256),
	throughLDS("ds_load_2addr_b64", "i64", 65),
	throughLDS("ds_store_2addr_b64", "i64", 255),
	throughLDS("ds_load_2addr_stride64_b64", "i64", 512),
	throughLDS("ds_store_2addr_stride64_b64", "i64", 256),
	throughLDS("ds_load_b32", "i32", 257),
	chasing(),
	looping(`v_cmpx_\w+`, "ugt i32 %n, 1000", "label %loop, label %done"),
	looping(`v_cmpx_\w+`, "ult i32 %n, 1001", "label %done, label %loop"),
	scalarFloat("s_add_f32", "fadd", func(f, g float32) float32 { return f + g }),
	scalarFloat("s_(sub|add)_f32", "fsub", func(f, g float32) float32 { return f - g }),
	scalarFloat("s_mul_f32", "fmul", func(f, g float32) float32 { return f * g }),

	word("v_mad_u32_u24", "%p = lshr i32 %x, 8; %q = lshr i32 %y, 9; %t = mul i32 %p, %q; %n = add i32 %z, %t",
		func(x, y, z uint32) uint32 { return (x>>8)*(y>>9) + z }),
	word("v_mad_i32_i24", "%p = ashr i32 %x, 8; %q = ashr i32 %y, 9; %t = mul i32 %p, %q; %n = add i32 %z, %t",
		func(x, y, z uint32) uint32 { return uint32((int32(x)>>8)*(int32(y)>>9)) + z }),
	word("v_lshl_add_u32", "%t = shl i32 %x, 7; %n = add i32 %t, %z", func(x, _, z uint32) uint32 { return x<<7 + z }),
	word("v_lshl_add_u32", "%n = mul i32 %x, 17", func(x, _, _ uint32) uint32 { return x * 17 }),
	word("v_add3_u32", "%t = add i32 %x, %y; %n = add i32 %t, %z", func(x, y, z uint32) uint32 { return x + y + z }),
	word("v_xad_u32", "%t = xor i32 %x, %y; %n = add i32 %t, %z", func(x, y, z uint32) uint32 { return (x ^ y) + z }),
	word("v_add_lshl_u32", "%t = add i32 %x, %y; %n = shl i32 %t, 5", func(x, y, _ uint32) uint32 { return (x + y) << 5 }),
	word("v_lshl_or_b32", "%t = shl i32 %x, 7; %n = or i32 %z, %t", func(x, _, z uint32) uint32 { return x<<7 | z }),
	word("v_and_or_b32", "%t = and i32 %x, %y; %n = or i32 %t, %z", func(x, y, z uint32) uint32 { return x&y | z }),
	word("v_or3_b32", "%t = or i32 %x, %y; %n = or i32 %t, %z", func(x, y, z uint32) uint32 { return x | y | z }),
	word("v_bfi_b32", "%t = xor i32 %x, -1; %n = or i32 %t, %z", func(x, _, z uint32) uint32 { return ^x | z }),
	word("v_bfi_b32", "%t = xor i32 %x, -1; %n = and i32 %z, %t", func(x, _, z uint32) uint32 { return z &^ x }),
	word("v_bfi_b32", "%t = xor i32 %x, %y; %u = and i32 %z, %t; %n = xor i32 %y, %u", func(x, y, z uint32) uint32 { return x&z | y&^z }),
	word("v_xor3_b32", "%t = xor i32 %x, %y; %n = xor i32 %t, %z", func(x, y, z uint32) uint32 { return x ^ y ^ z }),
	word("v_xnor_b32", "%t = xor i32 %x, -1; %n = xor i32 %t, %z", func(x, _, z uint32) uint32 { return ^x ^ z }),
	word("v_xnor_b32", "%t = xor i32 %x, %y; %n = xor i32 %t, -1", func(x, y, _ uint32) uint32 { return ^(x ^ y) }),
	word("v_bfe_u32", "%t = lshr i32 %x, 5; %n = and i32 %t, 1023", func(x, _, _ uint32) uint32 { return x >> 5 & 1023 }),
	word("v_bfe_i32", "%t = shl i32 %x, 5; %n = ashr i32 %t, 20", func(x, _, _ uint32) uint32 { return uint32(int32(x<<5) >> 20) }),
	word("v_cvt_f32_ubyte2", "%t = lshr i32 %x, 16; %u = and i32 %t, 255; %f = uitofp i32 %u to float; %n = bitcast float %f to i32",
		func(x, _, _ uint32) uint32 { return math.Float32bits(float32(x >> 16 & 255)) }),

	nested("v_min3_u32", "umin", "umin", func(x, y, z uint32) uint32 { return min(x, y, z) }),
	nested("v_max3_u32", "umax", "umax", func(x, y, z uint32) uint32 { return max(x, y, z) }),
	nested("v_maxmin_u32", "umin", "umax", func(x, y, z uint32) uint32 { return min(max(x, y), z) }),
	nested("v_minmax_u32", "umax", "umin", func(x, y, z uint32) uint32 { return max(min(x, y), z) }),
	nested("v_min3_i32", "smin", "smin", func(x, y, z uint32) uint32 { return uint32(min(int32(x), int32(y), int32(z))) }),
	nested("v_max3_i32", "smax", "smax", func(x, y, z uint32) uint32 { return uint32(max(int32(x), int32(y), int32(z))) }),
	nested("v_maxmin_i32", "smin", "smax", func(x, y, z uint32) uint32 { return uint32(min(max(int32(x), int32(y)), int32(z))) }),
	nested("v_minmax_i32", "smax", "smin", func(x, y, z uint32) uint32 { return uint32(max(min(int32(x), int32(y)), int32(z))) }),
	floats("v_min3_f32", "minnum", func(x, y, z float32) float32 { return min(x, y, z) }),
	floats("v_max3_f32", "maxnum", func(x, y, z float32) float32 { return max(x, y, z) }),

	word("s_lshl3_add_u32", "%t = shl i32 %x, 3; %n = add i32 %z, %t", func(x, _, z uint32) uint32 { return x<<3 + z }),
	word("s_and_not1_b32", "%t = xor i32 %x, -1; %n = and i32 %t, %z", func(x, _, z uint32) uint32 { return z &^ x }),
	word("s_or_not1_b32", "%t = xor i32 %x, -1; %n = or i32 %t, %z", func(x, _, z uint32) uint32 { return z | ^x }),
	word("s_xnor_b32", "%t = xor i32 %x, -1; %n = xor i32 %t, %z", func(x, _, z uint32) uint32 { return ^x ^ z }),
	word("s_xnor_b32", "%t = xor i32 %x, %y; %n = xor i32 %t, -1", func(x, y, _ uint32) uint32 { return ^(x ^ y) }),
	word("s_nand_b32", "%t = and i32 %x, %y; %n = xor i32 %t, -1", func(x, y, _ uint32) uint32 { return ^(x & y) }),
	word("s_nor_b32", "%t = or i32 %x, %y; %n = xor i32 %t, -1", func(x, y, _ uint32) uint32 { return ^(x | y) }),
	word("v_perm_b32", "%l = and i32 %x, 65535; %h = shl i32 %y, 16; %n = or i32 %h, %l",
		func(x, y, _ uint32) uint32 { return x&0xffff | y<<16 }),
	{
		op: "v_mul_i32_i24", shows: `v_mul_i32_i24\w* v\d+, v\d+, v\d+`,
		body:   "%s = shl i32 %x, 8; %e = ashr i32 %s, 8; %t = shl i32 %y, 8; %f = ashr i32 %t, 8; %n = mul i32 %e, %f",
		narrow: func(x, y, _ uint32) uint32 { return uint32((int32(x<<8) >> 8) * (int32(y<<8) >> 8)) },
	},
	word("v_pk_max_i16", "%v = bitcast i32 %x to <2 x i16>; %w = call <2 x i16> @llvm.abs.v2i16(<2 x i16> %v, i1 false); %n = bitcast <2 x i16> %w to i32",
		func(x, _, _ uint32) uint32 {
			return uint32(uint16(max(int16(x), -int16(x)))) | uint32(max(int16(x>>16), -int16(x>>16)))<<16
		}),
	word("s_bitcmp0_b32", "%t = and i32 %x, 64; %p = icmp eq i32 %t, 0; %n = select i1 %p, i32 %y, i32 %z",
		func(x, y, z uint32) uint32 { return [...]uint32{y, z}[x>>6&1] }),

	{op: "s_and_not1_b64", body: "%t = xor i64 %a, -1; %r = and i64 %t, %c", wide: func(a, _, c uint64) uint64 { return c &^ a }},
	{op: "s_or_not1_b64", body: "%t = xor i64 %a, -1; %r = or i64 %t, %c", wide: func(a, _, c uint64) uint64 { return c | ^a }},
	{op: "s_xnor_b64", body: "%t = xor i64 %a, -1; %r = xor i64 %t, %c", wide: func(a, _, c uint64) uint64 { return c ^ ^a }},
	{op: "s_xnor_b64", body: "%t = xor i64 %a, %b; %r = xor i64 %t, -1", wide: func(a, b, _ uint64) uint64 { return ^(a ^ b) }},
	{op: "s_nand_b64", body: "%t = and i64 %a, %b; %r = xor i64 %t, -1", wide: func(a, b, _ uint64) uint64 { return ^(a & b) }},
	{op: "s_nor_b64", body: "%t = or i64 %a, %b; %r = xor i64 %t, -1", wide: func(a, b, _ uint64) uint64 { return ^(a | b) }},
	{
		op: "v_mad_i64_i32", body: "%e = sext i32 %x to i64; %t = shl i64 %e, 3; %r = add i64 %t, %c",
		wide: func(a, _, c uint64) uint64 { return uint64(int64(int32(a))<<3) + c },
	},
	{
		op: "v_mad_i64_i32", body: "%e = shl i64 %a, 32; %t = ashr i64 %e, 30; %r = add i64 %t, %c",
		wide: func(a, _, c uint64) uint64 { return uint64(int64(a<<32)>>30) + c },
	},
	{
		op: "v_mad_u64_u32", body: "%e = zext i32 %x to i64; %f = zext i32 %y to i64; %t = mul i64 %e, %f; %r = add i64 %t, %c",
		wide: func(a, b, c uint64) uint64 { return uint64(uint32(a))*uint64(uint32(b)) + c },
	},
}

func (p *pattern) source() string {
	if p.narrow != nil {
		return kernel(p.body+"; %r = zext i32 %n to i64", p.op[0] == 's')
	}
	return kernel(p.body, p.op[0] == 's')
}

func (p *pattern) expected(in []uint64) uint64 {
	if p.narrow != nil {
		return uint64(p.narrow(uint32(in[0]), uint32(in[1]), uint32(in[2])))
	}
	return p.wide(in[0], in[1], in[2])
}

// selected lists the machine code straight after selection.
func selected(t *testing.T, source string, disable ...string) string {
	t.Helper()
	var dump bytes.Buffer
	compile(t, source, toolchain.Options{DumpAfter: "select", Dump: &dump, Disable: disable})
	return dump.String()
}

func has(listing, op string) bool { return regexp.MustCompile(`\b` + op + `\b`).MatchString(listing) }

func TestPatterns(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, p := range slices.Concat(packedPatterns, patterns, cdna5Patterns) {
		t.Run(p.op, func(t *testing.T) {
			listing, want := selected(t, p.source()), p.op
			if p.shows != "" {
				listing, want = string(compile(t, p.source(), toolchain.Options{Targets: p.targets, Emit: toolchain.EmitAssembly})), p.shows
			}
			if !has(listing, want) {
				t.Errorf("no %s in\n%s", want, listing)
			}
			code := compile(t, p.source(), toolchain.Options{Targets: p.targets})
			for range 8 {
				inputs := make([]uint64, 3*lanes)
				for i := range inputs {
					inputs[i] = r.Uint64()
				}
				for lane, got := range run(t, code, inputs) {
					own := inputs[3*lane:]
					if p.op[0] == 's' {
						own = inputs
					}
					if want := p.expected(own); got != want {
						t.Fatalf("%#x gives %#x, not %#x", own[:3], got, want)
					}
				}
			}
		})
	}
}

func TestEveryFusionHasAPattern(t *testing.T) {
	patterns := slices.Concat(patterns, cdna5Patterns)
	unfused := make([]string, len(patterns))
	for i, p := range patterns {
		unfused[i] = selected(t, p.source(), "combine")
	}
	for _, row := range isel.Fusions() {
		outer, inner, fused := row[0].String(), row[1].String(), row[2].String()
		feeds := regexp.MustCompile(`(?s)= ` + inner + ` .*= ` + outer + ` `)
		found := false
		for i, p := range patterns {
			found = found || p.op == fused && feeds.MatchString(unfused[i])
		}
		if !found {
			t.Errorf("no pattern turns %s of %s into %s", outer, inner, fused)
		}
	}
}

// Attributes on the call of an intrinsic do not tell its memory apart from a store's.
func TestIntrinsicLoadFollowsStore(t *testing.T) {
	const body = `%p = getelementptr i64, POINTER BASE, i32 %id; store i64 %a, POINTER %p
		%t = call <2 x i32> @llvm.amdgcn.NAME.v2i32(POINTER nonnull align 8 %p); %r = bitcast <2 x i32> %t to i64`
	inputs := make([]uint64, 3*lanes)
	for i := range inputs {
		inputs[i] = math.MaxUint64 // which is the same however it is transposed
	}
	for _, load := range []struct{ target, name, pointer, base string }{
		{"gfx950", "ds.read.tr8.b64", "ptr addrspace(3)", "@lds"},
		{"gfx1201", "global.load.tr.b64", "ptr addrspace(1)", "%out"},
		{"gfx1250", "ds.load.tr8.b64", "ptr addrspace(3)", "@lds"},
	} {
		t.Run(load.name, func(t *testing.T) {
			source := kernel(strings.NewReplacer("NAME", load.name, "POINTER", load.pointer, "BASE", load.base).Replace(body), false)
			if got := run(t, compile(t, source, toolchain.Options{Targets: []string{load.target}}), inputs); !slices.Equal(got, inputs[:lanes]) {
				t.Errorf("the load gave %#x, and not what was stored", got[:4])
			}
		})
	}
}
