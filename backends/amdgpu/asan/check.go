package asan

import (
	"fmt"
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// maxInline is the largest access whose shadow is read without a call.
const maxInline = 64

// Check instruments the functions that Prepare chose. LDS has been moved.
func Check(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	var list []access
	for _, f := range m.Funcs() {
		if !f.Attrs.Has(marker) {
			continue
		}
		f.Attrs = f.Attrs.Without(marker)
		e := instrument.Open(f)
		e.Rewrite(func(v ir.Value) {
			list = accessesOf(list[:0], f, v)
			for _, a := range list {
				check(&e.Builder, a, staysInGranule(f, v, a))
			}
			e.Keep(v)
		})
	}
	instrument.DropStaleAttributes(m)
	return nil
}

// staysInGranule reports whether a is of a naturally aligned scalar. What a
// vector claims is not enough, since casting to one is how programs misalign.
func staysInGranule(f *ir.Func, v ir.Value, a access) bool {
	size, _ := f.Uint(a.size)
	if f.Op(v) == ir.OpIntrinsic || f.Op(v) == ir.OpCall {
		return size == 1
	}
	return size <= min(f.Inst(v).Align(), granule) && !f.AccessedType(v).IsVector()
}

func check(b *ir.Builder, a access, inGranule bool) {
	if size, known := b.Uint(a.size); known && size == 0 {
		return
	}
	switch b.Type(a.address).Space() {
	case target.Global, target.Constant:
		checkShadow(b, a, inGranule)
	case target.Generic:
		noShadow := b.Binary(ir.OpOr, b.Intrinsic(ir.AMDIsShared, ir.I1, a.address), b.Intrinsic(ir.AMDIsPrivate, ir.I1, a.address))
		b.If(b.Binary(ir.OpXor, noShadow, b.Bool(true)), func() { checkShadow(b, a, inGranule) })
	}
}

func checkShadow(b *ir.Builder, a access, inGranule bool) {
	address := b.Cast(ir.OpPtrToInt, a.address, ir.I64)
	size, known := b.Uint(a.size)
	length := b.Resize(ir.OpZExt, a.size, ir.I64)
	var bad ir.Value
	if !known || size > maxInline {
		bad = b.Compare(ir.NE, instrument.Call(b, regionIsPoisoned, ir.I64, address, length), b.Zero(ir.I64))
	} else {
		// No redzone fits between two of these bytes.
		bad = isPoisoned(b, address, size-1)
		for at := uint64(0); !inGranule && at < size-1; at += minRedzone {
			bad = b.Binary(ir.OpOr, bad, isPoisoned(b, address, at))
		}
	}
	anyLane := b.Compare(ir.NE, b.Intrinsic(ir.AMDBallot, ir.I64, bad), b.Zero(ir.I64))
	b.If(anyLane, func() {
		b.If(bad, func() {
			if known && size <= 16 && bits.OnesCount64(size) == 1 {
				instrument.Call(b, reportName(a.writes, fmt.Sprint(size)), ir.Void, address)
			} else {
				instrument.Call(b, reportName(a.writes, "_n"), ir.Void, address, length)
			}
		})
	})
}

// isPoisoned tests the byte at address+offset.
func isPoisoned(b *ir.Builder, address ir.Value, offset uint64) ir.Value {
	if offset != 0 {
		address = b.Binary(ir.OpAdd, address, b.Const(ir.I64, offset))
	}
	at := b.Binary(ir.OpAdd, b.Binary(ir.OpLShr, address, b.Const(ir.I64, granuleLog)), b.Const(ir.I64, shadowOffset))
	shadow := b.LoadFrom(ir.I8, b.Cast(ir.OpIntToPtr, at, ir.Ptr(target.Global)), 1)
	b.Inst(shadow).Flags |= ir.NoSanitize
	usable := b.Cast(ir.OpSExt, shadow, ir.I32)
	within := b.Binary(ir.OpAnd, b.Cast(ir.OpTrunc, address, ir.I32), b.Const(ir.I32, granule-1))
	return b.Binary(ir.OpAnd, b.Compare(ir.NE, usable, b.Zero(ir.I32)), b.Compare(ir.SGE, within, usable))
}
