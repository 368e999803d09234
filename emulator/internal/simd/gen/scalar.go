package main

import (
	"fmt"
	"strings"
)

// A scalarKernel computes AX from AX and DX, which it keeps, and may use CX. In its
// code, # stands for the suffix of the operands' size.
type scalarKernel struct {
	stems   string // as in package alu
	classes string // as in recipes.txt
	code    string
	scc     string // the condition that SCC gets, if any
}

const carryIn = "MOVB SCC, CX; ADDB $-1, CX; "

func logic(stem, code string) scalarKernel {
	return scalarKernel{stem, "uiUI", code + "; TEST# AX, AX", "NE"}
}

func comparison(stems, classes, condition string) scalarKernel {
	return scalarKernel{stems, classes, "CMP# AX, DX", condition}
}

var scalarKernels = []scalarKernel{
	{"mov movk", "uiU", "NOP", ""},
	{"cselect", "uU", "CMPB SCC, $0; CMOV#EQ DX, AX", ""},
	{"add add_co", "u", "ADDL DX, AX", "CS"},
	{"add add_co addk", "i", "ADDL DX, AX", "OS"},
	{"addc add_co_ci", "u", carryIn + "ADCL DX, AX", "CS"},
	{"add_nc", "U", "ADDQ DX, AX", ""},
	{"sub sub_co", "u", "SUBL DX, AX", "CS"},
	{"sub sub_co", "i", "SUBL DX, AX", "OS"},
	{"subb sub_co_ci", "u", carryIn + "SBBL DX, AX", "CS"},
	{"mul mulk", "iU", "IMUL# DX, AX", ""},
	{"mul_hi", "u", "IMULQ DX, AX; SHRQ $32, AX", ""},
	{"mul_hi", "i", "MOVLQSX AX, AX; MOVLQSX DX, CX; IMULQ CX, AX; SHRQ $32, AX", ""},
	{"min", "u", "CMPL AX, DX; CMOVLCC DX, AX", "CS"},
	{"min", "i", "CMPL AX, DX; CMOVLGE DX, AX", "LT"},
	{"abs", "i", "MOVL AX, CX; NEGL CX; CMOVLGE CX, AX", "NE"},

	logic("not", "NOT# AX"), logic("and", "AND# DX, AX"), logic("or", "OR# DX, AX"), logic("xor", "XOR# DX, AX"),
	logic("and_not0", "ANDN# DX, AX, AX"), logic("and_not1", "ANDN# AX, DX, AX"),
	logic("or_not0", "NOT# AX; OR# DX, AX"), logic("or_not1", "ANDN# DX, AX, AX; NOT# AX"),
	logic("lshl", "MOVL DX, CX; SHL# CX, AX"), logic("lshr", "MOVL DX, CX; SHR# CX, AX"), logic("ashr", "MOVL DX, CX; SAR# CX, AX"),

	comparison("cmp_eq", "uiU", "EQ"), comparison("cmp_lg", "uiU", "NE"),
	comparison("cmp_lt", "u", "CS"), comparison("cmp_le", "u", "LS"), comparison("cmp_gt", "u", "HI"), comparison("cmp_ge", "u", "CC"),
	comparison("cmp_lt", "i", "LT"), comparison("cmp_le", "i", "LE"), comparison("cmp_gt", "i", "GT"), comparison("cmp_ge", "i", "GE"),
	{"bitcmp0", "uU", "BT# DX, AX", "CC"},
	{"bitcmp1", "uU", "BT# DX, AX", "CS"},
}

// The ends of a scalar step, in the order of simd.ScalarResult.
var results = [...]string{"RESULT(MOV#, AX)", "MOV# AX, EXEC; RESULT(MOV#, DX)", "NOP"}

// write defines a function for each size and each use of the result.
func (k scalarKernel) write(out *strings.Builder, index int) {
	code := k.code
	if k.scc != "" {
		code += "; SET" + k.scc + " SCC"
	}
	fmt.Fprintln(out)
	for i, result := range results {
		for wide, size := range [...]string{"L", "Q"} {
			variant := i<<2 | wide<<1
			name := fmt.Sprint("scalar", index, "_", variant, "<>(SB)")
			fmt.Fprintf(out, "TEXT %s, NOSPLIT|NOFRAME, $0; %s; NEXT\n", name, strings.ReplaceAll("ARGUMENTS_#; "+code+"; "+result, "#", size))
			fmt.Fprintf(out, "DATA ·code+%d(SB)/8, $%s\n", 8*(variants*index+variant), name)
		}
	}
}
