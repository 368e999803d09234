// Package intrinsics_test holds the intrinsics that machine-learning kernels use
// to llc's code: both must compute the same, with the same instructions and
// modifiers.
package intrinsics_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/toolchain"
)

// A machines is a set of the targets.
type machines uint16

var targets = [...]string{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1100" + tools.Wave64, "gfx1200" + tools.Wave64, "gfx1250"}

const (
	gfx908 machines = 1 << iota
	gfx90a
	gfx942
	gfx950
	gfx1030
	gfx1100
	gfx1200
	gfx1100w64
	gfx1200w64
	gfx1250

	cdna3 = gfx942 | gfx950
	cdna2 = gfx90a | cdna3
	cdna  = gfx908 | cdna2
	rdna3 = gfx1100 | gfx1100w64
	rdna4 = gfx1200 | gfx1200w64
	gfx12 = rdna4 | gfx1250
	rdna  = gfx1030 | rdna3 | rdna4
	all   = cdna | rdna | gfx1250
)

// A probe is IR that 64 work-items run. In it,
//
//	%lane is the work-item, and %memory a buffer of random data that is compared afterwards;
//	`T` is an operand of type T with a random value for each lane, and `same T` one for all;
//	RAW and STRUCTURED are the last word of such a buffer resource.
type probe struct {
	on     machines
	result string // the type of %r, if there is one
	body   string
	// helpers are the functions that it calls. Probes may share them.
	helpers string
	memory  string // the type of %memory's elements, if not i32
	// keeps matches the mnemonics that both compilers must choose alike, with their modifiers.
	keeps      string
	unemulated bool // only the instructions can be compared
	// want, if set, gives a lane's i32 result from the words of %memory as it starts.
	want func(lane uint32, memory []uint32) uint32
}

// call returns a probe of one call of llvm.amdgcn.*.
func call(on machines, keeps, result, format string, args ...any) probe {
	return probe{on: on, keeps: keeps, result: result, body: "%r = call " + result + " @llvm.amdgcn." + fmt.Sprintf(format, args...)}
}

const (
	lanes       = 64
	slotSize    = 128 // of an operand or a result
	memoryBytes = 8192
)

var operandPattern = regexp.MustCompile("`(same )?([^`]*)`")

func (p *probe) kernel(name, target string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "define amdgpu_kernel void @%s(ptr addrspace(1) %%out, ptr addrspace(1) %%in, ptr addrspace(1) %%memory) {\n", name)
	b.WriteString("entry:\n%lane = call i32 @llvm.amdgcn.workitem.id.x()\n")
	n := 0
	body := operandPattern.ReplaceAllStringFunc(p.body, func(match string) string {
		parts, index := operandPattern.FindStringSubmatch(match), "%lane"
		if n++; parts[1] != "" {
			index = "0"
		}
		fmt.Fprintf(&b, "%%at%d = getelementptr [%d x [%d x i8]], ptr addrspace(1) %%in, i32 %d, i32 %s\n", n, lanes, slotSize, n-1, index)
		fmt.Fprintf(&b, "%%x%[1]d = load %[2]s, ptr addrspace(1) %%at%[1]d, align 16\n", n, parts[2])
		return fmt.Sprintf("%s %%x%d", parts[2], n)
	})
	raw, structured := 0x31027000, 0x11027000
	if strings.HasPrefix(target, "gfx9") {
		raw, structured = 0x27000, 0x27000
	} else if target == "gfx1250" {
		raw, structured = 0, 2
		body = strings.NewReplacer("i16 96, i64 50,", "i16 96, i64 4800,", "i16 32, i64 50,", "i16 32, i64 1600,").Replace(body) // records count bytes
	}
	b.WriteString(strings.NewReplacer("RAW", strconv.Itoa(raw), "STRUCTURED", strconv.Itoa(structured)).Replace(body))
	if p.result != "" {
		fmt.Fprintf(&b, "\n%%slot = getelementptr [%d x i8], ptr addrspace(1) %%out, i32 %%lane\n", slotSize)
		fmt.Fprintf(&b, "store %s %%r, ptr addrspace(1) %%slot, align 16", p.result)
	}
	return b.String() + "\nret void\n}\n"
}

const prelude = `target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global [64 x i64] poison, align 8
@tile = internal addrspace(3) global [1024 x i32] poison, align 16
@gate = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
@gates = internal addrspace(3) global [4 x target("amdgcn.named.barrier", 0)] poison
!0 = !{}
!1 = !{i32 1}
`

func (p *probe) launch(kernel string) *device.Launch {
	r := rand.New(rand.NewPCG(1, 2))
	var in []byte
	for _, parts := range operandPattern.FindAllStringSubmatch(p.body, -1) {
		in = append(in, device.RandomOperands(r, parts[2], lanes*slotSize)...)
	}
	out := device.BufferOf(make([]byte, lanes*slotSize)...)
	return device.Linear(kernel, 1, lanes, out, device.BufferOf(in...), device.BufferOf(device.RandomOperands(r, p.memory, memoryBytes)...))
}

func compileWithLLVM(t *testing.T, ir, target string) *device.Emulated {
	object, err := tools.LLVMCodeObject([]byte(ir), target, "-amdgpu-atomic-optimizer-strategy=None")
	tools.Check(t, err)
	program, err := device.Emulate(object)
	tools.Check(t, err)
	return program
}

