package explain

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/isel"
	"github.com/wavec-dev/wavec/dataflow/analysis"
)

// wording is a cause as JSON names it, in words, and with its remedy.
type wording struct{ id, reason, advice string }

const (
	sayTheSpace = "cast it to its address space, or say which it is with llvm.assume of is.shared or is.private"
	mixedAdvice = "it really can be in several spaces: make a separate access for each, " +
		"for instance under a branch on llvm.amdgcn.is.shared or is.private"
	budgetAdvice = "its callers pass more combinations of spaces than wavec copies a function for: inline or split the function"
)

// A reason follows "which", after the last step of a chain. A cause without
// advice brings just one space, and so is not at fault by itself.
var spaceCauses = [analysis.NumCauses]wording{
	analysis.Typed:           {"typed", "is in that space by its type", ""},
	analysis.AssumedByTarget: {"assumed", "is taken to be in that space, as only the host wrote it", ""},
	analysis.AssumedByUser:   {"hook", "is in that space according to the AssumeSpace hook", ""},
	analysis.UnseenCaller: {
		"unknown-caller", "comes from callers that wavec cannot see",
		"give the function internal linkage and do not take its address, or give the parameter an address space",
	},
	analysis.UnseenCallee: {
		"unknown-callee", "is the result of an indirect, variadic or external call, or of one that the linker may redirect",
		"call a function that is defined here, and not weak, by its name; or " + sayTheSpace,
	},
	analysis.CopiedArgument: {
		"byval", "passes a copy by a generic byval pointer", "declare the byval parameter in address space 5",
	},
	analysis.FromInteger: {
		"integer", "makes a pointer from an integer",
		"do the arithmetic with getelementptr or llvm.ptrmask, or " + sayTheSpace,
	},
	analysis.MaskedHighBits: {
		"mask", "may clear the high bits that name the space", "use a mask whose upper 32 bits are all set",
	},
	analysis.StrayAfterTest: {
		"stray", "may move the pointer back into a space that a test ruled out", "mark the getelementptr inbounds",
	},
	analysis.SharedMemory: {
		"memory", "reads memory whose writes wavec cannot all see",
		"keep the pointer in a kernel argument, in constant memory (address space 4) or in an internal variable; or " + sayTheSpace,
	},
	analysis.OtherBytes: {
		"overwritten", "may write other bytes where the pointer is kept",
		"keep pointers apart from data that is written with a variable index or length",
	},
	analysis.PartOfPointer: {
		"misaligned", "may read bytes that were not written as one pointer", "read and write the pointer whole, at one offset",
	},
	analysis.Escape: {
		"escape", "lets the address of the object that holds the pointer get out of sight",
		"keep that address from integers, external functions and global memory, and from pointers to more than four objects",
	},
	analysis.UnknownOperation: {"operation", "gives a pointer that wavec knows nothing about", sayTheSpace},
}

var kernelArgument = wording{
	"no-assumptions", "is a kernel's argument, about which wavec was told to assume nothing",
	"leave out --no-assumed-spaces, or give the argument address space 1",
}

var offsetCauses = [...]wording{
	isel.OtherObject: {
		"other-object",
		"the hardware chooses the space from the address without the constant, which is not known to lie in the same object",
		"add the constant in a getelementptr inbounds of its own, after any variable index",
	},
	isel.NegativeBase: {
		"negative-base", "the address without the constant is not known to be non-negative, as a scratch instruction needs",
		"add the constant in a getelementptr inbounds of its own, or make the index visibly non-negative",
	},
	isel.OutOfRange: {
		"range", "the instruction has no room for such a constant",
		"move the base pointer, once, to just below the data that is accessed",
	},
}
