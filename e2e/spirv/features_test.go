package spirv_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// source returns the IR of a file in testdata.
func source(t *testing.T, name, target string) []byte {
	tools.Need(t, validator, assembler)
	text, err := os.ReadFile("testdata/" + name)
	if tools.Check(t, err); name[len(name)-3:] == ".ll" {
		return text
	}
	path, err := tools.Bitcode(text, "-xcl", "-cl-std=CL2.0", "-O2", "-cl-kernel-arg-info", "--target="+target)
	tools.Check(t, err)
	bitcode, err := os.ReadFile(path)
	tools.Check(t, err)
	return bitcode
}

func TestFeaturesAreValid(t *testing.T) {
	for _, name := range []string{"async_copy.ll", "legalise.ll", "edges.ll", "unset.ll", "sampled_image.ll", "builtins.cl", "values.cl"} {
		for _, target := range []string{"spirv64", "spirv32"} {
			for _, version := range []string{"", "1.4", "1.6"} {
				t.Run(name+"/"+target+"/"+version, func(t *testing.T) {
					ir, opts := source(t, name, target), toolchain.Options{Targets: []string{target}, SPIRVVersion: version}
					module, err := build(ir, opts)
					tools.Check(t, err)
					tools.Check(t, checkAssembly(ir, module, opts))
				})
			}
		}
	}
}

func words[T any](kind device.ArgKind, values ...T) device.Arg {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return device.Arg{Kind: kind, Data: data}
}

// check runs one work-group, and compares its first argument.
func check(t *testing.T, name string, level toolchain.Level, kernel string, items int, want device.Arg, args ...device.Arg) (printed string) {
	module, err := build(source(t, name, "spirv64"), toolchain.Options{Targets: []string{"spirv64"}, Level: level, SPIRVTrapReturns: true})
	tools.Check(t, err)
	program, size := opencl.Program{Module: module}, [3]int{items, 1, 1}
	tools.Check(t, program.Run(&device.Launch{Kernel: kernel, Dims: 1, Global: size, Local: size, Args: args}))
	if err := device.SameBytes(args[0].Data, want.Data); err != nil {
		t.Error(err)
	}
	return program.Output
}

func TestAsyncCopy(t *testing.T) {
	check(t, "async_copy.ll", toolchain.O2, "copy", 4, words[int32](device.Buffer, 1000, -2, 3<<20, 0),
		words[int32](device.Buffer, 0, 0, 0, 0), words[int32](device.Buffer, 1000, -2, 3<<20, 4), words[int64](device.Value, 3))
}

func TestLegalisation(t *testing.T) {
	want := []int32{-21, 30, -4, 55, 28, -768, 0x01010909, -128, -1, -1 << 29, 1, -1, 12}
	for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
		t.Run(fmt.Sprint(level), func(t *testing.T) {
			check(t, "legalise.ll", level, "k", 1, words(device.Buffer, want...), seeded(len(want)))
		})
	}
}

func TestEdges(t *testing.T) {
	want := []int32{-1 << 31, 0, 0x3f800000, 0xbf000000 - 1<<32, 0, 0x0a090807, 0x08070000, 0x0a09, -27, 20, 0x40e00000, 0x40e00000, 1, 5, -1}
	for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
		t.Run(fmt.Sprint(level), func(t *testing.T) {
			check(t, "edges.ll", level, "k", 1, words(device.Buffer, want...), seeded(len(want)))
		})
	}
}

func TestUndefinedValuesLeaveBranchesAlone(t *testing.T) {
	for _, kernel := range []string{"variable", "member", "lane", "shift"} {
		for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
			t.Run(fmt.Sprint(kernel, "/", level), func(t *testing.T) {
				check(t, "unset.ll", level, kernel, 1, words[int32](device.Buffer, 7, -3, 0, 5), seeded(4))
			})
		}
	}
}

func seeded(n int) device.Arg {
	return words(device.Buffer, slices.Concat([]int32{7, -3}, make([]int32, n-2))...)
}

func TestBuiltinValues(t *testing.T) {
	want := []int32{-128, 0, 1<<31 - 1, -2, 32767, 512, 1, 1, 7, 6, 2}
	if printed := check(t, "values.cl", toolchain.O2, "k", 1, words(device.Buffer, want...), seeded(len(want))); printed != "7 and text\n" {
		t.Errorf("printed %q", printed)
	}
}

func TestImages(t *testing.T) {
	check(t, "values.cl", toolchain.O2, "mirror", 2, row(5, 6, 7, 8, 1, 2, 3, 4), row(0, 0, 0, 0, 0, 0, 0, 0), row(1, 2, 3, 4, 5, 6, 7, 8))
}

func TestChoiceOfImages(t *testing.T) {
	for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
		check(t, "choice.ll", level, "choose", 2, row(5, 6, 7, 8, 11, 12, 13, 14),
			row(0, 0, 0, 0, 0, 0, 0, 0), row(1, 2, 3, 4, 5, 6, 7, 8), row(11, 12, 13, 14, 15, 16, 17, 18))
	}
}
