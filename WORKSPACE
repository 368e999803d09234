workspace(name = "rules_wavec")

load("//rules/private:go_modules.bzl", "go_module", "go_packages")  # buildifier: disable=bzl-visibility
load("//rules/private/dev:offline.bzl", "declare_stand_ins", "offline_switch")  # buildifier: disable=bzl-visibility

offline_switch(name = "wavec_offline")

load("@wavec_offline//:switch.bzl", "OFFLINE")

declare_stand_ins(OFFLINE)

go_module(
    name = "io_bazel_rules_go",
    module = "github.com/bazelbuild/rules_go@v0.65.0",
    sum = "h1:oHAvkNIMaOhguFSCHi0bCoUhz2390srk4U0rTn9mqBc=",
)

load("@io_bazel_rules_go//go:deps.bzl", "go_register_toolchains", "go_rules_dependencies")

go_rules_dependencies()

go_register_toolchains(version = "host")

go_packages(
    name = "go_deps",
    list = "//rules/private/dev:go_packages.txt",
)

register_toolchains("//rules/private/dev:source_toolchain")
