"""wavec run, from Python. NumPy is imported only here, and only when it is called."""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from wavec._process import Error, binary

if TYPE_CHECKING:
    import numpy.typing

Array: TypeAlias = "numpy.typing.NDArray[Any]"
Argument: TypeAlias = "Array | numpy.generic | str | None"


def run(
    code: bytes | os.PathLike[str],
    kernel: str,
    args: Sequence[Argument] = (),
    *,
    grid: int | Sequence[int] = 1,
    block: int | Sequence[int],
    dynamic_lds: int = 0,
    flags: Sequence[str] = (),
) -> str:
    """Run a kernel on the emulator, update its arrays in place, and return what it printed.

    Raise Error if it faults; the arrays are then unchanged.

    code: a code object or a bundle, or the Path of one.
    args: a NumPy array for each buffer, a NumPy scalar such as np.int32(3) for each value, and None for a null
        pointer. A str is a SPEC of `wavec run`, such as "f32[64]" for an OpenCL local pointer.
    grid, block: the number of workgroups and the size of each, in up to three dimensions.
    dynamic_lds: bytes of LDS to add after the kernel's own.
    flags: more flags of `wavec run`, such as "--target=gfx942" or "--races=ignore".
    """
    import numpy as np

    buffers = {i: arg for i, arg in enumerate(args) if isinstance(arg, np.ndarray) and arg.ndim > 0}
    _check_buffers(buffers)
    with tempfile.TemporaryDirectory(prefix="wavec-") as name:
        folder = Path(name)
        if isinstance(code, bytes):
            (folder / "code").write_bytes(code)
            code = folder / "code"
        command = [binary(), "run", str(Path(code).absolute()), f"--kernel={kernel}", f"--dynamic-lds={dynamic_lds}"]
        command += [f"--grid={_sizes(grid)}", f"--block={_sizes(block)}", *flags]
        command += [f"--arg={_spec(i, arg, folder / f'{i}.npy')}" for i, arg in enumerate(args)]
        command += [f"--save={i}={folder / f'{i}.out.npy'}" for i in buffers]
        # A process of its own, so that an interrupt ends a kernel that does not end.
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise Error((done.stdout + done.stderr).replace(f"{folder}{os.sep}", "").rstrip(), done.returncode)
        for i, array in buffers.items():
            if array.flags.writeable:
                _bytes_of(array)[:] = np.load(folder / f"{i}.out.npy")
        return done.stdout


def _sizes(sizes: int | Sequence[int]) -> str:
    return ",".join(map(str, sizes)) if isinstance(sizes, Sequence) else str(sizes)


def _bytes_of(array: Array) -> Array:
    """View an array as bytes, in which form the emulator takes any dtype."""
    import numpy as np

    return np.asarray(array).reshape(-1).view(np.uint8)


def _check_buffers(buffers: dict[int, Array]) -> None:
    """Refuse what the kernel would see otherwise than the caller does."""
    import numpy as np

    for i, array in buffers.items():
        if not array.flags.c_contiguous or not array.dtype.isnative or array.dtype.hasobject:
            raise ValueError(f"argument {i} must be a C-contiguous array of numbers in this machine's byte order")
    for (i, a), (j, b) in itertools.combinations(buffers.items(), 2):
        if np.may_share_memory(a, b) and (a.flags.writeable or b.flags.writeable):
            raise ValueError(f"arguments {i} and {j} overlap, but each gets a buffer of its own: pass a copy")


def _spec(index: int, arg: Argument, path: Path) -> str:
    import numpy as np

    if arg is None:
        return "u64=0"
    if isinstance(arg, str):
        return arg
    if not isinstance(arg, np.ndarray | np.generic):
        raise TypeError(f"argument {index} is a {type(arg).__name__}, of no fixed size: use np.int32(x) or the like")
    if arg.ndim == 0:
        return "u8=" + ",".join(map(str, arg.tobytes()))
    np.save(path, _bytes_of(np.asarray(arg)))
    return f"@{path}"
