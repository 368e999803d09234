package hsaco

// A kernel with software LDS has two variables, named by these prefixes and its own name.
const (
	// LDSTablePrefix names rows of three uint32: offset, size and padded size.
	// The first row is the pointer cell's, and that of dynamic LDS has no size.
	LDSTablePrefix = "__wavec_lds."
	// LDSNamesPrefix names C strings: one for each row after the first, and
	// then one for each parameter that points into LDS.
	LDSNamesPrefix = "__wavec_lds_names."
)

// EmulatorOnly is left undefined by code that needs the emulator's heap or shadow memory.
// ROCm's loader refuses the object by this name, and the emulator takes it for null.
const EmulatorOnly = "__wavec_runs_only_on_the_emulator_without_rocm_device_libs"
