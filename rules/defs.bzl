"""The rules of wavec. docs/bazel-rules.md is their reference."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//rules/private:compile.bzl", _gpu_code_object = "gpu_code_object", _spirv_module = "spirv_module")
load("//rules/private:embed.bzl", _gpu_embed = "gpu_embed")
load("//rules/private:hip.bzl", _hip_library = "hip_library", _hip_test = "hip_test")
load("//rules/private:kernel_test.bzl", _gpu_kernel_test = "gpu_kernel_test")
load("//rules/private:library.bzl", _gpu_library = "gpu_library")
load("//rules/private:providers.bzl", _GpuCodeObjectInfo = "GpuCodeObjectInfo", _GpuLibraryInfo = "GpuLibraryInfo")
load("//rules/private:toolchain.bzl", _gpu_clang_toolchain = "gpu_clang_toolchain", _wavec_toolchain = "wavec_toolchain")

gpu_library = _gpu_library
gpu_code_object = _gpu_code_object
spirv_module = _spirv_module
hip_library = _hip_library
wavec_toolchain = _wavec_toolchain
gpu_clang_toolchain = _gpu_clang_toolchain
GpuLibraryInfo = _GpuLibraryInfo
GpuCodeObjectInfo = _GpuCodeObjectInfo

def gpu_embed(name, src, symbol = None, target = None, **kwargs):
    """Puts device code into a host program, as a cc_library and as NAME.bin.

    Args:
      name: The cc_library's.
      src: A gpu_code_object, a spirv_module or a file.
      symbol: The array's name.
      target: The one code object to embed instead of the bundle.
      **kwargs: Attributes that all rules have.
    """
    _gpu_embed(
        name = name + ".files",
        src = src,
        symbol = symbol,
        target = target,
        binary = name + ".bin",
        header = name + ".h",
        source = name + ".embed.cc",
        **kwargs
    )
    cc_library(name = name, srcs = [name + ".embed.cc"], hdrs = [name + ".h"], linkstatic = True, **kwargs)

def gpu_kernel_test(name, size = "small", **kwargs):
    """Runs a kernel on the emulator and checks its buffers.

    Args:
      name: The test's.
      size: As for any test.
      **kwargs: See the reference.
    """
    if "args" in kwargs:
        fail("%s: a kernel's arguments go in 'arguments', not 'args'" % name)
    _gpu_kernel_test(name = name, size = size, command_file = name + ".args", args = ["@$(rootpath :%s.args)" % name], **kwargs)

_COMMON_ATTRS = ["compatible_with", "exec_compatible_with", "exec_properties", "features", "restricted_to", "target_compatible_with", "testonly"]
_HIP_ATTRS = ["copts", "defines", "deps", "includes", "rdc", "srcs", "targets", "wavec_opts"]
_LINK_ATTRS = ["additional_linker_inputs", "dynamic_deps", "linkopts", "linkstatic", "malloc", "stamp"]

def _take(kwargs, names):
    return {name: kwargs.pop(name) for name in names if name in kwargs}

def _inner(kwargs):
    """Returns the attributes of a target that only serves the one with these."""
    common = {name: kwargs[name] for name in _COMMON_ATTRS if name in kwargs}
    return common | {"tags": depset(kwargs.get("tags", []) + ["manual"]).to_list(), "visibility": ["//visibility:private"]}

def hip_binary(name, **kwargs):
    """A program in HIP, in which the `rdc` code of its sources and of all its dependencies is linked.

    It takes `srcs`, `deps`, `copts`, `defines`, `includes`, `rdc`, `targets` and `wavec_opts` as `hip_library` does,
    and the other attributes of `cc_binary`. Your C++ toolchain links it.

    Args:
      name: The program's.
      **kwargs: Those attributes.
    """
    _hip_library(name = name + ".hip_library", device_link = True, **(_take(kwargs, _HIP_ATTRS) | _inner(kwargs)))
    cc_binary(name = name, deps = [name + ".hip_library"], **kwargs)

def hip_test(name, **kwargs):
    """Builds a hip_binary, NAME.bin, and runs it as a test.

    Args:
      name: The test's.
      **kwargs: See the reference.
    """
    hip_binary(name = name + ".bin", **(_take(kwargs, _HIP_ATTRS + _LINK_ATTRS) | _inner(kwargs) | {"testonly": True}))
    _hip_test(name = name, library = name + ".bin.hip_library", program = name + ".bin", **kwargs)
