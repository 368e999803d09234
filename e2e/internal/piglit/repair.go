package piglit

import "regexp"

// shortOfInput matches the generated kernels that copy eight elements from a
// buffer of seven, and never use the last.
var shortOfInput = regexp.MustCompile(`^vload(_half)?3_(local|private)_offset$`)

// repair supplies that element. Otherwise the test's fate would depend on
// whether a compiler happens to merge the loads into one that the emulator
// lets run past the buffer.
func (t *Test) repair() {
	if shortOfInput.MatchString(t.Launch.Kernel) {
		in := &t.Launch.Args[0]
		in.Data = append(in.Data, garbage(len(in.Data)/7)...)
	}
}
