"""Runs clang: for the device only as a front end, and on the host side of HIP in full."""

load(":providers.bzl", "SettingInfo")
load(":targets.bzl", "SPIRV_TARGETS", "file_suffix")
load(":toolchain.bzl", "CLANG_TOOLCHAIN")

CLANG_ATTRS = {
    "copts": attr.string_list(doc = "Flags for clang, for this rule's sources alone."),
    "defines": attr.string_list(doc = "Macros, as `NAME` or `NAME=VALUE`, for these sources and those that depend on them."),
    "hdrs": attr.label_list(doc = "Headers, for these sources and those that depend on them.", allow_files = True),
    "includes": attr.string_list(doc = "Folders, relative to the package, in which these sources and their dependents find headers."),
    "_sanitize": attr.label(default = "//rules:sanitize"),
}

# Nothing of the machine that runs clang may reach the output.
_HERMETIC_FLAGS = [
    "--no-default-config",
    "-no-canonical-prefixes",
    "-nostdinc",
    "-ffile-compilation-dir=.",
    "-Werror=date-time",
]

# -O2 decides what the front end emits, such as types for alias analysis. Line tables place the emulator's reports.
_DEVICE_MODES = {"dbg": ["-O0", "-g"], "fastbuild": ["-O2", "-gline-tables-only"], "opt": ["-O2", "-DNDEBUG"]}
_HOST_MODES = {"dbg": ["-g"], "fastbuild": [], "opt": ["-O2", "-DNDEBUG"]}

_RUNTIME_WRAPPER = "__clang_hip_runtime_wrapper.h"

_FREESTANDING_FLAGS = ["-ffreestanding", "-fno-exceptions", "-fconvergent-functions", "-fvisibility=hidden"]

def find_clang(ctx, why):
    """Returns the clang toolchain, or fails with a sentence that starts with why."""
    if not ctx.exec_groups["clang"].toolchains[CLANG_TOOLCHAIN]:
        fail("""%s, and no clang toolchain is registered. Add one:
  MODULE.bazel: wavec.sdk(...), wavec.local_sdk(...) or wavec.clang(...), from @rules_wavec//rules:extensions.bzl
  WORKSPACE:    wavec_register_sdk(...), wavec_register_local_sdk(...) or wavec_register_clang(...), from @rules_wavec//rules:repositories.bzl
  from labels:  gpu_clang_toolchain, from @rules_wavec//rules:defs.bzl""" % why)
    return ctx.exec_groups["clang"].toolchains[CLANG_TOOLCHAIN]

def _join(*parts):
    return "/".join([part for part in parts if part not in ["", "."]]) or "."

def include_folders(ctx, relative):
    """Returns a folder of this repository, in the source tree and among the generated files."""
    return [_join(root, ctx.label.workspace_root, relative) for root in ["", ctx.bin_dir.path]]

def own_includes(ctx):
    """Returns the folders of the attribute includes."""
    return [folder for include in ctx.attr.includes for folder in include_folders(ctx, _join(ctx.label.package, include))]

def headers_of(cc):
    """Returns what clang needs of a CcInfo, in the fields that a GpuLibraryInfo has for it."""
    context = cc.compilation_context
    return struct(
        defines = context.defines,
        headers = context.headers,
        includes = depset(transitive = [context.includes, context.system_includes, context.external_includes], order = "topological"),
        quote_includes = context.quote_includes,
    )

def merge_headers(parts):
    """Joins values with the fields that headers_of returns. An earlier one's folders are searched first."""
    return struct(**{
        field: depset(transitive = [getattr(part, field, depset()) for part in parts], order = order)
        for field, order in [("defines", "default"), ("headers", "default"), ("includes", "topological"), ("quote_includes", "default")]
    })

def hip_flags(ctx, src, rdc):
    """Returns the flags that both sides of a HIP source get."""
    return [
        "-xhip",
        "--target=x86_64-unknown-linux-gnu",  # the host, whose type sizes the device shares
        "-fgpu-rdc" if rdc else "-fno-gpu-rdc",
        "-cuid=%s/%s" % (ctx.label.name, src.short_path),  # by default a hash of the absolute path
        "-nogpuinc",
        "-nogpulib",
    ]

