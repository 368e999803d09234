package amdgpu

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/backends"
	"github.com/wavec-dev/wavec/backends/amdgpu/asan"
	"github.com/wavec-dev/wavec/backends/amdgpu/ctors"
	"github.com/wavec-dev/wavec/backends/amdgpu/swlds"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/lowering/globaldce"
)

// sanitizer is how far a compilation is with the sanitizer and software LDS.
// Opt may name any of their passes alone, so each runs those that it needs.
type sanitizer struct {
	on                      bool
	prepared, padded, moved bool
	// held are the runtime's functions that were local until Linked.
	held []*ir.Global
}

func (b *Backend) sanitizes() bool    { return b.sanitizer.on }
func (b *Backend) movesLDS() bool     { return b.sanitizer.on || b.SoftwareLDS }
func (b *Backend) holdsRuntime() bool { return len(b.sanitizer.held) > 0 }

// addRuntimes offers wavec's device runtimes after all other libraries, and
// asks for the functions that the passes will call.
func (b *Backend) addRuntimes(m *ir.Module, libs *backends.Libraries) error {
	instrumented := slices.ContainsFunc(m.Sources, func(s ir.Source) bool { return s.IsInstrumented })
	b.sanitizer.on = b.SanitizeAddress || asan.IsMarked(m)
	switch {
	case b.Relocatable && b.movesLDS():
		return diag.Usagef("software LDS and the sanitizer need the whole program, which a relocatable object is not")
	case !b.Whole:
		return nil
	case b.sanitizer.on:
		libs.Required = asan.EntryPoints()
	case b.SoftwareLDS:
		libs.Required = []string{swlds.HeapAlloc, swlds.HeapFree}
	}
	if b.sanitizer.on || instrumented {
		b.addROCmSanitizer(libs)
		libs.Files = append(libs.Files, backends.Library{Name: "<sanitizer runtime>", Data: asan.Runtime})
	}
	if b.movesLDS() {
		libs.Files = append(libs.Files, backends.Library{Name: "<device heap>", Data: func() []byte { return swlds.Runtime }})
	}
	return nil
}

// addROCmSanitizer puts ROCm's runtime before its other libraries, if the target can run it.
func (b *Backend) addROCmSanitizer(libs *backends.Libraries) {
	path := filepath.Join(b.DeviceLibs, "asanrtl.bc")
	if b.DeviceLibs == "" || b.target.XNACK != hsaco.On {
		return
	}
	if _, err := os.Stat(path); err == nil {
		libs.Files = slices.Insert(libs.Files, 1, // after the controls
			backends.Library{Name: "<sanitizer heap>", Data: func() []byte { return asan.Heap }},
			backends.Library{Name: path})
	}
}

// Linked keeps the runtime's functions as they are: alive for the calls
// that are yet to be added, and as calls by the ABI, which the emulator serves.
func (b *Backend) Linked(m *ir.Module) {
	for _, g := range m.Globals {
		if f := g.Func; b.Whole && f != nil && asan.IsRuntime(g.Name) && g.Linkage.IsLocal() {
			g.Linkage, g.Visibility, b.sanitizer.held = ir.WeakAny, ir.Hidden, append(b.sanitizer.held, g)
			f.Attrs = f.Attrs.Without("alwaysinline").With(ir.Attr{Key: "noinline"})
		}
	}
}

// releaseRuntime drops the runtime's functions that nothing calls.
func (b *Backend) releaseRuntime(m *ir.Module) error {
	for _, g := range b.sanitizer.held {
		g.Linkage = ir.Internal
	}
	globaldce.Run(m)
	for _, g := range b.sanitizer.held {
		g.Linkage = ir.WeakAny
	}
	if g := m.Lookup(asan.HostCallReport); g != nil && !g.Dead && b.target.XNACK != hsaco.On {
		return hintdetail.WithHint(diag.Usagef("ROCm's sanitizer runtime needs a target with xnack+, which %s is not", b.target),
			"choose one such as gfx90a:xnack+, or leave asanrtl.bc out to run on the emulator")
	}
	return nil
}

func (b *Backend) lowerConstructors(m *ir.Module) error {
	if err := backends.RefuseConstructors(m); err != nil && b.Relocatable {
		return err
	}
	asan.GatherRecords(m)
	return ctors.Lower(m)
}

func (b *Backend) prepareSanitizer(m *ir.Module) error {
	if s := &b.sanitizer; !s.prepared {
		asan.Prepare(m, b.SanitizeAddress)
		s.on, s.prepared = true, true
	}
	return nil
}

func (b *Backend) proveAccesses(f *ir.Func) error {
	if !b.sanitizer.padded {
		asan.Prove(f, b.Hooks())
	}
	return nil
}

func (b *Backend) padVariables(m *ir.Module) error {
	if b.sanitizer.padded {
		return nil
	}
	if err := b.prepareSanitizer(m); err != nil {
		return err
	}
	b.sanitizer.padded = true
	return asan.Pad(m)
}

func (b *Backend) moveLDS(m *ir.Module) error {
	if b.sanitizer.moved {
		return nil
	}
	b.sanitizer.moved = true
	allocator := swlds.Heap()
	if b.sanitizer.on {
		if err := b.padVariables(m); err != nil {
			return err
		}
		allocator = asan.Allocator()
	}
	if err := swlds.Move(m, allocator); err != nil {
		return err
	}
	asan.RestoreApertureTests(m)
	return b.shareAGPRLimits(m)
}

func (b *Backend) addChecks(m *ir.Module) error {
	b.sanitizer.on = true
	if err := b.moveLDS(m); err != nil {
		return err
	}
	if err := asan.Check(m); err != nil {
		return err
	}
	return b.shareAGPRLimits(m)
}

func (b *Backend) shareAGPRLimits(m *ir.Module) error {
	if !b.target.Has(feature.AGPRs) {
		return nil
	}
	return asan.ShareAGPRLimits(m)
}
