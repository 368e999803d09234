package tools

import (
	"os"
	"slices"
	"strings"
)

// LLCFlags returns the flags that select an AMDGPU target ID, such as gfx1100
// or gfx90a:xnack-, in llc.
func LLCFlags(target string) []string {
	id, wave64 := SplitWave64(target)
	parts := strings.Split(id, ":")
	flags := []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + parts[0]}
	if wave64 {
		flags = append(flags, "-mattr=+wavefrontsize64")
	}
	for _, feature := range parts[1:] {
		last := len(feature) - 1
		flags = append(flags, "-mattr="+feature[last:]+feature[:last])
	}
	return flags
}

// Unoptimised makes clang emit IR for -O2 without optimising it.
var Unoptimised = []string{"-Xclang", "-disable-llvm-passes"}

// OptFlags returns the flags with which opt does what clang -O2 would have,
// keeping only what kernels reach.
func OptFlags(target string) []string {
	return append(LLCFlags(target), "-O2", "-amdgpu-internalize-symbols")
}

// Optimise runs opt on IR, and returns bitcode.
func Optimise(ir []byte, target string) ([]byte, error) {
	path, err := RunCached(ir, Opt, append(OptFlags(target), "-o", "-")...)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// LLVMCodeObjectFile compiles IR, text or bitcode, with llc -O2 and links it
// with ld.lld. It returns the path of the code object in the cache. Extra
// flags go to llc, and may name another level of optimisation.
func LLVMCodeObjectFile(ir []byte, target string, extra ...string) (string, error) {
	flags := append(LLCFlags(target), "-filetype=obj", "-o", "-")
	flags = append(flags, extra...) // llc's default level is -O2
	object, err := RunCached(ir, LLC, flags...)
	if err != nil {
		return "", err
	}
	return link(object)
}

func link(object string) (string, error) {
	return RunCached(nil, LLD, "-shared", "--no-undefined", "--threads=1", object, "-o", "-")
}

// NextLLVM runs the back end of [NextClang] on IR, and returns the path of its output in the cache.
func NextLLVM(ir []byte, target string, flags ...string) (string, error) {
	return RunCached(ir, NextClang, slices.Concat([]string{"--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib", "-w"},
		Unoptimised, flags, []string{"-xir", "-", "-o", "-"})...)
}

// NextLLVMCodeObject is [LLVMCodeObject] by [NextLLVM].
func NextLLVMCodeObject(ir []byte, target string, flags ...string) ([]byte, error) {
	path, err := NextLLVM(ir, target, append([]string{"-c"}, flags...)...)
	if err == nil {
		path, err = link(path)
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// LLVMCodeObject is [LLVMCodeObjectFile], but returns the bytes.
func LLVMCodeObject(ir []byte, target string, extra ...string) ([]byte, error) {
	path, err := LLVMCodeObjectFile(ir, target, extra...)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Bitcode compiles source text with clang, whose flags must name the language
// and the target, and returns the path of the bitcode in the cache.
func Bitcode(source []byte, flags ...string) (string, error) {
	return RunCached(source, Clang, append(flags[:len(flags):len(flags)], "-emit-llvm", "-c", "-", "-o", "-")...)
}

// ClangFlags returns the flags that make clang compile OpenCL C for spirv64,
// spirv32 or an AMDGPU target ID, the last with the device libraries linked in.
func ClangFlags(target string) ([]string, error) {
	if strings.HasPrefix(target, "spirv") {
		return []string{"--target=" + target}, nil
	}
	id, wave64 := SplitWave64(target)
	libraries, err := DeviceLibsFor(id)
	flags := []string{"--target=amdgcn-amd-amdhsa", "-mcpu=" + id, "--rocm-device-lib-path=" + libraries}
	if wave64 {
		flags = append(flags, "-mwavefrontsize64")
	}
	return flags, err
}
