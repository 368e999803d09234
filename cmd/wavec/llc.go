package main

import (
	"slices"
	"strings"
)

// llcSpellings maps the flags of llc and clang that build scripts pass to
// wavec's own. A flag that ends in = passes its value on.
var llcSpellings = [...][2]string{
	{"mcpu=", "--target="},
	{"offload-arch=", "--target="},
	{"mtriple=", "--triple="},
	{"mattr=", "--features="},
	{"fp-contract=", "--fp-contract="},
	{"amdhsa-code-object-version=", "--code-object-version="},
	{"filetype=asm", "--emit=asm"},
	{"filetype=obj", "--emit=object"},
	{"O1", "-O2"},
	{"O3", "-O2"},
}

// respell rewrites --version, and the arguments of the compile command. Like llc,
// it takes one dash or two, and a value in the next argument.
func respell(args []string) []string {
	if slices.Equal(args, []string{"--version"}) {
		return []string{"version"}
	}
	if len(args) == 0 || args[0] != "compile" {
		return args
	}
	args = slices.Clone(args)
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		flag, isFlag := strings.CutPrefix(args[i], "-")
		if !isFlag {
			continue
		}
		flag = strings.TrimPrefix(flag, "-")
		takesValue := func(row [2]string) bool { return strings.HasPrefix(row[0], flag+"=") }
		if i+1 < len(args) && slices.ContainsFunc(llcSpellings[:], takesValue) {
			flag += "=" + args[i+1]
			args = slices.Replace(args, i, i+2, "--"+flag)
		}
		for _, row := range llcSpellings {
			if value, ok := strings.CutPrefix(flag, row[0]); ok && (value == "" || strings.HasSuffix(row[0], "=")) {
				args[i] = row[1] + value
			}
		}
	}
	return args
}
