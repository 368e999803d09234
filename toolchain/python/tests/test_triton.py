"""Triton's kernels through wavec, run on the emulator."""

import json
import pickle
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
import triton
import triton.language as tl
from triton._C.libtriton import llvm
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.language.extra import libdevice

import wavec
import wavec.triton
from wavec.triton._backend import _name_long_types

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def enabled():
    wavec.triton.enable()
    yield
    wavec.triton.disable()


@triton.jit
def matmul(a, b, c, K: tl.constexpr):
    i, k = tl.arange(0, 32), tl.arange(0, 16)
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, K, 16):
        left = tl.load(a + i[:, None] * K + (start + k)[None, :])
        total += tl.dot(left, tl.load(b + (start + k)[:, None] * 32 + i[None, :]))
    tl.store(c + i[:, None] * 32 + i[None, :], total)


@triton.jit
def multiply_add(x, y, z):
    i = tl.arange(0, 64)
    tl.store(z + i, tl.load(x + i) * tl.load(y + i) + tl.load(z + i))


@triton.jit
def arctangent(x):
    i = tl.program_id(1) * 64 + tl.arange(0, 64)
    tl.store(x + i, libdevice.atan(tl.load(x + i)))


def build(kernel, arch="gfx1100", types=None, constants=None, **options):
    signature = dict.fromkeys(kernel.arg_names, "*fp32") | (types or {})
    target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
    return triton.compile(ASTSource(kernel, signature, constants), target=target, options=options)


def launch(k, *args, grid=1):
    block = k.metadata.num_warps * k.metadata.target.warp_size
    wavec.run(k.asm["hsaco"], k.name, [*args, None, None], grid=grid, block=block, dynamic_lds=k.metadata.shared)


def is_llvms(k):
    return b"Linker: " in k.asm["hsaco"]


def inspect(k):
    report = subprocess.check_output([sys.executable, "-m", "wavec", "inspect", "--json", "-"], input=k.asm["hsaco"])
    return json.loads(report)["objects"][0]["kernels"][0]


@pytest.mark.parametrize("arch", ["gfx908", "gfx942", "gfx1100", "gfx1201", "gfx1250"])
def test_matmul_has_numpys_result_and_llvms_interface(arch):
    def make():
        return build(matmul, arch, {"a": "*fp16", "b": "*fp16", "K": "constexpr"}, {"K": 64})

    ours = make()
    a, b = np.random.default_rng(1).integers(-4, 5, (2, 32 * 64)).astype(np.float16)
    c = np.zeros((32, 32), np.float32)
    launch(ours, a, b, c)
    np.testing.assert_array_equal(c, a.reshape(32, 64).astype(float) @ b.reshape(64, 32))

    wavec.triton.disable()
    theirs = make()
    assert is_llvms(theirs) and not is_llvms(ours)
    assert ours.metadata._replace(hash="") == theirs.metadata._replace(hash="")
    assert list(ours.asm) == list(theirs.asm)
    for field in "name", "wave_size", "max_workgroup_size", "lds_bytes":
        assert inspect(ours)[field] == inspect(theirs)[field]
    assert [(a["offset"], a["size"]) for a in inspect(ours)["args"]] == [
        (a["offset"], a["size"]) for a in inspect(theirs)["args"]
    ]


def test_external_library():
    x = np.linspace(-4, 4, 128, dtype=np.float32)
    want = np.arctan(x)
    launch(build(arctangent, "gfx1201"), x, grid=(1, 2))
    np.testing.assert_allclose(x, want, rtol=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "z", "options", "want"),
    [
        (1 + 2**-12, 1 + 2**-12, -1 - 2**-11, {"enable_fp_fusion": True}, 2**-24),
        (1 + 2**-12, 1 + 2**-12, -1 - 2**-11, {"enable_fp_fusion": False}, 0),
        (2**-100, 2**-30, 0, {"allow_flush_denorm": False}, 2**-130),
        (2**-100, 2**-30, 0, {"allow_flush_denorm": True}, 0),
    ],
)
def test_arithmetic_options(x, y, z, options, want):
    x, y, z = (np.full(64, value, np.float32) for value in (x, y, z))
    launch(build(multiply_add, **options), x, y, z)
    assert (z == want).all()


@triton.jit
def wide(x):
    i = tl.arange(0, 64 * 128)
    row = tl.load(x + i)
    tl.store(x + i, row / tl.sum(row))


def test_waves_per_eu_bounds_the_registers():
    free, bounded = (inspect(build(wide, "gfx942", num_warps=1, waves_per_eu=n)) for n in (0, 8))
    assert bounded["vgprs"] + bounded["agprs"] <= 64 < free["vgprs"] + free["agprs"]


