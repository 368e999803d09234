package opencl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

// Numbers from the OpenCL API.
const (
	deviceTypeCPU   = 1 << 1
	memReadWrite    = 1 << 0
	memCopyHostPtr  = 1 << 5
	programBuildLog = 0x1183
	invalidArgSize  = -51
	invalidArgValue = -50
	channelRGBA     = 0x10b5
	channelFloat    = 0x10de
	memImage2D      = 0x10f1
)

// driver is one device, and the program that was last built for it.
type driver struct {
	library, device, context, queue, program uintptr

	pinner runtime.Pinner
	err    error // the first of the current request
}

// address keeps what p points to in place until the request ends.
func address[T any](d *driver, p *T) uintptr {
	if p != nil {
		d.pinner.Pin(p)
	}
	return uintptr(unsafe.Pointer(p))
}

func (d *driver) bytes(data []byte) uintptr { return address(d, unsafe.SliceData(data)) }

func (d *driver) raw(name string, args ...uintptr) uintptr {
	symbol, err := purego.Dlsym(d.library, name)
	if d.err = errors.Join(d.err, err); d.err != nil {
		return 0
	}
	result, _, _ := purego.SyscallN(symbol, args...)
	return result
}

func (d *driver) check(name string, status int32) {
	if status != 0 && d.err == nil {
		d.err = fmt.Errorf("%s: error %d", name, status)
	}
}

// call calls a function that returns a status.
func (d *driver) call(name string, args ...uintptr) { d.check(name, int32(d.raw(name, args...))) }

// create calls a function whose last argument receives a status.
func (d *driver) create(name string, args ...uintptr) uintptr {
	var status int32
	object := d.raw(name, append(args, address(d, &status))...)
	d.check(name, status)
	return object
}

// open finds the ICD loader beside the vendors' folder, as conda lays them out.
func (d *driver) open() {
	if d.library, d.err = purego.Dlopen(filepath.Join(os.Getenv(vendors), "../../../lib/libOpenCL.so.1"), purego.RTLD_NOW); d.err != nil {
		return
	}
	var platform, cpu uintptr
	d.call("clGetPlatformIDs", 1, address(d, &platform), 0)
	d.call("clGetDeviceIDs", platform, deviceTypeCPU, 1, address(d, &cpu), 0)
	d.device, d.context = cpu, d.create("clCreateContext", 0, 1, address(d, &cpu), 0, 0)
	d.queue = d.create("clCreateCommandQueue", d.context, cpu, 0)
}

func (d *driver) build(module []byte, options string) {
	if d.program != 0 {
		d.call("clReleaseProgram", d.program)
	}
	if d.program = d.create("clCreateProgramWithIL", d.context, d.bytes(module), uintptr(len(module))); d.err != nil {
		return
	}
	if status := int32(d.raw("clBuildProgram", d.program, 0, 0, d.bytes(append([]byte(options), 0)), 0, 0)); status != 0 {
		log := make([]byte, 1<<20)
		d.raw("clGetProgramBuildInfo", d.program, d.device, programBuildLog, uintptr(len(log)), d.bytes(log), 0)
		d.err = fmt.Errorf("clBuildProgram: error %d: %.1000s", status, bytes.TrimRight(log, "\x00"))
	}
}

func (d *driver) sizes(sizes [3]int) uintptr { return address(d, &sizes) }

func (d *driver) run(l *device.Launch) {
	kernel := d.create("clCreateKernel", d.program, d.bytes(append([]byte(l.Kernel), 0)))
	objects := make([]uintptr, len(l.Args))
	for i, arg := range l.Args {
		objects[i] = d.bind(kernel, uintptr(i), arg)
	}
	var local uintptr
	if l.Local[0] != 0 {
		local = d.sizes(l.Local)
	}
	d.call("clEnqueueNDRangeKernel", d.queue, kernel, uintptr(l.Dims), d.sizes(l.Offset), d.sizes(l.Global), local, 0, 0, 0)
	for i, arg := range l.Args {
		switch arg.Kind {
		case device.Buffer:
			d.call("clEnqueueReadBuffer", d.queue, objects[i], 1, 0, uintptr(len(arg.Data)), d.bytes(arg.Data), 0, 0, 0)
		case device.Texels:
			region := [3]int{arg.Image.Width, arg.Image.Height, 1}
			d.call("clEnqueueReadImage", d.queue, objects[i], 1, d.sizes([3]int{}), d.sizes(region), 0, 0, d.bytes(arg.Data), 0, 0, 0)
		default:
			continue
		}
		d.call("clReleaseMemObject", objects[i])
	}
	d.call("clFinish", d.queue)
	d.call("clReleaseKernel", kernel)
}

// bind returns the argument's memory object, if it has one. An image is 2D, of four floats.
func (d *driver) bind(kernel, index uintptr, arg device.Arg) (object uintptr) {
	size := uintptr(len(arg.Data))
	switch arg.Kind {
	case device.Value:
		d.call("clSetKernelArg", kernel, index, size, d.bytes(arg.Data))
		return 0
	case device.Buffer:
		object = d.create("clCreateBuffer", d.context, memReadWrite|memCopyHostPtr, size, d.bytes(arg.Data))
	case device.Texels:
		format := [2]uint32{channelRGBA, channelFloat}
		descriptor := [9]uint64{memImage2D, uint64(arg.Image.Width), uint64(arg.Image.Height)}
		object = d.create("clCreateImage", d.context, memReadWrite|memCopyHostPtr, address(d, &format), address(d, &descriptor), d.bytes(arg.Data))
	case device.Unbacked: // local memory, or else a null buffer
		if status := int32(d.raw("clSetKernelArg", kernel, index, size, 0)); status != invalidArgSize && status != invalidArgValue {
			d.check("clSetKernelArg", status)
			return 0
		}
	}
	handle := object
	d.call("clSetKernelArg", kernel, index, unsafe.Sizeof(handle), address(d, &handle))
	return object
}
