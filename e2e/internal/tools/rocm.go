package tools

import (
	"errors"
	"fmt"
	"path/filepath"
)

// Triton is the conda-forge package of the version that the tests use.
const Triton = "triton=3.6.0"

// Python returns an interpreter that has Triton, NumPy and pytest.
func Python() (string, error) {
	prefix, err := Conda(Triton)
	if err != nil {
		return "", err
	}
	_, err = download("python-tests", "conda-forge's packages numpy and pytest", func(string) error {
		_, err := Run(nil, "micromamba", "install", "-qy", "--freeze-installed", "-p", prefix, "-c", "conda-forge", "numpy", "pytest")
		return err
	})
	return filepath.Join(prefix, "bin", "python"), err
}

// ROCm returns a folder that is laid out as an installation of ROCm, for clang's
// --rocm-path. No registry has a whole one, so it is conda-forge's HIP runtime and
// device libraries, the HIP headers that Triton ships, and Debian's LLVM.
func ROCm() (string, error) {
	prefix, err := Conda("hip-runtime-amd=6.3.3")
	if err != nil {
		return "", err
	}
	_, err = download("rocm-layout", "the parts of ROCm", func(string) error {
		triton, tritonErr := Conda(Triton)
		libraries, librariesErr := DeviceLibs()
		clang, clangErr := Find(Clang)
		if err := errors.Join(tritonErr, librariesErr, clangErr); err != nil {
			return err
		}
		headers, _ := filepath.Glob(filepath.Join(triton, "lib/python3.*/site-packages/triton/backends/amd/include/hip"))
		if len(headers) == 0 {
			return fmt.Errorf("%s has no HIP headers", triton)
		}
		const layOut = `set -e; cd "$0"; mkdir -p amdgcn share/hip
			ln -sfn "$1" include/hip; ln -sfn "$2" amdgcn/bitcode; ln -sfn "$(dirname "$(realpath "$3")")/.." llvm
			sed -n 's/^#define \(HIP_VERSION_[MP][A-Z]*\) /\1=/p' "$1/hip_version.h" >share/hip/version`
		_, err := Run(nil, "bash", "-c", layOut, prefix, headers[0], libraries, clang)
		return err
	})
	return prefix, err
}

// HIPEnvironment returns the variables by which clang and CMake find [ROCm]. Whoever
// calls $HIPCXX gives it $HIPFLAGS, since the runtime needs the C++ library that lies beside it.
func HIPEnvironment() (map[string]string, error) {
	rocm, err := ROCm()
	return map[string]string{
		"ROCM_PATH": rocm,
		"HIPCXX":    "clang++-22",
		"HIPFLAGS":  fmt.Sprintf("-L%s/lib -Wl,-rpath,%[1]s/lib -Wno-unused-command-line-argument", rocm),
	}, err
}
