"""gpu_library."""

load(":providers.bzl", "GpuLibraryInfo", "SettingInfo")
load(":sources.bzl", "LIBRARY_PROVIDERS", "SOURCE_ATTRS", "clang_for", "collect", "needs_clang")
load(":targets.bzl", "check_targets")
load(":toolchain.bzl", "CLANG_GROUP")

def _gpu_library_impl(ctx):
    for src in ctx.files.srcs:
        if needs_clang(src):
            clang_for(ctx, src)

    # Built on its own, a library has no target, and its sources are tried on the first of the flag's.
    target = ctx.attr._target[SettingInfo].value
    if not target:
        targets = ctx.attr._targets[SettingInfo].value
        check_targets(targets)
        target = targets[0] if targets else ""
    info = collect(ctx, target, ctx.attr.deps, ctx.attr.on_demand)
    return [info, DefaultInfo(files = info.on_demand if ctx.attr.on_demand else info.ir)]

gpu_library = rule(
    implementation = _gpu_library_impl,
    doc = """Device code for other rules to link. Nothing is linked here: the rule at the end links all its libraries
once, and keeps their kernels and what those reach.""",
    attrs = SOURCE_ATTRS | {
        "deps": attr.label_list(doc = "Other libraries. Of a `cc_library` only the headers count.", providers = LIBRARY_PROVIDERS),
        "on_demand": attr.bool(
            doc = "Supply only what is otherwise undefined, as an archive does. For ROCm's device libraries and the like.",
        ),
        "_target": attr.label(default = ":target"),
        "_targets": attr.label(default = "//rules:targets"),
    },
    exec_groups = CLANG_GROUP,
    provides = [GpuLibraryInfo],
)
