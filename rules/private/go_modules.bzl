"""Repositories of Go code, fetched by the go command and pinned by its checksums.

Gazelle's go_repository would do the same, but cannot work without a network.
"""

_GO_MOD = Label("//:go.mod")
_GO_SUM = Label("//:go.sum")

def _go(rctx, args, platform = None):
    """Runs the go command in wavec's module and returns its output."""
    go = rctx.path(rctx.attr.go) if rctx.attr.go else rctx.which("go") or rctx.which("go.exe")
    if not go:
        fail("building wavec from source needs the go command on PATH, or its label in the attribute 'go'")
    environment = {"CGO_ENABLED": "0", "GOFLAGS": "-mod=readonly", "GOWORK": "off"}
    if platform:
        environment["GOOS"], environment["GOARCH"] = platform.split("_")
    result = rctx.execute([go] + args, working_directory = str(rctx.path(_GO_MOD).dirname), environment = environment)
    if result.return_code:
        fail("go %s: %s%s" % (" ".join(args), result.stdout, result.stderr))
    return result.stdout

_GO_ATTR = attr.label(doc = "The go command that fetches modules. By default the one on PATH.")

def _go_module_impl(rctx):
    info = json.decode(_go(rctx, ["mod", "download", "-json", rctx.attr.module]))
    if info["Sum"] != rctx.attr.sum:
        fail("%s has the checksum %s, not %s" % (rctx.attr.module, info["Sum"], rctx.attr.sum))

    # Bazel goes by the extension, and makes the files of such a zip executable, which rules_go's scripts need.
    rctx.symlink(info["Zip"], "module.zip")
    rctx.extract("module.zip", stripPrefix = rctx.attr.module)
    rctx.delete("module.zip")

go_module = repository_rule(
    implementation = _go_module_impl,
    doc = "A Go module that has BUILD files of its own.",
    attrs = {
        "go": _GO_ATTR,
        "module": attr.string(mandatory = True, doc = "PATH@VERSION."),
        "sum": attr.string(mandatory = True, doc = "The checksum, as go.sum would have it."),
    },
)

_BUILD = """load({rules_go}, "{kind}")

{kind}(
    name = {name},
    srcs = {srcs},
    embedsrcs = {embedsrcs},
    {extra},
    visibility = ["//visibility:public"],
    deps = {deps},
)
"""

# rules_go drops the sources that a platform does not use, so a package takes the files and imports of all.
_PLATFORMS = ["linux_amd64", "darwin_arm64", "windows_amd64"]
_SOURCE_FIELDS = ["GoFiles", "SFiles", "HFiles", "IgnoredGoFiles", "IgnoredOtherFiles"]

def _is_source(name):
    return name.rpartition(".")[2] in ["go", "s", "h"] and not name.endswith("_test.go")

def _uses_cgo(rctx, file):
    """Such a file, even one that the platform ignores, makes rules_go drop its package's assembly."""
    return file.basename.endswith(".go") and '\nimport "C"' in rctx.read(file, watch = "no")

def _list_packages(rctx, roots):
    """Returns the packages outside the standard library that roots need, by import path."""
    packages = {}
    for platform in _PLATFORMS:
        fields = ["ImportPath", "Name", "Dir", "Module", "EmbedFiles", "Imports"] + _SOURCE_FIELDS
        objects = _go(rctx, ["list", "-deps", "-json=" + ",".join(fields)] + roots, platform)
        for found in json.decode("[" + objects.replace("\n}\n{", "\n},\n{") + "]"):
            if "Module" in found:
                package = packages.setdefault(found["ImportPath"], dict(found, imports = {}))
                package["imports"].update({path: True for path in found.get("Imports", [])})
    return packages

def _go_packages_impl(rctx):
    rctx.watch(_GO_MOD)
    rctx.watch(_GO_SUM)
    packages = _list_packages(rctx, rctx.attr.packages + (rctx.read(rctx.attr.list).splitlines() if rctx.attr.list else []))
    for path, package in packages.items():
        folder = rctx.path(package["Dir"])
        srcs = sorted([name for field in _SOURCE_FIELDS for name in package.get(field, []) if _is_source(name)])
        srcs = [name for name in srcs if not _uses_cgo(rctx, folder.get_child(name))]
        embedsrcs = package.get("EmbedFiles", [])
        if package["Module"].get("Main"):  # unlike the module cache, a checkout may change
            folder.readdir(watch = "yes")
            for name in srcs:
                rctx.watch(folder.get_child(name))
        for name in srcs + embedsrcs:
            rctx.symlink(folder.get_child(name), path + "/" + name)
        is_command = package["Name"] == "main"
        rctx.file(path + "/BUILD.bazel", _BUILD.format(
            rules_go = repr(rctx.attr.rules_go),
            kind = "go_binary" if is_command else "go_library",
            name = repr(path.rpartition("/")[2]),
            srcs = srcs,
            embedsrcs = embedsrcs,
            extra = 'pure = "on"' if is_command else "importpath = %r" % path,
            deps = ["//" + dep for dep in sorted(package["imports"]) if dep in packages],
        ))
    rctx.file("BUILD.bazel", rctx.attr.build_file_content)

go_packages = repository_rule(
    implementation = _go_packages_impl,
    doc = "Go packages at the versions in wavec's go.mod, and all they import, each as //IMPORT_PATH.",
    attrs = {
        "build_file_content": attr.string(doc = "The BUILD file at the root."),
        "go": _GO_ATTR,
        "list": attr.label(doc = "A file of import paths, one on each line."),
        "packages": attr.string_list(doc = "Import paths."),
        "rules_go": attr.string(default = "@io_bazel_rules_go//go:def.bzl", doc = "Where the Go rules are."),
    },
)