def device_flags(src, target, hip):
    """Returns the flags that choose a source's language and the target.

    Args:
      src: The source.
      target: An AMDGPU or SPIR-V target.
      hip: What hip_flags returns if it is HIP, and otherwise None.

    Returns:
      The flags, with those that keep the names of a kernel's arguments.
    """
    if target in SPIRV_TARGETS and src.extension != "cl":
        fail("%s is %s, which compiles only for AMDGPU targets, not for %s" % (src.short_path, "HIP" if hip else "C or C++", target))
    if hip:
        return hip + ["--offload-arch=" + target, "--cuda-device-only", "--no-gpu-bundle-output", "-fhip-kernel-arg-name"]
    machine = ["--target=" + target] if target in SPIRV_TARGETS else ["--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib"]
    if src.extension == "cl":
        return ["-xcl", "-cl-kernel-arg-info"] + machine
    return (["-xc"] if src.extension == "c" else ["-xc++", "-fno-rtti"]) + machine + _FREESTANDING_FLAGS + ["-fno-discard-value-names"]

def stem_of(ctx, src, side):
    """Returns how the names start of the files that are made from a source for a target, or for another side."""
    return "_%s.ir/%s/%s" % (ctx.label.name, file_suffix(side), src.short_path.replace("../", "external/"))

def _declare(ctx, src, side, suffix):
    return ctx.actions.declare_file(stem_of(ctx, src, side) + suffix)

def _overlay_root(path, kind):
    return json.encode({"external-contents": path, "name": path, "type": kind}) + ","

def _overlay_file(file):
    return _overlay_root(file.path, "directory-remap" if file.is_directory else "file")

def _overlay(ctx, folders, files):
    """Returns a virtual file system that shows clang the declared files and no others, with or without a sandbox.

    It is YAML in a parameter file, which takes no action of its own, and is not spelled out until clang runs.
    """
    args = ctx.actions.args().use_param_file("-ivfsoverlay%s", use_always = True).set_param_file_format("multiline")
    args.add('{"version": 0, "redirecting-with": "redirect-only", "use-external-names": false, "roots": [')
    args.add_all([_overlay_root(folder, "directory-remap") for folder in folders])
    return args.add_all(files, map_each = _overlay_file, expand_directories = False).add("]}")

def _run(ctx, clang, arguments, inputs, output, **kwargs):
    ctx.actions.run(
        executable = clang.clang,
        arguments = arguments + [ctx.actions.args().add("-o", output)],
        inputs = depset(transitive = [inputs, clang.files]),
        outputs = [output],
        env = clang.env,
        exec_group = "clang",
        toolchain = CLANG_TOOLCHAIN,
        **kwargs
    )
    return output

def _compile(ctx, clang, src, side, suffix, flags, headers, extra_inputs = [], **kwargs):
    is_hip = "-xhip" in flags
    system = [clang.builtin_include]
    if is_hip and clang.hip_runtime:
        headers = merge_headers([headers, headers_of(clang.hip_runtime)])
        system = clang.cxx_includes + system + clang.c_includes
        flags = flags + ["-include", _RUNTIME_WRAPPER]
    declared = depset([src] + extra_inputs, transitive = [headers.headers])

    args = ctx.actions.args().add_all(flags + _HERMETIC_FLAGS)
    args.add_all(include_folders(ctx, "") + headers.quote_includes.to_list(), before_each = "-iquote", uniquify = True)

    # These give the C++ library's <complex>, <new> and others their device side, so they come first. They need the wrapper's macros.
    if is_hip and _RUNTIME_WRAPPER in str(flags + clang.copts + ctx.attr.copts):
        args.add("-isystem", clang.builtin_include + "/cuda_wrappers")
    args.add_all(headers.includes, before_each = "-isystem").add_all(system, before_each = "-isystem")
    args.add_all(headers.defines, format_each = "-D%s")
    args.add_all(clang.copts + ctx.attr.copts + ["-c", src])
    inputs = depset(transitive = [declared] + ([clang.hip_headers] if is_hip else []))
    return _run(ctx, clang, [_overlay(ctx, system, declared), args], inputs, _declare(ctx, src, side, suffix), **kwargs)

