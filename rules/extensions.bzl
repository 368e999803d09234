"""Chooses toolchains in a MODULE.bazel file. rules_wavec registers them, the root module's first."""

load("//rules/private:fetch.bzl", "fetch_clang", "fetch_local_sdk", "fetch_prebuilt", "fetch_sdk", "fetch_source", "toolchains")

_prebuilt = tag_class(
    doc = "The binaries of a release, which need no Go.",
    attrs = {
        "sha256": attr.string_dict(mandatory = True, doc = "The checksum of each archive, by platform, such as `linux_amd64`."),
        "urls": attr.string_list(mandatory = True, doc = "Folders that hold the release's archives."),
        "version": attr.string(mandatory = True, doc = "The release."),
    },
)

_source = tag_class(
    doc = "A wavec that the module's rules_go builds. It serves the platforms that have no prebuilt one.",
    attrs = {
        "go": attr.label(doc = "The go command that fetches wavec's modules. By default the one on PATH."),
        "rules_go": attr.label(mandatory = True, doc = "Where the Go rules are: `@rules_go//go:def.bzl`."),
    },
)

_COPTS = attr.string_list(doc = "Flags for every source.")

_sdk = tag_class(
    doc = "clang, the device libraries, HIP and the C++ headers, as `rules/sdk` packs them.",
    attrs = {
        "copts": _COPTS,
        "sha256": attr.string(mandatory = True, doc = "The archive's checksum."),
        "urls": attr.string_list(mandatory = True, doc = "The archive."),
    },
)

_local_sdk = tag_class(
    doc = "The same from the ROCm that is installed on this machine, which is not hermetic.",
    attrs = {
        "clang": attr.string(doc = "The absolute path of a clang. By default ROCm's own."),
        "copts": _COPTS,
        "headers": attr.string_list(doc = "More folders under ROCm's `include`, such as `rocprim`."),
        "rocm": attr.string(doc = "Its folder. By default `$ROCM_PATH`, and failing that `/opt/rocm`."),
    },
)

_clang = tag_class(
    doc = "A clang alone, as LLVM releases it. It serves all but `hip_library`, `hip_binary` and `hip_test`.",
    attrs = {
        "copts": _COPTS,
        "device_libs": attr.label_list(doc = "ROCm's device libraries."),
        "platform": attr.string(default = "linux_amd64", doc = "Where it runs."),
        "sha256": attr.string(mandatory = True, doc = "The archive's checksum."),
        "strip_prefix": attr.string(doc = "The folder in the archive that holds `bin` and `lib`."),
        "urls": attr.string_list(mandatory = True, doc = "An archive with `bin/clang` and `lib/clang/VERSION/include`."),
    },
)

def _wavec_impl(mctx):
    declarations = []

    # Bazel tries a package's toolchains in the order of their names.
    def name(kind):
        return "t%d_%s" % (1000 + len(declarations), kind)

    for module in mctx.modules:
        for tag in module.tags.prebuilt:
            declarations.extend(fetch_prebuilt(name("wavec"), tag.version, tag.urls, tag.sha256))
        for tag in module.tags.source:
            declarations.extend(fetch_source(name("source"), tag.rules_go, tag.go))
        for tag in module.tags.sdk:
            declarations.extend(fetch_sdk(name("sdk"), tag.urls, tag.sha256, tag.copts))
        for tag in module.tags.local_sdk:
            declarations.extend(fetch_local_sdk(name("local_sdk"), tag.rocm, tag.clang, tag.headers, tag.copts))
        for tag in module.tags.clang:
            declarations.extend(fetch_clang(name("clang"), tag.urls, tag.sha256, tag.strip_prefix, tag.platform, tag.device_libs, tag.copts))
    toolchains(name = "wavec_toolchains", declarations = declarations)
    return mctx.extension_metadata(reproducible = True)

wavec = module_extension(
    implementation = _wavec_impl,
    doc = "Chooses the toolchains.",
    tag_classes = {"clang": _clang, "local_sdk": _local_sdk, "prebuilt": _prebuilt, "sdk": _sdk, "source": _source},
)
