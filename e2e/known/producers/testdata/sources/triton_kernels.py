# Compiles Triton kernels for AMD targets, with no GPU: triton_kernels.py OUT [--small]
import sys
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

@triton.jit
def vadd(x, y, o, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    m = i < n
    tl.store(o + i, tl.load(x + i, mask=m) + tl.load(y + i, mask=m), mask=m)

@triton.jit
def softmax(o, x, stride, n, B: tl.constexpr):
    r = tl.program_id(0)
    c = tl.arange(0, B)
    v = tl.load(x + r * stride + c, mask=c < n, other=-float("inf"))
    e = tl.exp(v - tl.max(v, 0))
    tl.store(o + r * stride + c, e / tl.sum(e, 0), mask=c < n)

@triton.jit
def matmul(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    acc = tl.zeros((BM, BN), tl.float32)
    for k0 in range(0, K, BK):
        x = tl.load(a + m[:, None] * K + (k0 + k)[None, :], mask=(k0 + k)[None, :] < K, other=0.0)
        y = tl.load(b + (k0 + k)[:, None] * N + n[None, :], mask=(k0 + k)[:, None] < K, other=0.0)
        acc += tl.dot(x, y)
    tl.store(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty), mask=(m[:, None] < M) & (n[None, :] < N))

@triton.jit
def atomic(x, o, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    v = tl.load(x + i, mask=i < n, other=0.0)
    tl.atomic_add(o, tl.sum(tl.cumsum(tl.sqrt(v), 0), 0))

def mm(t: str) -> dict[str, str]: return dict(a=t, b=t, c=t, M="i32", N="i32", K="i32")

OUT, SMALL = sys.argv[1], "--small" in sys.argv
T = dict(BM=32, BN=32, BK=16) if SMALL else dict(BM=128, BN=128, BK=32)
JOBS = [("vadd", vadd, dict(x="*fp32", y="*fp32", o="*fp32", n="i32"), dict(B=1024)),
        ("softmax", softmax, dict(o="*fp32", x="*fp32", stride="i32", n="i32"), dict(B=1024)),
        ("matmul", matmul, mm("*fp16"), T), ("matmulbf16", matmul, mm("*bf16"), T),
        ("atomic", atomic, dict(x="*fp32", o="*fp32", n="i32"), dict(B=256))]

def wanted(name: str, mode: str, arch: str) -> bool:
    if SMALL:
        return mode == "jit" and arch in (("gfx942",) if name in ("vadd", "atomic") else ("gfx942", "gfx1100", "gfx1200"))
    return arch in ("gfx942", "gfx1100") or mode == "jit" and name not in ("vadd", "atomic")

for arch, wave in [("gfx942", 64), ("gfx1100", 32), ("gfx90a", 64), ("gfx1030", 32), ("gfx1200", 32)]:
    for name, fn, sig, const in JOBS:
        # "jit" adds the hints that Triton's launcher gives for aligned tensors under 2 GiB.
        for mode in filter(lambda mode: wanted(name, mode, arch), ("aot", "jit")):
            attrs = {(i,): [["tt.divisibility", 16]] + ([["tt.pointer_range", 32]] if t[0] == "*" else [])
                     for i, t in enumerate(sig.values()) if mode == "jit"}
            source = ASTSource(fn, {**sig, **{c: "constexpr" for c in const}}, const, attrs)
            k = triton.compile(source, target=GPUTarget("hip", arch, wave))
            with open(f"{OUT}/triton.{name}.{mode}.{arch}.ll", "w") as out:
                out.write(f"; dynamic LDS {k.metadata.shared}, tile {const.get('BM', 0)}\n{k.asm['llir']}")
