package fatbin

import (
	"bytes"
	"debug/elf"
	"testing"
)

// host returns an object in which the names are undefined.
func host(machine elf.Machine, names ...string) []byte {
	o := Object{machine: machine, needed: map[string]elf.SectionIndex{}}
	for _, name := range names {
		o.needed[name] = elf.SHN_UNDEF
	}
	return o.Write(nil)
}

func TestDefinesWhatTheHostsNeed(t *testing.T) {
	var o Object
	for _, object := range [][]byte{
		host(elf.EM_AARCH64, "__hip_fatbin_1", "__hip_gpubin_handle_1", "hipMalloc"),
		host(elf.EM_AARCH64, "__hip_fatbin_2"),
		host(elf.EM_AARCH64),
	} {
		if err := o.Serve(object); err != nil {
			t.Fatal(err)
		}
	}
	file, err := elf.NewFile(bytes.NewReader(o.Write([]byte("bundle"))))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	got := file.Machine.String()
	for _, s := range symbols {
		got += " " + s.Name + ":" + file.Sections[s.Section].Name
	}
	if want := "EM_AARCH64 __hip_fatbin_1:.hip_fatbin __hip_fatbin_2:.hip_fatbin __hip_gpubin_handle_1:.bss"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	section := file.Section(".hip_fatbin")
	if data, _ := section.Data(); string(data) != "bundle" || section.Addralign != 4096 {
		t.Errorf("the bundle is %q, aligned to %d", data, section.Addralign)
	}
	for _, wrong := range [][]byte{nil, []byte("text"), host(elf.EM_X86_64), host(elf.EM_AMDGPU)} {
		if o.Serve(wrong) == nil {
			t.Errorf("%.20q is accepted", wrong)
		}
	}
}
