// Package checker finds missing waits and unresolved hazards in AMDGPU code
// objects, on every path through each function.
//
// It judges the compiler's inserters, so it shares nothing with them but the
// decoder. They carry a summary forwards from block to block; this package
// starts at each instruction that leaves something unfinished, and follows
// every path until that is over. Its facts come from AMD's ISA manuals, Mesa's ACO
// and LLVM's hazard recognisers. It names generations itself, and does not trust
// the features that the compiler gives them. A rule's text starts with the name
// that its hazard has in package hazards.
package checker

import (
	"debug/elf"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A rule is one way in which an instruction can endanger later ones.
type rule struct {
	name    string
	applies func(*Function) bool
	// victim returns an instruction that first endangers, or nil.
	victim func(f *Function, first *inst) *inst
}

var (
	hazardRules = slices.Concat(cdnaRules, matrixRules, cdna1Rules, rdnaRules, cdna5Rules)
	rules       = slices.Concat(counterRules, hazardRules)
	allRules    = slices.Concat(rules, strictRules, strictCDNA5Rules)
)

// strictRules are those that the code of LLVM 22 breaks now and then.
var strictRules = []rule{
	{"SoftClause: a long clause cannot be replayed", replays, spoiledClause(math.MaxInt)},
	{"SoftClause: a load overwrites its own address", replays, overwritesAddress},
	{"VALUPartialForwarding: halves from both sides of a change of EXEC are forwarded", rdna3Wave64, partialForwarding(readsTogether)},
	{"Wave64SGPROverwrite: the first pass overwrites an SGPR of the second", rdnaWave64, overwritesScalar},
	{"ByteConversionForwarding: 8-bit floats are converted into one register back to back", fromCDNA3, spaced(1, packsBytes, func(a, b *inst) bool {
		return packsBytes(b) && a.writes.meet(b.writes)
	})},
	{"DstSelForwarding: a result in part of a register is forwarded", fromCDNA3, spaced(1, writesPart, touchesResult)},
	{"WideStoreData: a buffer store's data is overwritten", fromCDNA3, spaced(1, storesWideAtAnyOffset, overwritesData)},
	{"Shift64HighReg: a 64-bit shift takes its amount from the last allocated VGPR", fromCDNA3, shiftByLastVGPR},
	{"MFMAAfterMFMA: a different MFMA goes on with the accumulator", fromCDNA3, spacedBy(18, (*inst).matrix, changeOfMFMA)},
	{"AGPRAfterMFMA: an MFMA of another length goes on with the accumulator", cdna1, spaced(2, (*inst).matrix, changesPasses)},
	{"VOPDInterlock: a pair reads two VGPRs of one parity through one port", rdna3, lostInterlock},
	{"VOPDReadsDPP: a pair reads the result of DPP", rdna3, pairAfterDPP},
	{"WaveStateRead: the wave's state was just set", fromGFX12, spaced(1, setsWaveState, func(_, b *inst) bool { return b.Op == isa.S_GETREG_B32 })},
	{"VcmpxPermlane: v_permlane may follow another function's v_cmpx", fromRDNA3, permuteOnArrival},
	{"another function may run into a hazard", always, openAtJump},
}

// A Complaint is a pair of instructions that breaks a rule on some path.
type Complaint struct{ Function, Rule, First, Second string }

func (c Complaint) Error() string {
	return fmt.Sprintf("%s: %s: %s, then %s", c.Function, c.Rule, c.First, c.Second)
}

// Check returns the first few complaints about a code object as one error.
func Check(codeObject []byte) error { return check(codeObject, rules) }

// CheckStrictly also holds a code object to the rules that llc does not keep.
func CheckStrictly(codeObject []byte) error { return check(codeObject, allRules) }

func check(codeObject []byte, rules []rule) error {
	functions, err := Functions(codeObject)
	if err != nil {
		return err
	}
	var all []error
	for _, f := range functions {
		for _, c := range f.complaints(rules) {
			all = append(all, c)
		}
	}
	return errors.Join(all[:min(len(all), 5)]...)
}

// Functions decodes every function of a code object.
func Functions(codeObject []byte) ([]*Function, error) {
	object, err := hsaco.Read(codeObject)
	if err != nil {
		return nil, err
	}
	wave64 := !object.Target.Has(feature.Wave32) || len(object.Kernels) > 0 && !object.Kernels[0].Descriptor.Wave32
	var functions []*Function
	for _, symbol := range object.Symbols {
		if symbol.Type != elf.STT_FUNC {
			continue
		}
		f := &Function{Name: symbol.Name, Target: object.Target, Wave64: wave64}
		for _, k := range object.Kernels {
			if k.Entry == symbol.Addr {
				f.Kernel, f.Wave64, f.VGPRs = true, !k.Descriptor.Wave32, k.Descriptor.VGPRs(object.Target.Gen)
			}
		}
		if err := f.Decode(symbol.Addr, object.Bytes(symbol.Addr, symbol.Size)); err != nil {
			return nil, fmt.Errorf("%s: %w", symbol.Name, err)
		}
		functions = append(functions, f)
	}
	return functions, nil
}

// Complaints returns what is wrong with the function.
func (f *Function) Complaints() []Complaint { return f.complaints(rules) }

// Hazards is Complaints without those about waits for memory.
func (f *Function) Hazards() []Complaint { return f.complaints(hazardRules) }

// Strictly returns all that CheckStrictly would complain of.
func (f *Function) Strictly() []Complaint { return f.complaints(allRules) }

// complaints judges code for a generic processor as each generation would run it.
func (f *Function) complaints(rules []rule) (found []Complaint) {
	onMember := *f
	for i, member := range f.Target.Members() {
		if i == 0 || member.Gen != onMember.Target.Gen {
			onMember.Target.Processor = member
			found = append(found, onMember.breaches(rules)...)
		}
	}
	return found
}

func (f *Function) breaches(rules []rule) (found []Complaint) {
	for _, r := range rules {
		if !r.applies(f) {
			continue
		}
		for _, first := range f.code {
			if second := r.victim(f, first); second != nil {
				found = append(found, Complaint{f.Name, r.name, f.describe(first), f.describe(second)})
			}
		}
	}
	return found
}

// Needs reports whether there would be a complaint without instruction i.
func (f *Function) Needs(i int) bool {
	f.deleted = f.code[i+1]
	defer func() { f.deleted = nil }()
	active := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return !r.applies(f) })
	for back := range f.code { // the cause is most likely just above
		first := f.code[(i+len(f.code)-back)%len(f.code)]
		if slices.ContainsFunc(active, func(r rule) bool { return r.victim(f, first) != nil }) {
			return true
		}
	}
	return false
}

func (f *Function) describe(in *inst) string {
	if in == f.code[0] {
		return "the caller"
	}
	return fmt.Sprintf("%#x %s", in.address, in.Text(f.arch()))
}

func on(gens ...isa.Gen) func(*Function) bool {
	return func(f *Function) bool { return slices.Contains(gens, f.Target.Gen) }
}

func always(*Function) bool { return true }
