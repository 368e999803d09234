package lld

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/filekind"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/toolchain"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// A member is one module of IR. A lazy one joins the link only if it is needed.
type member struct {
	toolchain.Input
	lazy bool
}

// find returns an operand's path. There are no shared libraries on the device.
func (c *Command) find(o operand) (string, error) {
	if !o.isLibrary {
		return o.name, nil
	}
	file, isExact := strings.CutPrefix(o.name, ":")
	if !isExact {
		file = "lib" + o.name + ".a"
	}
	for _, folder := range c.folders {
		path := filepath.Join(folder, file)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", hintdetail.WithHintf(fmt.Errorf("cannot find the library -l%s", o.name), "give the folder that holds %s with -L", file)
}

// open returns the modules in a file.
func (c *Command) open(path string, o operand) (members []member, err error) {
	data, err := c.read(path)
	if err != nil {
		return nil, err
	}
	files, lazy := []toolchain.Input{{Name: path, Data: data}}, o.inLib && !o.wholeArchive
	if isArchive(data) {
		if files, err = readArchive(path, data, c.read); err != nil {
			return nil, err
		}
		lazy = !o.wholeArchive
	}
	for _, file := range files {
		if kind := filekind.Of(file.Data); kind == filekind.Bundle || kind == filekind.CompressedBundle {
			if file.Data, err = c.unbundle(file.Data); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
		}
		if filekind.Of(file.Data) == filekind.ELF {
			return nil, refuseObject(file)
		}
		members = append(members, member{file, lazy})
	}
	return members, nil
}

func refuseObject(file toolchain.Input) error {
	const machineAt = 18 // e_machine
	if len(file.Data) >= machineAt+2 && elf.Machine(binary.LittleEndian.Uint16(file.Data[machineAt:])) != elf.EM_AMDGPU {
		return forHost(file.Name + " is not for AMDGPU")
	}
	return hintdetail.WithHint(fmt.Errorf("%s is a finished object, and wavec links only LLVM IR", file.Name),
		"compile it with -foffload-lto (HIP, OpenMP) or -flto (OpenCL, C), which leave the code to wavec; or link it with the real ld.lld")
}

// unbundle returns the bundle's entry for the link's target.
func (c *Command) unbundle(bundle []byte) ([]byte, error) {
	entries, err := hsaco.BundleEntries(bundle)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, entry := range entries {
		if c.accepts(entry.Target) || len(c.options.Targets) == 0 && len(entries) == 1 {
			return entry.Data, nil
		}
		others = append(others, diag.Quoted(entry.Target))
	}
	return nil, hintdetail.WithHint(fmt.Errorf("the bundle is for %s", strings.Join(others, ", ")), "choose one of those with -plugin-opt=mcpu= and -plugin-opt=-mattr=")
}

// accepts reports whether code for a target ID may join the link: it has the
// same processor, and sets no feature that the link does not set likewise.
func (c *Command) accepts(id string) bool {
	parts := strings.Split(id, ":")
	differs := func(setting string) bool { // xnack- is -xnack to -mattr
		last := max(len(setting)-1, 0)
		return !slices.Contains(c.options.Features, setting[last:]+setting[:last])
	}
	return slices.Contains(c.options.Targets, parts[0]) && !slices.ContainsFunc(parts[1:], differs)
}

// resolve returns the members that join the link, in the command line's order.
// Of the lazy ones that define a symbol, the first is taken.
func (c *Command) resolve(members []member) (inputs []toolchain.Input, err error) {
	if slices.ContainsFunc(members, func(m member) bool { return m.lazy }) {
		extractNeeded(members, c.undefined)
	}
	for _, m := range members {
		if !m.lazy {
			inputs = append(inputs, m.Input)
		}
	}
	if len(inputs) == 0 && len(members) > 0 {
		return nil, hintdetail.WithHint(diag.Usagef("nothing needs any member of the archives"), "put --whole-archive before them")
	}
	return inputs, nil
}

func extractNeeded(members []member, needed []string) {
	defines, needs := make([][]string, len(members)), make([][]string, len(members))
	isDefined, offeredBy := map[string]bool{}, map[string]int{}
	extract := func(i int) {
		members[i].lazy, needed = false, append(needed, needs[i]...)
		for _, name := range defines[i] {
			isDefined[name] = true
		}
	}
	for i, m := range members {
		var err error
		defines[i], needs[i], err = link.Symbols(link.File(m.Input))
		if !m.lazy || err != nil { // the compiler reports a damaged file
			extract(i)
		}
	}
	for i := range slices.Backward(members) {
		for _, name := range defines[i] {
			offeredBy[name] = i
		}
	}
	for ; len(needed) > 0; needed = needed[1:] {
		if i, isOffered := offeredBy[needed[0]]; isOffered && !isDefined[needed[0]] {
			extract(i)
		}
	}
}
