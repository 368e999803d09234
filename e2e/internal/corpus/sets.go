package corpus

import (
	"embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// A program is named after the last of its files, which + joins.
const (
	silxPrograms = `addition array_utils backproj_helper bitonic bitonic+medfilt codec/byte_offset
		convolution image/cast image/histogram image/max_min linalg preprocess sparse`
	pyFAIPrograms = `bitonic+separate bitonic+sigma_clip memset ocl_azim_CSR ocl_azim_LUT preprocess
		preprocess+ocl_azim_CSR+peak_finder reduction_test4 simple_peak_picker`
	scienceDefines = `WORKGROUP_SIZE=256 NIMAGE=65536 NBINS=1024 NLUT=64 ON_CPU=0 IMAGE_WIDTH=256
		DTYPE=float IDX_DTYPE=int`

	hashcatPrograms = `m00000_a3-optimized m00100_a1-optimized m01400_a3-optimized m01700_a1-optimized
		m03200-pure m00500-optimized`
	hashcatDefines = `KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=1 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1
		VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=16 KERN_TYPE=0
		ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3 FIXED_LOCAL_SIZE=8`
)

// debianFolder returns one folder of a Debian package.
func debianFolder(pkg, folder string) (string, error) {
	root, err := tools.Debian(pkg, "./"+folder)
	return filepath.Join(root, folder), err
}

func science(target string) ([]*Module, error) {
	const python = "usr/lib/python3/dist-packages/"
	silx, err := debianFolder("python3-silx", python+"silx/resources/opencl")
	if err != nil {
		return nil, err
	}
	pyFAI, err := debianFolder("python3-pyfai", python+"pyFAI/resources/openCL")
	if err != nil {
		return nil, err
	}
	// An editor aid that both include and neither ships.
	header, err := tools.Store("for_eclipse.h", nil)
	if err != nil {
		return nil, err
	}
	flags, err := openCLFlags(target, append(defines(scienceDefines), "-I"+filepath.Dir(header), "-fgnu89-inline")...)
	if err != nil {
		return nil, err
	}
	first, err := assemble("science-silx-", silxPrograms, silx, flags)
	if err != nil {
		return nil, err
	}
	second, err := assemble("science-pyfai-", pyFAIPrograms, pyFAI, flags, filepath.Join(silx, "doubleword.cl"))
	return append(first, second...), err
}

func hashcat(target string) ([]*Module, error) {
	dir, err := debianFolder("hashcat-data", "usr/share/hashcat/OpenCL")
	if err != nil {
		return nil, err
	}
	flags, err := openCLFlags(target, append(defines(hashcatDefines), "-I"+dir, "-DINCLUDE_PATH="+dir)...)
	if err != nil {
		return nil, err
	}
	return assemble("hashcat-", hashcatPrograms, dir, flags)
}

func darktable(target string) ([]*Module, error) {
	dir, err := debianFolder("darktable", "usr/share/darktable/kernels")
	if err != nil {
		return nil, err
	}
	flags, err := openCLFlags(target, "-I"+dir)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.cl"))
	if err != nil {
		return nil, err
	}
	var programs string
	for _, path := range paths {
		programs += " " + strings.TrimSuffix(filepath.Base(path), ".cl")
	}
	return assemble("darktable-", programs, dir, flags)
}

// assemble makes a module of each program in a list, after the prelude's files.
func assemble(prefix, programs, dir string, flags []string, prelude ...string) ([]*Module, error) {
	var modules []*Module
	for program := range strings.FieldsSeq(programs) {
		paths, name := slices.Clone(prelude), ""
		for part := range strings.SplitSeq(program, "+") {
			paths, name = append(paths, filepath.Join(dir, part+".cl")), prefix+filepath.Base(part)
		}
		module, err := concatenate(name, flags, paths...)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

//go:embed testdata/hip
var hipSources embed.FS

func hip(target string) ([]*Module, error) {
	if _, wave64 := tools.SplitWave64(target); wave64 || isSPIRV(target) { // compat.h tells rocPRIM that RDNA has 32 lanes
		return nil, nil
	}
	flags, err := HIPFlags(target)
	if err != nil {
		return nil, err
	}
	flags = slices.Insert(flags, 1, "--cuda-device-only", "--no-gpu-bundle-output")
	var modules []*Module
	for _, name := range []string{"block_primitives", "random"} {
		source, err := hipSources.ReadFile("testdata/hip/" + name + ".hip")
		if err != nil {
			return nil, err
		}
		modules = append(modules, &Module{"hip-" + name, source, flags})
	}
	return modules, nil
}

// HIPFlags returns the flags with which clang compiles HIP against Debian's headers.
func HIPFlags(target string) ([]string, error) {
	resources, err := tools.Run(nil, tools.Clang, "-print-resource-dir")
	if err != nil {
		return nil, err
	}
	libraries, err := tools.DeviceLibsFor(target)
	if err != nil {
		return nil, err
	}
	compat, err := hipSources.ReadFile("testdata/hip/compat.h")
	if err != nil {
		return nil, err
	}
	header, err := tools.Store("compat.h", compat)
	if err != nil {
		return nil, err
	}
	flags := []string{
		"-xhip", "--offload-arch=" + target,
		"-nogpuinc", "-include", "__clang_hip_runtime_wrapper.h", "-Wno-c++11-narrowing",
		"-isystem", filepath.Join(strings.TrimSpace(string(resources)), "include", "cuda_wrappers"),
		"-I" + filepath.Dir(header), "--rocm-device-lib-path=" + libraries,
	}
	for _, pkg := range []string{"libamdhip64-dev", "librocprim-dev", "librocrand-dev"} {
		dir, err := debianFolder(pkg, "usr/include")
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-I"+dir)
	}
	return flags, nil
}
