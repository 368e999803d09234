"""gpu_code_object and spirv_module, which link libraries and compile them."""

load(":providers.bzl", "GpuCodeObjectInfo", "SettingInfo")
load(":sources.bzl", "LIBRARY_PROVIDERS", "SOURCE_ATTRS", "collect")
load(":targets.bzl", "SPIRV_TARGETS", "check_targets", "file_suffix", "for_each_target", "for_spirv")
load(":toolchain.bzl", "CLANG_GROUP", "WAVEC_TOOLCHAINS", "run_wavec", "wavec_args")

WAVEC_OPTS = {"wavec_opts": attr.string_list(doc = "More flags for `wavec compile`, such as `--lds=software`.")}

def _is_debug(ctx):
    return ctx.var["COMPILATION_MODE"] == "dbg"

def _link(ctx, target):
    """Returns what every action needs that reads the program for a target."""
    info = collect(ctx, target, ctx.split_attr.deps.get(target, []))
    if not info.ir:
        fail("there is nothing to compile: give srcs, or deps that are not on_demand")
    return struct(target = target, ir = info.ir, on_demand = info.on_demand)

def _run_on_program(ctx, program, command, flags, output, mnemonic):
    """Runs a command whose last flag takes the output."""
    args = wavec_args(ctx, command)
    args.add_all(["--target=" + program.target, "--internalize"] + flags + [output])
    args.add_all(program.on_demand, format_each = "--lib=%s")
    args.add_all(program.ir)
    run_wavec(
        ctx,
        args,
        inputs = depset(transitive = [program.ir, program.on_demand, getattr(program, "named_by_flags", depset())]),
        outputs = [output],
        mnemonic = mnemonic,
        progress_message = "Building %{output}",
    )
    return output

def sanitizer_flags(ctx):
    sanitize = ctx.attr._sanitize[SettingInfo].value
    return [] if sanitize == "none" else ["--sanitize=" + sanitize]

def compile_program(ctx, program, flags, output, mnemonic = "GpuCompile"):
    """Declares an action of wavec compile, for a struct of a target, its ir, the libraries to take on_demand, and any files named_by_flags."""
    flags = ["-O0" if _is_debug(ctx) else "-O2"] + flags + ctx.attr.wavec_opts + ["-o"]
    return _run_on_program(ctx, program, "compile", flags, output, mnemonic)

def _compile(ctx, program, stem, extension, flags):
    """Declares the binary and the texts for one target, and returns them by output group."""
    return {
        group: compile_program(ctx, program, flags + emit, ctx.actions.declare_file(stem + suffix), mnemonic)
        for group, suffix, emit, mnemonic in [
            ("binary", extension, [], "GpuCompile"),
            ("asm", ".s", ["--emit=asm"], "GpuAssembly"),
            ("llvm", ".lowered.ll", ["--emit=llvm"], "GpuLoweredIr"),
        ]
    }

# The flags of wavec_opts that change what wavec explain reports.
_EXPLAIN_FLAGS = ["--no-assumed-spaces", "--finite-only", "--unsafe-math", "--approximate-sqrt"]

def _explain(ctx, program, stem):
    flags = [flag for flag in ctx.attr.wavec_opts if flag in _EXPLAIN_FLAGS]
    return [
        _run_on_program(ctx, program, "explain", flags + format, ctx.actions.declare_file(stem + suffix), "GpuExplain")
        for suffix, format in [(".explain.txt", ["-o"]), (".explain.json", ["--json", "-o"]), (".explain.html", ["--html"])]
    ]

def _run_on_objects(ctx, command, flags, objects, name, mnemonic):
    output = ctx.actions.declare_file(name)
    args = wavec_args(ctx, command).add_all(flags + ["-o", output] + objects)
    run_wavec(ctx, args, inputs = objects, outputs = [output], mnemonic = mnemonic, progress_message = "Building %{output}")
    return output

