package front

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// MaxMetaParts is the size past which metadata is dropped, not copied.
const MaxMetaParts = 1 << 12

// MaxListItems is how many items of an Attachment that IsList are read.
const MaxListItems = 16

// An Attachment is a kind of instruction metadata that wavec keeps.
type Attachment struct {
	Name string
	Flag ir.Flags // if its presence is all that counts
	// IsList says that the node may name itself and debug locations, and that only its other items count.
	IsList bool
	read   func(f *ir.Func, v ir.Value, items []ir.Meta)
	// matters, if set, saves reading the tuple where it would be of no use.
	matters func(f *ir.Func, v ir.Value) bool
}

// Attachments lists them all. Any other kind is dropped, if CheckMetadata allows.
var Attachments = [...]Attachment{
	{Name: "invariant.load", Flag: ir.Invariant},
	{Name: "nontemporal", Flag: ir.NonTemporal},
	{Name: "amdgpu.no.fine.grained.memory", Flag: ir.NoFineGrainedMemory},
	{Name: "amdgpu.no.remote.memory", Flag: ir.NoRemoteMemory},
	{Name: "amdgpu.ignore.denormal.mode", Flag: ir.IgnoreDenormalMode},
	{Name: "nosanitize", Flag: ir.NoSanitize},
	{Name: "range", read: readRange},
	{Name: "fpmath", read: readFPMath},
	{Name: "noalias.addrspace", read: readExcludedSpaces},
	{Name: "mmra", read: readMMRA},
	{Name: "alias.scope", read: readAliasScope, matters: loadsIntoLDS},
	{Name: "noalias", read: readNoAlias, matters: func(f *ir.Func, v ir.Value) bool { return f.LoadScope != "" && !loadsIntoLDS(f, v) }},
	{Name: "llvm.loop", IsList: true, read: readLoop, matters: func(f *ir.Func, v ir.Value) bool { return f.Op(v) == ir.OpBr || f.Op(v) == ir.OpCondBr }},
	{Name: Decorations},
}

// AttachmentNamed returns the kind of that name, or nil if it is dropped.
func AttachmentNamed(name string) *Attachment {
	for i := range Attachments {
		if Attachments[i].Name == name {
			return &Attachments[i]
		}
	}
	return nil
}

// Matters reports whether a kind, which may be nil, is kept on v, which may be None.
func (a *Attachment) Matters(f *ir.Func, v ir.Value) bool {
	return a != nil && v != ir.None && (a.matters == nil || a.matters(f, v))
}

// Apply attaches a tuple of this kind to v.
func (a *Attachment) Apply(f *ir.Func, v ir.Value, items []ir.Meta) error {
	f.Inst(v).Flags |= a.Flag
	if a.read != nil {
		a.read(f, v, items)
	}
	if a.Name == Decorations && slices.ContainsFunc(items, func(item ir.Meta) bool { return !IsHintDecoration(item) }) {
		return errors.New("!spirv.Decorations on an instruction can only hold hints; for rounding or saturation, call a builtin such as convert_int_sat_rte")
	}
	return nil
}

func readRange(f *ir.Func, v ir.Value, items []ir.Meta) {
	if len(items) == 2 && items[0].Type == f.Type(v) && items[1].Type == f.Type(v) && !items[0].IsPoison && !items[1].IsPoison {
		setRange(f, v, ir.Range{Lo: items[0].Int, Hi: items[1].Int})
	}
}

func readLoop(f *ir.Func, branch ir.Value, properties []ir.Meta) {
	for _, property := range properties {
		switch in := f.Inst(branch); OperandText(ir.Meta{Items: property.Items[:min(len(property.Items), 1)]}) {
		case "llvm.loop.unroll.disable":
			in.Aux = ir.NoUnrolling
		case "llvm.loop.unroll.enable", "llvm.loop.unroll.full":
			in.Aux = ir.FullUnrolling
		case "llvm.loop.unroll.count":
			in.Aux = min(property.Items[len(property.Items)-1].Int, ir.FullUnrolling)
		}
	}
}

func readFPMath(f *ir.Func, v ir.Value, items []ir.Meta) {
	if len(items) == 1 && items[0].Type == ir.F32 {
		if ulps := math.Float32frombits(uint32(items[0].Int)); ulps > 0 {
			f.Inst(v).ULPs = uint8(min(ulps*4, math.MaxUint8))
		}
	}
}

func readExcludedSpaces(f *ir.Func, v ir.Value, items []ir.Meta) {
	for ; len(items) >= 2; items = items[2:] {
		if items[0].Int <= privateSpace && privateSpace < items[1].Int {
			f.Inst(v).Flags |= ir.NotPrivate
		}
	}
}

// loadsIntoLDS finds the only accesses whose alias scopes are kept. Without them, each
// later LDS access would have to wait. A kernel is never inlined, so its scopes stay its own.
func loadsIntoLDS(f *ir.Func, v ir.Value) bool {
	name := f.Inst(v).Intrinsic().Name()
	if f.Op(v) == ir.OpCall && f.Callee(v) != nil {
		name = f.Callee(v).Name
	}
	return f.IsKernel() && strings.HasSuffix(name, ".lds") && strings.Contains(name, "amdgcn.")
}

// scopeName returns "" for a scope that is only known by its node.
func scopeName(scope ir.Meta) string {
	if len(scope.Items) == 0 {
		return ""
	}
	return scope.Items[0].Text
}

func readAliasScope(f *ir.Func, v ir.Value, scopes []ir.Meta) {
	if len(scopes) == 1 && scopeName(scopes[0]) != "" {
		f.LoadScope = cmp.Or(f.LoadScope, scopeName(scopes[0]))
		readNoAlias(f, v, scopes)
	}
}

func readNoAlias(f *ir.Func, v ir.Value, scopes []ir.Meta) {
	if slices.ContainsFunc(scopes, func(scope ir.Meta) bool { return scopeName(scope) == f.LoadScope }) {
		f.Inst(v).Flags |= ir.LoadScope
	}
}

// readMMRA reads one tag or a tuple of them.
func readMMRA(f *ir.Func, v ir.Value, items []ir.Meta) {
	if f.Op(v) != ir.OpFence {
		return
	}
	flags := fenceFlag(items)
	for _, tag := range items {
		flags |= fenceFlag(tag.Items)
	}
	f.Inst(v).Flags |= flags
}

func fenceFlag(tag []ir.Meta) ir.Flags {
	if len(tag) != 2 || tag[0].Text != "amdgpu-synchronize-as" && tag[0].Text != "amdgpu-as" {
		return 0
	}
	switch tag[1].Text {
	case "local":
		return ir.FenceLocal
	case "global":
		return ir.FenceGlobal
	}
	return 0
}

// OperandText returns the text of metadata passed to an intrinsic: a string,
// or a tuple of one.
func OperandText(meta ir.Meta) string {
	if len(meta.Items) == 1 {
		return meta.Items[0].Text
	}
	return meta.Text
}

// AddExecutionMode attaches an item of the module's list of execution modes to the
// function that it starts with, since ir.Meta holds no addresses. The rest is mode.
func AddExecutionMode(g *ir.Global, mode []ir.Meta) {
	i := slices.IndexFunc(g.Metadata, func(list ir.NamedMetadata) bool { return list.Name == ExecutionMode })
	if i < 0 {
		i, g.Metadata = len(g.Metadata), append(g.Metadata, ir.NamedMetadata{Name: ExecutionMode})
	}
	g.Metadata[i].Items = append(g.Metadata[i].Items, ir.Meta{IsTuple: true, Items: mode})
}
