package printf

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/internal/cprintf"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// addWriter adds a function that writes one record. It returns 0, or -1 if the buffer is full.
func (l *lowering) addWriter(entry cprintf.Entry, fields []field, params []ir.Type) *ir.Func {
	f := l.m.AddFunc("", l.m.Types.Func(ir.I32, params...))
	f.Linkage = ir.Internal
	f.AddParams()
	b := ir.Builder{Func: f, Block: f.NewBlock()}
	write, full := f.NewBlock(), f.NewBlock()
	size := 4
	for _, n := range entry.Sizes {
		size += n
	}
	allocator := declareAllocator(l.m)
	record := b.Emit(ir.Inst{Op: ir.OpCall, Type: recordPointer, Aux: uint64(allocator.ValueType)}, b.Const(ir.I32, uint64(size)), b.Address(allocator))
	b.CondBr(b.Compare(ir.NE, record, b.Zero(recordPointer)), write, full)

	b.Block = write
	at := uint64(0)
	put := func(x ir.Value) {
		b.StoreTo(b.PtrAdd(record, b.Const(ir.I64, at), 0), x, 4)
		at += l.m.SizeOf(b.Type(x))
	}
	put(b.Const(ir.I32, uint64(entry.ID)))
	values := f.Params
	for _, field := range fields {
		for word := range slices.Chunk(field.text, 4) {
			put(b.Const(ir.I32, uint64(binary.LittleEndian.Uint32(word))))
		}
		if field.text == nil {
			put(widen(&b, values[0], field.t))
			values = values[1:]
		}
	}
	b.Emit(ir.Inst{Op: ir.OpRet}, b.Const(ir.I32, 0))

	b.Block = full
	b.Emit(ir.Inst{Op: ir.OpRet}, b.Const(ir.I32, ir.Mask(32)))
	return f
}

func widen(b *ir.Builder, x ir.Value, t ir.Type) ir.Value {
	if t.IsFloat() {
		return b.Convert(ir.OpFPExt, x, t)
	}
	return b.Convert(ir.OpSExt, x, t)
}

const allocatorName = "__printf_alloc"

func allocatorType(m *ir.Module) ir.Type { return m.Types.Func(recordPointer, ir.I32) }

func declareAllocator(m *ir.Module) *ir.Global {
	if g := m.Lookup(allocatorName); g != nil {
		return g
	}
	return m.AddFunc(allocatorName, allocatorType(m)).Global
}

// allocator takes room from the buffer, whose first two words are the bytes in
// use and its size. The buffer is the implicit argument at offset 72.
const allocator = `define internal ptr addrspace(1) @wavec.printf.allocator(i32 %size) {
entry:
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %argument = getelementptr i8, ptr addrspace(4) %implicit, i64 72
  %buffer = load ptr addrspace(1), ptr addrspace(4) %argument, align 8
  %second = getelementptr i8, ptr addrspace(1) %buffer, i64 4
  %records = getelementptr i8, ptr addrspace(1) %buffer, i64 8
  %total = load i32, ptr addrspace(1) %second, align 4
  %room = sub i32 %total, 8
  %first = load atomic i32, ptr addrspace(1) %buffer syncscope("agent-one-as") monotonic, align 4
  br label %measure
measure:
  %used = phi i32 [ %first, %entry ], [ %seen, %claim ]
  %left = sub i32 %room, %used
  %fits = icmp ule i32 %size, %left
  br i1 %fits, label %claim, label %full
claim:
  %end = add i32 %used, %size
  %attempt = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %end syncscope("agent-one-as") monotonic monotonic, align 4
  %seen = extractvalue { i32, i1 } %attempt, 0
  %won = extractvalue { i32, i1 } %attempt, 1
  br i1 %won, label %done, label %measure
done:
  %offset = zext i32 %used to i64
  %record = getelementptr i8, ptr addrspace(1) %records, i64 %offset
  ret ptr addrspace(1) %record
full:
  ret ptr addrspace(1) null
}
`

// defineAllocator gives the allocator a body, if it is called and has none.
func defineAllocator(m *ir.Module) error {
	g := m.Lookup(allocatorName)
	if g == nil || g.Func == nil || g.Func.IsDefined() || g.ValueType != allocatorType(m) {
		return nil
	}
	known := len(m.Globals)
	if err := text.Read(m, "<printf>", []byte(allocator)); err != nil {
		return err
	}
	g.Func.CopyBody(m.Globals[known].Func)
	g.Linkage, g.Visibility = ir.Internal, ir.Default
	m.SetGlobals(m.Globals[:known])
	return nil
}
