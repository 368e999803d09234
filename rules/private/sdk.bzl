"""The repository of an SDK: an archive that rules/sdk has packed, or links into an installation."""

_BUILD = """load({rules_cc}, "cc_library")
load({defs}, "gpu_clang_toolchain")

HIP_HEADERS = glob(["include/rocm/**"], allow_empty = True)

cc_library(
    name = "hip",
    srcs = glob(["runtime/*.so*"], allow_empty = True),
    hdrs = HIP_HEADERS,
    defines = ["__HIP_PLATFORM_AMD__"],
    includes = ["include/rocm"],
    linkopts = {linkopts},
)

gpu_clang_toolchain(
    name = "toolchain",
    builtin_headers = glob(["lib/clang/*/include/**"]),
    c_includes = {c_includes},
    clang = "bin/clang",
    copts = {copts},
    cxx_includes = {cxx_includes},
    device_libs = ["amdgcn/bitcode/" + name for name in {device_libs}],
    hip_runtime = ":hip" if HIP_HEADERS else None,
    libraries = glob(["lib/*.so*"], allow_empty = True),
    sanitizer_runtime = (glob(["amdgcn/bitcode/asanrtl.bc"], allow_empty = True) + [None])[0],
    system_headers = glob(["include/c/**", "include/c++/**"], allow_empty = True),
    visibility = ["//visibility:public"],
)
"""

# In the order in which they are searched.
_DEVICE_LIBS = ["ocml.bc", "ockl.bc", "hip.bc", "opencl.bc"]

def sdk_build_file(copts, c_includes = ["include/c"], cxx_includes = ["include/c++"], linkopts = []):
    """Returns the BUILD file for the layout that rules/sdk describes."""
    return _BUILD.format(
        c_includes = c_includes,
        copts = copts,
        cxx_includes = cxx_includes,
        defs = repr(str(Label("//rules:defs.bzl"))),
        device_libs = _DEVICE_LIBS,
        linkopts = linkopts,
        rules_cc = repr(str(Label("@rules_cc//cc:defs.bzl"))),
    )

def _find(root, what, places, fix):
    """Returns the first of the places that exists. rules/sdk/gather.go looks in the same ones."""
    for place in places:
        if root.get_child(place).exists:
            return root.get_child(place)
    fail("cannot find %s in %s: %s" % (what, root, fix))

def _ask(rctx, command):
    result = rctx.execute(command)
    if result.return_code:
        fail("%s failed: %s" % (" ".join([str(word) for word in command]), result.stderr))
    return result

def _local_sdk_impl(rctx):
    rocm = rctx.path(rctx.attr.rocm or rctx.getenv("ROCM_PATH") or "/opt/rocm")
    elsewhere = ", or give ROCm's folder as 'rocm' or $ROCM_PATH"
    clang = rctx.path(rctx.attr.clang) if rctx.attr.clang else None
    clang = clang or _find(rocm, "clang", ["llvm/bin/clang", "lib/llvm/bin/clang", "bin/clang"], "install the package rocm-llvm, give any clang's path as 'clang'" + elsewhere)
    version = _ask(rctx, [clang, "-dumpversion"]).stdout.partition(".")[0]
    if int(version) < 19:
        fail("%s is version %s, but HIP needs clang 19: use ROCm 6.4 or later, or give a newer one's path as 'clang'" % (clang, version))
    resources = rctx.path(_ask(rctx, [clang, "-print-resource-dir"]).stdout.strip())
    rctx.symlink(clang.realpath, "bin/clang")
    rctx.symlink(resources.get_child("include"), "lib/clang/%s/include" % version)

    folders = ["amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/x86_64-linux-gnu/amdgcn/bitcode", "lib/llvm/lib/clang/%s/lib/amdgcn/bitcode" % version]
    found = _find(rocm, "the device library ocml.bc", [folder + "/ocml.bc" for folder in folders], "install the package rocm-device-libs" + elsewhere)
    rctx.symlink(found.dirname, "amdgcn/bitcode")

    _find(rocm, "HIP's header hip/hip_runtime.h", ["include/hip/hip_runtime.h"], "install the package hip-dev" + elsewhere)
    for name in ["hip"] + rctx.attr.headers:
        rctx.symlink(_find(rocm, "include/" + name, ["include/" + name], "install its package, or take it out of 'headers'"), "include/rocm/" + name)
    places = [folder + "/libamdhip64.so" for folder in ["lib", "lib64", "lib/x86_64-linux-gnu"]]
    runtime = _find(rocm, "HIP's runtime libamdhip64.so", places, "install the package hip-runtime-amd" + elsewhere).dirname

    listed = _ask(rctx, [clang, "-xc++", "-E", "-v", "/dev/null"]).stderr.partition("#include <...> search starts here:\n")[2]
    searched = [str(rctx.path(line.strip()).realpath) for line in listed.partition("End of search list.")[0].splitlines()]
    cxx_includes = [folder for folder in searched if "/c++/" in folder]
    if not cxx_includes:
        fail("cannot find the C++ library's headers in the folders that %s searches: install g++ or libstdc++-dev" % clang)
    rctx.file("BUILD.bazel", sdk_build_file(
        rctx.attr.copts,
        c_includes = [folder for folder in searched if "/c++/" not in folder and "/clang/" not in folder],
        cxx_includes = cxx_includes,
        linkopts = ["-L%s" % runtime, "-Wl,-rpath,%s" % runtime, "-lamdhip64"],
    ))

local_sdk = repository_rule(
    implementation = _local_sdk_impl,
    attrs = {"clang": attr.string(), "copts": attr.string_list(), "headers": attr.string_list(), "rocm": attr.string()},
    configure = True,
    local = True,
)
