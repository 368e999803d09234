package toolchain

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/printf"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/controls"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// deviceLibs are ROCm's libraries, in the order in which they are searched.
// The largest is last, since each is opened only if a symbol is still missing.
var deviceLibs = [...]string{"ocml.bc", "ockl.bc", "hip.bc", "opencl.bc"}

// addLibraries gives the linker the user's libraries, the __oclc_* controls
// and the device libraries.
func (c *compilation) addLibraries(l *link.Linker) error {
	for _, lib := range c.opts.Libs {
		if err := l.AddLibrary(link.File(lib)); err != nil {
			return err
		}
	}
	if c.target != nil {
		l.DeferLibrary(func() (link.File, error) { return link.File{Name: "<controls>", Data: c.controlLibrary()}, nil })
	}
	dir := c.opts.DeviceLibs
	if dir == "" {
		return nil
	}
	for i, name := range deviceLibs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err != nil && i == 0 {
			return usagef("%s holds no device libraries: %v", dir, err).withHint("ROCm keeps them in amdgcn/bitcode")
		} else if err == nil {
			l.DeferLibrary(func() (link.File, error) { return readLibrary(path) })
		}
	}
	return nil
}

func readLibrary(path string) (link.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return link.File{}, &Error{Kind: BadInput, Message: err.Error()}
	}
	return link.File{Name: path, Data: data}, nil
}

// controlLibrary returns, as IR, the constants by which the device libraries adapt
// to the target and the options.
func (c *compilation) controlLibrary() (text []byte) {
	t := c.target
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
	flag("finite_only_opt", c.opts.FiniteOnly)
	flag("unsafe_math_opt", c.opts.UnsafeMath)
	flag("correctly_rounded_sqrt32", !c.opts.ApproximateSqrt)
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
	digits := strings.TrimPrefix(processor, "gfx")
	major, _ := strconv.Atoi(digits[:len(digits)-2])
	rest, _ := strconv.ParseUint(digits[len(digits)-2:], 16, 8)
	return 1000*major + 100*int(rest>>4) + int(rest&15)
}

// foldControls leaves only the libraries' code for this target.
func foldControls(c *compilation) error {
	if !controls.Present(c.module) {
		return nil
	}
	target := hooks.For(c.target)
	err := c.eachFunc(func(f *ir.Func) error {
		controls.Fold(f, target)
		return nil
	})
	if err == nil {
		controls.DropUnused(c.module)
	}
	return err
}

func lowerPrintf(c *compilation) error { return printf.Lower(c.module) }
