package drivers

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

var targets = []string{"gfx1100", "gfx942"}

func (s *shell) withROCm() *shell {
	tools.Need(s.t, tools.Clang, "g++")
	env, err := tools.HIPEnvironment()
	tools.Check(s.t, err)
	for name, value := range env {
		s.export(name, value)
	}
	return s
}

// wantDeviceCode wants an executable to hold wavec's code for each target, with so many kernels.
func (s *shell) wantDeviceCode(program string, kernels int) {
	s.t.Helper()
	host, err := elf.Open(s.path(program))
	tools.Check(s.t, err)
	defer host.Close()
	bundle, err := host.Section(".hip_fatbin").Data()
	tools.Check(s.t, err)
	codes, err := hsaco.Unbundle(bundle)
	tools.Check(s.t, err)
	var found []string
	for _, code := range codes {
		object, err := hsaco.Read(code)
		tools.Check(s.t, err)
		if found = append(found, object.Target.String()); len(object.Kernels) != kernels {
			s.t.Errorf("%s has %d kernels for %v, want %d", program, len(object.Kernels), object.Target, kernels)
		}
		if bytes.Contains(code, []byte("Linker: ")) { // how lld signs its .comment
			s.t.Errorf("the code for %v in %s is LLVM's", object.Target, program)
		}
	}
	if slices.Sort(found); !slices.Equal(found, targets) {
		s.t.Errorf("%s has code for %v, want %v", program, found, targets)
	}
}

func TestClangDriver(t *testing.T) {
	s := newShell(t).withROCm().withWavec()
	s.must(`cp "$CHECKOUT"/e2e/drivers/testdata/rdc/* "$CHECKOUT"/examples/cmake/* .`)
	s.export("CXX", "clang++-22 -O2 --hip-link --offload-arch="+strings.Join(targets, ",")+" "+strings.TrimSpace(s.must("wavec links links")))
	for _, c := range []struct {
		name, script string
		kernels      int
	}{
		{"old", "$CXX $HIPFLAGS --no-offload-new-driver saxpy.hip main.cc -o old", 1},
		{"new", "$CXX $HIPFLAGS --offload-new-driver saxpy.hip main.cc -o new", 1},
		{"old-rdc", `$CXX --no-offload-new-driver -fgpu-rdc -c lib.hip main.hip -w && ar rc libpoly.a lib.o
			$CXX $HIPFLAGS --no-offload-new-driver -fgpu-rdc main.o -L. -lpoly -o old-rdc`, 2},
		{"new-rdc", "$CXX $HIPFLAGS --offload-new-driver -fgpu-rdc lib.hip main.hip -o new-rdc", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			s.must(c.script)
			s.wantDeviceCode(c.name, c.kernels)
		})
	}
	t.Run("messages", func(t *testing.T) {
		s := s.in(t)
		s.must("echo 'int main() {}' >empty.cc")
		s.wantFailure("$CXX -fuse-ld=lld empty.cc", "--ld-path=")
		s.must("$CXX $HIPFLAGS -fuse-ld=lld --ld-path=$(command -v ld.lld-22) empty.cc")
		s.wantFailure("$CXX -fno-offload-lto --no-offload-new-driver -nogpuinc -xhip -c empty.cc", "compile it with -foffload-lto")
	})
}

// TestOpenCLWithArchives takes a function from each of the formats that llvm-ar writes.
func TestOpenCLWithArchives(t *testing.T) {
	s := newShell(t).withROCm().withWavec()
	s.must(`wavec links links
		echo 'int twice(int); kernel void k(global int* x) { x[get_global_id(0)] = twice(get_global_id(0)); }' >k.cl
		echo 'int twice(int x) { return 2 * x; }' >a_name_of_more_than_sixteen_bytes.cl
		cc="clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -Blinks -flto -Xclang -disable-llvm-passes"
		$cc -c k.cl a_name*.cl
		for format in --format=gnu --format=bsd --thin; do
			rm -f libtwice.a && llvm-ar-22 $format rc libtwice.a a_name*.o
			$cc k.o -L. -ltwice -o k.hsaco
			wavec test k.hsaco --kernel k --grid 1 --block 3 --arg 'i32[3]' --expect '0=i32[]=0,2,4'
			if grep -q 'Linker: ' k.hsaco; then exit 1; fi
		done`)
}

// TestOpenMPOffload has a stand-in for the device runtime, since no registry has clang 22's.
// It serves a region without parallel parts. e2e/known/openmp runs the real one of clang 19.
func TestOpenMPOffload(t *testing.T) {
	s := newShell(t).withROCm().withWavec()
	s.must(`echo 'int __kmpc_target_init(void* k, void* l) { return -1; } void __kmpc_target_deinit(void) {}' >runtime.c
		clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -flto -c runtime.c && llvm-ar-22 rc libompdevice.a runtime.o
		printf 'void f(int* x) {\n#pragma omp target map(x[0:1])\n*x += 7;\n}' >f.c
		clang-22 $(wavec links links) -O2 -fopenmp --offload-arch=gfx1100 -Xoffload-linker -L. -shared -fPIC -nostdlib f.c -o f.so
		if grep -q 'Linker: ' f.so; then exit 1; fi
		llvm-offload-binary-22 f.so --image=file=f.hsaco,arch=gfx1100
		wavec test f.hsaco --kernel "$(wavec inspect f.hsaco | sed -n 's/^kernel //p')" --grid 1 --block 1 --arg u64=0 --arg 'i32[]=1' --expect '1=i32[]=8'`)
}

func TestCMake(t *testing.T) {
	s := newShell(t).withROCm().withWavec()
	tools.Need(t, "cmake", "make")
	s.must(`wavec links 'the links'
		cmake -S "$CHECKOUT/examples/cmake" -B build --toolchain "$PWD/the links/wavec.cmake" \
			-DCMAKE_BUILD_TYPE=Release -DCMAKE_HIP_ARCHITECTURES='` + strings.Join(targets, ";") + `'
		cmake --build build`)
	s.wantDeviceCode("build/demo", 1)
}
