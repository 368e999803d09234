"""The repositories that hold toolchains, for WORKSPACE and Bzlmod alike.

A toolchain is declared in a small repository apart from its files, so that Bazel fetches only those it uses.
"""

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load(":go_modules.bzl", "go_packages")
load(":sdk.bzl", "local_sdk", "sdk_build_file")

_OS = {"darwin": "@platforms//os:macos", "linux": "@platforms//os:linux", "windows": "@platforms//os:windows"}
_CPU = {"amd64": "@platforms//cpu:x86_64", "arm64": "@platforms//cpu:aarch64"}

_DEFS = str(Label("//rules:defs.bzl"))

def _constraints(platform):
    os, _, cpu = platform.partition("_")
    if os not in _OS or cpu not in _CPU:
        fail("unknown platform %r; the valid ones are %s" % (platform, ", ".join([o + "_" + c for o in _OS for c in _CPU])))
    return [str(Label(_OS[os])), str(Label(_CPU[cpu]))]

def _call(rule, **attrs):
    """Returns the text of a BUILD file's call. The attributes are Starlark text."""
    return "%s(\n%s)\n" % (rule, "".join(["    %s = %s,\n" % item for item in attrs.items()]))

def _build_file(rule, **attrs):
    return "load(%r, %r)\n\n" % (_DEFS, rule) + _call(rule, name = '"toolchain"', visibility = '["//visibility:public"]', **attrs)

def _declaration(repository, toolchain_type, constraints):
    # Device code is the same whatever the target platform, so only the execution platform is constrained.
    return _call(
        "toolchain",
        name = repr(repository),
        exec_compatible_with = constraints,
        toolchain = repr("@%s//:toolchain" % repository),
        toolchain_type = repr(str(Label("//rules:" + toolchain_type))),
    )

def _check_pinned(what, sha256):
    if len(sha256) != 64:
        fail("%s needs a sha256 of 64 hexadecimal digits, not %r" % (what, sha256))

def fetch_prebuilt(name, version, urls, sha256):
    """Declares a repository for each release archive.

    Args:
      name: The prefix of the repositories.
      version: The release.
      urls: Folders that hold its archives.
      sha256: The checksum of each, by platform.

    Returns:
      The toolchains' declarations.
    """
    declarations = []
    for platform, checksum in sha256.items():
        repository, archive = "%s_%s" % (name, platform), "wavec-%s-%s.tar.gz" % (version, platform)
        declarations.append(_declaration(repository, "toolchain_type", _constraints(platform)))
        _check_pinned(archive, checksum)
        http_archive(
            name = repository,
            urls = [url.removesuffix("/") + "/" + archive for url in urls],
            sha256 = checksum,
            build_file_content = _build_file("wavec_toolchain", wavec = repr("wavec.exe" if "windows" in platform else "wavec")),
        )
    return declarations

def fetch_source(name, rules_go, go):
    """Declares the repository in which the user's rules_go builds wavec, and returns the toolchain's declaration.

    The checkout's own BUILD files will not do: under Bzlmod they cannot see a user's rules_go.
    """
    command = "github.com/wavec-dev/wavec/cmd/wavec"
    go_packages(
        name = name,
        packages = [command],
        rules_go = str(rules_go),
        go = go,
        build_file_content = _build_file("wavec_toolchain", wavec = repr("//" + command)),
    )
    return [_declaration(name, "toolchain_type", [])]

def fetch_clang(name, urls, sha256, strip_prefix, platform, device_libs, copts):
    """Declares the repository of an archive laid out as LLVM's releases are, and returns the toolchain's declaration."""
    _check_pinned("clang's archive", sha256)
    http_archive(
        name = name,
        urls = urls,
        sha256 = sha256,
        strip_prefix = strip_prefix,
        build_file_content = _build_file(
            "gpu_clang_toolchain",
            builtin_headers = 'glob(["lib/clang/*/include/**"])',
            clang = repr("bin/clang.exe" if "windows" in platform else "bin/clang"),
            copts = copts,
            data = 'glob(["bin/*.dll", "lib/*.dylib", "lib/*.so*"], allow_empty = True)',
            device_libs = [str(label) for label in device_libs],
        ),
    )
    return [_declaration(name, "clang_toolchain_type", _constraints(platform))]

def fetch_sdk(name, urls, sha256, copts):
    """Declares the repository of an archive from rules/sdk, and returns the toolchain's declaration."""
    _check_pinned("the SDK's archive", sha256)
    http_archive(name = name, urls = urls, sha256 = sha256, build_file_content = sdk_build_file(copts))
    return [_declaration(name, "clang_toolchain_type", _constraints("linux_amd64"))]

def fetch_local_sdk(name, rocm, clang, headers, copts):
    """Declares the repository of an installed ROCm, and returns the toolchain's declaration."""
    local_sdk(name = name, rocm = rocm, clang = clang, headers = headers, copts = copts)
    return [_declaration(name, "clang_toolchain_type", _constraints("linux_amd64"))]

def _toolchains_impl(rctx):
    rctx.file("BUILD.bazel", "\n".join(rctx.attr.declarations))

toolchains = repository_rule(
    implementation = _toolchains_impl,
    doc = "Holds the declarations that the functions above return.",
    attrs = {"declarations": attr.string_list()},
)
