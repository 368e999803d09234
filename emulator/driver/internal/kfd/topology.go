//go:build linux && amd64

package kfd

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/driver/internal/gpu"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The emulated GPU is a small one, since programs size their grids by its compute units.
const (
	gpuID        = 0x5741
	computeUnits = 4
	clockMHz     = 1000
	vendorAMD    = 0x1002
	deviceID     = 0xfffe // that of no product, so that the runtime goes by the target version
)

// Values of kfd_sysfs.h.
const (
	doorbellType2     = 2 << 12 // the doorbell takes a packet's index
	debugFirmware     = 1 << 29 // without which the runtime does not tell of its code objects
	hasSRAMECC        = 1 << 26
	systemHeap        = 0
	privateFrameHeap  = 2 // which the host cannot reach, so that a program which tries is caught
	pciExpress        = 2
	dataCacheOfTheGPU = 1 | 8
)

type property struct {
	name  string
	value any
}

func properties(list ...property) string {
	var text strings.Builder
	for _, p := range list {
		fmt.Fprintln(&text, p.name, p.value)
	}
	return text.String()
}

func gpuProperties(t hsaco.Target) string {
	major, minor, stepping := t.ISAVersion()
	simds, lanes, capability := 4, 64, doorbellType2|debugFirmware
	if t.Has(feature.Wave32) {
		simds, lanes = 2, 32
	}
	if t.SRAMECC == hsaco.On || t.SRAMECC == hsaco.Any {
		capability |= hasSRAMECC
	}
	return properties([]property{
		{"cpu_cores_count", 0}, {"simd_count", simds * computeUnits}, {"mem_banks_count", 1}, {"caches_count", 2},
		{"io_links_count", 1}, {"p2p_links_count", 0}, {"simd_id_base", 1 << 31},
		{"max_waves_per_simd", t.MaxWaves()}, {"lds_size_in_kb", t.MaxLDS() >> 10}, {"wave_front_size", lanes},
		{"array_count", 1}, {"simd_arrays_per_engine", 1}, {"cu_per_simd_array", computeUnits}, {"simd_per_cu", simds},
		{"max_slots_scratch_cu", 32}, {"gfx_target_version", 10000*major + 100*minor + stepping},
		{"vendor_id", vendorAMD}, {"device_id", deviceID}, {"location_id", 1 << 8}, {"drm_render_minor", renderMinor},
		{"num_sdma_engines", 2}, {"num_sdma_queues_per_engine", 8}, {"num_cp_queues", 24}, {"num_xcc", 1}, {"num_gws", 64},
		{"max_engine_clk_fcompute", clockMHz}, {"unique_id", gpuID}, {"capability", capability},
	}...)
}

// writeTopology describes two nodes, the CPU and the GPU, joined by PCIe with atomics. No link
// leads from the CPU, which is how the runtime learns that the host cannot reach device memory.
func writeTopology(dir string, t hsaco.Target) error {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return err
	}
	bank := func(heap int, size uint64) string {
		return properties(property{"heap_type", heap}, property{"size_in_bytes", size}, property{"width", 64}, property{"mem_clk_max", clockMHz})
	}
	link := func(from, to int) string {
		return properties(property{"type", pciExpress}, property{"node_from", from}, property{"node_to", to}, property{"weight", 20})
	}
	cache := func(level, kiB int) string {
		return properties([]property{
			{"processor_id_low", 1 << 31}, {"level", level}, {"size", kiB}, {"cache_line_size", 64}, {"type", dataCacheOfTheGPU}, {"sibling_map", 1},
		}...)
	}
	for name, text := range map[string]string{
		"generation_id":     "1\n",
		"system_properties": properties(property{"platform_oem", 0}),
		"nodes/0/gpu_id":    "0\n",
		"nodes/0/properties": properties([]property{
			{"cpu_cores_count", runtime.NumCPU()}, {"simd_count", 0}, {"mem_banks_count", 1}, {"io_links_count", 0}, {"p2p_links_count", 0},
			{"gfx_target_version", 0},
		}...),
		"nodes/0/mem_banks/0/properties": bank(systemHeap, system.Totalram*uint64(system.Unit)),
		"nodes/1/gpu_id":                 fmt.Sprintln(gpuID),
		"nodes/1/name":                   "wavec's " + t.Name + "\n",
		"nodes/1/properties":             gpuProperties(t),
		"nodes/1/mem_banks/0/properties": bank(privateFrameHeap, gpu.DeviceMemory),
		"nodes/1/io_links/0/properties":  link(1, 0),
		"nodes/1/caches/0/properties":    cache(1, 32),
		"nodes/1/caches/1/properties":    cache(2, 4096),
	} {
		path := filepath.Join(dir, "kfd", "topology", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o400); err != nil {
			return err
		}
	}
	return nil
}
