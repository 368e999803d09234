// Package readers holds the IR readers, the printer and the linker against
// LLVM's own tools.
package readers
