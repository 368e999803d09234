package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wavec-dev/wavec/rules/internal/archive"
)

// wheelTags are the platforms, as pip knows them. The binary is static, so any Linux will do; Go needs macOS 12.
var wheelTags = map[string]string{
	"darwin_amd64":  "macosx_12_0_x86_64",
	"darwin_arm64":  "macosx_12_0_arm64",
	"linux_amd64":   "manylinux2014_x86_64.musllinux_1_1_x86_64",
	"linux_arm64":   "manylinux2014_aarch64.musllinux_1_1_aarch64",
	"windows_amd64": "win_amd64",
	"windows_arm64": "win_arm64",
}

const wheelMetadata = `Metadata-Version: 2.1
Name: wavec
Version: %s
Summary: Compile LLVM IR and Triton kernels for AMD GPUs, and run them on an emulator
Requires-Python: >=3.10
`

// pythonVersion spells a version as PEP 440 wants: 1.2.0-rc1 is 1.2.0rc1, and what it has no word for follows a plus.
func pythonVersion(version string) string {
	parts := regexp.MustCompile(`^v?(\d+(?:\.\d+)*)?(?:[.-]?(a|b|rc)\.?(\d+))?(.*)$`).FindStringSubmatch(strings.ToLower(version))
	public := cmp.Or(parts[1], "0") + parts[2] + parts[3]
	if local := regexp.MustCompile(`[a-z0-9]+`).FindAllString(parts[4], -1); local != nil {
		return public + "+" + strings.Join(local, ".")
	}
	return public
}

// wheel returns the name and the files of a wheel, as "The binary distribution format" of PyPA lays it out.
func wheel(b *build, version string, sources fs.FS) (name string, files archive.Files, err error) {
	version = pythonVersion(version)
	info, tags := "wavec-"+version+".dist-info/", ""
	for tag := range strings.SplitSeq(wheelTags[b.platform], ".") {
		tags += "Tag: py3-none-" + tag + "\n"
	}
	files = archive.Files{
		"wavec/bin/" + b.name:            b.binary,
		info + "licenses/" + noticesName: b.notices,
		info + "METADATA":                {Data: fmt.Appendf(nil, wheelMetadata, version)},
		info + "WHEEL":                   {Data: []byte("Wheel-Version: 1.0\nGenerator: wavec\nRoot-Is-Purelib: false\n" + tags)},
		info + "entry_points.txt":        {Data: []byte("[console_scripts]\nwavec = wavec.__main__:main\n")},
	}
	err = fs.WalkDir(sources, "wavec", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".py" && path.Base(name) != "py.typed" {
			return err
		}
		data, err := fs.ReadFile(sources, name)
		files[name] = archive.File{Data: data}
		return err
	})
	var record []byte
	for _, name := range files.Names() {
		sum := sha256.Sum256(files[name].Data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(files[name].Data))
	}
	files[info+"RECORD"] = archive.File{Data: append(record, info+"RECORD,,\n"...)}
	return fmt.Sprintf("wavec-%s-py3-none-%s.whl", version, wheelTags[b.platform]), files, err
}

// pythonSources is toolchain/python in the checkout.
func pythonSources(platform string) (fs.FS, error) {
	root, err := goFor(platform, "list", "-f", "{{.Module.Dir}}", command)
	return os.DirFS(filepath.Join(strings.TrimSpace(root), "toolchain", "python")), err
}
