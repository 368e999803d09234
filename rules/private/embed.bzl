"""The files behind gpu_embed."""

load(":compile.bzl", "pick_code")
load(":toolchain.bzl", "WAVEC_TOOLCHAINS", "run_wavec", "wavec_args")

def _gpu_embed_impl(ctx):
    code, out = pick_code(ctx.attr.src, ctx.attr.target), ctx.outputs
    stem = out.header.basename.removesuffix(".h")
    symbol = ctx.attr.symbol or "".join([c if c.isalnum() else "_" for c in stem.elems()])
    args = wavec_args(ctx, "embed").add("--symbol", symbol).add("--header", out.header).add("--source", out.source).add(code)
    run_wavec(ctx, args, inputs = [code], outputs = [out.header, out.source], mnemonic = "GpuEmbed")
    ctx.actions.symlink(output = out.binary, target_file = code)

gpu_embed = rule(
    implementation = _gpu_embed_impl,
    doc = """Puts device code into a host program. `:NAME` is a `cc_library` whose `NAME.h` declares `SYMBOL`, an array
aligned to 4096 bytes, and `SYMBOL_size`. `:NAME.bin` is the same bytes, for the `embedsrcs` of a Go rule.""",
    attrs = {
        "src": attr.label(doc = "A `gpu_code_object`, a `spirv_module` or a file.", mandatory = True, allow_files = True),
        "symbol": attr.string(doc = "The array's name. By default the rule's."),
        "target": attr.string(doc = "Embed the code object for this target instead of the bundle."),
    } | {name: attr.output(mandatory = True) for name in ["binary", "header", "source"]},
    toolchains = WAVEC_TOOLCHAINS,
)
