// Package hip runs code objects on the first GPU of AMD's HIP runtime, through its module calls.
package hip

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// ErrInexpressible marks a launch that OpenCL has and HIP does not.
var ErrInexpressible = errors.New("HIP cannot express the launch")

// A GPU is device 0. It is not safe for concurrent use.
type GPU struct {
	Name    string
	Target  string // the processor, such as gfx942
	Version string // the runtime's

	library uintptr
	pinner  runtime.Pinner
	err     error // the first of the current launch
}

// Open loads libamdhip64.
func Open(library string) (g *GPU, err error) {
	g = new(GPU)
	if g.library, err = purego.Dlopen(library, purego.RTLD_NOW); err != nil {
		return nil, err
	}
	defer g.pinner.Unpin()
	// The layout of hipDeviceProp_t changes between releases, but the name is first and the processor is a string.
	properties, version := make([]byte, 4096), new(int32)
	const blockingSync = 4 // by default a waiting thread spins, and takes a processor from an emulator
	g.call("hipSetDeviceFlags", blockingSync)
	g.call("hipGetDeviceProperties", g.bytes(properties), 0)
	g.call("hipRuntimeGetVersion", address(g, version))
	const nameSize = 256
	name, _, _ := bytes.Cut(properties, []byte{0})
	g.Name, g.Target = string(name), string(regexp.MustCompile(`gfx[0-9a-f]{3,}`).Find(properties[nameSize:]))
	g.Version = fmt.Sprintf("%d.%d.%d", *version/10_000_000, *version/100_000%100, *version%100_000)
	return g, g.err
}

// address keeps what p points to in place until the launch ends.
func address[T any](g *GPU, p *T) uintptr {
	g.pinner.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

func (g *GPU) bytes(data []byte) uintptr { return address(g, unsafe.SliceData(data)) }

func (g *GPU) call(name string, args ...uintptr) {
	symbol, err := purego.Dlsym(g.library, name)
	if err == nil {
		if status, _, _ := purego.SyscallN(symbol, args...); int32(status) != 0 {
			err = fmt.Errorf("%s: error %d", name, int32(status))
		}
	}
	if g.err == nil {
		g.err = err
	}
}

// create calls a function whose first argument receives a handle.
func (g *GPU) create(name string, args ...uintptr) uintptr {
	handle := new(uintptr)
	if g.err == nil {
		g.call(name, append([]uintptr{address(g, handle)}, args...)...)
	}
	return *handle
}

// A Program is a code object for a GPU. Each run loads it anew, and so gets fresh variables.
type Program struct {
	Object *hsaco.Object
	gpu    *GPU
	code   []byte
}

// Program prepares a code object.
func (g *GPU) Program(code []byte) (*Program, error) {
	object, err := hsaco.Read(code)
	return &Program{object, g, code}, err
}

// Run implements [device.Program].
func (p *Program) Run(l *device.Launch) error {
	g, kernel := p.gpu, p.Object.Kernel(l.Kernel)
	switch {
	case kernel == nil || len(kernel.ExplicitArgs()) != len(l.Args):
		return fmt.Errorf("no kernel %q takes %d arguments", l.Kernel, len(l.Args))
	case l.Offset != [3]int{}:
		return fmt.Errorf("%w: it has a global offset", ErrInexpressible)
	}
	defer g.pinner.Unpin()
	g.err = nil
	module := g.create("hipModuleLoadData", g.bytes(p.code))
	function := g.create("hipModuleGetFunction", module, g.bytes(append([]byte(l.Kernel), 0)))
	values, buffers := make([]uintptr, len(l.Args)+1), make([]uintptr, len(l.Args))
	var dynamicLDS uintptr
	for i, arg := range l.Args {
		values[i], buffers[i] = g.bind(arg)
		// The runtime points such a parameter past the kernel's own LDS, but cannot be told its size.
		if kernel.ExplicitArgs()[i].ValueKind == hsaco.DynamicSharedPointer {
			if dynamicLDS != 0 {
				g.err = fmt.Errorf("%w: it has several pointers into LDS", ErrInexpressible)
			}
			dynamicLDS = uintptr(len(arg.Data))
		}
	}
	args, local := []uintptr{function}, device.GroupSize(l, kernel)
	for _, sizes := range [...][3]int{l.Global, local} {
		args = append(args, uintptr(max(sizes[0], 1)), uintptr(max(sizes[1], 1)), uintptr(max(sizes[2], 1)))
	}
	if g.err == nil { // this form counts work-items, so the last workgroup may be partial
		g.call("hipExtModuleLaunchKernel", append(args, dynamicLDS, 0, address(g, &values[0]), 0, 0, 0, 0)...)
		g.call("hipDeviceSynchronize")
	}
	for i, buffer := range buffers {
		if buffer != 0 {
			g.call("hipMemcpyDtoH", g.bytes(l.Args[i].Data), buffer, uintptr(len(l.Args[i].Data)))
			g.call("hipFree", buffer)
		}
	}
	if module != 0 {
		g.call("hipModuleUnload", module)
	}
	return g.err
}

// bind returns the address of an argument's value, and its buffer if it has one.
func (g *GPU) bind(arg device.Arg) (value, buffer uintptr) {
	size := uintptr(len(arg.Data))
	switch {
	case arg.Kind == device.Value:
		return g.bytes(arg.Data), 0
	case arg.Kind == device.Buffer:
		if buffer = g.create("hipMalloc", size); buffer != 0 {
			g.call("hipMemcpyHtoD", buffer, g.bytes(arg.Data), size)
		}
		return address(g, new(buffer)), buffer
	case arg.Kind != device.Unbacked:
		g.err = fmt.Errorf("%w: it has an image", ErrInexpressible)
	}
	return address(g, new(uintptr)), 0
}
