"""gemm.py TARGET LIBAMDHIP64 multiplies matrices with a Triton kernel, through HIP's module calls."""

import ctypes
import sys

import numpy as np
import triton
import triton.language as tl
import wavec.triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

M, N, K, TILE = 128, 192, 160, 64


@triton.jit
def gemm(a, b, c, n, k, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, k, 32):
        inner = start + tl.arange(0, 32)
        total += tl.dot(tl.load(a + rows * k + inner[None, :]), tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows * n + columns, total)


def main(arch, library):
    hip = ctypes.CDLL(library)

    def call(name, *args):
        status = getattr(hip, name)(*args)
        assert status == 0, f"{name}: error {status}"

    def create(name, *args):
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *args)
        return handle

    def upload(array):
        buffer = create("hipMalloc", ctypes.c_size_t(array.nbytes))
        call("hipMemcpyHtoD", buffer, array.ctypes, ctypes.c_size_t(array.nbytes))
        return buffer

    wavec.triton.enable(strict=True)
    target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "n": "i32", "k": "i32", "tile": "constexpr"}
    kernel = triton.compile(ASTSource(gemm, signature, {"tile": TILE}), target=target)
    assert b"Linker: " not in kernel.asm["hsaco"], "LLVM has made the code"
    assert "v_mfma" in kernel.asm["amdgcn"] or "v_wmma" in kernel.asm["amdgcn"]

    random = np.random.default_rng(1)
    a, b = (random.integers(-8, 8, shape).astype(np.float16) for shape in ((M, K), (K, N)))  # so that the sums are exact
    c = np.zeros((M, N), np.float32)
    scratch = [ctypes.c_void_p(), ctypes.c_void_p()]  # Triton adds two pointers
    args = [upload(a), upload(b), upload(c), ctypes.c_int(N), ctypes.c_int(K), *scratch]
    function = create("hipModuleGetFunction", create("hipModuleLoadData", kernel.asm["hsaco"]), kernel.name.encode())
    grid, block = (M // TILE, N // TILE, 1), (target.warp_size * kernel.metadata.num_warps, 1, 1)
    pointers = (ctypes.c_void_p * len(args))(*map(ctypes.addressof, args))
    call("hipModuleLaunchKernel", function, *grid, *block, kernel.metadata.shared, None, pointers, None)
    call("hipMemcpyDtoH", c.ctypes, args[2], ctypes.c_size_t(c.nbytes))
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    print("ok")


main(*sys.argv[1:])
