"""Single-source HIP: hip_library, and the rule that runs a hip_test.

A source is compiled by clang for the host, and to IR for each target. wavec makes a code object of that IR for each
target, and then the host object that holds their bundle. With rdc, those two steps wait for the program's other sources.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load(":clang.bzl", "CLANG_ATTRS", "compile_device", "compile_host", "device_flags", "find_clang", "headers_of", "hip_flags", "own_includes", "stem_of")
load(":compile.bzl", "WAVEC_OPTS", "compile_program", "sanitizer_flags")
load(":providers.bzl", "HipInfo", "SettingInfo")
load(":targets.bzl", "check_targets", "file_suffix", "for_own_targets", "with_xnack")
load(":toolchain.bzl", "CLANG_GROUP", "WAVEC_TOOLCHAINS", "find_wavec", "run_wavec", "wavec_args")

_CC_DEPS = ["deps", "implementation_deps"]
_SOURCES = ["hip", "cu", "cc", "cpp", "cxx"]
_HEADERS = ["h", "hh", "hpp", "hxx", "cuh", "inc", "inl"]

def _find_hip(ctx):
    clang = find_clang(ctx, "%s is HIP" % ctx.label)
    if not clang.hip_runtime:
        fail("%s needs HIP's headers and runtime, which the clang toolchain lacks. Use wavec.sdk(...) or wavec.local_sdk(...)" % ctx.label)
    return clang

def _unlinked(deps):
    return [dep[HipInfo].unlinked for dep in deps if HipInfo in dep]

def _through_cc_impl(target, ctx):
    if HipInfo in target:
        return []
    deps = [dep for name in _CC_DEPS for dep in getattr(ctx.rule.attr, name, [])]
    return [HipInfo(targets = [], unlinked = depset(transitive = _unlinked(deps)))]

# Finds the rdc code behind a cc_library.
_through_cc = aspect(implementation = _through_cc_impl, attr_aspects = _CC_DEPS)

def _compile(ctx, clang, src, targets, headers):
    """Returns a source's host object, and its IR by target."""

    # Of the build's own C++ flags, those that host and device code must agree on.
    shared = [flag for flag in ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts if flag.startswith(("-std=", "-D", "-U")) and len(flag) > 2]
    hip = hip_flags(ctx, src, ctx.attr.rdc) + shared
    return struct(
        host = compile_host(ctx, clang, src, hip, headers),
        ir = tuple([(target, compile_device(ctx, clang, src, target, device_flags(src, target, hip), headers)) for target in targets]),
        owner = ctx.label,
        stem = stem_of(ctx, src, "linked"),
    )

def _ir_for(unit, target):
    ir = dict(unit.ir)
    if target not in ir:
        fail("%s is linked for %s, but its attribute targets has only %s" % (unit.owner, target, ", ".join(ir.keys())))
    return ir[target]

def _choose_targets(ctx):
    """Returns the rule's targets. HIP loads sanitized code only with xnack+, so the sanitizer's flag sets that."""
    targets = ctx.attr.targets or ctx.attr._targets[SettingInfo].value
    check_targets(targets)
    if not sanitizer_flags(ctx):
        return targets
    targets = depset([with_xnack(target) for target in targets]).to_list()
    if targets and not any([_can_sanitize(target) for target in targets]):
        fail("HIP can run sanitized code only on a processor with xnack, which %s lacks: add a target such as gfx942" % ", ".join(targets))
    return targets

def _can_sanitize(target):
    return ":xnack+" in target

def _code_object(ctx, clang, ir, target, name):
    output = ctx.actions.declare_file(name)
    if not sanitizer_flags(ctx) or not _can_sanitize(target):
        return compile_program(ctx, struct(target = target, ir = ir, on_demand = clang.device_libs), [], output)
    if not clang.sanitizer_runtime:
        fail("the sanitizer needs asanrtl.bc, which the clang toolchain lacks: make the SDK from device libraries that have it")
    libraries = depset([clang.sanitizer_runtime], transitive = [clang.device_libs])
    flags = sanitizer_flags(ctx) + ["--rocm-device-libs=" + clang.sanitizer_runtime.dirname]
    return compile_program(ctx, struct(target = target, ir = ir, on_demand = depset(), named_by_flags = libraries), flags, output)

