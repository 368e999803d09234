package legalize

import (
	"strconv"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const (
	kernargBaseAlign = 16 // what a runtime promises
	implicitAlign    = 8
	implicitSize     = 256
	maxKernargSize   = 1 << 20
)

func (p *Plan) layOutArgs(f *ir.Func, reached reach) {
	m, fp := p.module, p.Of(f)
	k := &Kernel{KernargAlign: 4, Args: make([]Arg, len(f.Params))}
	fp.Kernel = k
	var end uint64
	for i, param := range f.Params {
		arg := Arg{Name: f.NameOf(param), Type: f.Type(param)}
		attrs := f.AttrsOf(i)
		if attrs.Has("byval") {
			ir.Refuse(f.Errorf(ir.None, "a kernel cannot take argument %d byval", i).WithHint("pass it byref in address space 4"))
		}
		align := m.AlignOf(arg.Type)
		if byref, ok := attrs.Get("byref"); ok {
			arg.Type, arg.byRef, align = byref.Type, true, m.AlignOf(byref.Type)
			if a, ok := attrs.Get("align"); ok {
				align = a.Int
			}
		}
		offset := ir.AlignUp(end, align)
		if end = offset + m.SizeOf(arg.Type); max(end, align) > maxKernargSize {
			ir.Refuse(f.Errorf(ir.None, "the kernel's arguments take more than %d bytes", maxKernargSize))
		}
		arg.Offset, arg.Size, arg.Align = int(offset), int(end-offset), int(align)
		k.Args[i], k.KernargAlign = arg, max(k.KernargAlign, arg.Align)
	}
	k.KernargSize, k.ImplicitOffset = int(ir.AlignUp(end, 4)), int(ir.AlignUp(end, implicitAlign))

	for _, g := range reached {
		if from := p.Of(g); from.readsImplicit {
			k.ImplicitSize, k.KernargSize = implicitSize, k.ImplicitOffset+implicitSize
			k.KernargAlign, k.Services = max(k.KernargAlign, implicitAlign), k.Services|from.services
		}
	}
	if k.KernargSize > 0 {
		fp.Inputs = fp.Inputs.With(target.KernargPtr)
	}
	p.choosePreloaded(f, k)
}

// choosePreloaded asks, as llc does, for the leading arguments that are marked inreg.
func (p *Plan) choosePreloaded(f *ir.Func, k *Kernel) {
	end := 0
	for i, arg := range k.Args {
		if !p.Target.Optimize || !p.Target.Has(feature.KernargPreload) || !f.AttrsOf(i).Has("inreg") || arg.byRef {
			break
		}
		end = arg.Offset + arg.Size
	}
	if f.Attrs = f.Attrs.Without(target.PreloadAttribute); end > 0 {
		f.Attrs = f.Attrs.With(ir.Attr{Key: target.PreloadAttribute, Quoted: true, Value: strconv.Itoa((end + 3) / 4)})
	}
}

// loadKernelArgs defines the parameters that are used.
func (l *lowerer) loadKernelArgs() {
	for i, param := range l.Params {
		if l.uses[param] == 0 {
			continue
		}
		arg, t := &l.kernel.Args[i], l.Type(param)
		address := l.kernargAddress(arg.Offset)
		if arg.byRef {
			l.set(param, l.castSpace(address, t.Space(), true))
			continue
		}
		load := ir.Inst{Op: ir.OpLoad, Flags: ir.Invariant}
		load.SetAlign(kernargBaseAlign | uint64(arg.Offset))
		l.loadValue(load, t, address, l.define(param))
	}
	l.Params = nil
}

func (l *lowerer) kernargAddress(offset int) value {
	base := l.call(ir.AMDKernargSegmentPtr, ir.Ptr(target.Constant))
	return l.offsetPtr(base, int64(offset), inBounds|ir.NUW)
}

// isABIPointer reports whether p is the start of memory that the runtime
// aligns and fills before the launch.
func (l *lowerer) isABIPointer(p value) bool {
	id := l.Inst(p).Intrinsic()
	return id == ir.AMDKernargSegmentPtr || id == ir.AMDImplicitargPtr || id == ir.AMDDispatchPtr
}
