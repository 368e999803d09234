//go:build linux && amd64

package gpu

import (
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/services"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// ROCm's own kernels, heap and host calls keep protocols that the race checker cannot follow,
// partly because the host has a part in them. A user could fix nothing there, so they go unchecked.

const heapKernel = "__amd_rocclr_initHeap"

func isRuntimeKernel(k *hsaco.Kernel) bool {
	return k.Symbol == "" || strings.HasPrefix(k.Name, "__amd_rocclr_")
}

// exemptRuntimeMemory finds the heap and the buffer of host calls among a dispatch's arguments.
// The heap's later slabs are what is allocated while it is growing.
func (p *Process) exemptRuntimeMemory(k *hsaco.Kernel, kernargs uint64) {
	for _, arg := range k.Args {
		var pointer [8]byte
		isRuntimes := k.Name == heapKernel || arg.ValueKind == hsaco.HiddenHeapV1 || arg.ValueKind == hsaco.HiddenHostcallBuffer
		if isRuntimes && arg.Size == len(pointer) && p.read(kernargs+uint64(arg.Offset), pointer[:]) == nil {
			if a := p.allocationAt(le.Uint64(pointer[:])); a != nil {
				a.region.Unordered = true
				if arg.ValueKind == hsaco.HiddenHostcallBuffer {
					p.hostcalls.Store(le.Uint64(pointer[:]), true)
				}
			}
		}
	}
}

// isHeapGrowing reports whether a wave waits for the host to allocate device memory.
func (s *addressSpace) isHeapGrowing() bool {
	for buffer := range s.hostcalls.Range {
		if services.AwaitsMemory(s.read, buffer.(uint64)) {
			return true
		}
	}
	return false
}
