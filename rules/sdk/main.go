// Sdk packs what wavec's Bazel rules need of ROCm or LLVM into one archive, and
// prints the lines that pin it. Run it on a Linux machine that has them installed:
//
//	go run ./rules/sdk -rocm /opt/rocm -url https://example.com/sdk
//
// One installation and one version of Go give the same bytes. The archive holds:
//
//	bin/clang, lib/*.so*     clang, and the libraries that it loads but for glibc
//	lib/clang/N/include      its builtin headers
//	amdgcn/bitcode           the device libraries
//	include/c++, include/c   the C++ library's headers, and the C library's
//	include/rocm, runtime    HIP's headers, and its runtime with the libraries that it loads
package main

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/rules/internal/archive"
)

func main() {
	s := sdk{files: archive.Files{}}
	flag.StringVar(&s.rocm, "rocm", cmp.Or(os.Getenv("ROCM_PATH"), "/opt/rocm"), "the `folder` of ROCm's installation")
	flag.StringVar(&s.clang, "clang", "", "the `program` (default: ROCm's own)")
	flag.StringVar(&s.deviceLibs, "device-libs", "", "the `folder` of ocml.bc (default: ROCm's own)")
	flag.BoolVar(&s.hip, "hip", true, "pack what HIP needs; with -hip=false the SDK serves OpenCL C and freestanding C and C++")
	flag.StringVar(&s.headers, "headers", "", "a `list` of more folders under ROCm's include, such as rocprim,hipcub,thrust")
	output := flag.String("o", "dist/wavec-sdk.tar.gz", "the `file` to write")
	url := flag.String("url", "", "the `folder` from which it will be served (default: where it is written)")
	flag.Parse()
	if flag.NArg() > 0 || !strings.HasSuffix(*output, ".tar.gz") {
		fmt.Fprintln(os.Stderr, "sdk: it takes only flags, and -o names a .tar.gz")
		os.Exit(2)
	}
	err := s.gather()
	if err == nil {
		err = write(s.files, *output, *url)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sdk:", diag.Report(err))
		os.Exit(1)
	}
}

const usage = `# MODULE.bazel, after the line that sets wavec
wavec.sdk(%[1]s)

# WORKSPACE
load("@rules_wavec//rules:repositories.bzl", "wavec_register_sdk")
wavec_register_sdk(%[1]s)
`

func write(files archive.Files, path, url string) (err error) {
	if url == "" {
		if url, err = archive.FileURL(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := errors.Join(files.WriteTarGz(io.MultiWriter(out, sum), gzip.BestSpeed), out.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Printf(usage, fmt.Sprintf(`urls = [%q], sha256 = "%x"`, strings.TrimSuffix(url, "/")+"/"+filepath.Base(path), sum.Sum(nil)))
	return nil
}
