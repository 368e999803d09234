package toolchain

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/addrspace"
)

// AddressSpace names a kind of memory, whatever number a target gives it.
type AddressSpace string

// The address spaces.
const (
	GenericSpace  AddressSpace = "generic" // any of the others
	GlobalSpace   AddressSpace = "global"
	LocalSpace    AddressSpace = "local" // LDS, which a workgroup shares
	ConstantSpace AddressSpace = "constant"
	PrivateSpace  AddressSpace = "private"
)

// PointerKind says where a Pointer comes from.
type PointerKind int

// The kinds of Pointer.
const (
	PointerArgument PointerKind = iota + 1
	PointerLoad
	PointerCallResult
)

// Pointer describes a generic pointer to Options.AssumeSpace. Names are given
// without their @ or %, and are empty where the input has none.
type Pointer struct {
	Kind     PointerKind
	Function string // that it is in
	InKernel bool
	Name     string

	Index    int          // of an argument
	From     AddressSpace // of a load: the space of its address
	Variable string       // of a load: the global variable that it reads, if that is plain
	Callee   string       // of a call by name
}

const inferPass = "infer-address-spaces"

func (c *compilation) inferAddressSpaces(m *ir.Module) error {
	facts, err := c.analyseSpaces()
	if err != nil {
		return err
	}
	if c.report != nil {
		c.report.start(c, facts)
	}
	if facts != nil {
		addrspace.Apply(m, c.backend.Hooks(), facts)
	}
	return nil
}

// analyseSpaces returns nil if the module has no generic pointer.
func (c *compilation) analyseSpaces() (facts *analysis.SpaceFacts, err error) {
	target := c.backend.Hooks()
	names := target.Spaces().Names[:]
	options := analysis.SpaceOptions{NoAssumptions: c.opts.NoAssumedSpaces, Explain: c.report != nil}
	if c.opts.AssumeSpace != nil {
		options.Assume = func(f *ir.Func, v ir.Value) (ir.Space, bool) {
			answer := c.opts.AssumeSpace(describePointer(f, v, names))
			if answer == "" || answer == GenericSpace {
				return 0, false
			}
			space := slices.Index(names, string(answer))
			if space < 0 {
				err = diag.Usagef("AssumeSpace returned %q, which is not an address space", answer)
			}
			return ir.Space(space), space >= 0
		}
	}
	facts = addrspace.Analyse(c.module, target, options)
	return facts, err
}

func describePointer(f *ir.Func, v ir.Value, spaceNames []string) Pointer {
	p := Pointer{Function: f.Name, InKernel: f.IsKernel(), Name: f.NameOf(v)}
	switch f.Op(v) {
	case ir.OpParam:
		p.Kind, p.Index = PointerArgument, int(f.Inst(v).Aux)
	case ir.OpLoad:
		address := f.Arg(v, 0)
		if space := int(f.Type(address).Space()); space < len(spaceNames) {
			p.From = AddressSpace(spaceNames[space])
		}
		p.Kind = PointerLoad
		if g := f.GlobalOf(f.Strip(address, ir.OpGEP, ir.OpAddrSpaceCast)); g != nil {
			p.Variable = g.Name
		}
	default:
		if p.Kind = PointerCallResult; f.Callee(v) != nil {
			p.Callee = f.Callee(v).Name
		}
	}
	return p
}
