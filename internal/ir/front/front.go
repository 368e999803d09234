// Package front holds what the text and bitcode readers share: the meaning of
// intrinsic names, attributes, metadata and data layouts, and the upgrades of
// forms that LLVM has retired.
package front

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// ErrTooComplex reports a type or constant past the limits.
var ErrTooComplex = errors.New("a type or constant nests more than 256 deep or has more than 16777216 parts")

// Intern checks a composite type and enters it into ts. A named struct is
// identified by its name and body, so that the inputs of a link agree on it.
func Intern(ts *ir.Types, c *ir.Composite) (ir.Type, error) {
	valid := c.Kind != ir.KindArray || IsStorable(c.Elem)
	if c.Kind == ir.KindFunc {
		valid = c.Elem == ir.Void || c.Elem == ir.Token || IsStorable(c.Elem)
	}
	for _, field := range c.Fields {
		valid = valid && (IsStorable(field) || c.Kind == ir.KindTarget || c.Kind == ir.KindFunc && field.Kind() == ir.KindOpaque)
	}
	if !valid {
		return 0, errors.New("a member, parameter or result has a type that it cannot have")
	}
	t := ts.Intern(c)
	if ts.Extent(t).Exceeds() {
		return 0, ErrTooComplex
	}
	return t, nil
}

// IsStorable reports whether t is a type of data.
func IsStorable(t ir.Type) bool {
	return t != ir.Void && t.Kind() != ir.KindOpaque && t.Kind() != ir.KindFunc
}

// IntType returns the integer type of the given width.
func IntType(bits uint64) (ir.Type, error) {
	if bits == 0 || bits > ir.MaxIntBits {
		return 0, fmt.Errorf("an integer type has 1 to %d bits, not %d", ir.MaxIntBits, bits)
	}
	return ir.Int(int(bits)), nil
}

// VectorType returns the type of vectors of elem.
func VectorType(elem ir.Type, lanes uint64) (ir.Type, error) {
	if elem.IsVector() || elem == ir.Void || elem.Kind() > ir.KindPtr {
		return 0, errors.New("the elements of a vector are integers, floats or pointers")
	}
	if lanes == 0 || lanes > ir.MaxLanes {
		return 0, fmt.Errorf("a vector has 1 to %d elements, not %d", ir.MaxLanes, lanes)
	}
	return ir.Vector(elem, int(lanes)), nil
}

// GEPType returns the type of a getelementptr with the given arguments.
func GEPType(p *ir.Pool, args []ir.Value) ir.Type {
	base := p.Type(args[0])
	for _, arg := range args {
		if t := p.Type(arg); t.IsVector() {
			return t.WithScalar(ir.Ptr(base.Space()))
		}
	}
	return base
}

// MemberType returns the type that extractvalue's indices select within t.
func MemberType(ts *ir.Types, p *ir.Pool, t ir.Type, indices []ir.Value) (ir.Type, bool) {
	for _, index := range indices {
		i, ok := p.Uint(index)
		if !ok || !t.IsAggregate() || i >= ts.NumMembers(t) {
			return 0, false
		}
		t = ts.Member(t, i)
	}
	return t, len(indices) > 0
}

// IsDataElement reports whether constant arrays of t are kept as OpData.
func IsDataElement(t ir.Type) bool {
	switch t {
	case ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.BF16, ir.F32, ir.F64:
		return true
	}
	return false
}

var scopeNames = [...]string{
	ir.System: "", ir.Agent: "agent", ir.Cluster: "cluster", ir.Workgroup: "workgroup",
	ir.Wavefront: "wavefront", ir.SingleThread: "singlethread",
}

// ScopeName returns what syncscope calls s.
func ScopeName(s ir.Scope) string {
	name := scopeNames[s&^ir.OneAS]
	if s&ir.OneAS == 0 {
		return name
	}
	return strings.TrimPrefix(name+"-one-as", "-")
}

// ScopeNamed returns the scope that AMDGPU or SPIR-V knows by that name.
func ScopeNamed(name string) (ir.Scope, error) {
	switch name {
	case "one-as":
		return ir.System | ir.OneAS, nil
	case "all_svm_devices":
		return ir.System, nil
	case "device":
		return ir.Agent, nil
	case "subgroup":
		return ir.Wavefront, nil
	}
	base, oneAS := strings.CutSuffix(name, "-one-as")
	for s, known := range scopeNames {
		if known == base && oneAS {
			return ir.Scope(s) | ir.OneAS, nil
		} else if known == base {
			return ir.Scope(s), nil
		}
	}
	return 0, fmt.Errorf("unknown synchronisation scope %q", name)
}
