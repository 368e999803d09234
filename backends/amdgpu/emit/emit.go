// Package emit turns a function whose registers are allocated into bytes.
package emit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/backends/amdgpu/hazards"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/backends/amdgpu/tighten"
	"github.com/wavec-dev/wavec/backends/amdgpu/waits"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/internal/pass"
)

// Code is a finished function.
type Code struct {
	Func   *ir.Func
	Attrs  target.Attributes
	Inputs target.Inputs
	Bytes  []byte
	Fixups []Fixup
	Lines  []Line
	Marks  []hsaco.MarkAt

	// Used and Frame are the function's own, without those of its callees.
	Used  mir.Usage
	Frame mir.Frame
	// Callees lists what it calls by name, perhaps more than once.
	Callees         []*ir.Func
	CallsIndirectly bool
}

// A Fixup is a word of code that must hold half of the distance from itself to
// a symbol, plus Addend.
type Fixup struct {
	At     int
	Symbol ir.Symbol
	Addend int64
	High   bool
}

// A Line gives the source position, from debug information, of the code from At on.
type Line struct {
	At                 int
	File, Line, Column uint32
}

// An Emitter holds the working memory for one function after another. The zero
// Emitter is ready.
type Emitter struct {
	Runner *pass.Runner // nil runs every pass

	reach int // of a short branch, in instructions
	src   *mir.Func
	code  *Code
	f     listing.Func

	waits   waits.Inserter
	hazards hazards.Fixer
	hints   tighten.Hinter

	firstBlock     []int32 // of each block of src, in f
	lastBlock      []int32
	nextIsVerbatim bool
	asmCount       int

	bytes   []byte
	offsets []int // of each block
	jumps   []jump
}

// shortReach is how many instructions a branch is first taken to span. Its
// range is 128 KiB, and they average well under ten bytes, hints included.
const shortReach = 128 << 10 / 10

// Function emits f, whose operands are all physical or constant. A fault in
// inline assembly is an *ir.Error; any other error is the compiler's.
func (e *Emitter) Function(f *mir.Func) (*Code, error) {
	e.src, e.Runner = f, cmp.Or(e.Runner, new(pass.Runner))
	defer e.f.Recycle()
	for e.reach = shortReach; ; e.reach /= 2 {
		e.code = &Code{Func: f.IR, Attrs: f.Attrs, Inputs: f.Inputs, Used: f.Used, Frame: f.Frame}
		if err := pass.RunFunction(e.Runner, Passes, e, f.IR, e.f.String); !errors.Is(err, errTooFar) || e.reach == 0 {
			return e.code, err
		}
	}
}

// Passes take a function from machine IR, through a listing, to bytes.
var Passes = []pass.Function[*Emitter]{
	{Name: "translate", Run: (*Emitter).translate, Check: encodable},
	{Name: "errata", Run: func(e *Emitter) error { hazards.AvoidErrata(&e.f); return nil }, Check: encodable},
	{Name: "drop-repeats", Need: pass.Optional, When: optimises, Run: func(e *Emitter) error { tighten.DropRepeats(&e.f); return nil }, Check: encodable},
	{Name: "hoist-m0", Need: pass.Optional, When: optimises, Run: func(e *Emitter) error { tighten.HoistM0(&e.f); return nil }, Check: encodable},
	{Name: "dual-issue", Need: pass.Optional, When: optimises, Run: func(e *Emitter) error { tighten.Pair(&e.f); return nil }, Check: encodable},
	{Name: "waits", Run: (*Emitter).insertWaits, Check: encodable},
	{Name: mergePass, Need: pass.Optional}, // a part of waits
	{Name: "layout", Run: func(e *Emitter) error { e.f.LayOut(e.reach, e.src.Used.Spare); return nil }, Check: encodable},
	{Name: "hazards", Run: func(e *Emitter) error { e.hazards.Run(&e.f); return nil }, Check: encodable},
	{Name: "banks", When: needsBanks, Run: (*Emitter).setBanks, Check: encodable},
	{Name: "hints", Need: pass.Optional, When: optimises, Run: func(e *Emitter) error { e.hints.Run(&e.f); return nil }, Check: encodable},
	{Name: "emit", Run: func(e *Emitter) error { e.countRegisters(); return e.encode() }},
}

const mergePass = "merge-waits"

// encodable checks that every instruction of the listing has an encoding.
func encodable(e *Emitter) error {
	arch := e.f.Target.Arch()
	for _, block := range e.f.Blocks {
		for _, in := range block.Insts {
			if _, err := isa.Encode(arch, e.bytes[:0], &in.Inst); err != nil && !in.Is(listing.SoftWait) && !hazards.AwaitsErratum(in) {
				return fmt.Errorf("cannot encode %s: %w", in.Text(arch), err)
			}
		}
	}
	return nil
}

func optimises(e *Emitter) bool { return e.src.Target.Optimize }

func (e *Emitter) insertWaits() error {
	e.countRegisters()
	e.waits.Merges = optimises(e) && e.Runner.Enabled(mergePass, e.src.IR)
	e.waits.Run(&e.f, optimises(e) && e.vgprsLimitWaves())
	return nil
}

// countRegisters adds what inline assembly and long branches name to the allocator's count.
func (e *Emitter) countRegisters() {
	used, named := &e.code.Used, &e.f.Named
	used.SGPRs = max(used.SGPRs, named.Extent(isa.S0, isa.Reg(e.f.Target.NumSGPRs())))
	used.VGPRs = max(used.VGPRs, named.Extent(isa.V0, isa.A0))
	used.AGPRs = max(used.AGPRs, named.Extent(isa.A0, isa.NumRegs))
	used.VCC = used.VCC || named.Has(isa.VCC) || named.Has(isa.VCCHi)
}

// vgprsLimitWaves reports whether a kernel that frees its VGPRs early may let another wave start.
func (e *Emitter) vgprsLimitWaves() bool {
	t := e.f.Target
	total, _ := t.VGPRFile(t.WaveSize())
	return t.Has(feature.DeallocVGPRs) && e.f.Kernel && (e.f.Kinds&listing.Call != 0 || e.code.Used.VGPRs > total/t.MaxWaves())
}
