"""Turns srcs and deps into a GpuLibraryInfo for one target, by clang where a source is not IR."""

load(":providers.bzl", "GpuLibraryInfo")
load(":targets.bzl", "SPIRV_TARGETS", "file_suffix")
load(":toolchain.bzl", "CLANG_TOOLCHAIN")

_IR_EXTENSIONS = ["ll", "bc"]

SOURCE_ATTRS = {
    "copts": attr.string_list(doc = "Flags for clang, for this rule's sources alone."),
    "defines": attr.string_list(doc = "Macros, as `NAME` or `NAME=VALUE`, for these sources and those that depend on them."),
    "hdrs": attr.label_list(doc = "Headers, for these sources and those that depend on them.", allow_files = True),
    "includes": attr.string_list(doc = "Folders, relative to the package, in which these sources and their dependents find headers."),
    "srcs": attr.label_list(
        doc = "LLVM IR (`.ll`, `.bc`) and, with a clang toolchain, OpenCL C (`.cl`) and HIP (`.hip`).",
        allow_files = [".ll", ".bc", ".cl", ".hip"],
    ),
}

# Nothing of the machine that runs clang may reach the output.
_HERMETIC_FLAGS = [
    "--no-default-config",
    "-no-canonical-prefixes",
    "-nostdinc",
    "-ffile-compilation-dir=.",
    "-Werror=date-time",
]

_MODE_FLAGS = {"dbg": ["-O0", "-g"], "fastbuild": ["-O2"], "opt": ["-O2", "-DNDEBUG"]}

def needs_clang(src):
    return src.extension not in _IR_EXTENSIONS

def find_clang(ctx, src):
    """Returns the clang toolchain that src needs."""
    if not ctx.exec_groups["clang"].toolchains[CLANG_TOOLCHAIN]:
        fail("""%s is not LLVM IR, and no clang toolchain is registered. Give IR (.ll or .bc), or add one:
  MODULE.bazel: wavec.clang(urls = [...], sha256 = "..."), from @rules_wavec//rules:extensions.bzl
  WORKSPACE:    wavec_register_clang(urls = [...], sha256 = "..."), from @rules_wavec//rules:repositories.bzl
  from labels:  gpu_clang_toolchain, from @rules_wavec//rules:defs.bzl""" % src.short_path)
    return ctx.exec_groups["clang"].toolchains[CLANG_TOOLCHAIN]

def _language_flags(ctx, src, target):
    if src.extension == "cl":
        if target in SPIRV_TARGETS:
            return ["-xcl", "--target=" + target]
        return ["-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib"]
    if target in SPIRV_TARGETS:
        fail("%s is HIP, which compiles only for AMDGPU targets, not for %s" % (src.short_path, target))
    return [
        "-xhip",
        "--target=x86_64-unknown-linux-gnu",  # the host whose type sizes the device shares
        "--offload-arch=" + target,
        "--cuda-device-only",
        "--no-gpu-bundle-output",
        "-fgpu-rdc",
        "-cuid=%s/%s" % (ctx.label.name, src.short_path),  # by default a hash of the absolute path
        "-nogpuinc",
        "-nogpulib",
    ]

def _join(*parts):
    return "/".join([part for part in parts if part not in ["", "."]]) or "."

def _include_folders(ctx, relative):
    """Returns a folder of this repository, in the source tree and among the generated files."""
    return [_join(root, ctx.label.workspace_root, relative) for root in ["", ctx.bin_dir.path]]

def _write_overlay(ctx, folder, clang, files):
    """Writes a virtual file system that shows clang the declared files and no others, with or without a sandbox."""
    overlay = ctx.actions.declare_file(folder + "/overlay.json")
    roots = [("directory-remap", clang.builtin_include)] + [("directory-remap" if f.is_directory else "file", f.path) for f in files]
    ctx.actions.write(overlay, json.encode({
        "redirecting-with": "redirect-only",
        "roots": [{"external-contents": path, "name": path, "type": kind} for kind, path in roots],
        "use-external-names": False,
        "version": 0,
    }))
    return overlay

def _compile_sources(ctx, sources, target, headers, includes, defines):
    clang = find_clang(ctx, sources[0])
    folder = "_%s.ir/%s" % (ctx.label.name, file_suffix(target))
    outputs = []
    for src in sources:
        stem = "%s/%s" % (folder, src.short_path.replace("../", "external/"))
        output = ctx.actions.declare_file(stem + ".bc")
        overlay = _write_overlay(ctx, stem + ".files", clang, depset([src], transitive = [headers]).to_list())
        args = ctx.actions.args()
        args.add_all(_language_flags(ctx, src, target) + _HERMETIC_FLAGS + _MODE_FLAGS[ctx.var["COMPILATION_MODE"]])
        args.add("-ivfsoverlay", overlay)
        args.add_all(_include_folders(ctx, ""), before_each = "-iquote")
        args.add_all(includes, format_each = "-I%s")
        args.add("-isystem", clang.builtin_include)
        args.add_all(defines, format_each = "-D%s")
        args.add_all(clang.copts + ctx.attr.copts + ["-emit-llvm", "-c", src, "-o", output])
        ctx.actions.run(
            executable = clang.clang,
            arguments = [args],
            inputs = depset([src, overlay], transitive = [headers, clang.files]),
            outputs = [output],
            exec_group = "clang",
            toolchain = CLANG_TOOLCHAIN,
            mnemonic = "GpuClang",
            progress_message = "Compiling %s to IR for %s" % (src.short_path, target),
        )
        outputs.append(output)
    return outputs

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
    infos = [dep[GpuLibraryInfo] for dep in deps]
    folders = [f for include in ctx.attr.includes for f in _include_folders(ctx, _join(ctx.label.package, include))]
    headers = depset(ctx.files.hdrs, transitive = [info.headers for info in infos])
    includes = depset(folders, transitive = [info.includes for info in infos], order = "topological")
    defines = depset(ctx.attr.defines, transitive = [info.defines for info in infos])

    ir = [src for src in ctx.files.srcs if not needs_clang(src)]
    sources = [src for src in ctx.files.srcs if needs_clang(src)]
    device_libs = []
    if sources and target:
        ir += _compile_sources(ctx, sources, target, headers, includes, defines)
        if target not in SPIRV_TARGETS:
            device_libs = [find_clang(ctx, sources[0]).device_libs]

    # As for a linker, a library comes before those it depends on: the first weak or on-demand definition wins.
    return GpuLibraryInfo(
        defines = defines,
        headers = headers,
        includes = includes,
        ir = depset([] if on_demand else ir, transitive = [info.ir for info in infos], order = "topological"),
        on_demand = depset(
            ir if on_demand else [],
            transitive = [info.on_demand for info in infos] + device_libs,
            order = "topological",
        ),
    )
