"""Stand-ins for the repositories that Bazel and rules_go would download, for --config=offline alone."""

# Those that a WORKSPACE build asks for.
_NAMES = ["bazel_skylib", "package_metadata", "platforms", "rules_cc", "rules_python", "rules_shell"]

def _stand_in_impl(rctx):
    for member in rctx.read(Label(":stand_ins.txtar")).split("\n-- ")[1:]:
        header, _, content = member.partition("\n")
        repository, _, path = header.removesuffix(" --").partition("/")
        if repository == rctx.name:
            rctx.file(path, content + "\n", executable = False)

_stand_in = repository_rule(implementation = _stand_in_impl)

# buildifier: disable=unnamed-macro
def declare_stand_ins(offline):
    """Declares the stand-ins. It must come before whatever declares the real repositories.

    Args:
      offline: Whether to declare any.
    """
    for repository in _NAMES if offline else []:
        _stand_in(name = repository)

def _offline_switch_impl(rctx):
    rctx.file("BUILD.bazel")
    rctx.file("switch.bzl", "OFFLINE = %r\n" % (rctx.getenv("WAVEC_OFFLINE") == "1"))

offline_switch = repository_rule(
    implementation = _offline_switch_impl,
    doc = "Tells a WORKSPACE file, which cannot see flags, whether --config=offline is on.",
)
