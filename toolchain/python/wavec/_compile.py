"""wavec compile, from Python."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from wavec._process import Error, call

Module: TypeAlias = str | bytes | os.PathLike[str]


def compile(
    ir: Module | Sequence[Module],
    target: str | Sequence[str] | None = None,
    *,
    emit: Literal["binary", "asm", "llvm", "object"] = "binary",
    libs: Sequence[Module] = (),
    device_libs: str | os.PathLike[str] | None = None,
    flags: Sequence[str] = (),
) -> bytes:
    """Link and compile LLVM IR, and return the output. Raise Error if wavec refuses.

    ir: a module or several. A str is IR text, bytes are text or bitcode, and a Path is a file.
    target: a target ID such as "gfx1100", or "spirv64". Several give an offload bundle. By default the IR's own.
    emit: a loadable code object, assembly, the IR as the back end receives it, or a relocatable object.
    libs: modules that supply only what the others lack.
    device_libs: the folder of ROCm's device libraries.
    flags: more flags of `wavec compile`, such as "--fp-contract=fast" or "-O0".
    """
    if isinstance(flags, str):
        raise TypeError(f"flags is a list of strings, such as {flags.split()!r}")
    arguments = ["compile", f"--emit={emit}", *flags]
    if target is not None:
        arguments.append("--target=" + (target if isinstance(target, str) else ",".join(target)))
    if device_libs is not None:
        arguments.append(f"--rocm-device-libs={Path(device_libs).absolute()}")
    with tempfile.TemporaryDirectory(prefix="wavec-") as name:
        folder = Path(name).absolute()
        arguments += [str(path) for path in _as_files(ir, folder, "ir")]
        arguments += [f"--lib={path}" for path in _as_files(libs, folder, "lib")]
        try:
            call([*arguments, "-o", str(folder / "output")])
        except Error as error:
            raise Error(str(error).replace(f"{folder}{os.sep}", ""), error.status) from None
        return (folder / "output").read_bytes()


def _as_files(modules: Module | Sequence[Module], folder: Path, stem: str) -> list[Path]:
    paths = []
    for i, module in enumerate([modules] if isinstance(modules, str | bytes | os.PathLike) else modules):
        if isinstance(module, os.PathLike):
            paths.append(Path(module).absolute())
        else:
            paths.append(folder / f"{stem}{i or ''}")
            paths[-1].write_bytes(module.encode() if isinstance(module, str) else module)
    return paths
