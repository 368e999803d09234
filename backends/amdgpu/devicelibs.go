package amdgpu

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/amdgpu/controls"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/globaldce"
)

// deviceLibs are ROCm's libraries, in the order in which they are searched.
// The largest is last, since each is opened only if a symbol is still missing.
var deviceLibs = [...]string{"ocml.bc", "ockl.bc", "hip.bc", "opencl.bc"}

// Libraries offers the __oclc_* controls, ROCm's device libraries and wavec's own runtimes.
func (b *Backend) Libraries(m *ir.Module) (libs backends.Libraries, err error) {
	if b.target != nil {
		libs.Files = append(libs.Files, backends.Library{Name: "<controls>", Data: b.controlLibrary})
	}
	for i := 0; b.DeviceLibs != "" && i < len(deviceLibs); i++ {
		path := filepath.Join(b.DeviceLibs, deviceLibs[i])
		if _, err := os.Stat(path); err != nil && i == 0 {
			return libs, hintdetail.WithHint(diag.Usagef("%s holds no device libraries: %v", b.DeviceLibs, err), "ROCm keeps them in amdgcn/bitcode")
		} else if err == nil {
			libs.Files = append(libs.Files, backends.Library{Name: path})
		}
	}
	err = b.addRuntimes(m, &libs)
	return libs, err
}

// controlLibrary returns, as IR, the constants by which the device libraries adapt
// to the target and the options.
func (b *Backend) controlLibrary() (text []byte) {
	t := b.target
	define := func(name, value string) {
		text = fmt.Appendf(text, "@__oclc_%s = linkonce_odr hidden local_unnamed_addr addrspace(4) constant %s\n", name, value)
	}
	number := func(name string, n int) { define(name, "i32 "+strconv.Itoa(n)) }
	flag := func(name string, on bool) {
		if on {
			define(name, "i8 1")
		} else {
			define(name, "i8 0")
		}
	}
	number("ISA_version", isaVersion(t.Name))
	number("ABI_version", 100*t.Version)
	number("wavefrontsize_log2", bits.Len(uint(t.WaveSize()-1)))
	flag("wavefrontsize64", t.Wave64)
	flag("finite_only_opt", b.FiniteOnly)
	flag("unsafe_math_opt", b.UnsafeMath)
	flag("correctly_rounded_sqrt32", !b.ApproximateSqrt)
	flag("daz_opt", false)
	return text
}

// genericStandIns are the processors that the libraries take generic ones for.
var genericStandIns = [...][2]string{
	{"gfx9-4-generic", "gfx942"}, {"gfx10-3-generic", "gfx1030"}, {"gfx11-generic", "gfx1103"}, {"gfx12-generic", "gfx1200"},
}

// isaVersion returns 1000 × major + 100 × minor + stepping.
func isaVersion(processor string) int {
	for _, pair := range genericStandIns {
		if pair[0] == processor {
			processor = pair[1]
		}
	}
	major, minor, stepping := hsaco.ProcessorNamed(processor).ISAVersion()
	return 1000*major + 100*minor + stepping
}

// foldControls leaves only the libraries' code for this target.
func (b *Backend) foldControls(m *ir.Module) error {
	if !controls.Present(m) {
		return nil
	}
	err := b.Runner.Each(m.Funcs(), func(f *ir.Func) error {
		controls.Fold(f, b.Hooks())
		return nil
	})
	if err == nil {
		globaldce.Run(m)
	}
	return err
}
