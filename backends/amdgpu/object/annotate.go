package object

import (
	"debug/elf"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// annotate adds what the emulator's race checker cannot tell from the instructions.
func (b *builder) annotate() error {
	for _, code := range b.codes {
		if code == nil {
			continue
		}
		name := symbolName(code.Func.Global)
		b.addAnnotation(hsaco.MarksPrefix+name, hsaco.PackMarks(code.Marks))
		if len(code.Lines) == 0 || !code.Func.IsKernel() {
			continue
		}
		var layout []byte
		for g, address := range b.plan.LDSVariables(code.Func) {
			layout = hsaco.LDSVariable{Name: symbolName(g), Address: uint32(address), Size: uint32(b.m.SizeOf(g.ValueType))}.Append(layout)
		}
		b.addAnnotation(hsaco.LDSLayoutPrefix+name, layout)
	}
	return nil
}

func (b *builder) addAnnotation(name string, data []byte) {
	if len(data) > 0 && b.m.Lookup(name) == nil {
		b.Defs = append(b.Defs, hsaco.Def{Name: name, Bind: elf.STB_LOCAL, Section: hsaco.ReadOnly, Size: uint64(len(data)), Align: 4, Bytes: data})
	}
}