// eachTarget gives test the probes that a target has, as the kernels k0, k1 and so on.
func eachTarget(t *testing.T, probes []probe, test func(t *testing.T, target, ir string, probes []probe)) {
	for i, target := range targets {
		if !tools.Full() && (gfx942|gfx1100|gfx1200|gfx1250)>>i&1 == 0 {
			continue
		}
		fit, ir := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.on>>i&1 == 0 }), prelude
		for k := range fit {
			if ir += fit[k].kernel(fmt.Sprint("k", k), target); !strings.Contains(ir, fit[k].helpers) {
				ir += fit[k].helpers
			}
		}
		if len(fit) > 0 {
			t.Run(target, func(t *testing.T) {
				t.Parallel()
				test(t, target, ir, fit)
			})
		}
	}
}

func compare(t *testing.T, probes []probe) {
	eachTarget(t, probes, func(t *testing.T, target, ir string, probes []probe) {
		reference := compileWithLLVM(t, ir, target)
		var programs [2]*device.Emulated
		for i, mode := range [...]compiler.Mode{compiler.O0, compiler.O2} {
			var err error
			programs[i], err = mode.Emulate([]byte(ir), target)
			tools.Check(t, err)
		}
		for k := range probes {
			if err := probes[k].compare(fmt.Sprint("k", k), reference, programs[:]); err != nil {
				t.Errorf("%s\n%v", probes[k].body, err)
			}
		}
	})
}

func (p *probe) compare(kernel string, reference *device.Emulated, programs []*device.Emulated) error {
	for _, program := range programs {
		if got, want := p.forms(program.Object, kernel), p.forms(reference.Object, kernel); !slices.Equal(got, want) {
			return fmt.Errorf("wavec has %q, and llc %q", got, want)
		} else if p.keeps != "" && got == nil {
			return fmt.Errorf("no instruction matches %s", p.keeps)
		}
	}
	if p.unemulated {
		return nil
	}
	want := p.launch(kernel)
	if err := reference.Run(want); err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	if slices.EqualFunc(want.Args, p.launch(kernel).Args, func(a, b device.Arg) bool { return bytes.Equal(a.Data, b.Data) }) {
		return errors.New("the probe changes nothing")
	}
	for _, program := range programs {
		got := p.launch(kernel)
		if err := program.Run(got); err != nil {
			return err
		}
		for i := range got.Args {
			if err := device.SameBytes(got.Args[i].Data, want.Args[i].Data); err != nil {
				return fmt.Errorf("argument %d: %w", i, err)
			}
		}
	}
	return nil
}

// forms lists the distinct instructions that p keeps, apart from where their operands are.
func (p *probe) forms(object *hsaco.Object, kernel string) []string {
	arch := isa.Arch{Gen: object.Target.Gen, Wave64: !object.Kernel(kernel).Descriptor.Wave32}
	symbol, keeps, forms := object.Symbol(kernel), regexp.MustCompile(p.keeps), map[string]bool{}
	for code := object.Bytes(symbol.Addr, symbol.Size); len(code) > 0 && p.keeps != ""; {
		var in isa.Inst
		size, err := isa.Decode(arch, code, &in)
		if err != nil {
			return []string{err.Error()}
		}
		if code = code[size:]; keeps.MatchString(in.Text(arch)) {
			if in.Op.Is(isa.Load | isa.Store | isa.Atomic) {
				in.Offset = 0
			}
			forms[fmt.Sprint(in.Op, " ", in.Offset, in.Neg, in.NegHi, in.OpSel, in.OpSelHi, in.Clamp, in.Cache, in.IdxEn, in.DPP, in.Matrix, in.SDWA)] = true
		}
	}
	return slices.Sorted(maps.Keys(forms))
}

// checkKnown needs no LLVM.
func checkKnown(t *testing.T, probes []probe) {
	eachTarget(t, probes, func(t *testing.T, target, ir string, probes []probe) {
		for _, mode := range compiler.Modes {
			program, err := mode.Emulate([]byte(ir), target)
			tools.Check(t, err)
			for k, p := range probes {
				launch := p.launch(fmt.Sprint("k", k))
				memory, want := device.Items[uint32](launch.Args[2]), make([]uint32, lanes*slotSize/4)
				for lane := range uint32(lanes) {
					want[lane*slotSize/4] = p.want(lane, memory)
				}
				if err = program.Run(launch); err == nil {
					err = device.SameBytes(launch.Args[0].Data, device.BufferOf(want...).Data)
				}
				if err != nil {
					t.Errorf("%s: %s\n%v", mode.Name, p.body, err)
				}
			}
		}
	})
}

// refusal returns the report on a probe that is the input's fault.
func refusal(t *testing.T, p probe, target string) string {
	t.Helper()
	_, err := compiler.O2.Emulate([]byte(prelude+p.kernel("user", target)), target)
	if fault, ok := errors.AsType[*toolchain.Error](err); !ok || fault.Kind != toolchain.BadInput {
		t.Errorf("%s on %s gives %.500v, not a refusal", p.body, target, err)
	}
	return fmt.Sprint(err)
}
