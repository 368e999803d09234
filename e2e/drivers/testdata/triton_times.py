"""triton_times.py SET TARGET MOST VLLM_PACKAGE times triton.compile on a set of the ML corpus.

Each row is a module's name, then the wall and CPU seconds with the plug-in, then those without.
"""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import triton
import wavec.triton
from jobs import InVLLM, is_cdna, jobs
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton_ir import extract, specialise


def clocks():
    """Return the wall time, and the CPU time of this process and of wavec."""
    stat = Path(f"/proc/{wavec._process._current().process.pid}/stat").read_text().split()
    return time.perf_counter(), time.process_time() + (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")


def timed(source, target, options, with_wavec):
    if with_wavec:
        wavec.triton.enable(strict=True)
    start = clocks()
    triton.compile(source, target=target, options=options)
    spent = [end - begin for begin, end in zip(start, clocks(), strict=True)]
    wavec.triton.disable()
    return spent


def main(set_name, arch, most, vllm):
    target = GPUTarget("hip", arch, 64 if is_cdna(arch) else 32)
    triton.runtime.cache.triton_key()  # hashes Triton's library, once in a process
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRITON_CACHE_DIR"] = scratch
        sys.path.append(scratch)
        for i, job in enumerate(itertools.islice(jobs(set_name, arch), int(most))):
            kernel = job.kernel
            if isinstance(kernel, InVLLM):
                kernel = extract(kernel, Path(vllm), Path(scratch, f"vllm{i}.py"))
            source = ASTSource(kernel, *specialise(kernel, job))
            # Each goes first for every other module, and pays for what Triton then remembers.
            times = {w: timed(source, target, job.options, w) for w in ((True, False), (False, True))[i % 2]}
            print(job.name, *(f"{seconds:.3f}" for seconds in times[True] + times[False]))


if __name__ == "__main__":
    main(*sys.argv[1:])
