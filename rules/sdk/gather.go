package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/rules/internal/archive"
)

// An sdk finds the pieces of an installation. rules/private/sdk.bzl looks in the same places.
type sdk struct {
	rocm, clang, deviceLibs, headers string
	hip                              bool
	files                            archive.Files
}

// gather does the quick steps first, so that a missing piece is reported at once.
func (s *sdk) gather() error {
	steps := []func() error{s.findClang, s.addDeviceLibs}
	if s.hip {
		steps = append(steps, s.addHIPHeaders, s.addSystemHeaders, s.addRuntime)
	}
	for _, step := range append(steps, s.addClang) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func missing(what, where, fix string) error {
	return hintdetail.WithHint(fmt.Errorf("cannot find %s in %s", what, where), fix)
}

// inROCm returns the first path that a pattern matches, or "".
func (s *sdk) inROCm(patterns ...string) string {
	for _, pattern := range patterns {
		if found, _ := fs.Glob(os.DirFS(s.rocm), pattern); found != nil {
			return filepath.Join(s.rocm, found[0])
		}
	}
	return ""
}

func (s *sdk) findClang() (err error) {
	if s.clang == "" {
		s.clang = s.inROCm("llvm/bin/clang", "lib/llvm/bin/clang", "bin/clang")
	}
	if s.clang == "" {
		return missing("clang", s.rocm, "install ROCm's package rocm-llvm; or give ROCm's folder with -rocm, or any clang with -clang")
	}
	if s.clang, err = exec.LookPath(s.clang); err != nil {
		return err
	}
	version, err := output("", s.clang, "-dumpversion")
	major, _, _ := strings.Cut(version, ".")
	// Before 19, every HIP source gave its device code the same symbol.
	if n, _ := strconv.Atoi(major); err == nil && (n < 16 || n < 19 && s.hip) {
		return hintdetail.WithHint(fmt.Errorf("%s is version %s, but HIP needs clang 19 and the rest clang 16", s.clang, major),
			"use ROCm 6.4 or later, or give a newer clang with -clang")
	}
	return err
}

func (s *sdk) addClang() error {
	resources, err := output("", s.clang, "-print-resource-dir")
	if resources = strings.TrimSpace(resources); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(resources, "include", "opencl-c-base.h")); err != nil {
		return missing("clang's builtin headers", resources, "install them; Debian's package is libclang-common-N-dev")
	}
	return errors.Join(
		s.add(path.Join("lib/clang", filepath.Base(resources), "include"), filepath.Join(resources, "include")),
		s.add("bin/clang", s.clang),
		s.addLoaded("lib", s.clang, func(string, string) bool { return true }),
	)
}

func (s *sdk) addDeviceLibs() error {
	where := cmp.Or(s.deviceLibs, s.rocm)
	if s.deviceLibs == "" {
		s.deviceLibs = s.inROCm("amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/*/amdgcn/bitcode", "lib/llvm/lib/clang/*/lib/amdgcn/bitcode")
	}
	for _, name := range []string{"ocml.bc", "ockl.bc", "opencl.bc", "hip.bc"} {
		if s.deviceLibs == "" || s.add("amdgcn/bitcode/"+name, filepath.Join(s.deviceLibs, name)) != nil {
			return missing("the device library "+name, where, "install the package rocm-device-libs, or give its folder with -device-libs")
		}
	}
	// Some builds of the libraries have no sanitizer, and the rules say so when it is asked for.
	if err := s.add("amdgcn/bitcode/asanrtl.bc", filepath.Join(s.deviceLibs, "asanrtl.bc")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

const withoutHIP = "; give ROCm's folder with -rocm; or do without HIP, by -hip=false"

func (s *sdk) addHIPHeaders() error {
	if s.inROCm("include/hip/hip_runtime.h") == "" {
		return missing("HIP's header include/hip/hip_runtime.h", s.rocm, "install ROCm's package hip-dev"+withoutHIP)
	}
	for folder := range strings.FieldsFuncSeq("hip,"+s.headers, func(r rune) bool { return r == ',' }) {
		found := s.inROCm("include/" + folder)
		if found == "" {
			return missing("include/"+folder, s.rocm, "install its development package, or take it out of -headers")
		}
		if err := s.add("include/rocm/"+folder, found); err != nil {
			return err
		}
	}
	return nil
}

func (s *sdk) addRuntime() error {
	runtime := s.inROCm("lib/libamdhip64.so.[0-9]", "lib64/libamdhip64.so.[0-9]", "lib/*/libamdhip64.so.[0-9]")
	if runtime == "" {
		return missing("HIP's runtime lib/libamdhip64.so", s.rocm, "install ROCm's package hip-runtime-amd"+withoutHIP)
	}
	// The user's C++ toolchain brings the C++ library, unless ROCm has a newer one of its own.
	isWanted := func(name, from string) bool {
		return filepath.Dir(from) == filepath.Dir(runtime) && s.rocm != "/usr" || !strings.HasPrefix(name, "libstdc++.") && !strings.HasPrefix(name, "libgcc_s.")
	}
	opened, _ := fs.Glob(os.DirFS(filepath.Dir(runtime)), "libamd_comgr.so.[0-9]") // by dlopen, which ldd does not see
	for _, name := range append(opened, filepath.Base(runtime)) {
		from := filepath.Join(filepath.Dir(runtime), name)
		if err := errors.Join(s.add("runtime/"+name, from), s.addLoaded("runtime", from, isWanted)); err != nil {
			return err
		}
	}
	return nil
}

var (
	lddLine = regexp.MustCompile(`(?m)^\s*(\S+) => (.*?)(?: \(0x\w+\))?$`)
	glibc   = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|util|resolv)\.so|.*ld-linux)`)
)

// addLoaded adds the shared libraries that a program or library loads.
func (s *sdk) addLoaded(folder, from string, isWanted func(name, from string) bool) error {
	list, _ := output("", "ldd", from) // it fails for a static program
	if _, err := exec.LookPath("ldd"); err != nil {
		return missing("ldd", "PATH", "run this on Linux, with glibc's tools")
	}
	for _, library := range lddLine.FindAllStringSubmatch(list, -1) {
		switch name, found := library[1], filepath.Clean(library[2]); {
		case found == "not found":
			return missing(name+", which "+from+" loads,", "the loader's path", "install it, or add its folder to LD_LIBRARY_PATH")
		case !glibc.MatchString(name) && isWanted(name, found):
			if err := s.add(folder+"/"+name, found); err != nil {
				return err
			}
		}
	}
	return nil
}

// add copies a file or a folder, through any links. Of two files with one name the first stays.
func (s *sdk) add(name, from string) error {
	info, err := os.Stat(from)
	if _, isAdded := s.files[name]; err != nil || isAdded {
		return err
	}
	if !info.IsDir() {
		data, err := os.ReadFile(from)
		s.files[name] = archive.File{Data: data, Executable: strings.HasPrefix(name, "bin/")}
		return err
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err := s.add(name+"/"+entry.Name(), filepath.Join(from, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) { // a dangling link
			return err
		}
	}
	return err
}

// output runs a program, and returns all that it prints.
func output(stdin, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(os.Environ(), "LC_ALL=C", "CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%.2000s", program, strings.Join(args, " "), err, out)
	}
	return string(out), nil
}
