package tools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Debian unpacks a Debian package into the cache, without installing it, and
// returns the folder that stands for its root. If patterns such as
// "./usr/share/*/kernels" are given, only what lies under them is kept.
func Debian(name string, patterns ...string) (string, error) {
	folder := name + "-" + digest(strings.Join(patterns, " "))[:8]
	return download(folder, "Debian's package "+name, func(dir string) error {
		if _, err := runIn(dir, nil, "apt-get", "-qq", "download", name); err != nil {
			return err
		}
		debs, err := filepath.Glob(filepath.Join(dir, "*.deb"))
		if err != nil || len(debs) != 1 {
			return fmt.Errorf("apt-get download %s gave %d packages", name, len(debs))
		}
		// A pipe, because piglit unpacks to 2 GB and the tests want 5 MB of it.
		const unpack = `set -o pipefail; dpkg-deb --fsys-tarfile "$0" | tar -x --no-same-owner --wildcards "$@"`
		if _, err := runIn(dir, nil, "bash", append([]string{"-c", unpack, debs[0]}, patterns...)...); err != nil {
			return err
		}
		return os.Remove(debs[0])
	})
}

// DeviceLibs returns the folder that holds ROCm's device libraries (ocml.bc
// and the rest), as clang's --rocm-device-lib-path wants it.
func DeviceLibs() (string, error) {
	const pkg = "rocm-device-libs=6.4.3"
	return download("rocm-device-libs-6.4.3", "conda-forge's package "+pkg, func(dir string) error {
		prefix := filepath.Join(dir, "prefix")
		if _, err := Run(nil, "micromamba", "create", "-qy", "--no-deps", "-p", prefix, "-c", "conda-forge", pkg); err != nil {
			return err
		}
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(prefix, "lib", "amdgcn", "bitcode"))); err != nil {
			return err
		}
		return os.RemoveAll(prefix)
	})
}

// DeviceLibsFor is [DeviceLibs], but for CDNA 5 it adds the file that gives clang the processor's
// number. The libraries, which do not know it, then take it for one after RDNA 4.
func DeviceLibsFor(target string) (string, error) {
	libraries, err := DeviceLibs()
	if err != nil || !strings.HasPrefix(target, "gfx125") {
		return libraries, err
	}
	return download(filepath.Base(libraries)+"-"+target, "device libraries for "+target, func(dir string) error {
		source := fmt.Sprintf("@__oclc_ISA_version = linkonce_odr hidden addrspace(4) constant i32 1250%s", target[len("gfx125"):])
		_, err := Run([]byte(source), Opt, "-mtriple=amdgcn-amd-amdhsa", "-o", filepath.Join(dir, "oclc_isa_version_"+target[len("gfx"):]+".bc"))
		return errors.Join(err, os.CopyFS(dir, os.DirFS(libraries)))
	})
}

// Conda returns the prefix in which a conda-forge package, such as
// "bazel=7.7.1", is installed with all that it needs.
func Conda(pkg string) (string, error) {
	name := strings.ReplaceAll(pkg, "=", "-")
	prefixes, err := CacheDir("conda")
	if err != nil {
		return "", err
	}
	// A prefix cannot be moved, so the download's own folder only marks it complete.
	prefix := filepath.Join(prefixes, name)
	_, err = download(name, "conda-forge's package "+pkg, func(string) error {
		_, err := Run(nil, "micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", pkg)
		return err
	})
	return prefix, err
}
