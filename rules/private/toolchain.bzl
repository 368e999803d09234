"""The toolchains: wavec itself, and the optional clang that turns sources into IR."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

WAVEC_TOOLCHAIN = Label("//rules:toolchain_type")
CLANG_TOOLCHAIN = Label("//rules:clang_toolchain_type")

# Both are optional to Bazel so that a missing one gets our message, not Bazel's.
WAVEC_TOOLCHAINS = [config_common.toolchain_type(WAVEC_TOOLCHAIN, mandatory = False)]
CLANG_GROUP = {"clang": exec_group(toolchains = [config_common.toolchain_type(CLANG_TOOLCHAIN, mandatory = False)])}

def find_wavec(toolchains):
    """Returns the FilesToRunProvider of wavec, given those of a rule or an execution group."""
    if not toolchains[WAVEC_TOOLCHAIN]:
        fail("""no wavec toolchain is registered for the execution platform. Add one:
  MODULE.bazel: wavec.prebuilt(...) or wavec.source(...), from @rules_wavec//rules:extensions.bzl
  WORKSPACE:    wavec_register_prebuilt(...) or wavec_register_source(), from @rules_wavec//rules:repositories.bzl""")
    return toolchains[WAVEC_TOOLCHAIN].wavec

def wavec_args(ctx, command):
    """Starts the arguments for run_wavec. A worker takes them all from a file."""
    return ctx.actions.args().use_param_file("@%s", use_always = True).set_param_file_format("multiline").add(command)

_WORKER = {"requires-worker-protocol": "json", "supports-workers": "1", "worker-key-mnemonic": "Wavec"}

def run_wavec(ctx, args, **kwargs):
    """Declares an action that runs a command of wavec, with no shell and no environment."""
    ctx.actions.run(
        executable = find_wavec(ctx.toolchains),
        arguments = [args],
        execution_requirements = _WORKER,
        toolchain = WAVEC_TOOLCHAIN,
        **kwargs
    )

def _wavec_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(wavec = ctx.attr.wavec[DefaultInfo].files_to_run)]

wavec_toolchain = rule(
    implementation = _wavec_toolchain_impl,
    doc = "A wavec binary, to be registered with `toolchain(toolchain_type = \"@rules_wavec//rules:toolchain_type\")`.",
    attrs = {
        "wavec": attr.label(
            doc = "The binary, for the execution platform.",
            mandatory = True,
            executable = True,
            allow_files = True,
            cfg = "exec",
        ),
    },
)

def _builtin_include(ctx):
    for header in ctx.files.builtin_headers:
        if header.basename == "opencl-c-base.h":
            return header.dirname
    fail("builtin_headers lacks opencl-c-base.h; it should hold the files under lib/clang/VERSION/include")

# How the names start of the builtin headers that serve a device. Only HIP needs the hundreds
# for other processors, and each costs a link in the sandbox.
_PORTABLE_HEADERS = ("amdgpu", "builtins", "clang_spirv", "endian", "float", "gpu", "inttypes", "iso646", "limits", "opencl", "spirv", "std", "tgmath", "varargs")

# Growing the heap in large steps, by huge pages, saves clang about a twentieth of its time under glibc.
_CLANG_ENV = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216"}

def _gpu_clang_toolchain_impl(ctx):
    def located(folders):
        return [f if f.startswith("/") else "/".join([part for part in [ctx.label.workspace_root, ctx.label.package, f] if part]) for f in folders]

    portable = [header for header in ctx.files.builtin_headers if header.basename.lstrip("_").startswith(_PORTABLE_HEADERS)]
    library_path = ":".join({library.dirname: None for library in ctx.files.libraries})
    return [platform_common.ToolchainInfo(
        builtin_include = _builtin_include(ctx),
        c_includes = located(ctx.attr.c_includes),
        clang = ctx.attr.clang[DefaultInfo].files_to_run,
        copts = ctx.attr.copts,
        cxx_includes = located(ctx.attr.cxx_includes),
        device_libs = depset(ctx.files.device_libs),
        env = _CLANG_ENV | ({"LD_LIBRARY_PATH": library_path} if library_path else {}),
        files = depset(portable + ctx.files.data + ctx.files.libraries),
        hip_headers = depset(ctx.files.builtin_headers + ctx.files.system_headers),
        hip_runtime = ctx.attr.hip_runtime[CcInfo] if ctx.attr.hip_runtime else None,
        sanitizer_runtime = ctx.file.sanitizer_runtime,
    )]

gpu_clang_toolchain = rule(
    implementation = _gpu_clang_toolchain_impl,
    doc = "A clang, to be registered with `toolchain(toolchain_type = \"@rules_wavec//rules:clang_toolchain_type\")`.",
    attrs = {
        "builtin_headers": attr.label_list(
            doc = "The files under clang's `lib/clang/VERSION/include`.",
            mandatory = True,
            allow_files = True,
            cfg = "exec",
        ),
        "c_includes": attr.string_list(doc = "The folders of the C library's headers, for HIP: absolute, or relative to the package."),
        "clang": attr.label(
            doc = "The binary, for the execution platform.",
            mandatory = True,
            executable = True,
            allow_files = True,
            cfg = "exec",
        ),
        "copts": attr.string_list(doc = "Flags for every source."),
        "cxx_includes": attr.string_list(doc = "Likewise those of the C++ library's."),
        "data": attr.label_list(doc = "What clang needs to run, such as its shared libraries.", allow_files = True, cfg = "exec"),
        "device_libs": attr.label_list(
            doc = "ROCm's `ocml.bc`, `ockl.bc`, `opencl.bc` and `hip.bc`, linked on demand into AMDGPU code made from sources.",
            allow_files = [".bc"],
        ),
        "hip_runtime": attr.label(doc = "A `cc_library` of HIP's headers and runtime. `hip_library` needs it.", providers = [CcInfo]),
        "libraries": attr.label_list(doc = "Shared libraries that clang finds by `LD_LIBRARY_PATH`.", allow_files = True, cfg = "exec"),
        "sanitizer_runtime": attr.label(doc = "ROCm's `asanrtl.bc`, beside `device_libs`, for sanitizing a `hip_library`.", allow_single_file = [".bc"]),
        "system_headers": attr.label_list(doc = "The files in the relative `c_includes` and `cxx_includes`.", allow_files = True),
    },
)
