"""triton_ir.py SET TARGET OUT [VLLM_PACKAGE] writes OUT/NAME.{ll,raw.ll,json} for each module of a set.

.ll is what Triton hands to LLVM's back end, .raw.ll what it hands to `opt -O3`, and .json describes the launch.
It needs no GPU. vLLM's kernels are read from its package, which is not imported.
"""

import ast
import importlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import triton
from cdna5 import choose_layouts
from jobs import InVLLM, Job, is_cdna, jobs
from triton._C.libtriton import llvm
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental.gluon._runtime import GluonASTSource

# What vLLM's kernels take from the imports of their files.
PRELUDE = """import triton, triton.language as tl
from triton.language.extra import libdevice as tldevice
exp, log = tl.exp, tl.log
class float8_info: min, max = -240.0, 240.0
"""

# Counts that Triton's launcher would not find to be multiples of 16.
UNALIGNED = ("groups", "seed", "num_seqs", "batch", "T")


def extract(kernel: InVLLM, package: Path, path: Path) -> triton.JITFunction:
    """Load the @triton.jit functions of some files, by way of `path`, without their imports, autotuners and heuristics."""
    text = PRELUDE
    for file in kernel.files:
        for node in ast.walk(ast.parse((package / f"{file}.py").read_text())):
            if isinstance(node, ast.FunctionDef) and any("triton.jit" in ast.unparse(d) for d in node.decorator_list):
                node.decorator_list = [ast.parse("triton.jit", mode="eval").body]
                text += ast.unparse(node) + "\n"
    path.write_text(text)
    importlib.invalidate_caches()
    return getattr(importlib.import_module(path.stem), kernel.name)


def specialise(kernel: triton.JITFunction, job: Job) -> tuple[dict[str, str], dict[str, Any], dict[tuple[int], list[Any]]]:
    """Return the signature, constants and hints that Triton's launcher gives for aligned tensors under 2 GiB. Unnamed constants are 0."""
    signature, constants, hints = {}, dict(job.constants), {}
    for i, p in enumerate(kernel.params):
        if p.is_constexpr or p.name in constants:
            constants.setdefault(p.name, 0)
            signature[p.name] = "constexpr"
            continue
        t = signature[p.name] = next((t for t, names in job.types.items() if re.fullmatch(names.replace(" ", "|"), p.name)), "i32")
        if t != "fp32" and p.name not in UNALIGNED:
            hints[(i,)] = [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * t.startswith("*")
    return signature, constants, hints


def name_kernel(ir: str, metadata: dict[str, Any]) -> str:
    metadata["name"] = re.findall(r"define amdgpu_kernel void @(\w+)", ir)[0]
    return ""


def change_stages(backend: Any, stages: dict[str, Any], options: Any, *_: Any) -> None:
    """Leave out LLVM's back end, which takes most of the time."""
    stages["amdgcn"], stages["hsaco"] = name_kernel, lambda _text, _metadata: b""
    if options.arch.startswith("gfx125") and "ttir" in stages:
        stages["ttgir"] = choose_layouts(backend, options)


def write_module(kernel: triton.JITFunction, job: Job, arch: str, out: Path) -> None:
    optimise, wave = llvm.optimize_module, 64 if is_cdna(arch) else 32

    def keep_and_optimise(module: Any, *args: Any) -> None:
        (out / f"{job.name}.raw.ll").write_text(str(module))
        optimise(module, *args)

    os.environ["TRITON_HIP_USE_ASYNC_COPY"] = str(int(job.name.endswith("-async")))
    signature, constants, hints = specialise(kernel, job)
    llvm.optimize_module = keep_and_optimise
    source = (GluonASTSource if kernel.is_gluon() else ASTSource)(kernel, signature, constants, hints)
    compiled = triton.compile(source, target=GPUTarget("hip", arch, wave), options=job.options)
    llvm.optimize_module = optimise
    facts = compiled.metadata
    launch = {"kernel": facts.name, "block": facts.num_warps * wave, "lds": facts.shared, "signature": signature, "constants": constants}
    (out / f"{job.name}.ll").write_text(compiled.asm["llir"])
    (out / f"{job.name}.json").write_text(json.dumps(launch, default=str))


def main(set_name: str, arch: str, out: str, vllm: str = "") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRITON_CACHE_DIR"] = scratch
        triton.knobs.runtime.add_stages_inspection_hook = change_stages
        sys.path.append(scratch)
        for i, job in enumerate(jobs(set_name, arch)):
            kernel = extract(job.kernel, Path(vllm), Path(scratch, f"vllm{i}.py")) if isinstance(job.kernel, InVLLM) else job.kernel
            write_module(kernel, job, arch, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