@triton.jit
def powers(x, n):
    i = tl.arange(0, 32 * 64)
    row, total = tl.load(x + i), tl.full((32 * 64,), 1, tl.int32)
    for _ in range(n):
        row, total = row * 2, total + i
    tl.store(x + i, row + total)


def test_long_types_are_spelled_once():
    k = build(powers, types={"n": "i32"}, num_warps=1)
    for element in "float", "i32":
        assert k.asm["llir"].count("{ " + ", ".join([element] * 64) + " }") == 1
    x = np.ones(32 * 64, np.float32)
    launch(k, x, np.int32(3))
    np.testing.assert_array_equal(x, 8 + 1 + 3 * np.arange(x.size))
    assembly = llvm.translate_to_asm(k.asm["llir"], "amdgcn-amd-amdhsa", "gfx1100", "", [], True, False)
    assert "powers:" in assembly  # LLVM takes the text too


def test_a_string_that_spells_a_type_stays():
    tile = "{ " + ", ".join(["float"] * 64) + " }"
    llir = f'target triple = "amdgcn"\n\n@s = constant c"{tile}"\n  %1 = insertvalue {tile} undef, float %0, 0\n'
    assert _name_long_types(llir) == llir


def test_listings_are_made_on_demand_also_from_the_cache():
    fresh, cached = build(multiply_add), build(multiply_add)
    assert "s_endpgm" not in open(fresh.metadata_group["multiply_add.amdgcn"]).read()  # noqa: PTH123, SIM115
    listings = [fresh.asm["amdgcn"], dict(cached.asm)["amdgcn"], build(multiply_add).asm.get("amdgcn")]
    listings.append(dict(pickle.loads(pickle.dumps(build(multiply_add).asm)).items())["amdgcn"])
    assert set(listings) == {listings[0]} and "fmac_f32" in listings[0]
    assert wavec.compile(cached.asm["llir"], "gfx1100", flags=["--fp-contract=fast"]) == cached.asm["hsaco"]


def test_line_information():
    k = build(multiply_add)
    assert b".debug_line" in k.asm["hsaco"]
    with pytest.raises(wavec.Error, match=rf"test_triton\.py:{multiply_add.fn.__code__.co_firstlineno + 3}\b"):
        launch(k, *(np.zeros(1, np.float32) for _ in range(3)))


def test_cache_key_follows_the_compiler(tmp_path, monkeypatch):
    hashes = [build(multiply_add).hash]
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\nexec "{wavec._process.binary()}" "$@"\n')
    other.chmod(0o755)
    monkeypatch.setenv("WAVEC", str(other))
    hashes.append(build(multiply_add).hash)
    wavec.triton.disable()
    assert len({*hashes, build(multiply_add).hash}) == 3


def test_refusal_falls_back_to_llvms_own_code_with_one_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        ours = [build(arctangent, "gfx1010", num_warps=n) for n in (1, 2)]
    assert [w.category for w in caught] == [wavec.triton.FallbackWarning]
    assert re.match("wavec leaves arctangent to LLVM: .*gfx1010", str(caught[0].message))

    wavec.triton.enable(strict=True)
    with pytest.raises(wavec.Error, match="gfx1010"):
        build(arctangent, "gfx1010", num_warps=1)
    wavec.triton.disable()
    theirs = build(arctangent, "gfx1010", num_warps=1)
    for stage in "llir", "amdgcn", "hsaco":
        assert ours[0].asm[stage] == theirs.asm[stage]


@pytest.mark.parametrize("stage", ["llir", "amdgcn"])
def test_the_users_hook_can_still_change_a_stage(stage, monkeypatch):
    def hook(backend, stages, *rest):
        inner = stages[stage]
        old, new = ("fadd", "fsub") if stage == "llir" else ("v_add_f32", "v_sub_f32")
        stages[stage] = lambda *args: inner(*args).replace(old, new)

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    x, y, z = (np.full(64, value, np.float32) for value in (2, 3, 1))
    launch(build(multiply_add, enable_fp_fusion=False), x, y, z)
    assert (abs(z) == 5).all()


def test_untested_version_says_so(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.7.0")
    with pytest.warns(UserWarning, match=r"not with this 3\.7\.0"):
        wavec.triton.enable()


def test_runs_a_script(tmp_path):
    (tmp_path / "beside.py").write_text("from triton.backends import backends")
    script = tmp_path / "script.py"
    script.write_text("import beside, sys\nprint(__name__, sys.argv[1:], beside.backends['amd'].compiler.strict)")
    printed = subprocess.check_output([sys.executable, "-m", "wavec.triton", "--strict", script, "-m", "x"], text=True)
    assert printed == "__main__ ['-m', 'x'] True\n"
