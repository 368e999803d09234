"""A kernel for gfx1250 in Gluon, the only part of Triton 3.6 that reaches its asynchronous and tensor loads."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd.gfx1250 import async_copy, tdm, wmma


@gluon.jit
def fetch(
    matrix: gl.tensor, rows: gl.tensor, K: gl.tensor, top: gl.tensor, left: gl.tensor, tile: gl.shared_memory_descriptor, TENSOR: gl.constexpr
) -> None:
    """Start to copy a tile into LDS."""
    if TENSOR:
        tdm.async_load(tdm.make_tensor_descriptor(matrix, (rows, K), (K, 1), tile.shape, tile.layout), [top, left], tile)
    else:
        LAYOUT: gl.constexpr = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0])
        row = top + gl.arange(0, tile.shape[0], gl.SliceLayout(1, LAYOUT))
        column = gl.multiple_of(left, 16) + gl.arange(0, tile.shape[1], gl.SliceLayout(0, LAYOUT))
        async_copy.global_to_shared(tile, matrix + row[:, None] * K + column[None, :])
        async_copy.commit_group()


@gluon.jit
def gemm(
    a: gl.tensor,
    b: gl.tensor,
    c: gl.tensor,
    M: gl.tensor,
    N: gl.tensor,
    K: gl.tensor,
    BM: gl.constexpr,
    BN: gl.constexpr,
    BK: gl.constexpr,
    NT: gl.constexpr,
    TENSOR: gl.constexpr,
) -> None:
    """C = A @ B.T on four waves, which fetch the next tiles while they multiply. The sizes are multiples of the tiles'."""
    gl.static_assert(NT)
    SUMS: gl.constexpr = gl.amd.AMDWMMALayout(3, True, [2, 2], [16, 16, 32])
    top, left = gl.program_id(0) // (N // BN) * BM, gl.program_id(0) % (N // BN) * BN
    xs = gl.allocate_shared_memory(a.dtype.element_ty, [2, BM, BK], gl.PaddedSharedLayout.with_identity_for([[BK, 8]], [BM, BK], [1, 0]))
    ys = gl.allocate_shared_memory(b.dtype.element_ty, [2, BN, BK], gl.PaddedSharedLayout.with_identity_for([[BK, 8]], [BN, BK], [1, 0]))
    fetch(a, M, K, top, gl.to_tensor(0), xs.index(0), TENSOR)
    fetch(b, N, K, left, gl.to_tensor(0), ys.index(0), TENSOR)
    acc = gl.zeros((BM, BN), gl.float32, SUMS)
    for step in range(K // BK):
        wait(TENSOR)
        ahead = gl.minimum((step + 1) * BK, K - BK)
        fetch(a, M, K, top, ahead, xs.index((step + 1) % 2), TENSOR)
        fetch(b, N, K, left, ahead, ys.index((step + 1) % 2), TENSOR)
        x = xs.index(step % 2).load(gl.DotOperandLayout(0, SUMS, 8))
        y = ys.index(step % 2).permute([1, 0]).load(gl.DotOperandLayout(1, SUMS, 8))
        acc = wmma(x, y, acc)
    wait(TENSOR)
    m, n = top + gl.arange(0, BM, gl.SliceLayout(1, SUMS)), left + gl.arange(0, BN, gl.SliceLayout(0, SUMS))
    gl.store(c + m[:, None] * N + n[None, :], acc.to(c.dtype.element_ty))


@gluon.jit
def wait(TENSOR: gl.constexpr) -> None:
    """Wait until all waves' tiles are there."""
    if TENSOR:
        tdm.async_wait(0)
    else:
        async_copy.wait_group(0)
    gl.thread_barrier()
