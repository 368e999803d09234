package toolchain

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/asan"
	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/swlds"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/controls"
	"github.com/wavec-dev/wavec/lowering/ctors"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

const (
	preparePass = "asan-prepare"
	provePass   = "asan-prove"
	padPass     = "asan-pad"
	movePass    = "sw-lower-lds"
	checkPass   = "asan-check"
	releasePass = "release-runtime"
)

// sanitizer is how far a compilation is with the sanitizer and software LDS.
// Opt may name any of their passes alone, so each runs those that it needs.
type sanitizer struct {
	on                      bool
	prepared, padded, moved bool
	// held are the runtime's functions that were local until holdRuntime.
	held []*ir.Global
}

func sanitizes(c *compilation) bool    { return c.sanitizer.on }
func movesLDS(c *compilation) bool     { return c.sanitizer.on || c.opts.SoftwareLDS }
func holdsRuntime(c *compilation) bool { return len(c.sanitizer.held) > 0 }

// addRuntimes offers wavec's device runtimes after all other libraries, and
// asks for the functions that the passes will call.
func (c *compilation) addRuntimes(l *link.Linker, roots link.Roots) error {
	if c.spirv {
		if c.opts.SanitizeAddress || c.opts.SoftwareLDS {
			return usagef("software LDS and the sanitizer are for AMDGPU targets, not SPIR-V")
		}
		return nil
	}
	instrumented := slices.ContainsFunc(c.module.Sources, func(s ir.Source) bool { return s.IsInstrumented })
	c.sanitizer.on = c.opts.SanitizeAddress || asan.IsMarked(c.module)
	switch {
	case c.opts.Emit == EmitObject && movesLDS(c):
		return usagef("software LDS and the sanitizer need the whole program, which a relocatable object is not")
	case roots == link.Everything:
		return nil
	case c.sanitizer.on:
		l.Require(asan.EntryPoints()...)
	case c.opts.SoftwareLDS:
		l.Require(swlds.HeapAlloc, swlds.HeapFree)
	}
	if c.sanitizer.on || instrumented {
		l.DeferLibrary(func() (link.File, error) { return link.File{Name: "<sanitizer runtime>", Data: asan.Runtime()}, nil })
	}
	if movesLDS(c) {
		l.DeferLibrary(func() (link.File, error) { return link.File{Name: "<device heap>", Data: swlds.Runtime}, nil })
	}
	return nil
}

// holdRuntime keeps the runtime's functions as they are: alive for the calls
// that are yet to be added, and as calls by the ABI, which the emulator serves.
func (c *compilation) holdRuntime(roots link.Roots) {
	for _, g := range c.module.Globals {
		if f := g.Func; roots != link.Everything && !c.spirv && f != nil && asan.IsRuntime(g.Name) && g.Linkage.IsLocal() {
			g.Linkage, g.Visibility, c.sanitizer.held = ir.WeakAny, ir.Hidden, append(c.sanitizer.held, g)
			f.Attrs = f.Attrs.Without("alwaysinline").With(ir.Attr{Key: "noinline"})
		}
	}
}

// releaseRuntime drops the runtime's functions that nothing calls.
func releaseRuntime(c *compilation) error {
	for _, g := range c.sanitizer.held {
		g.Linkage = ir.Internal
	}
	controls.DropUnused(c.module)
	for _, g := range c.sanitizer.held {
		g.Linkage = ir.WeakAny
	}
	if g := c.module.Lookup(asan.HostCallReport); g != nil && !g.Dead && c.target.XNACK != hsaco.On {
		return usagef("ROCm's sanitizer runtime needs a target with xnack+, which %s is not", c.target).
			withHint("choose one such as gfx90a:xnack+, or leave asanrtl.bc out to run on the emulator")
	}
	return nil
}

func lowerConstructors(c *compilation) error {
	for _, phase := range [...]ctors.Phase{ctors.Init, ctors.Fini} {
		if list := phase.List(c.module); list != nil && (c.spirv || c.opts.Emit == EmitObject) {
			return &ir.Error{Global: list, Message: "only an AMDGPU code object can have global constructors or destructors"}
		}
	}
	asan.GatherRecords(c.module)
	return ctors.Lower(c.module)
}

func prepareSanitizer(c *compilation) error {
	if s := &c.sanitizer; !s.prepared {
		asan.Prepare(c.module, c.opts.SanitizeAddress)
		s.on, s.prepared = true, true
	}
	return nil
}

func proveAccesses(c *compilation, f *ir.Func) error {
	if !c.sanitizer.padded {
		asan.Prove(f, hooks.For(c.target))
	}
	return nil
}

func padVariables(c *compilation) error {
	if c.sanitizer.padded {
		return nil
	}
	if err := prepareSanitizer(c); err != nil {
		return err
	}
	c.sanitizer.padded = true
	return asan.Pad(c.module)
}

func moveLDS(c *compilation) error {
	if c.sanitizer.moved {
		return nil
	}
	c.sanitizer.moved = true
	allocator := swlds.Heap()
	if c.sanitizer.on {
		if err := padVariables(c); err != nil {
			return err
		}
		allocator = asan.Allocator()
	}
	if err := swlds.Move(c.module, allocator); err != nil {
		return err
	}
	asan.RestoreGuards(c.module)
	return shareAGPRLimits(c)
}

func addChecks(c *compilation) error {
	c.sanitizer.on = true
	if err := moveLDS(c); err != nil {
		return err
	}
	if err := asan.Check(c.module); err != nil {
		return err
	}
	return shareAGPRLimits(c)
}

func shareAGPRLimits(c *compilation) error {
	if !c.target.CDNA() {
		return nil
	}
	return asan.ShareAGPRLimits(c.module)
}
