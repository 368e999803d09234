"""Give Triton 3.6's tl.dot the WMMA of gfx1250.

Triton lowers that WMMA, but chooses it only in Gluon and for microscaled products. For tl.dot it writes tens of thousands of
multiply-adds. So the layouts are chosen as for gfx1201, and the one that names its WMMA is changed to name that of gfx1250.
"""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from triton._C.libtriton import ir

# The depth of one WMMA, by the type of its factors. Triton cannot lower that of integers.
DEPTHS = {"f16": 32, "bf16": 32, "f8E4M3FN": 64}


def wmma_depth(module: Any) -> int | None:
    """Return the depth of the WMMA that serves all the products of a module, if there is one."""
    products = re.findall(r"= tt\.dot .* : tensor<\d+x(\d+)x(\w+)>", str(module))
    depths = {DEPTHS[element] if element in DEPTHS and int(k) % DEPTHS[element] == 0 else None for k, element in products}
    return depths.pop() if len(depths) == 1 else None


def choose_layouts(backend: Any, options: Any) -> Callable[[Any, dict[str, Any]], Any]:
    """Return a stage in the place of `ttgir`."""

    def stage(module: Any, metadata: dict[str, Any]) -> Any:
        depth, context = wmma_depth(module), module.context
        if depth is None:
            return backend.make_ttgir(module, metadata, options)
        text = str(backend.make_ttgir(module, metadata, replace(options, arch="gfx1201"))).replace("hip:gfx1201", f"hip:{options.arch}")
        text = re.sub(r"(amd_wmma<\{version = )2([^}]*)", rf"\g<1>3\2, instrShape = [16, 16, {depth}]", text)
        with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
            print(text, file=file, flush=True)
            module = ir.parse_mlir_module(file.name, context)
        module.context = context
        return module

    return stage
