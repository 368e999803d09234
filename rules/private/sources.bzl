"""Turns srcs and deps into a GpuLibraryInfo for one target, by clang where a source is not IR."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load(":clang.bzl", "CLANG_ATTRS", "compile_device", "device_flags", "find_clang", "headers_of", "hip_flags", "merge_headers", "own_includes")
load(":providers.bzl", "GpuLibraryInfo")
load(":targets.bzl", "SPIRV_TARGETS")

SOURCE_ATTRS = CLANG_ATTRS | {
    "srcs": attr.label_list(
        doc = "LLVM IR (`.ll`, `.bc`) and, with a clang toolchain, OpenCL C (`.cl`), the device side of HIP (`.hip`), " +
              "and freestanding C and C++ (`.c`, `.cc`, `.cpp`).",
        allow_files = [".ll", ".bc", ".cl", ".hip", ".c", ".cc", ".cpp"],
    ),
}

# What deps may be. Of a cc_library only the headers count.
LIBRARY_PROVIDERS = [[GpuLibraryInfo], [CcInfo]]

# These rules keep only the device side of HIP, so the front end warns of main() and of each <<<>>>,
# which is a call of __hipPushCallConfiguration. Only a condition on an argument is checked there, so it gets one more.
_LOST = "is host code, which this rule drops; use hip_binary or hip_library"
_WARN_OF_HOST_CODE = [
    '-Dmain(...)=_Pragma("message \\"main() %s\\"") main(__VA_ARGS__)' % _LOST,
    "-D__hipPushCallConfiguration(...)=__hipPushCallConfiguration(__VA_ARGS__, int launches = 1) " +
    '__attribute__((diagnose_if(launches, "this launch %s", "warning")))' % _LOST,
    "-Wno-error=user-defined-warnings",
]

def needs_clang(src):
    return src.extension not in ["ll", "bc"]

def clang_for(ctx, src):
    return find_clang(ctx, src.short_path + " is not LLVM IR")

def _compile(ctx, src, target, headers):
    hip = hip_flags(ctx, src, rdc = True) + _WARN_OF_HOST_CODE if src.extension == "hip" else None
    return compile_device(ctx, clang_for(ctx, src), src, target, device_flags(src, target, hip), headers)

def collect(ctx, target, deps, on_demand = False):
    """Returns the GpuLibraryInfo of a rule with SOURCE_ATTRS.

    Args:
      ctx: The rule's context.
      target: The target to compile sources for. If empty, they are left out.
      deps: The rule's dependencies, as built for that target.
      on_demand: Whether the rule's own IR only supplies what is otherwise undefined.

    Returns:
      The provider, which covers the dependencies too.
    """
    infos = [dep[GpuLibraryInfo] for dep in deps if GpuLibraryInfo in dep]
    own = struct(defines = depset(ctx.attr.defines), headers = depset(ctx.files.hdrs), includes = depset(own_includes(ctx), order = "topological"))
    headers = merge_headers([own] + infos + [headers_of(dep[CcInfo]) for dep in deps if CcInfo in dep])

    ir = [src for src in ctx.files.srcs if not needs_clang(src)]
    sources = [src for src in ctx.files.srcs if needs_clang(src)]
    device_libs = []
    if sources and target:
        ir += [_compile(ctx, src, target, headers) for src in sources]
        if target not in SPIRV_TARGETS:
            device_libs = [clang_for(ctx, sources[0]).device_libs]

    # As for a linker, a library comes before those it depends on: the first weak or on-demand definition wins.
    return GpuLibraryInfo(
        defines = headers.defines,
        headers = headers.headers,
        includes = headers.includes,
        ir = depset([] if on_demand else ir, transitive = [info.ir for info in infos], order = "topological"),
        on_demand = depset(
            ir if on_demand else [],
            transitive = [info.on_demand for info in infos] + device_libs,
            order = "topological",
        ),
        quote_includes = headers.quote_includes,
    )
