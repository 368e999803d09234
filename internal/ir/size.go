package ir

import "errors"

const (
	// MaxInstructions bounds a module's bodies, as they are read and as passes add to them, to what compiles in about 1 GiB.
	MaxInstructions = 3_000_000
	// kernelWeight is how many instructions take the memory of a kernel's plan, descriptor and metadata.
	kernelWeight = 30
	// countStep keeps bodies that load in parallel from contending for the total.
	countStep = 1 << 12
)

// ErrTooLarge says that a module is past MaxInstructions.
var ErrTooLarge = errors.New("the program is past the limit of 3,000,000 instructions, with 30 more for each kernel; compile it as several modules")

// CountInstruction is for a reader to call as it reads the nth instruction of f, counting from one.
func (f *Func) CountInstruction(n int) error {
	if n%countStep != 0 {
		return nil
	}
	return f.Module.count(countStep)
}

// CountBody is for a reader to call once it has read all n instructions of f.
func (f *Func) CountBody(n int) error {
	return f.Module.count(n%countStep + f.weight())
}

func (f *Func) weight() int {
	if f.IsKernel() {
		return kernelWeight
	}
	return 0
}

// Size returns the number of f's instructions.
func (f *Func) Size() (n int) {
	for b := range f.Blocks {
		n += len(f.Blocks[b].Insts)
	}
	return n
}

// CountGrowth is for a pass that found f at a size. What it has removed does not count until
// Recount, so that passing the limit does not depend on the order of functions.
func (f *Func) CountGrowth(from int) error {
	if n := f.Size() - from; n > 0 {
		return f.Module.count(n)
	}
	return nil
}

// Recount forgets the instructions that have been removed.
func (m *Module) Recount() {
	total := 0
	for _, f := range m.Funcs() {
		total += f.Size() + f.weight()
	}
	m.instructions.Store(int64(total))
}

// CheckSize returns ErrTooLarge if what has been read is.
func (m *Module) CheckSize() error { return m.count(0) }

func (m *Module) count(instructions int) error {
	if m.instructions.Add(int64(instructions)) > MaxInstructions {
		return ErrTooLarge
	}
	return nil
}
