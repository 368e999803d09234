"""Triton kernels of the kinds that ML libraries ship, written for this corpus. Matrices are row-major."""

import triton
import triton.language as tl


@triton.jit
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    NT: tl.constexpr,
) -> None:
    """C = A @ B, or A @ B.T if NT. K is a multiple of BK. Tiles are walked in bands of four rows."""
    tile, down, across = tl.program_id(0), tl.cdiv(M, BM), tl.cdiv(N, BN)
    top = tile // (4 * across) * 4
    height = tl.minimum(down - top, 4)
    inside = tile % (4 * across)
    tl.assume(top >= 0)
    tl.assume(height > 0)
    tl.assume(inside >= 0)
    tl.assume(K > 0)
    tl.assume(N > 0)
    m = (top + inside % height) * BM + tl.arange(0, BM)
    n = inside // height * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    pa = a + (m % M)[:, None] * K + k[None, :]
    pb = b + (n % N)[None, :] * K + k[:, None] if NT else b + k[:, None] * N + (n % N)[None, :]
    acc = tl.zeros((BM, BN), tl.int32 if c.dtype.element_ty.is_int() else tl.float32)
    for _ in range(0, K, BK):
        acc = tl.dot(tl.load(pa), tl.load(pb), acc, out_dtype=acc.dtype)
        pa += BK
        pb += BK if NT else BK * N
    tl.store(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty), (m[:, None] < M) & (n[None, :] < N))


@triton.jit
def gemm_splitk(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    SPLIT: tl.constexpr,
) -> None:
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for k0 in range(tl.program_id(2) * BK, K, BK * SPLIT):
        k = k0 + tl.arange(0, BK)
        x = tl.load(a + m[:, None] * K + k[None, :], (m[:, None] < M) & (k[None, :] < K), 0.0)
        y = tl.load(b + n[None, :] * K + k[:, None], (n[None, :] < N) & (k[:, None] < K), 0.0)
        acc = tl.dot(x, y, acc)
    tl.atomic_add(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty), (m[:, None] < M) & (n[None, :] < N), sem="relaxed")


