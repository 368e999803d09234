package filekind

import "testing"

func TestGuess(t *testing.T) {
	for _, c := range []struct {
		name, data string
		want       Kind
	}{
		{"a.ll", "\ufeff \r\n", Empty},
		{"a.ll", "\x7fELF\ndefine ", ELF},
		{"", "/* x */\nint f(void);", Source},
		{"a.ll", "\ufeffvoid f() {}", Source},
		{"a.hip", "DECLARE(x)", Source},
		{"a.cl", "// not IR's comment\ndefine void @f() {", IRText},
		{"a", "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"", Assembly},
		{"a.txt", "/* x */\nuint f(void);", Source},
		{"a.ll", "/* x */\n@g = globl i8 0", IRText},
		{"a.ll", "// x\nmodule attributes {gpu.container_module} {", MLIRText},
		{"a.txt", "Dear reader,", Unknown},
	} {
		if got := Guess(c.name, []byte(c.data)); got != c.want {
			t.Errorf("%s holding %q is %q, want %q", c.name, c.data, got, c.want)
		}
	}
}
