"""wavec.compile, wavec.run and the process behind them."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wavec
from wavec import _process

AXPY = """
define amdgpu_kernel void @axpy(float %a, ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %px = getelementptr float, ptr addrspace(1) %x, i32 %i
  %py = getelementptr float, ptr addrspace(1) %y, i32 %i
  %vx = load float, ptr addrspace(1) %px
  %vy = load float, ptr addrspace(1) %py
  %product = fmul float %a, %vx
  %sum = fadd float %product, %vy
  store float %sum, ptr addrspace(1) %py
  ret void
}"""


def named(i):
    return f"define amdgpu_kernel void @kernel_{i}_() {{\n  ret void\n}}"


def compiles_its_own(i):
    return f"kernel_{i}_".encode() in wavec.compile(named(i), "gfx1100")


@pytest.fixture(scope="module")
def axpy():
    return wavec.compile(AXPY, "gfx942")


def test_run_updates_arrays_in_place(axpy):
    x, y = np.arange(6, dtype=np.float32).reshape(2, 3), np.ones((2, 3), np.float32)
    x.flags.writeable = False
    assert wavec.run(axpy, "axpy", [np.float32(2), x, y], block=6) == ""
    np.testing.assert_array_equal(y, 2 * x + 1)


def test_fault_leaves_the_arrays_alone(axpy):
    x, y = np.ones(4, np.float32), np.ones(4, np.float32)
    with pytest.raises(wavec.Error, match="axpy") as caught:
        wavec.run(axpy, "axpy", [np.float32(2), x, y], block=(64, 1))
    assert caught.value.status == 1
    assert (y == 1).all()


def test_run_refuses_what_the_kernel_would_misread(axpy):
    a, x = np.float32(2), np.ones(8, np.float32)
    for args, message in [
        ([2.0, x, x.copy()], "argument 0 is a float"),
        ([a, x[::2], x.copy()], "argument 1 must be a C-contiguous"),
        ([a, x.astype(">f4"), x], "byte order"),
        ([a, x, x[4:]], "arguments 1 and 2 overlap"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            wavec.run(axpy, "axpy", args, block=4)


def test_every_form_of_input_gives_the_commands_bytes(tmp_path, monkeypatch, axpy):
    monkeypatch.chdir(tmp_path)  # after the worker has started somewhere else
    path = tmp_path / "é k.ll"
    path.write_text(AXPY)
    command = [sys.executable, "-m", "wavec", "compile", "--target=gfx942", path, "-o", "-"]
    assert subprocess.check_output(command) == axpy
    for ir in AXPY.encode(), path.relative_to(tmp_path), [AXPY]:
        assert wavec.compile(ir, "gfx942") == axpy


def test_paths_in_flags_follow_the_working_folder(tmp_path, monkeypatch):
    for name in "first", "second":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        (tmp_path / name / "more.ll").write_text(named(name))
        assert f"kernel_{name}_".encode() in wavec.compile(AXPY, "gfx942", flags=["more.ll"])


def test_options_reach_the_compiler():
    assert b"v_fma" not in wavec.compile(AXPY, "gfx942", emit="asm")
    assert b"v_fma" in wavec.compile(AXPY, "gfx942", emit="asm", flags=["--fp-contract=fast"])
    assert wavec.compile(AXPY, ["gfx942", "gfx1100"]).startswith(b"__CLANG_OFFLOAD_BUNDLE__")
    caller = "declare void @f()\ndefine amdgpu_kernel void @k() {\n  call void @f()\n  ret void\n}"
    assert wavec.compile(caller, "gfx942", libs=["define void @f() {\n  ret void\n}"]).startswith(b"\x7fELF")


def test_errors_say_where_and_whose_fault():
    with pytest.raises(wavec.Error, match=r"^ir:8:\d+: error: .*%nothing") as caught:
        wavec.compile(AXPY.replace("%a, %vx", "%a, %nothing"), "gfx942")
    assert caught.value.status == 1
    with pytest.raises(wavec.Error, match="gfx1") as caught:
        wavec.compile(AXPY, "gfx1")
    assert caught.value.status == 2


def test_missing_binary(monkeypatch):
    monkeypatch.setenv("WAVEC", "no-such-program")
    with pytest.raises(wavec.Error, match="no-such-program"):
        wavec.compile(AXPY, "gfx942")


def test_threads_share_one_process():
    worker = _process._current()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(compiles_its_own, range(100)))
    assert _process._current() is worker


def test_survives_the_workers_death():
    def kill_then_compile(i):
        if i == 20:
            os.kill(_process._current().process.pid, signal.SIGKILL)
        return compiles_its_own(i)

    worker = _process._current()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(kill_then_compile, range(60)))
    assert _process._current() is not worker


def test_a_worker_that_always_dies_is_an_error(monkeypatch):
    monkeypatch.setenv("WAVEC", "false")
    with pytest.raises(wavec.Error, match="ended twice"):
        wavec.compile(AXPY, "gfx942")


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_fork_while_threads_compile():
    worker = _process._current()
    with ThreadPoolExecutor(2) as threads:
        ours = threads.map(compiles_its_own, range(100))
        with multiprocessing.get_context("fork").Pool(3) as children:
            assert all(children.map(compiles_its_own, range(100, 130)))
        assert all(ours)
    assert _process._current() is worker
