//go:build linux && amd64

package kfd

import (
	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/driver/internal/gpu"
	"github.com/wavec-dev/wavec/emulator/driver/internal/seccomp"
	"github.com/wavec-dev/wavec/internal/assoc"
)

// The runtime opens the render node through libdrm, to learn the GPU's name and its clock's rate.
func drmIoctls() *[256]ioctl {
	return &[256]ioctl{
		0x00: {"VERSION", with((*process).drmVersion)},
		0x05: {"GET_CLIENT", with((*process).drmClient)},
		0x09: {name: "GEM_CLOSE"},
		0x0c: {name: "GET_CAP"},
		0x2d: {name: "PRIME_HANDLE_TO_FD"},
		0x2e: {name: "PRIME_FD_TO_HANDLE"},
		0x40: {name: "AMDGPU_GEM_CREATE"},
		0x41: {name: "AMDGPU_GEM_MMAP"},
		0x42: {name: "AMDGPU_CTX"},
		0x44: {name: "AMDGPU_CS"},
		0x45: {"AMDGPU_INFO", with((*process).info)},
		0x46: {name: "AMDGPU_GEM_METADATA"},
		0x48: {name: "AMDGPU_GEM_VA"},
	}
}

type drmVersionArgs struct {
	major, minor, patch int32
	texts               [3]struct{ length, at uint64 }
}

func (*process) drmVersion(call *seccomp.Call, args *drmVersionArgs) error {
	args.major, args.minor, args.patch = 3, 54, 0
	for i, text := range [...]string{"amdgpu", "0", "wavec's emulated GPU"} {
		place := &args.texts[i]
		if err := call.Write(place.at, []byte(text)[:min(uint64(len(text)), place.length)]); err != nil {
			return err
		}
		place.length = uint64(len(text))
	}
	return nil
}

func (*process) drmClient(_ *seccomp.Call, args *struct{ index, authenticated int32 }) error {
	if args.index != 0 {
		return unix.EINVAL
	}
	args.authenticated = 1
	return nil
}

type infoArgs struct {
	result                uint64
	size, query, register uint32
}

// deviceInfo is the start of a struct drm_amdgpu_info_device. The rest is zero.
type deviceInfo struct {
	device, _, _, _, family                  uint32
	engines, arraysPerEngine, counterKHz     uint32
	engineKHz, memoryKHz                     uint64
	computeUnits                             uint32
	_                                        [21]uint32
	_, lowestAddress, highestAddress         uint64
	addressAlignment, fragmentSize, pageSize uint32
}

// families gives AMDGPU_FAMILY by the major version.
var families = assoc.List[int, uint32]{{9, 141}, {10, 143}, {11, 145}, {12, 152}}

func (p *process) info(call *seccomp.Call, args *infoArgs) error {
	const accelerationWorks, readRegister, device = 0x00, 0x15, 0x16
	const addressConfig = 0x263e // GB_ADDR_CONFIG, which is zero for the simplest tiling
	result := make([]byte, min(args.size, 1<<12))
	switch major, _, _ := p.driver.config.Target.ISAVersion(); {
	case args.query == accelerationWorks:
		copy(result, []byte{1})
	case args.query == readRegister && args.register == addressConfig:
	case args.query == device:
		copy(result, seccomp.Bytes(&deviceInfo{
			device: deviceID, family: families.Get(major), engines: 1, arraysPerEngine: 1, counterKHz: gpu.ClockHz / 1000,
			engineKHz: 1000 * clockMHz, memoryKHz: 1000 * clockMHz, computeUnits: computeUnits,
			lowestAddress: 1 << 16, highestAddress: 1 << 47, addressAlignment: 1 << 12, fragmentSize: 1 << 21, pageSize: 1 << 12,
		}))
	default:
		return p.driver.unimplemented("query %#x of the ioctl DRM_IOCTL_AMDGPU_INFO", args.query)
	}
	return call.Write(args.result, result)
}