# What each flag does to the controls of the device libraries, as in clang's driver.
_FAST = {"correctly_rounded_sqrt32": 0, "finite_only_opt": 1, "unsafe_math_opt": 1}
_PRECISE = {control: 1 - value for control, value in _FAST.items()}
_MATH_FLAGS = {
    "-Ofast": _FAST,
    "-cl-fast-relaxed-math": _FAST,
    "-cl-finite-math-only": {"finite_only_opt": 1},
    "-cl-fp32-correctly-rounded-divide-sqrt": {"correctly_rounded_sqrt32": 1},
    "-cl-unsafe-math-optimizations": {"unsafe_math_opt": 1},
    "-ffast-math": _FAST,
    "-ffinite-math-only": {"finite_only_opt": 1},
    "-fhip-fp32-correctly-rounded-divide-sqrt": {"correctly_rounded_sqrt32": 1},
    "-fno-fast-math": _PRECISE,
    "-fno-finite-math-only": {"finite_only_opt": 0},
    "-fno-hip-fp32-correctly-rounded-divide-sqrt": {"correctly_rounded_sqrt32": 0},
    "-fno-unsafe-math-optimizations": {"unsafe_math_opt": 0},
    "-funsafe-math-optimizations": {"unsafe_math_opt": 1},
}

def _relaxed_libraries(ctx, clang, src, target):
    """Returns the math libraries and their controls, if copts relax the arithmetic.

    clang links those into the source, as a copy of its own, so that the program's other sources stay precise.
    """
    controls = dict(_PRECISE)
    for flag in clang.copts + ctx.attr.copts:
        controls.update(_MATH_FLAGS.get(flag, {}))
    if controls == _PRECISE or target in SPIRV_TARGETS:
        return []
    text = _declare(ctx, src, target, ".files/controls.ll")
    ctx.actions.write(text, "".join(["@__oclc_%s = linkonce_odr hidden addrspace(4) constant i8 %d\n" % item for item in controls.items()]))
    args = ctx.actions.args().add_all(["--no-default-config", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-c", text])
    bitcode = _run(ctx, clang, [args], depset([text]), _declare(ctx, src, target, ".files/controls.bc"), mnemonic = "GpuMathControls")
    return [lib for name in ["opencl.bc", "ocml.bc"] for lib in clang.device_libs.to_list() if lib.basename == name] + [bitcode]

def compile_device(ctx, clang, src, target, flags, headers):
    """Declares the action that turns a source into bitcode.

    Args:
      ctx: The context of a rule with CLANG_ATTRS.
      clang: The toolchain.
      src: The source.
      target: What it is for.
      flags: What device_flags returns, and any more.
      headers: What merge_headers returns.

    Returns:
      The bitcode.
    """
    flags = flags + _DEVICE_MODES[ctx.var["COMPILATION_MODE"]] + ["-emit-llvm"]
    if ctx.var["COMPILATION_MODE"] == "opt" and ctx.attr._sanitize[SettingInfo].value != "none":
        flags.append("-gline-tables-only")
    if "clang_optimises" not in ctx.features:
        flags += ["-Xclang", "-disable-llvm-passes"]
    libraries = _relaxed_libraries(ctx, clang, src, target)
    for library in libraries:
        flags += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]
    message = "Compiling %s to IR for %s" % (src.short_path, target)
    return _compile(ctx, clang, src, target, ".bc", flags, headers, libraries, mnemonic = "GpuClang", progress_message = message)

def compile_host(ctx, clang, src, flags, headers):
    """Declares the action that compiles the host side of a HIP source, which is the same for any targets, and returns the object."""
    flags = flags + ["--cuda-host-only", "-fPIC"] + _HOST_MODES[ctx.var["COMPILATION_MODE"]]
    message = "Compiling %s for the host" % src.short_path
    return _compile(ctx, clang, src, "host", ".o", flags, headers, mnemonic = "GpuClangHost", progress_message = message)
