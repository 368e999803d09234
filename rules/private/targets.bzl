"""Target IDs, and the configuration in which a library is built for one of them."""

load(":providers.bzl", "SettingInfo")

_CDNA = ["sramecc", "xnack"]

# Each processor with its features. A test holds this to what "wavec targets" prints.
PROCESSORS = {
    "gfx10-3-generic": [],
    "gfx1030": [],
    "gfx1031": [],
    "gfx1032": [],
    "gfx1033": [],
    "gfx1034": [],
    "gfx1035": [],
    "gfx1036": [],
    "gfx11-generic": [],
    "gfx1100": [],
    "gfx1101": [],
    "gfx1102": [],
    "gfx1103": [],
    "gfx1150": [],
    "gfx1151": [],
    "gfx1152": [],
    "gfx1153": [],
    "gfx12-generic": [],
    "gfx1200": [],
    "gfx1201": [],
    "gfx1250": ["sramecc"],
    "gfx1251": ["sramecc"],
    "gfx9-4-generic": _CDNA,
    "gfx908": _CDNA,
    "gfx90a": _CDNA,
    "gfx942": _CDNA,
    "gfx950": _CDNA,
}

SPIRV_TARGETS = ["spirv64", "spirv32"]

def _split(target):
    """Returns the processor of a target ID, and a dict from each feature that it sets to "+" or "-"."""
    parts = target.split(":")
    processor, signs = parts[0], {}
    if processor not in PROCESSORS:
        hint = "; for SPIR-V, use spirv_module" if processor in SPIRV_TARGETS else ""
        fail("unknown target %r; the valid ones are %s%s" % (target, ", ".join(PROCESSORS.keys()), hint))
    valid = [feature + sign for feature in PROCESSORS[processor] for sign in ["+", "-"]]
    for part in parts[1:]:
        if part not in valid:
            fail("unknown feature %r in the target %r; %s has %s" % (part, target, processor, ", ".join(valid) or "none"))
        if part[:-1] in signs:
            fail("the target %r sets %s twice" % (target, part[:-1]))
        signs[part[:-1]] = part[-1]
    return processor, signs

def check_targets(targets):
    """Fails unless the targets are valid and can share a bundle.

    Args:
      targets: AMDGPU target IDs.
    """
    seen = []
    for target in targets:
        processor, signs = _split(target)
        for other, other_processor, other_signs in seen:
            if processor == other_processor and (signs == other_signs or sorted(signs) != sorted(other_signs)):
                fail("the targets %s and %s overlap, so a loader could not choose between them" % (other, target))
        seen.append((target, processor, signs))

def with_xnack(target):
    """Returns a target ID with xnack+, or as it is if its processor has no such feature."""
    processor, signs = _split(target)
    signs |= {"xnack": "+"} if "xnack" in PROCESSORS[processor] else {}
    return ":".join([processor] + [feature + sign for feature, sign in sorted(signs.items())])

def file_suffix(target):
    """Returns a target ID as part of a file's name, in which Windows allows no colon."""
    return target.replace(":", "_")

def _setting_impl(ctx):
    return [SettingInfo(value = ctx.build_setting_value)]

def _choice_flag_impl(ctx):
    if ctx.build_setting_value not in ctx.attr.values:
        fail("%s is %r, but must be one of %s" % (ctx.label, ctx.build_setting_value, ", ".join(ctx.attr.values)))
    return _setting_impl(ctx)

# Skylib has the like, but these spare users a dependency.
string_setting = rule(implementation = _setting_impl, build_setting = config.string())
list_flag = rule(implementation = _setting_impl, build_setting = config.string_list(flag = True))
choice_flag = rule(
    implementation = _choice_flag_impl,
    attrs = {"values": attr.string_list()},
    build_setting = config.string(flag = True),
)

_TARGETS = str(Label("//rules:targets"))
_TARGET = str(Label("//rules/private:target"))
_PROCESSOR = str(Label("//rules/private:processor"))

def _split_for(targets):
    return {t: {_PROCESSOR: t.partition(":")[0], _TARGET: t} for t in targets}

def _for_each_target_impl(settings, attr):
    targets = attr.targets or settings[_TARGETS]
    check_targets(targets)  # before a select() on the processor can fail less clearly
    return _split_for(targets) or {_PROCESSOR: "", _TARGET: ""}

# A library is built once for each target, however many rules use it.
for_each_target = transition(implementation = _for_each_target_impl, inputs = [_TARGETS], outputs = [_PROCESSOR, _TARGET])

def _for_spirv_impl(_settings, attr):
    return _split_for([attr.target])

for_spirv = transition(implementation = _for_spirv_impl, inputs = [], outputs = [_PROCESSOR, _TARGET])

def _for_own_targets_impl(settings, attr):
    return {_TARGETS: attr.targets or settings[_TARGETS]}

# The libraries of a HIP program are built for its targets.
for_own_targets = transition(implementation = _for_own_targets_impl, inputs = [_TARGETS], outputs = [_TARGETS])
