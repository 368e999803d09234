// Release builds wavec's release archives and their checksums, and prints how
// a Bazel workspace pins them. Run it in the checkout:
//
//	go run ./rules/release -version 1.2.0 -url https://example.com/wavec/1.2.0
//
// One source tree and one version of Go give the same bytes on any machine.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const command = "github.com/wavec-dev/wavec/cmd/wavec"

var allPlatforms = []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64", "windows_arm64"}

type release struct {
	version, url, dir string
	platforms         []string
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "the release's `version`, such as 1.2.0")
	flag.StringVar(&r.url, "url", "", "the `folder` from which the archives will be served (default: where they are written)")
	flag.StringVar(&r.dir, "o", "dist", "the `folder` to write")
	platforms := flag.String("platforms", strings.Join(allPlatforms, ","), "a `list` of platforms")
	flag.Parse()
	r.platforms = strings.Split(*platforms, ",")
	if err := r.check(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(2)
	}
	if err := r.write(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) check() error {
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(r.version) {
		return errors.New("-version needs a version, such as 1.2.0")
	}
	for _, platform := range r.platforms {
		if !slices.Contains(allPlatforms, platform) {
			return fmt.Errorf("unknown platform %q; the valid ones are %s", platform, strings.Join(allPlatforms, ", "))
		}
	}
	return nil
}

func (r *release) write() error {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	if r.url == "" {
		dir, err := filepath.Abs(r.dir)
		if err != nil {
			return err
		}
		r.url = "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	}
	var sums, pins []byte
	for _, platform := range r.platforms {
		archive, err := buildArchive(platform, r.version)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		name, sum := fmt.Sprintf("wavec-%s-%s.tar.gz", r.version, platform), sha256.Sum256(archive)
		if err := os.WriteFile(filepath.Join(r.dir, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sum, name)
		pins = fmt.Appendf(pins, "        %q: \"%x\",\n", platform, sum)
	}
	fmt.Printf(usage, fmt.Sprintf("    sha256 = {\n%s    },\n    urls = [%q],\n    version = %q,\n", pins, r.url, r.version))
	return os.WriteFile(filepath.Join(r.dir, "SHA256SUMS"), sums, 0o666)
}

const usage = `# MODULE.bazel
wavec = use_extension("@rules_wavec//rules:extensions.bzl", "wavec")
wavec.prebuilt(
%[1]s)

# WORKSPACE
load("@rules_wavec//rules:repositories.bzl", "wavec_register_prebuilt")
wavec_register_prebuilt(
%[1]s)
`

func buildArchive(platform, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "wavec-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	system, cpu, _ := strings.Cut(platform, "_")
	name := "wavec"
	if system == "windows" {
		name += ".exe"
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid= -X main.release="+version, "-o", filepath.Join(dir, name), command)
	// An empty setting would fall back on the user's "go env -w", so each has a value.
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+cpu, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOFIPS140=off", "GOWORK=off")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	return pack(name, binary)
}

// pack makes a .tar.gz of one executable, with no time and no owner.
func pack(name string, binary []byte) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	header := tar.Header{Name: name, Mode: 0o755, Size: int64(len(binary)), ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR}
	if err := archive.WriteHeader(&header); err != nil {
		return nil, err
	}
	_, err := archive.Write(binary)
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}
