package toolchain

import (
	"slices"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/pass"
)

// linkPass is what DumpAfter calls the state before the first pass.
const linkPass = "link"

// Pass describes a step of the compiler. Passes come and go between releases.
type Pass struct {
	Name     string
	Optional bool // Options.Disable may name it
	OnIR     bool // Opt can run it
}

// Passes lists the steps of each back end, in the order in which Compile runs them.
func Passes() (passes []Pass) {
	for _, b := range allBackends() {
		infos, onIR := (&compilation{backend: b}).passes()
		for i, info := range infos {
			if !slices.ContainsFunc(passes, func(p Pass) bool { return p.Name == info.Name }) {
				passes = append(passes, Pass{Name: info.Name, Optional: info.Need != pass.Required, OnIR: i > 0 && i <= onIR})
			}
		}
	}
	return passes
}

// passes lists linking, the onIR passes of the pipeline, and the back end's stages.
func (c *compilation) passes() (infos []pass.Info, onIR int) {
	pipeline := pass.Describe(c.pipeline())
	return slices.Concat([]pass.Info{{Name: linkPass}}, pipeline, c.backend.Stages()), len(pipeline)
}

// checkPassNames refuses the names of passes that do not exist, or do not suit.
func checkPassNames(names []string, suits func(Pass) bool, otherwise string) error {
	for _, name := range names {
		all := Passes()
		i := slices.IndexFunc(all, func(p Pass) bool { return p.Name == name })
		if i >= 0 && suits(all[i]) {
			continue
		}
		err := diag.Usagef("unknown pass %q", name)
		if i >= 0 {
			err = diag.Usagef("the pass %q %s", name, otherwise)
		}
		var suitable []string
		for _, p := range all {
			if suits(p) {
				suitable = append(suitable, p.Name)
			}
		}
		return hintdetail.WithHint(err, "the passes are "+strings.Join(suitable, ", "))
	}
	return nil
}

// checkSelection refuses a pass to dump or a function to look at that this compilation lacks.
func (c *compilation) checkSelection() error {
	o := &c.opts
	if o.DumpAfter == "" && o.Function == "" {
		return nil
	}
	if o.Function != "" && !slices.ContainsFunc(c.module.Funcs(), func(f *ir.Func) bool { return f.Name == o.Function }) {
		return diag.Usagef("the program has no function @%s", o.Function)
	}
	infos, _ := c.passes()
	for _, info := range infos {
		if o.Function != "" && info.WholeModule && slices.Contains(o.Disable, info.Name) {
			return diag.Usagef("the pass %q works on the whole module, so it cannot be left out for one function", info.Name)
		}
	}
	if o.DumpAfter != "" && !slices.ContainsFunc(infos, func(info pass.Info) bool { return info.Name == o.DumpAfter }) {
		return diag.Usagef("the pass %q does not run for %s", o.DumpAfter, c.backend.Target())
	}
	return nil
}
