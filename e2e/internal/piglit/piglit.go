// Package piglit reads and runs the OpenCL execution tests of Mesa's test
// suite piglit. Each file holds a program, inputs and expected outputs, in the
// format that piglit documents in tests/cl/doc_program.cl.
//
// The files come from Debian's package and stay in the cache.
package piglit

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A File is one OpenCL C program and its tests.
type File struct {
	Name         string // such as "builtin/math/builtin-float-sin-1.0.generated"
	Source       []byte
	BuildOptions []string
	MinVersion   int      // of OpenCL C, times ten
	Extensions   []string // that the device must have
	DeviceRegex  string   // that the device's name must match
	NeedsImages  bool
	Tests        []Test
}

// A Test is one launch and what it must leave in its buffers.
type Test struct {
	Name       string
	Launch     device.Launch
	outputs    []output
	expectFail bool
}

// maxGroupSize is CL_DEVICE_MAX_WORK_GROUP_SIZE of AMD's OpenCL devices.
const maxGroupSize = 256

var folders = []string{"tests/cl/program/execute", "generated_tests/cl"}

// Load returns all the files, sorted by name.
func Load() ([]*File, error) {
	const home = "usr/lib/*/piglit/"
	unpacked, err := tools.Debian("piglit", "./"+home+folders[0], "./"+home+folders[1])
	if err != nil {
		return nil, err
	}
	var files []*File
	for _, folder := range folders {
		dirs, err := filepath.Glob(filepath.Join(unpacked, home, folder))
		if err != nil || len(dirs) != 1 {
			return nil, fmt.Errorf("no folder %s in %s", folder, unpacked)
		}
		more, err := loadFolder(os.DirFS(dirs[0]))
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

func loadFolder(folder fs.FS) (files []*File, err error) {
	err = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
		if ext := path.Ext(name); err != nil || ext != ".cl" && ext != ".program_test" {
			return err
		}
		file, err := Parse(folder, name)
		files = append(files, file)
		return err
	})
	return files, err
}

// Unfit says why piglit would skip the file on an AMD GPU of that name that
// has no images, or returns "".
func (f *File) Unfit(deviceName string) string {
	if f.NeedsImages {
		return "needs images"
	}
	if matched, _ := regexp.MatchString(f.DeviceRegex, deviceName); !matched {
		return "is for other devices"
	}
	for _, test := range f.Tests {
		if local := test.Launch.Local; local[0]*local[1]*local[2] > maxGroupSize {
			return "asks for too large a work-group"
		}
	}
	return ""
}

// Bitcode compiles the program with clang -O2 for an AMDGPU processor, spirv64
// or spirv32, and returns the path of the bitcode in the cache.
func (f *File) Bitcode(target string) (string, error) {
	standard := "-cl-std=CL1.2"
	if f.MinVersion >= 20 {
		standard = "-cl-std=CL2.0"
	}
	machine, err := tools.ClangFlags(target)
	if err != nil {
		return "", err
	}
	flags := []string{"-xcl", standard, "-O2", "-w", "-Wno-error=incompatible-pointer-types"}
	return tools.Bitcode(f.Source, slices.Concat(flags, machine, f.BuildOptions)...)
}

// Run runs the file's tests on its compiled program, and reports the first
// that fails.
func (f *File) Run(program device.Program) error {
	for i := range f.Tests {
		test := &f.Tests[i]
		if err := test.Run(program); err != nil {
			return fmt.Errorf("test %q, kernel %s: %w", test.Name, test.Launch.Kernel, err)
		}
	}
	return nil
}

// Run runs the test and compares its outputs.
func (t *Test) Run(program device.Program) error {
	launch := t.Launch.Clone()
	if err := program.Run(launch); err != nil {
		return err
	}
	for _, out := range t.outputs {
		err := out.compare(launch.Args[out.index].Data)
		if t.expectFail && err == nil {
			return fmt.Errorf("argument %d matches, although it should not", out.index)
		}
		if !t.expectFail && err != nil {
			return fmt.Errorf("argument %d: %w", out.index, err)
		}
	}
	return nil
}

// garbage returns the content of memory that a test does not define.
func garbage(size int) []byte { return bytes.Repeat([]byte{0xa5}, size) }
