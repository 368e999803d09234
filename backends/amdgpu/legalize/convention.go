package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// An argumentList marks the dwords of a call or a signature that do not travel
// like the rest. That is only for relocatable objects, which keep to LLVM's
// convention. Otherwise inreg is ignored, and byval passes the address of a copy.
type argumentList struct {
	*lowerer
	places target.Arguments
	attrs  []ir.Attrs // by dword, as far as the last marked one
}

var inRegister = ir.Attrs{{Key: "inreg"}}

func (a *argumentList) add(attrs ir.Attrs) target.Place {
	a.attrs = append(a.attrs, attrs)
	return a.places.Next(a.Module, attrs)
}

// upTo gives the attributes to the dwords before end that have no place yet.
func (a *argumentList) upTo(end int, attrs ir.Attrs) {
	for len(a.attrs) < end {
		a.add(attrs)
	}
}

// words notes the dwords of one argument.
func (a *argumentList) words(first, end int, attrs ir.Attrs) {
	if a.target.Relocatable && attrs.Has("inreg") {
		a.upTo(first, nil)
		a.upTo(end, inRegister)
	}
}

func (a *argumentList) addObject(attrs ir.Attrs) target.Place {
	byval, _ := attrs.Get("byval")
	align := target.ByValueAlign(a.Module, attrs)
	if limit := a.target.MaxFrame(); a.Module.SizeOf(byval.Type) > limit || uint64(a.places.StackBytes)+align > limit {
		a.fail("the arguments exceed the limit of %d bytes of private memory for each work-item", limit)
	}
	return a.add(ir.Attrs{byval, {Key: "align", Int: align}})
}

// passObject copies a byval argument to its place above the stack pointer.
func (a *argumentList) passObject(address value, attrs ir.Attrs) {
	offset := a.addObject(attrs).Offset
	to := a.PtrAdd(a.Intrinsic(ir.Stacksave, stackAddress), a.i32(offset), ir.InBounds)
	a.copyObject(to, address, min(target.ByValueAlign(a.Module, attrs), target.StackAlign), attrs)
}

// receiveObject returns the pointer of type t to a byval parameter at that address.
func (a *argumentList) receiveObject(address value, t ir.Type, attrs ir.Attrs) value {
	a.addObject(attrs)
	a.requireStackSpace(t)
	object := a.fromInt(address, stackAddress)
	if target.ByValueAlign(a.Module, attrs) > target.StackAlign {
		object = a.copyByValue(object, target.StackAlign, attrs)
	}
	return a.castSpace(object, t.Space(), true)
}

// noScalarInputAttrs each make LLVM give the registers of an input to the arguments.
var noScalarInputAttrs = [...]string{
	"amdgpu-no-dispatch-ptr", "amdgpu-no-queue-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-dispatch-id",
	"amdgpu-no-workgroup-id-x", "amdgpu-no-workgroup-id-y", "amdgpu-no-workgroup-id-z", "amdgpu-no-lds-kernel-id",
}

// checkSGPRs refuses the inreg arguments that llc would put elsewhere. The function may be nil.
func (a *argumentList) checkSGPRs(function *ir.Global, attrLists ...ir.Attrs) {
	n := a.places.SGPRs
	if n <= target.ArgumentSGPRsBelowInputs || function != nil && function.Linkage.IsLocal() {
		return
	}
	for _, attrs := range attrLists {
		if i := slices.IndexFunc(noScalarInputAttrs[:], attrs.Has); i >= 0 {
			a.failWithHint("take the amdgpu-no-* attributes off the function and its calls, in every object",
				"with %q, the inreg arguments may take only %d registers across objects, not %d", noScalarInputAttrs[i], target.ArgumentSGPRsBelowInputs, n)
		}
	}
}

func (l *lowerer) requireStackSpace(t ir.Type) {
	if space := t.Space(); space != target.Private && space != target.Generic {
		l.fail("a byval argument must be in address space 5, not %d", space)
	}
}

// copyByValue returns the address of a new copy of a byval argument, whose own address has that alignment.
func (l *lowerer) copyByValue(address value, align uint64, attrs ir.Attrs) value {
	byval, _ := attrs.Get("byval")
	to := l.alloca(byval.Type, l.i32(1), target.ByValueAlign(l.Module, attrs))
	l.copyObject(to, address, align, attrs)
	return l.castSpace(to, l.Type(address).Space(), true)
}

func (l *lowerer) copyObject(to, from value, align uint64, attrs ir.Attrs) {
	l.requireStackSpace(l.Type(from))
	byval, _ := attrs.Get("byval")
	t := transfer{lowerer: l, to: to, from: from, load: ir.Inst{Op: ir.OpLoad}, store: ir.Inst{Op: ir.OpStore}}
	t.load.SetAlign(align)
	t.store.SetAlign(align)
	t.run(l.Const(ir.I64, l.Module.SizeOf(byval.Type)), false)
}