def _link_device_code(ctx, clang, units, targets, stem):
    """Returns the code objects of some compiled sources, and the host object that registers them."""
    code = [
        _code_object(ctx, clang, depset([_ir_for(unit, target) for unit in units]), target, "%s.%s.hsaco" % (stem, file_suffix(target)))
        for target in targets
    ]
    hosts, fatbin = [unit.host for unit in units], ctx.actions.declare_file(stem + ".fatbin.o")
    args = wavec_args(ctx, "fatbin").add_all(hosts).add_all(code, format_each = "--code=%s").add("-o", fatbin)
    run_wavec(ctx, args, inputs = hosts + code, outputs = [fatbin], mnemonic = "GpuFatbin", progress_message = "Building %{output}")
    return struct(code = code, fatbin = fatbin)

def _cc_tools(ctx):
    """Returns the arguments that every function of cc_common takes."""
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        # The C++ toolchain could not parse the headers.
        unsupported_features = ctx.disabled_features + ["parse_headers", "layering_check", "module_maps", "header_modules"],
    )
    return {"actions": ctx.actions, "cc_toolchain": toolchain, "feature_configuration": features, "name": ctx.label.name}

def _hip_library_impl(ctx):
    clang, tools = _find_hip(ctx), _cc_tools(ctx)
    targets = _choose_targets(ctx)
    deps = [dep[CcInfo] for dep in ctx.attr.deps] + [clang.hip_runtime]
    context, _ = cc_common.compile(
        public_hdrs = ctx.files.hdrs,
        private_hdrs = [src for src in ctx.files.srcs if src.extension in _HEADERS],
        system_includes = own_includes(ctx),
        defines = ctx.attr.defines,
        strip_include_prefix = ctx.attr.strip_include_prefix,
        compilation_contexts = [dep.compilation_context for dep in deps],
        **tools
    )
    headers = headers_of(CcInfo(compilation_context = context))
    units = [_compile(ctx, clang, src, targets, headers) for src in ctx.files.srcs if src.extension in _SOURCES]

    unlinked = depset(units if ctx.attr.rdc else [], transitive = _unlinked(ctx.attr.deps))
    links = [] if ctx.attr.rdc else [_link_device_code(ctx, clang, [unit], targets, unit.stem) for unit in units]
    if ctx.attr.device_link and unlinked:
        links.append(_link_device_code(ctx, clang, unlinked.to_list(), targets, ctx.label.name))
        unlinked = depset()

    objects = depset([unit.host for unit in units] + [link.fatbin for link in links])
    linking, _ = cc_common.create_linking_context_from_compilation_outputs(
        compilation_outputs = cc_common.create_compilation_outputs(objects = objects, pic_objects = objects),
        linking_contexts = [dep.linking_context for dep in deps],
        user_link_flags = ctx.attr.linkopts,
        # The dependencies that need the linked device code come later on the linker's command line.
        alwayslink = ctx.attr.alwayslink or ctx.attr.device_link,
        disallow_dynamic_library = True,
        **tools
    )
    code = [file for link in links for file in link.code]
    return [
        CcInfo(compilation_context = context, linking_context = linking),
        DefaultInfo(
            files = depset([unit.host for unit in units] + [ir for unit in units for _, ir in unit.ir] + code),
            runfiles = ctx.runfiles(ctx.files.data).merge_all([dep[DefaultInfo].default_runfiles for dep in ctx.attr.deps + ctx.attr.data]),
        ),
        HipInfo(targets = targets, unlinked = unlinked),
        OutputGroupInfo(code_objects = code),
    ]

