"""The rule behind gpu_kernel_test. Its executable is wavec itself, so that no shell is needed."""

load(":compile.bzl", "pick_code")
load(":toolchain.bzl", "WAVEC_TOOLCHAINS", "find_wavec")

def _gpu_kernel_test_impl(ctx):
    # The test may run on another platform than the build's actions.
    wavec = find_wavec(ctx.exec_groups["test"].toolchains).executable
    executable = ctx.actions.declare_file(ctx.label.name + (".exe" if wavec.extension == "exe" else ""))
    ctx.actions.symlink(output = executable, target_file = wavec, is_executable = True)

    if not ctx.attr.expected:
        fail("expected is empty, so the test would check nothing")
    for name in ["grid", "block"]:
        sizes = getattr(ctx.attr, name)
        if len(sizes) not in [1, 2, 3] or min(sizes) < 1:
            fail("%s takes one to three positive numbers" % name)

    code = pick_code(ctx.attr.code_object, ctx.attr.target)
    args = ctx.actions.args().set_param_file_format("multiline")
    args.add_all(["test", code.short_path, "--kernel=" + ctx.attr.kernel])
    args.add_joined(ctx.attr.grid, join_with = ",", format_joined = "--grid=%s")
    args.add_joined(ctx.attr.block, join_with = ",", format_joined = "--block=%s")
    args.add(ctx.attr.dynamic_lds, format = "--dynamic-lds=%s")
    args.add(ctx.attr.dynamic_stack, format = "--dynamic-stack=%s")
    args.add(ctx.attr.races, format = "--races=%s")
    args.add_all(["--stats"] if ctx.attr.stats else [])
    args.add_all(["%s=%s" % item for item in ctx.attr.save.items()], format_each = "--save=%s")
    args.add(ctx.attr.tolerance, format = "--tolerance=%s")
    args.add(ctx.attr.relative_tolerance, format = "--relative-tolerance=%s")
    specs = ["--arg=" + spec for spec in ctx.attr.arguments] + ["--expect=%s=%s" % item for item in ctx.attr.expected.items()]
    specs += ["--set=%s=%s" % item for item in ctx.attr.variables.items()]
    args.add_all([ctx.expand_location(spec, ctx.attr.data).replace("\n", " ") for spec in specs])
    ctx.actions.write(ctx.outputs.command_file, args)
    return [DefaultInfo(executable = executable, runfiles = ctx.runfiles([code, ctx.outputs.command_file] + ctx.files.data))]

gpu_kernel_test = rule(
    implementation = _gpu_kernel_test_impl,
    doc = """Runs a kernel on the emulator, once for each target of the code object, and compares buffers with what they
should hold. A failure shows the first elements that differ.""",
    attrs = {
        "arguments": attr.string_list(
            doc = "The kernel's arguments: `i32=3` (a value), `i32[64]` (zeroed), `f32[]=1,2,3`, `@$(rootpath data.npy)` or `{f32[8]; i32=8}` (a structure).",
        ),
        "block": attr.int_list(doc = "The size of a workgroup, in up to three dimensions.", mandatory = True),
        "code_object": attr.label(doc = "A `gpu_code_object`, or a code object or bundle from elsewhere.", mandatory = True, allow_files = True),
        "command_file": attr.output(mandatory = True),
        "data": attr.label_list(doc = "The `.npy` files that `arguments`, `variables` and `expected` name.", allow_files = True),
        "dynamic_lds": attr.int(doc = "Bytes of LDS to add after the kernel's own."),
        "dynamic_stack": attr.int(doc = "Bytes of stack for a kernel that recurses, as HIP's `hipLimitStackSize`.", default = 1024),
        "expected": attr.string_dict(
            doc = "What buffers and variables hold afterwards, by index or name, written as in `arguments`.",
            mandatory = True,
        ),
        "grid": attr.int_list(doc = "The number of workgroups, in up to three dimensions.", default = [1]),
        "kernel": attr.string(doc = "The kernel's name, mangled or not.", mandatory = True),
        "races": attr.string(
            doc = "Whether races, divergent barriers and uninitialised memory fail the test: `report` or `ignore`.",
            default = "report",
            values = ["report", "ignore"],
        ),
        "relative_tolerance": attr.string(doc = "How much further an element may be off, as a share of the expected value.", default = "0"),
        "save": attr.string_dict(doc = "The `.npy` files to leave among the test's undeclared outputs, by a buffer's or variable's index or name."),
        "stats": attr.bool(doc = "Log the executed instructions, round trips and LDS bank conflicts."),
        "target": attr.string(doc = "Run only the code for this target."),
        "tolerance": attr.string(doc = "How far an element may be from the expected value.", default = "0"),
        "variables": attr.string_dict(doc = "What variables hold beforehand, by name, written as in `arguments`."),
    },
    exec_groups = {"test": exec_group(toolchains = WAVEC_TOOLCHAINS)},
    test = True,
)
