//go:build linux && amd64

package gpu

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/emulator/driver/internal/seccomp"
	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// A codeObject is the code in an allocation. A packet gives only a descriptor's address. Names
// and lines come from the file, which the loader lists for debuggers (AMDGPUUsage, "Loaded Code
// Object Path Uniform Resource Identifier").
type codeObject struct {
	*hsaco.Object
	base    uint64
	code    *engine.Code
	kernels map[uint64]*hsaco.Kernel // by the address of the descriptor
	isBare  bool                     // it has no file, like the runtime's hand-written copy kernels
	checked uint64                   // the invalidations before its code was last compared with memory
}

// kernelAt returns the kernel whose descriptor is at that address.
func (p *Process) kernelAt(address uint64) (*engine.Code, *hsaco.Kernel, error) {
	descriptor, err := p.shared(address, hsaco.DescriptorSize)
	a := p.allocationAt(address)
	if err != nil || a == nil {
		return nil, nil, fmt.Errorf("a dispatch's kernel: %w", err)
	}
	o, invalidations := a.code, p.shader.invalidations.Load()
	if o == nil || o.checked != invalidations && !o.isIn(a) || !o.isBare && o.kernels[address] == nil {
		o = p.identify(a, address)
		o.code = engine.NewCode(o.Object, o.base)
		p.shader.attach(o.code)
	}
	if a.code, o.checked = o, invalidations; o.kernels[address] == nil {
		d := hsaco.UnpackDescriptor([hsaco.DescriptorSize]byte(descriptor), o.Target.Gen)
		name := fmt.Sprintf("at %#x", address)
		o.kernels[address] = &hsaco.Kernel{KernelMetadata: &hsaco.KernelMetadata{Name: name}, Descriptor: d, Entry: address - o.base + uint64(d.EntryOffset)}
	}
	return o.code, o.kernels[address], nil
}

// isIn reports whether the allocation holds the object's instructions.
func (o *codeObject) isIn(a *allocation) bool {
	for _, s := range o.Segments {
		if at := o.base + s.Addr - a.Address; s.Flags&elf.PF_X != 0 && (at > a.Size || !bytes.HasPrefix(a.pages[at:], s.Data)) {
			return false
		}
	}
	return true
}

// identify returns the code object that has a descriptor at address.
func (p *Process) identify(a *allocation, address uint64) *codeObject {
	base, uri := p.loadedAt(a.Address, address)
	if object, err := hsaco.Read(p.readURI(uri)); err == nil {
		o := &codeObject{Object: object, base: base, kernels: map[uint64]*hsaco.Kernel{}}
		for i := range object.Kernels {
			k := &object.Kernels[i]
			o.kernels[base+k.Entry-uint64(k.Descriptor.EntryOffset)] = k
		}
		if o.kernels[address] != nil && o.isIn(a) {
			return o
		}
	}
	whole := hsaco.Segment{Size: a.Size, Data: bytes.Clone(a.pages), Flags: elf.PF_R | elf.PF_X}
	object := &hsaco.Object{Target: p.config.Target, Segments: []hsaco.Segment{whole}}
	return &codeObject{Object: object, base: a.Address, kernels: map[uint64]*hsaco.Kernel{}, isBare: true}
}

// loadedAt walks the loader's list for the last object that starts within a range.
func (p *Process) loadedAt(low, high uint64) (base uint64, uri string) {
	const longestList = 1 << 20 // in case another thread's change makes it seem a ring
	var list struct{ version, first uint64 }
	if p.readHost(p.loaderList.Load(), seccomp.Bytes(&list)) != nil {
		return 0, ""
	}
	entry := struct{ base, name, dynamic, next uint64 }{next: list.first}
	for n := 0; n < longestList && entry.next != 0 && p.readHost(entry.next, seccomp.Bytes(&entry)) == nil; n++ {
		if entry.base >= max(low, base) && entry.base <= high {
			base = entry.base
			uri, _ = seccomp.CString(p.readHost, entry.name)
		}
	}
	return base, uri
}

// readURI returns what "file://PATH#offset=N&size=N" or "memory://PID#offset=N&size=N" names, or nil if that has gone.
func (p *Process) readURI(uri string) []byte {
	const largest = 4 << 30
	place, fragment, _ := strings.Cut(uri, "#")
	var source io.ReaderAt = p.host
	if escaped, isFile := strings.CutPrefix(place, "file://"); isFile {
		// All is escaped but for letters, digits and /_.~-. Package net/url would slow the start of every command.
		path, _ := strconv.Unquote(`"` + strings.ReplaceAll(escaped, "%", `\x`) + `"`)
		f, err := os.Open(path)
		if err != nil {
			return nil
		}
		defer f.Close()
		source = f
	}
	offset, size := int64(0), int64(largest)
	_, _ = fmt.Sscanf(fragment, "offset=%v&size=%v", &offset, &size) // a whole file has neither
	data, _ := io.ReadAll(io.NewSectionReader(source, offset, min(size, largest)))
	return data
}