hip_library = rule(
    implementation = _hip_library_impl,
    doc = """Host and device code in HIP, as a static library. It gives and takes `CcInfo`, so it and a `cc_library` can depend
on each other either way. It needs [an SDK](bazel.md#the-sdk).""",
    attrs = CLANG_ATTRS | WAVEC_OPTS | {
        "alwayslink": attr.bool(doc = "As for `cc_library`."),
        "data": attr.label_list(doc = "Files that a program needs when it runs.", allow_files = True),
        "deps": attr.label_list(doc = "HIP and C++ libraries.", providers = [CcInfo], aspects = [_through_cc], cfg = for_own_targets),
        "device_link": attr.bool(doc = "Link the `rdc` code of this library and its dependencies here, so that a `cc_binary` can use them."),
        "linkopts": attr.string_list(doc = "Flags for the host's linker."),
        "rdc": attr.bool(doc = "Let the sources use device functions and variables of other `rdc` sources, as `-fgpu-rdc` does."),
        "srcs": attr.label_list(
            doc = "HIP (`.hip`, `.cu`, `.cc`, `.cpp`, `.cxx`), and private headers.",
            allow_files = ["." + extension for extension in _SOURCES + _HEADERS],
        ),
        "strip_include_prefix": attr.string(doc = "As for `cc_library`."),
        "targets": attr.string_list(doc = "Target IDs, for these sources and the dependencies. By default those of the `targets` flag."),
        "_targets": attr.label(default = "//rules:targets"),
    },
    exec_groups = CLANG_GROUP,
    fragments = ["cpp"],
    provides = [CcInfo, HipInfo],
    toolchains = WAVEC_TOOLCHAINS + use_cc_toolchain(),
)

def _hip_runtime_impl(ctx):
    return [_find_hip(ctx).hip_runtime]

hip_runtime = rule(implementation = _hip_runtime_impl, exec_groups = CLANG_GROUP, provides = [CcInfo])

_ON_THE_GPU = """#!/bin/sh
exec '{program}' "$@"
"""

_ON_THE_EMULATOR = """#!/bin/sh
status=0
{notes}for target in {targets}; do
  echo "== $target, on the emulator"
  '{wavec}' exec --target "$target" --races={races} -- '{program}' "$@" || {{ status=$?; echo "== $target failed"; }}
done
exit $status
"""

_NOT_SANITIZED = "echo '== %s is not sanitized: HIP needs xnack for that, which it lacks'\n"

def _from_runfiles(file):
    return "./" + file.short_path.replace("'", "'\\''")

def _hip_test_impl(ctx):
    wavec = find_wavec(ctx.exec_groups["test"].toolchains).executable
    targets = ctx.attr.library[HipInfo].targets
    if not targets:
        fail("there is no target: set targets = [\"gfx1100\"], or build with --@rules_wavec//rules:targets=gfx1100")
    script = ctx.actions.declare_file(ctx.label.name)
    template = _ON_THE_GPU if ctx.attr._device[SettingInfo].value == "gpu" else _ON_THE_EMULATOR
    text = template.format(
        notes = "".join([_NOT_SANITIZED % target for target in targets if sanitizer_flags(ctx) and not _can_sanitize(target)]),
        program = _from_runfiles(ctx.executable.program),
        races = ctx.attr.races,
        targets = " ".join(targets),
        wavec = _from_runfiles(wavec),
    )
    ctx.actions.write(script, text, is_executable = True)
    runfiles = ctx.runfiles([wavec] + ctx.files.data).merge_all([dep[DefaultInfo].default_runfiles for dep in [ctx.attr.program] + ctx.attr.data])
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(
            environment = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()},
            inherited_environment = ctx.attr.env_inherit,
        ),
    ]

hip_test = rule(
    implementation = _hip_test_impl,
    doc = """A `hip_binary` that is a test, and takes the same attributes beside these. It runs on the emulator, under `wavec exec`,
once for each target; or, with `--@rules_wavec//rules:device=gpu`, once on this machine's GPU.""",
    attrs = {
        "data": attr.label_list(doc = "Files that the test needs.", allow_files = True),
        "env": attr.string_dict(doc = "Environment variables, in which `$(rootpath ...)` is expanded."),
        "env_inherit": attr.string_list(doc = "Environment variables to take from Bazel's own."),
        "library": attr.label(providers = [HipInfo]),
        "program": attr.label(executable = True, cfg = "target"),
        "races": attr.string(doc = "Whether a data race fails the test (`report`) or not (`ignore`).", default = "report", values = ["report", "ignore"]),
        "_device": attr.label(default = "//rules:device"),
        "_sanitize": attr.label(default = "//rules:sanitize"),
    },
    exec_groups = {"test": exec_group(toolchains = WAVEC_TOOLCHAINS)},
    test = True,
)
