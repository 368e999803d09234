package lld

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// names are those under which clang looks for lld.
var names = []string{"lld", "ld.lld"}

// IsName reports whether a program's path gives it one of lld's names.
func IsName(program string) bool {
	return slices.Contains(names, strings.TrimSuffix(filepath.Base(program), ".exe"))
}

// signature is in the first lines of each file that MakeLinks writes.
const signature = "# Written by wavec links."

// The new offload driver looks for its linker wrapper by -B, but does not hand
// -B on to the clang that the wrapper starts. This script does, by the environment.
const wrapperName, wrapperScript = "clang-linker-wrapper", `#!/bin/sh
` + signature + ` Starts the calling clang's own wrapper, with this folder's lld.
COMPILER_PATH=$(dirname "$0") exec "$(dirname "$(readlink /proc/$PPID/exe)")/clang-linker-wrapper" "$@"
`

// CMAKE_HIP_FLAGS will not do, since CMake probes the compiler with them for
// clang's default processor, which wavec does not have.
const cmakeName, cmakeScript = "wavec.cmake", signature + ` Give it to cmake as --toolchain, or include it in your own.
add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:-B${CMAKE_CURRENT_LIST_DIR}>" "$<$<COMPILE_LANGUAGE:HIP>:SHELL:` + leaveToLinker + `>")
add_link_options("$<$<LINK_LANGUAGE:HIP>:-B${CMAKE_CURRENT_LIST_DIR}>")
`

// leaveToLinker has clang run only its front end for the device. The host stays
// optimised. -Xarch_device refuses -Xclang, but takes -Wp, which reaches the same process.
const leaveToLinker = "-foffload-lto -Xarch_device -Wp,-disable-llvm-passes"

// ClangFlags returns, for a shell, the flags that make clang's driver use the folder.
func ClangFlags(folder string) string {
	if strings.ContainsAny(folder, " \t\n'\"$`&;|<>()*?#") {
		folder = "'" + strings.ReplaceAll(folder, "'", `'\''`) + "'"
	}
	return "-B" + folder + " " + leaveToLinker
}

// MakeLinks fills a folder for clang's -B, with links to the program wavec. It
// replaces only what it has made before, so it cannot harm an installation of LLVM.
func MakeLinks(folder, wavec string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	links := []string{names[0] + suffixOf(wavec), names[1] + suffixOf(wavec)}
	if old, _ := os.ReadFile(filepath.Join(folder, cmakeName)); !strings.HasPrefix(string(old), signature) {
		for _, name := range append(links, wrapperName, cmakeName) {
			if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
				return fmt.Errorf("%s already has a %s that wavec did not make; choose another folder", folder, name)
			}
		}
	}
	return errors.Join(
		maybe.WriteFile(filepath.Join(folder, cmakeName), []byte(cmakeScript), 0o666),
		maybe.WriteFile(filepath.Join(folder, wrapperName), []byte(wrapperScript), 0o777),
		relink(filepath.Join(folder, links[0]), wavec),
		relink(filepath.Join(folder, links[1]), wavec),
	)
}

func suffixOf(program string) string {
	if strings.HasSuffix(program, ".exe") {
		return ".exe"
	}
	return ""
}

// relink leaves a link alone if it is right, since a running build may be using it.
func relink(link, target string) error {
	if old, _ := os.Readlink(link); old == target {
		return nil
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, link)
}
