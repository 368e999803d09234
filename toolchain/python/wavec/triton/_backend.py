"""Triton's AMD back end, with its last three stages done by wavec.

It is a subclass and not a stages hook, so that the cache key and the code always come from the same compiler,
and the hook stays free for the user. Triton makes an instance for each compilation.
"""

import functools
import hashlib
import re
import tempfile
import types
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from triton import knobs
from triton._C.libtriton import ir, llvm
from triton.backends.amd.compiler import HIPBackend
from triton.compiler.compiler import AsmDict

import wavec
from wavec._process import binary
from wavec.triton import FallbackWarning

# Stands in Triton's cache for the assembly, which takes a second compilation. The flags follow it.
_ON_DEMAND = '; wavec makes asm["amdgcn"] on demand from the llir, with: '


def identity() -> str:
    """Return a digest of all that decides the code: the binary, whose version may be "(devel)", and this file."""
    return _digest(binary())


@functools.cache
def _digest(program: str) -> str:
    return hashlib.sha256(Path(program).read_bytes() + Path(__file__).read_bytes()).hexdigest()


def _without_optimiser(make_llir: Any) -> Callable[..., str]:
    """Copy Triton's function, with an `llvm` that does not optimise. Other threads and back ends keep the real one."""
    stand_in = types.SimpleNamespace(**vars(llvm) | {"optimize_module": lambda *args, **kwargs: None})
    names = make_llir.__globals__ | {"llvm": stand_in}
    return types.FunctionType(make_llir.__code__, names, None, make_llir.__defaults__, make_llir.__closure__)


_LONG_STRUCT = re.compile(r"insertvalue (\{ [^{}\n]{200,} \})")


def _name_long_types(llir: str) -> str:
    """Define each long structure once.

    Before optimisation a tile is a structure of all its elements, whose type each instruction on it spells out.
    That can make 50 MB of a text of 2, and Triton writes it to its cache and reads it back.
    """
    text = llir
    definitions: list[str] = []
    while found := _LONG_STRUCT.search(text):
        name = f"%wavec.tile{len(definitions)}"
        definitions.append(f"{name} = type {found[1]}\n")
        text = text.replace(found[1], name)
    if not definitions or any("%wavec.tile" in string for string in text.split('"')[1::2]):
        return llir
    return text.replace("\n\n", "\n\n" + "".join(definitions) + "\n", 1)  # after the target's lines


def _flags(options: Any) -> list[str]:
    """Return what Triton tells LLVM beside the IR. Denormals and waves_per_eu are attributes within it."""
    return [f"--target={options.arch}", "--fp-contract=" + ("fast" if options.enable_fp_fusion else "on")]


class Backend(HIPBackend):  # type: ignore[misc]
    strict = False

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        # What the stages gave. The next stage gets something else if the user has overridden one.
        self._llir = ""
        self._amdgcn = ""
        self._hsaco: bytes | None = None  # None if the kernel is left to LLVM

    def hash(self) -> str:
        # Strictness counts, or a fallback that another run cached would pass for wavec's code.
        return f"{super().hash()}-wavec-{identity()}-{self.strict}"

    def make_llir(self, src: Any, metadata: dict[str, Any], options: Any) -> str:
        if knobs.compilation.enable_asan:
            self._refuse(src.get_entry_func_name(), wavec.Error("TRITON_ENABLE_ASAN needs LLVM's optimiser"))
            self._llir = HIPBackend.make_llir(src, metadata, options)
            return self._llir
        ttgir = str(src)  # lowering consumes the module
        self._llir = _name_long_types(_without_optimiser(HIPBackend.make_llir)(src, metadata, options))
        self._compile(self._llir, options)
        if self._hsaco is None:
            self._llir = HIPBackend.make_llir(_parse(ttgir, src.context), metadata, options)
        return self._llir

    def make_amdgcn(self, src: str, metadata: dict[str, Any], options: Any) -> str:
        if src != self._llir:
            self._compile(src, options)
        if self._hsaco is None:
            return str(HIPBackend.make_amdgcn(src, metadata, options))
        metadata["name"] = _kernel_name(src)
        self._amdgcn = _ON_DEMAND + " ".join(_flags(options))
        if _assembly_is_watched():
            self._amdgcn = _assembly(src, self._amdgcn)
        if knobs.amd.dump_amdgcn:
            print("// -----// AMDGCN Dump //----- //", self._amdgcn, sep="\n")
        return self._amdgcn

    def make_hsaco(self, src: str, metadata: dict[str, Any], options: Any) -> bytes:
        if self._hsaco is None or src != self._amdgcn:
            return bytes(HIPBackend.make_hsaco(src, metadata, options))
        return self._hsaco

    def _compile(self, llir: str, options: Any) -> None:
        try:
            self._hsaco = wavec.compile(llir, flags=_flags(options))
        except wavec.Error as error:
            self._hsaco = None
            self._refuse(_kernel_name(llir), error)

    def _refuse(self, kernel: str, error: wavec.Error) -> None:
        if self.strict:
            raise error
        # Without its place in the IR, the reason is the same for each configuration, and is shown once.
        reason = str(error).splitlines()[0].rpartition("error: ")[2]
        _warn_once(f"wavec leaves {kernel} to LLVM: {reason}")


class StrictBackend(Backend):
    strict = True


@functools.cache  # Triton changes the warning filters, after which they forget what they have shown
def _warn_once(message: str) -> None:
    warnings.warn(message, FallbackWarning, stacklevel=1)


def _parse(ttgir: str, context: Any) -> Any:
    with tempfile.TemporaryDirectory(prefix="wavec-") as folder:
        path = Path(folder) / "kernel.ttgir"
        path.write_text(ttgir, encoding="utf-8")
        module = ir.parse_mlir_module(str(path), context)
    module.context = context
    return module


def _kernel_name(llir: str) -> str:
    (name,) = re.findall(r"define amdgpu_kernel void @(\w+)", llir)
    return str(name)


def _assembly_is_watched() -> bool:
    """Tell whether something reads the stage's result before there is an `asm` to ask."""
    hook = getattr(knobs.runtime, "add_stages_inspection_hook", None)
    return bool(hook or knobs.compilation.dump_ir or knobs.compilation.override or knobs.amd.dump_amdgcn)


def _assembly(llir: str, placeholder: str) -> str:
    return wavec.compile(llir, emit="asm", flags=placeholder.removeprefix(_ON_DEMAND).split()).decode()


class Listings(AsmDict):  # type: ignore[misc]
    """A kernel's `asm`, in which "amdgcn" is made when it is first read, also after a hit in the cache."""

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if key == "amdgcn" and value.startswith(_ON_DEMAND):
            value = self[key] = _assembly(self["llir"], value)
        return value

    def __iter__(self) -> Iterator[str]:  # having one sends dict(asm) and copy() through __getitem__
        return iter(self.keys())

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def items(self) -> Any:
        return dict(self).items()

    def values(self) -> Any:
        return dict(self).values()
