package target

import (
	"math"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

func eachMember(t *testing.T, check func(t *testing.T, generic, member *Target)) {
	for i := range hsaco.Processors {
		p := &hsaco.Processors[i]
		if p.Generic && len(p.Members()) < 2 {
			t.Errorf("%s has no members", p.Name)
		}
		for _, m := range p.Members() {
			if m == p {
				continue
			}
			generic, _ := Parse(p.Name)
			member, _ := Parse(m.Name)
			t.Run(p.Name+"/"+m.Name, func(t *testing.T) { check(t, generic, member) })
		}
	}
}

func TestGenericHasTheWorstFeatures(t *testing.T) {
	eachMember(t, func(t *testing.T, generic, member *Target) {
		for f := range feature.Feature(math.MaxInt8) {
			if f.IsFault() && member.Has(f) && !generic.Has(f) || !f.IsFault() && generic.Has(f) && !member.Has(f) {
				t.Errorf("the member is worse in feature %d", f)
			}
		}
	})
}

func TestGenericInstructionsRunOnMembers(t *testing.T) {
	eachMember(t, func(t *testing.T, generic, member *Target) {
		for op := range isa.NumOps {
			if !generic.Supports(op) {
				continue
			}
			ours, theirs := op.FlagsOn(generic.Gen), op.FlagsOn(member.Gen)
			if !member.Supports(op) || op.FormatOn(generic.Gen) != op.FormatOn(member.Gen) || ours&^theirs&^isa.EarlyClobber != 0 || theirs&^ours&isa.EarlyClobber != 0 {
				t.Errorf("%s differs", op)
			}
			lo, hi := generic.OffsetRange(op)
			if least, most := member.OffsetRange(op); lo < least || hi > most {
				t.Errorf("%s has fewer offsets", op)
			}
		}
	})
}

func TestGenericBudgetsFitMembers(t *testing.T) {
	eachMember(t, func(t *testing.T, generic, member *Target) {
		if generic.MaxLDS() > member.MaxLDS() || generic.MaxScratch() > member.MaxScratch() || generic.NumSGPRs() > member.NumSGPRs() ||
			generic.CodePadding() != member.CodePadding() {
			t.Error("the member has less of something")
		}
		for _, wave64 := range []bool{generic.Wave64, true} {
			generic.Wave64, member.Wave64 = wave64, wave64
			for size := 64; size <= MaxWorkgroupSize; size += 64 {
				if b := generic.Budget(&Attributes{MaxWorkgroupSize: size, MaxAGPRs: fileSize}); member.LargestWorkgroup(b.VGPRs+b.AGPRs) < size {
					t.Errorf("%d work-items with %+v do not fit", size, b)
				}
			}
		}
	})
}
