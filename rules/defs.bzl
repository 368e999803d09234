"""The rules of wavec. docs/bazel-rules.md is their reference."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//rules/private:compile.bzl", _gpu_code_object = "gpu_code_object", _spirv_module = "spirv_module")
load("//rules/private:embed.bzl", _gpu_embed = "gpu_embed")
load("//rules/private:kernel_test.bzl", _gpu_kernel_test = "gpu_kernel_test")
load("//rules/private:library.bzl", _gpu_library = "gpu_library")
load("//rules/private:providers.bzl", _GpuCodeObjectInfo = "GpuCodeObjectInfo", _GpuLibraryInfo = "GpuLibraryInfo")
load("//rules/private:toolchain.bzl", _gpu_clang_toolchain = "gpu_clang_toolchain", _wavec_toolchain = "wavec_toolchain")

gpu_library = _gpu_library
gpu_code_object = _gpu_code_object
spirv_module = _spirv_module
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
