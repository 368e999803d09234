package hsaco

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func llvmObject(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/kernels.hsaco")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// The expected values are what llvm-objdump and llvm-readelf show.
func TestRead(t *testing.T) {
	o, err := Read(llvmObject(t))
	if err != nil {
		t.Fatal(err)
	}
	if o.Target.String() != "gfx1100" || o.Version != 6 || len(o.Kernels) != 4 {
		t.Errorf("got %d kernels for %v in version %d", len(o.Kernels), o.Target, o.Version)
	}
	if want := []Reloc{{Addr: 0x3900, Type: RelocRelative64, Value: 0x1144}}; !slices.Equal(o.Relocs, want) {
		t.Errorf("got the relocations %+v, want %+v", o.Relocs, want)
	}
	k, at := o.Kernel("saxpy"), o.Symbol("saxpy.kd").Addr
	want := Descriptor{
		KernargSize: 280, EntryOffset: int64(o.Symbol("saxpy").Addr - at), InstPrefetch: 2,
		Denorm32: DenormKeep, Denorm16And64: DenormKeep, DX10Clamp: true, IEEEMode: true,
		WGPMode: true, MemOrdered: true, ForwardProgress: true,
		UserSGPRCount: k.Descriptor.UserSGPRCount, WorkgroupID: [3]bool{true}, KernargPtr: true, Wave32: true,
	}
	if k.Descriptor != want {
		t.Errorf("got %+v\nwant %+v", k.Descriptor, want)
	}
	if packed := want.Pack(isa.GFX11); !bytes.Equal(packed[:], o.Bytes(at, DescriptorSize)) {
		t.Errorf("the descriptor packs to %x, not to LLVM's bytes", packed)
	}
	if args := k.ExplicitArgs(); len(args) != 3 || args[1].Name != "x" || args[1].Offset != 8 || !args[1].IsConst {
		t.Errorf("got the arguments %+v", args)
	}
}

func TestTargetFlags(t *testing.T) {
	for flags, want := range map[uint32]string{0x41: "gfx1100", 0x53f: "gfx90a", 0xe3f: "gfx90a:sramecc+:xnack-", 0x01000054: "gfx11-generic"} {
		if target, err := TargetOf(flags); err != nil || target.String() != want || target.Flags() != flags {
			t.Errorf("%#x: got %v, %v; want %s", flags, target, err, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	file := llvmObject(t)
	patched := func(at int, with string) []byte {
		damaged := slices.Clone(file)
		copy(damaged[at:], with)
		return damaged
	}
	kernels := bytes.Index(file, []byte("amdhsa.kernels")) + len("amdhsa.kernels")
	for want, damaged := range map[string][]byte{
		"no ELF file":           []byte("Dear reader,"),
		"it is LLVM IR; wavec":  []byte("define void @f()"),
		"it is empty":           nil,
		"damaged ELF file":      file[:len(file)/2],
		"for EM_X86_64":         patched(18, "\x3e"),
		"not linked":            patched(16, "\x01"),
		"version 3":             patched(8, "\x01"),
		"unsupported processor": patched(48, "\x2c"),
		"damaged metadata":      patched(kernels, "\xdd\x7f\xff\xff\xff"),
		"has the wrong type":    patched(kernels, strings.Repeat("\x91", 40)),
		"not an exported":       patched(bytes.Index(file, []byte("saxpy.kd")), "z"),
	} {
		if _, err := Read(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func bundleOf(ids []string, parts ...string) []byte {
	const dataAt = 256
	file := binary.LittleEndian.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(ids)))
	var data string
	for i, id := range ids {
		for _, n := range []int{dataAt + len(data), len(parts[i]), len(id)} {
			file = binary.LittleEndian.AppendUint64(file, uint64(n))
		}
		file, data = append(file, id...), data+parts[i]
	}
	return append(append(file, make([]byte, dataAt-len(file))...), data...)
}

func TestUnbundle(t *testing.T) {
	file := bundleOf([]string{"host-x86_64-unknown-linux-gnu-", "hipv4-amdgcn-amd-amdhsa--gfx90a", "hipv4-amdgcn-amd-amdhsa--gfx1100"}, "", "one", "two")
	if parts, err := Unbundle(file); err != nil || string(bytes.Join(parts, []byte(","))) != "one,two" {
		t.Errorf("got %q, %v", parts, err)
	}
	if _, err := Unbundle(file[:len(file)-1]); err == nil {
		t.Error("a bundle that is cut short is accepted")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(llvmObject(f))
	f.Add(bundleOf([]string{"hipv4-amdgcn-amd-amdhsa--gfx1100"}, string(llvmObject(f))))
	f.Fuzz(func(t *testing.T, file []byte) {
		parts, _ := Unbundle(file)
		for _, part := range parts {
			o, err := Read(part)
			for i := 0; err == nil && i < len(o.Kernels); i++ {
				if waves, _ := o.Target.Occupancy(o.Kernels[i].Usage()); waves < 1 || waves > o.Target.MaxWaves() {
					t.Errorf("an occupancy of %d", waves)
				}
			}
		}
	})
}
