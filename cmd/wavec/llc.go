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
	{"march=", "--triple="},
	{"mattr=", "--features="},
	{"fp-contract=", "--fp-contract="},
	{"amdhsa-code-object-version=", "--code-object-version="},
	{"filetype=asm", "--emit=asm"},
	{"filetype=obj", "--emit=object"},
	{"O0", "-O=0"},
	{"O1", "-O=2"},
	{"O2", "-O=2"},
	{"O3", "-O=2"},
}

// respell rewrites -jN and, for the compile command, llc's flags, but no flag's value.
// Like llc, it takes one dash or two, and a value in the next argument.
func respell(args []string, command string, own *flagSet) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--" && !own.takesCommand; i++ {
		flag, isFlag := strings.CutPrefix(args[i], "-")
		if jobs, ok := strings.CutPrefix(args[i], "-j"); ok && strings.IndexAny(jobs, "0123456789") == 0 {
			args[i] = "-j=" + jobs
		}
		if flag = strings.TrimPrefix(flag, "-"); isFlag && own.takesValue(flag) {
			i++
			continue
		}
		if !isFlag || command != "compile" {
			continue
		}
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
