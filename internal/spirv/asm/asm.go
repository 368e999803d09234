// Package asm prints a module that wavec wrote as the text that spirv-as reads.
package asm

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

const headerWords = 5

// number describes a scalar type, which decides how its literals are read.
type number struct {
	bits              uint8
	isFloat, isBFloat bool
}

type printer struct {
	out     []byte
	words   []uint32 // what is left of the instruction
	numbers []number // by the id of a type or of a value
	literal number   // the type of the instruction's literals
}

// Print returns the text of a module.
func Print(module []uint32) []byte {
	p := printer{numbers: make([]number, module[3])}
	p.out = fmt.Appendf(nil, "; SPIR-V\n; Version: %v\n; Generator: wavec\n; Bound: %d\n", spec.Version(module[1]>>8), module[3])
	for rest := module[headerWords:]; len(rest) > 0; rest = rest[rest[0]>>16:] {
		p.words = rest[1 : rest[0]>>16]
		p.instruction(spec.Op(rest[0]))
	}
	return p.out
}

func (p *printer) next() (word uint32) {
	word, p.words = p.words[0], p.words[1:]
	return word
}

func (p *printer) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *printer) instruction(op spec.Op) {
	in, result := op.Info(), ""
	switch {
	case in.HasResult():
		p.literal, p.numbers[p.words[1]], result = p.numbers[p.words[0]], p.numbers[p.words[0]], fmt.Sprintf("%%%d = ", p.words[1])
	case len(in.Operands) > 0 && in.Operands[0].Kind == spec.KindIdResult:
		if result = fmt.Sprintf("%%%d = ", p.words[0]); op == spec.OpTypeInt || op == spec.OpTypeFloat {
			p.numbers[p.words[0]] = number{uint8(p.words[1]), op == spec.OpTypeFloat, op == spec.OpTypeFloat && len(p.words) > 2}
		}
	case op == spec.OpSwitch:
		p.literal = p.numbers[p.words[0]]
	}
	if op == spec.OpFunction {
		p.printf("\n")
	}
	p.printf("%10sOp%s", result, in.Name)
	p.operands(in.Operands)
	p.printf("\n")
}

func (p *printer) operands(operands []spec.Operand) {
	for _, operand := range operands {
		for first := true; len(p.words) > 0 && (first || operand.Repeats); first = false {
			p.operand(operand.Kind)
		}
	}
}

func (p *printer) operand(kind spec.Kind) {
	switch kind {
	case spec.KindIdResult:
		p.next()
	case spec.KindLiteralInteger:
		p.printf(" %d", p.next())
	case spec.KindLiteralString:
		p.text()
	case spec.KindLiteralContextDependentNumber:
		p.number()
	case spec.KindPairLiteralIntegerIdRef:
		p.number()
		p.operand(spec.KindIdRef)
	case spec.KindPairIdRefIdRef:
		p.operand(spec.KindIdRef)
		p.operand(spec.KindIdRef)
	case spec.KindLiteralExtInstInteger:
		std := &spec.StdInstructions[p.next()]
		p.printf(" %s", std.Name)
		p.operands(std.Operands)
	case spec.KindLiteralSpecConstantOpInteger:
		in := spec.Op(p.next()).Info()
		p.printf(" %s", in.Name)
		p.operands(in.Operands[2:])
	default:
		if kind.IsID() {
			p.printf(" %%%d", p.next())
		} else {
			p.enumerant(kind, p.next())
		}
	}
}

func (p *printer) enumerant(kind spec.Kind, word uint32) {
	var names []string
	var params []spec.Kind
	for _, e := range spec.Enums[kind].Values {
		if e.Value == word && names == nil || spec.Enums[kind].IsMask && e.Value&word != 0 {
			names, params = append(names, e.Name), append(params, e.Params...)
		}
	}
	p.printf(" %s", strings.Join(names, "|"))
	for _, param := range params {
		p.operand(param)
	}
}

func (p *printer) text() {
	var bytes []byte
	for len(bytes) == 0 || bytes[len(bytes)-1] != 0 {
		bytes = binary.LittleEndian.AppendUint32(bytes, p.next())
	}
	p.printf(` "%s"`, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\x00", "").Replace(string(bytes)))
}

func (p *printer) number() {
	bits := uint64(p.next())
	if p.literal.bits == 64 {
		bits |= uint64(p.next()) << 32
	}
	if !p.literal.isFloat {
		p.printf(" %d", bits)
		return
	}
	value, fraction, beyond := math.Float64frombits(bits), 52, 1024
	switch {
	case p.literal.isBFloat:
		value, fraction, beyond = float64(math.Float32frombits(uint32(bits<<16))), 7, 128
	case p.literal.bits == 16:
		value, fraction, beyond = float64(float16.Frombits(uint16(bits)).Float32()), 10, 16
	case p.literal.bits == 32:
		value, fraction, beyond = float64(math.Float32frombits(uint32(bits))), 23, 128
	}
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		p.printf(" %s", strconv.FormatFloat(value, 'x', -1, 64))
		return
	}
	// These are written with the exponent that is one too large.
	p.printf(" %s0x1.%013xp+%d", "-"[:bits>>(p.literal.bits-1)], bits<<(64-fraction)>>12, beyond)
}
