package bazel

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// clangArchive packs Debian's clang as LLVM's releases are laid out.
func clangArchive(w *workspace) (path, checksum string) {
	clang, err := tools.Find(tools.Clang)
	tools.Check(w.t, err)
	clang, err = filepath.EvalSymlinks(clang)
	tools.Check(w.t, err)
	prefix := filepath.Dir(filepath.Dir(clang))
	path = filepath.Join(w.root, "archives", "clang.tar")
	tools.Check(w.t, os.MkdirAll(filepath.Dir(path), 0o777))
	args := []string{
		"-c", "--dereference", "-f", path, `--transform=s,^lib[^/]*\.so,lib/&,`, "--transform=s,^,llvm/,",
		"-C", prefix, "bin/clang", "lib/clang/22/include",
	}
	// Debian keeps LLVM's libraries outside the prefix.
	loaded, err := tools.Run(nil, "ldd", clang)
	tools.Check(w.t, err)
	for _, library := range regexp.MustCompile(`/\S*/lib(LLVM|clang-cpp)\.so\S*`).FindAllString(string(loaded), -1) {
		args = append(args, "-C", filepath.Dir(library), filepath.Base(library))
	}
	_, err = tools.Run(nil, "tar", args...)
	tools.Check(w.t, err)
	return path, fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(w.t, path))))
}

func registerClang(w *workspace) {
	libraries, err := tools.DeviceLibs()
	tools.Check(w.t, err)
	for _, name := range []string{"ocml.bc", "ockl.bc", "opencl.bc"} {
		w.write("rocm/"+name, readFile(w.t, filepath.Join(libraries, name)))
	}
	w.write("rocm/BUILD.bazel", `filegroup(name = "libs", srcs = glob(["*.bc"]), visibility = ["//visibility:public"])`)
	archive, checksum := clangArchive(w)
	w.flags("common", "--distdir="+filepath.Dir(archive), "--repository_cache=")
	arguments := fmt.Sprintf(`(urls = ["https://example.invalid/clang.tar"], sha256 = %q, strip_prefix = "llvm", device_libs = ["@//rocm:libs"])`, checksum)
	if w.bzlmod {
		w.appendTo("MODULE.bazel", "wavec.clang"+arguments)
	} else {
		w.appendTo("WORKSPACE", `load("@rules_wavec//rules:repositories.bzl", "wavec_register_clang")`+"\nwavec_register_clang"+arguments)
	}
}

// checkClang leaves the toolchain registered, so it comes last.
func checkClang(w *workspace) {
	registerClang(w)
	var compiled []spawn
	for _, s := range w.spawns("test", "//sources:tests", "//sources:opencl_spirv") {
		if s.String() == "GpuClang damping.cl.bc" {
			compiled = append(compiled, s)
		}
	}
	if len(compiled) != 3 {
		w.t.Errorf("the library that three rules use was compiled %d times, want once for each of three targets", len(compiled))
	}
	validateSPIRV(w, "bazel-bin/sources/opencl_spirv.spv")
	checkActions(w, "deps(//sources:opencl + //sources:hip)")

	// Debug information is where paths get in.
	for _, s := range w.spawns("test", "-c", "dbg", "//sources:tests") {
		if s.Mnemonic == "GpuClang" {
			text, err := tools.Run([]byte(w.read(s.ListedOutputs[0])), tools.Opt, "-S")
			tools.Check(w.t, err)
			if wantContains(w.t, s.String(), string(text), "!DIFile("); strings.Contains(string(text), w.root[1:]) {
				w.t.Errorf("%v names the folder in which it was built", s)
			}
		}
	}

	// Outside the sandbox these files exist, and clang must still not see them.
	for _, header := range []string{"<stdio.h>", `"/usr/include/endian.h"`, `"hip_keywords.h"`} {
		undo := w.edit("sources/decay.cl", "kernel void", "#include "+header+"\nkernel void")
		wantContains(w.t, "the log", w.fails("build", "--spawn_strategy=local", "//sources:opencl"), "'"+header[1:len(header)-1]+"' file not found")
		undo()
	}
}