def _gpu_code_object_impl(ctx):
    targets = ctx.attr.targets or ctx.attr._targets[SettingInfo].value
    if not targets:
        fail("there is no target: set targets = [\"gfx1100\"], or build with --@rules_wavec//rules:targets=gfx1100")
    check_targets(targets)
    if ctx.attr.max_vgprs < 0:
        fail("max_vgprs cannot be negative")

    flags = sanitizer_flags(ctx)
    limits = []
    if not flags and not _is_debug(ctx):  # the limits are about the code that ships
        flags += ["--fail-on-flat"] if ctx.attr.fail_on_flat else []
        limits += ["--max-vgprs=%d" % ctx.attr.max_vgprs] if ctx.attr.max_vgprs else []
        limits += ["--no-scratch"] if ctx.attr.no_scratch else []

    objects = {}
    groups = {"_validation": [], "asm": [], "explain": [], "llvm": [], "resources": []}
    for target in targets:
        program, stem = _link(ctx, target), "%s.%s" % (ctx.label.name, file_suffix(target))
        outputs = _compile(ctx, program, stem, ".hsaco", flags)
        code = outputs["binary"]
        objects[target] = code
        groups["asm"].append(outputs["asm"])
        groups["llvm"].append(outputs["llvm"])
        groups["explain"] += _explain(ctx, program, stem)
        groups["resources"].append(_run_on_objects(ctx, "inspect", ["--json"], [code], stem + ".resources.json", "GpuResources"))
        if limits:
            groups["_validation"].append(_run_on_objects(ctx, "inspect", limits, [code], stem + ".limits.txt", "GpuLimits"))

    bundle = _run_on_objects(ctx, "bundle", [], objects.values(), ctx.label.name + ".hipfb", "GpuBundle")
    files = objects.values() + [bundle]
    return [
        DefaultInfo(files = depset(files), runfiles = ctx.runfiles(files)),
        GpuCodeObjectInfo(bundle = bundle, code_objects = objects),
        OutputGroupInfo(bundle = [bundle], code_objects = objects.values(), **groups),
    ]

gpu_code_object = rule(
    implementation = _gpu_code_object_impl,
    doc = """Links and compiles device code, in one action for each target. Gives `NAME.TARGET.hsaco` for each, and
`NAME.hipfb`, the offload bundle of them all that `hipModuleLoad` takes.""",
    attrs = SOURCE_ATTRS | WAVEC_OPTS | {
        "deps": attr.label_list(doc = "Libraries, each built for each target. Of a `cc_library` only the headers count.", providers = LIBRARY_PROVIDERS, cfg = for_each_target),
        "fail_on_flat": attr.bool(doc = "Fail if an access stays generic (`flat_`), and say why it does."),
        "max_vgprs": attr.int(doc = "Fail if a kernel uses more vector registers, AGPRs included. Zero is no limit."),
        "no_scratch": attr.bool(doc = "Fail if a kernel uses scratch memory."),
        "targets": attr.string_list(doc = "Target IDs, such as `gfx1100` or `gfx90a:xnack-`. By default those of the `targets` flag."),
        "_targets": attr.label(default = "//rules:targets"),
    },
    exec_groups = CLANG_GROUP,
    provides = [GpuCodeObjectInfo],
    toolchains = WAVEC_TOOLCHAINS,
)

def _spirv_module_impl(ctx):
    if ctx.attr.target not in SPIRV_TARGETS:
        fail("unknown target %r; the valid ones are %s" % (ctx.attr.target, ", ".join(SPIRV_TARGETS)))
    outputs = _compile(ctx, _link(ctx, ctx.attr.target), ctx.label.name, ".spv", [])
    return [
        DefaultInfo(files = depset([outputs["binary"]]), runfiles = ctx.runfiles([outputs["binary"]])),
        OutputGroupInfo(asm = [outputs["asm"]], llvm = [outputs["llvm"]]),
    ]

spirv_module = rule(
    implementation = _spirv_module_impl,
    doc = "Links and compiles device code into `NAME.spv`, for OpenCL.",
    attrs = SOURCE_ATTRS | WAVEC_OPTS | {
        "deps": attr.label_list(doc = "Libraries. Of a `cc_library` only the headers count.", providers = LIBRARY_PROVIDERS, cfg = for_spirv),
        "target": attr.string(doc = "`spirv64` or `spirv32`.", default = "spirv64"),
    },
    exec_groups = CLANG_GROUP,
    toolchains = WAVEC_TOOLCHAINS,
)

def pick_code(dep, target):
    """Returns the file that a rule means by a dependency and a target.

    Args:
      dep: A gpu_code_object, or anything else that is one file.
      target: One of the gpu_code_object's targets, or empty for its bundle.

    Returns:
      A File.
    """
    if GpuCodeObjectInfo in dep:
        info = dep[GpuCodeObjectInfo]
        if target and target not in info.code_objects:
            fail("%s is not built for %s, only for %s" % (dep.label, target, ", ".join(info.code_objects.keys())))
        return info.code_objects[target] if target else info.bundle
    files = dep[DefaultInfo].files.to_list()
    if len(files) != 1:
        fail("%s must be a gpu_code_object or a single file" % dep.label)
    if target:
        fail("target chooses among the outputs of a gpu_code_object, which %s is not" % dep.label)
    return files[0]