@triton.jit
def gemm_mx(
    a: tl.tensor,
    b: tl.tensor,
    sa: tl.tensor,
    sb: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    FORMAT: tl.constexpr,
) -> None:
    """Microscaled product: an e8m0 scale for each 32 elements."""
    PACK: tl.constexpr = 2 if FORMAT == "e2m1" else 1
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for k0 in range(0, K, BK):
        k, s = k0 // PACK + tl.arange(0, BK // PACK), k0 // 32 + tl.arange(0, BK // 32)
        row = tl.multiple_of(K // PACK, 16)
        x, y = tl.load(a + m[:, None] * row + k[None, :]), tl.load(b + n[None, :] * row + k[:, None])
        xs, ys = tl.load(sa + m[:, None] * (K // 32) + s[None, :]), tl.load(sb + n[:, None] * (K // 32) + s[None, :])
        acc = tl.dot_scaled(x, xs, FORMAT, y, ys, FORMAT, acc)
    tl.store(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty))


@triton.jit
def gemm_grouped(table: tl.tensor, groups: tl.tensor, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr) -> None:
    """Persistent. Each row of the table is three addresses and M, N, K."""
    tile, first = tl.program_id(0), 0
    for g in range(groups):
        row = table + 6 * g
        M, N, K = tl.load(row + 3).to(tl.int32), tl.load(row + 4).to(tl.int32), tl.load(row + 5).to(tl.int32)
        count = M // BM * (N // BN)
        while tile < first + count:
            m = (tile - first) // (N // BN) * BM + tl.arange(0, BM)
            n = (tile - first) % (N // BN) * BN + tl.arange(0, BN)
            k = tl.arange(0, BK)
            pa = tl.load(row).to(tl.pointer_type(tl.float16)) + m[:, None] * K + k[None, :]
            pb = tl.load(row + 1).to(tl.pointer_type(tl.float16)) + k[:, None] * N + n[None, :]
            acc = tl.zeros((BM, BN), tl.float32)
            for _ in range(0, K, BK):
                acc = tl.dot(tl.load(tl.multiple_of(pa, [16, 16])), tl.load(tl.multiple_of(pb, [16, 16])), acc)
                pa += BK
                pb += BK * N
            tl.store(tl.load(row + 2).to(tl.pointer_type(tl.float16)) + m[:, None] * N + n[None, :], acc.to(tl.float16))
            tile += tl.num_programs(0)
        first += count


@triton.jit
def attend(
    acc: tl.tensor,
    total: tl.tensor,
    peak: tl.tensor,
    x: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    m: tl.tensor,
    start: tl.tensor,
    stop: tl.tensor,
    scale: tl.tensor,
    D: tl.constexpr,
    BN: tl.constexpr,
    MASK: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    d = tl.arange(0, D)
    for n0 in range(start, stop, BN):
        n = tl.multiple_of(n0, BN) + tl.arange(0, BN)
        s = tl.dot(x, tl.load(k + n[None, :] * D + d[:, None])) * scale
        if MASK:
            s = tl.where(m[:, None] >= n[None, :], s, -1e6)
        higher = tl.maximum(peak, tl.max(s, 1))
        p, fade = tl.exp2(s - higher[:, None]), tl.exp2(peak - higher)
        total, peak = total * fade + tl.sum(p, 1), higher
        acc = tl.dot(p.to(x.dtype), tl.load(v + n[:, None] * D + d[None, :]), acc * fade[:, None])
    return acc, total, peak


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    lse: tl.tensor,
    scale: tl.tensor,
    S: tl.tensor,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    """Flash attention, forward. Tensors are [heads, S, D]; the scale includes log2(e)."""
    head, top = tl.program_id(1) * S, tl.program_id(0) * BM
    m, d = top + tl.arange(0, BM), tl.arange(0, D)
    at = (head + m)[:, None] * D + d[None, :]
    x, k, v = tl.load(q + at), k + head * D, v + head * D
    acc, total, peak = tl.zeros((BM, D), tl.float32), tl.zeros((BM,), tl.float32), tl.full((BM,), -1e30, tl.float32)
    acc, total, peak = attend(acc, total, peak, x, k, v, m, 0, top if CAUSAL else S, scale, D, BN, False)
    if CAUSAL:
        acc, total, peak = attend(acc, total, peak, x, k, v, m, top, top + BM, scale, D, BN, True)
    tl.store(lse + head + m, peak + tl.log2(total))
    tl.store(o + at, (acc / total[:, None]).to(o.dtype.element_ty))


@triton.jit
def attention_dkdv(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    do: tl.tensor,
    lse: tl.tensor,
    delta: tl.tensor,
    dk: tl.tensor,
    dv: tl.tensor,
    scale: tl.tensor,
    S: tl.tensor,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    head, d = tl.program_id(1) * S, tl.arange(0, D)
    at = (head + tl.program_id(0) * BN + tl.arange(0, BN))[:, None] * D + d[None, :]
    keys, values = tl.load(k + at), tl.load(v + at)
    gk, gv = tl.zeros((BN, D), tl.float32), tl.zeros((BN, D), tl.float32)
    for m0 in range(0, S, BM):
        m = head + m0 + tl.arange(0, BM)
        x, g = tl.load(q + m[None, :] * D + d[:, None]), tl.load(do + m[:, None] * D + d[None, :])
        p = tl.exp2(tl.dot(keys, x) * scale - tl.load(lse + m)[None, :])
        gv = tl.dot(p.to(g.dtype), g, gv)
        ds = p * (tl.dot(values, tl.trans(g)) - tl.load(delta + m)[None, :])
        gk = tl.dot(ds.to(x.dtype), tl.trans(x), gk)
    tl.store(dk + at, (gk * scale * 0.6931472).to(dk.dtype.element_ty))
    tl.store(dv + at, gv.to(dv.dtype.element_ty))


@triton.jit
def rmsnorm(x: tl.tensor, w: tl.tensor, y: tl.tensor, N: tl.tensor, B: tl.constexpr) -> None:
    i = tl.arange(0, B)
    v = tl.load(x + tl.program_id(0) * N + i, i < N, 0.0).to(tl.float32)
    v *= tl.rsqrt(tl.sum(v * v) / N + 1e-6) * tl.load(w + i, i < N).to(tl.float32)
    tl.store(y + tl.program_id(0) * N + i, v.to(y.dtype.element_ty), i < N)


@triton.jit
def swiglu_dropout(g: tl.tensor, u: tl.tensor, y: tl.tensor, N: tl.tensor, seed: tl.tensor, B: tl.constexpr) -> None:
    i = tl.program_id(0) * B + tl.arange(0, B)
    v = tl.load(g + i, i < N).to(tl.float32)
    v *= tl.sigmoid(v) * tl.load(u + i, i < N).to(tl.float32)
    tl.store(y + i, tl.where(tl.rand(seed, i) > 0.1, v / 0.9, 0.0).to(y.dtype.element_ty), i < N)


@triton.jit
def cross_entropy(x: tl.tensor, label: tl.tensor, loss: tl.tensor, N: tl.tensor, B: tl.constexpr) -> None:
    x += tl.program_id(0) * N
    peak, total = -1e30, 0.0
    for i0 in range(0, N, B):
        i = i0 + tl.arange(0, B)
        v = tl.load(x + i, i < N, -1e30).to(tl.float32)
        higher = tl.maximum(peak, tl.max(v))
        total, peak = total * tl.exp(peak - higher) + tl.sum(tl.exp(v - higher)), higher
    tl.store(loss + tl.program_id(0), peak + tl.log(total) - tl.load(x + tl.load(label + tl.program_id(0))).to(tl.float32))


@triton.jit
def cast(x: tl.tensor, y: tl.tensor, scale: tl.tensor, B: tl.constexpr) -> None:
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(y + i, (tl.load(x + i).to(tl.float32) * scale * 16384).to(y.dtype.element_ty))
