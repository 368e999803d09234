package toolchain

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu"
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
	passes := append([]Pass{{Name: linkPass}}, irPasses()...)
	for _, stage := range amdgpu.Stages() {
		passes = append(passes, Pass{Name: stage.Name, Optional: stage.Optional})
	}
	return passes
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
	all := Passes()
	find := func(name string) int { return slices.IndexFunc(all, func(p Pass) bool { return p.Name == name }) }
	if o.DumpAfter != "" && find(o.DumpAfter) < 0 {
		return unknownPass(o.DumpAfter, all)
	}
	for _, name := range o.Disable {
		if i := find(name); i < 0 {
			return unknownPass(name, slices.DeleteFunc(all, func(p Pass) bool { return !p.Optional }))
		} else if !all[i].Optional {
			return usagef("the pass %q cannot be left out", name)
		}
	}
	return nil
}
