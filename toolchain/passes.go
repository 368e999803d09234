package toolchain

import (
	"slices"
	"strings"
)

// linkPass is what DumpAfter calls the state before the first pass.
const linkPass = "link"

// Pass describes a step of the compiler. Passes come and go between releases.
type Pass struct {
	Name     string
	Optional bool // Options.Disable may name it
	OnIR     bool // Opt can run it
}

// Passes lists the steps in the order in which Compile runs them.
func Passes() []Pass {
	return append([]Pass{{Name: linkPass}}, irPasses()...)
}

func irPasses() (passes []Pass) {
	for i := range pipeline {
		passes = append(passes, Pass{Name: pipeline[i].name, Optional: pipeline[i].optional, OnIR: true})
	}
	return passes
}

func passNamed(name string) *pass {
	for i := range pipeline {
		if pipeline[i].name == name {
			return &pipeline[i]
		}
	}
	return nil
}

func unknownPass(name string, known []Pass) *Error {
	var names []string
	for _, p := range known {
		if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return usagef("unknown pass %q", name).withHint("the passes are " + strings.Join(names, ", "))
}

func (o *Options) validatePasses() error {
	for _, name := range o.Disable {
		if p := passNamed(name); p != nil && !p.optional {
			return usagef("the pass %q cannot be left out", name)
		}
	}
	return nil
}
