"""Compile LLVM IR into AMDGPU code objects or SPIR-V, and run kernels on an emulator.

The work is done by the program wavec: the one that $WAVEC names, or else the wheel's own.
`wavec.triton` puts it under Triton.
"""

from wavec._compile import compile
from wavec._process import Error
from wavec._run import run

__all__ = ["Error", "compile", "run"]
