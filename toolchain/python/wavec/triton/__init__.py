"""Have wavec compile Triton's kernels for AMD GPUs, in place of LLVM's optimiser, code generator and linker.

    import wavec.triton
    wavec.triton.enable()

Or, with no change to the program: python -m wavec.triton script.py
"""

import dataclasses
import warnings

__all__ = ["TESTED_VERSIONS", "FallbackWarning", "disable", "enable"]

TESTED_VERSIONS = ("3.6",)


class FallbackWarning(UserWarning):
    """wavec refused a kernel, and LLVM compiled it."""


def enable(*, strict: bool = False) -> None:
    """Use wavec for the kernels that Triton compiles from now on.

    A kernel that wavec refuses goes to LLVM with a FallbackWarning, or with strict raises wavec.Error.
    """
    import triton

    if ".".join(triton.__version__.split(".")[:2]) not in TESTED_VERSIONS:
        tested = ", ".join(TESTED_VERSIONS)
        warnings.warn(f"wavec is tested with Triton {tested}, and not with this {triton.__version__}", stacklevel=2)

    from wavec.triton import _backend

    _backend.identity()  # a missing binary is an error now, and not a fallback for each kernel
    triton.compiler.compiler.AsmDict = _backend.Listings
    _register(_backend.StrictBackend if strict else _backend.Backend)


def disable() -> None:
    """Go back to LLVM."""
    from triton.backends.amd.compiler import HIPBackend

    _register(HIPBackend)


def _register(compiler: type) -> None:
    from triton.backends import backends

    backends["amd"] = dataclasses.replace(backends["amd"], compiler=compiler)
