"""What the rules hand to each other."""

GpuLibraryInfo = provider(
    doc = "IR that is yet to be linked, and the headers that go with it.",
    fields = {
        "defines": "depset of strings: macros for the sources that depend on the library.",
        "headers": "depset of Files.",
        "includes": "depset of strings: folders to search for headers.",
        "ir": "depset of Files: IR to link.",
        "on_demand": "depset of Files: IR that supplies only what is otherwise undefined.",
        "quote_includes": "depset of strings: folders to search for headers named in quotes.",
    },
)

GpuCodeObjectInfo = provider(
    doc = "The outputs of a gpu_code_object.",
    fields = {
        "bundle": "File: the offload bundle.",
        "code_objects": "dict from target ID to File.",
    },
)

HipInfo = provider(
    doc = "What a hip_library hands on beside its CcInfo.",
    fields = {
        "targets": "list of strings: what it is built for.",
        "unlinked": "depset of structs: the rdc sources whose device code is yet to be linked.",
    },
)

SettingInfo = provider(
    doc = "The value of a build setting.",
    fields = ["value"],
)
