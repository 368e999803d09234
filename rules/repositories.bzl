"""Registers toolchains in a WORKSPACE file. With Bzlmod, use extensions.bzl."""

load("//rules/private:fetch.bzl", "fetch_clang", "fetch_local_sdk", "fetch_prebuilt", "fetch_sdk", "fetch_source", "toolchains")

def _register(name, declarations):
    toolchains(name = name + "_toolchains", declarations = declarations)
    native.register_toolchains("@%s_toolchains//:all" % name)

def wavec_register_prebuilt(*, version, urls, sha256, name = "wavec"):
    """Registers the binaries of a release, which need no Go.

    Args:
      version: The release.
      urls: Folders that hold its archives.
      sha256: The checksum of each archive, by platform, such as `linux_amd64`.
      name: The prefix of the repositories.
    """
    _register(name, fetch_prebuilt(name, version, urls, sha256))

def wavec_register_source(*, rules_go = "@io_bazel_rules_go//go:def.bzl", go = None, name = "wavec_source"):
    """Registers a wavec that the workspace's rules_go builds.

    Args:
      rules_go: Where the Go rules are.
      go: The go command that fetches wavec's modules. By default the one on PATH.
      name: The repository's.
    """
    _register(name, fetch_source(name, rules_go, go))

def wavec_register_sdk(*, urls, sha256, copts = [], name = "wavec_sdk"):
    """Registers clang, the device libraries, HIP and the C++ headers, as rules/sdk packs them.

    Args:
      urls: The archive.
      sha256: Its checksum.
      copts: Flags for every source.
      name: The repository's.
    """
    _register(name, fetch_sdk(name, urls, sha256, copts))

def wavec_register_local_sdk(*, rocm = "", clang = "", headers = [], copts = [], name = "wavec_local_sdk"):
    """Registers the ROCm that is installed on this machine, which is not hermetic.

    Args:
      rocm: Its folder. By default $ROCM_PATH, and failing that /opt/rocm.
      clang: The absolute path of a clang. By default ROCm's own.
      headers: More folders under ROCm's `include`, such as `rocprim`.
      copts: Flags for every source.
      name: The repository's.
    """
    _register(name, fetch_local_sdk(name, rocm, clang, headers, copts))

def wavec_register_clang(*, urls, sha256, strip_prefix = "", platform = "linux_amd64", device_libs = [], copts = [], name = "wavec_clang"):
    """Registers a clang, so that srcs may be OpenCL C and HIP.

    Args:
      urls: An archive with `bin/clang` and `lib/clang/VERSION/include`.
      sha256: Its checksum.
      strip_prefix: The folder in it that holds those.
      platform: Where it runs.
      device_libs: ROCm's device libraries, as labels that name their repository (`@//` for the main one).
      copts: Flags for every source.
      name: The repository's.
    """
    _register(name, fetch_clang(name, urls, sha256, strip_prefix, platform, device_libs, copts))
