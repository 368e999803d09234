// Release builds wavec's release archives, its wheels and their checksums, and
// prints how a Bazel workspace pins them. Run it in the checkout:
//
//	go run ./rules/release -version 1.2.0 -url https://example.com/wavec/1.2.0
//
// One source tree and one version of Go give the same bytes on any machine.
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/rules/internal/archive"
)

const command = "github.com/wavec-dev/wavec/cmd/wavec"

const noticesName = "NOTICES.txt"

var allPlatforms = slices.Sorted(maps.Keys(wheelTags))

type release struct {
	version, url, dir string
	platforms         []string
	sums              []byte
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

func (r *release) write() (err error) {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	if r.url == "" {
		if r.url, err = archive.FileURL(r.dir); err != nil {
			return err
		}
	}
	var pins []string
	for _, platform := range r.platforms {
		sum, err := r.writeFor(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		pins = append(pins, fmt.Sprintf("%q: %q", platform, sum))
	}
	arguments := fmt.Sprintf("version = %q, urls = [%q], sha256 = {%s}", r.version, r.url, strings.Join(pins, ",\n    "))
	fmt.Printf(usage, arguments)
	return os.WriteFile(filepath.Join(r.dir, "SHA256SUMS"), r.sums, 0o666)
}

// writeFor writes a platform's archive and its wheel, and returns the archive's checksum.
func (r *release) writeFor(platform string) (sum string, err error) {
	b, err := buildFor(platform, r.version)
	if err != nil {
		return "", err
	}
	sources, err := pythonSources(platform)
	if err != nil {
		return "", err
	}
	name, files, err := wheel(b, r.version, sources)
	if err != nil {
		return "", err
	}
	if _, err := r.save(name, files.WriteZip); err != nil {
		return "", err
	}
	return r.save(fmt.Sprintf("wavec-%s-%s.tar.gz", r.version, platform), func(w io.Writer) error {
		return archive.Files{b.name: b.binary, noticesName: b.notices}.WriteTarGz(w, gzip.DefaultCompression)
	})
}

func (r *release) save(name string, write func(io.Writer) error) (sum string, err error) {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return "", err
	}
	sum = fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))
	r.sums = fmt.Appendf(r.sums, "%s  %s\n", sum, name)
	return sum, os.WriteFile(filepath.Join(r.dir, name), data.Bytes(), 0o666)
}

const usage = `# MODULE.bazel
wavec = use_extension("@rules_wavec//rules:extensions.bzl", "wavec")
wavec.prebuilt(%[1]s)

# WORKSPACE
load("@rules_wavec//rules:repositories.bzl", "wavec_register_prebuilt")
wavec_register_prebuilt(%[1]s)
`

// A build is wavec for one platform.
type build struct {
	platform, name  string
	binary, notices archive.File
}

func buildFor(platform, version string) (*build, error) {
	dir, err := os.MkdirTemp("", "wavec-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b := &build{platform: platform, name: "wavec", binary: archive.File{Executable: true}}
	if strings.HasPrefix(platform, "windows") {
		b.name += ".exe"
	}
	path := filepath.Join(dir, b.name)
	if _, err := goFor(platform, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid= -X main.release="+version, "-o", path, command); err != nil {
		return nil, err
	}
	if b.binary.Data, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	b.notices.Data, err = notices(platform)
	return b, err
}

// goFor runs the go command for a platform, and returns its output.
func goFor(platform string, args ...string) (string, error) {
	system, cpu, _ := strings.Cut(platform, "_")
	cmd := exec.Command("go", args...)
	// An empty setting would fall back on the user's "go env -w", so each has a value.
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+cpu, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOFIPS140=off", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(out), err
}
