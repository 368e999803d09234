package lld

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/toolchain"
)

// An option of lld has its spellings, without dashes. One that ends in = takes a
// value there or in the next argument; one that ends in * may also have it joined on.
type option struct {
	spellings string
	apply     func(c *Command, value string) error // nil if it cannot change what the code does
}

var options = [...]option{
	{"flavor=", func(_ *Command, flavor string) error { return wantDevice("-flavor", flavor, "gnu") }},
	{"m=", func(_ *Command, machine string) error { return wantDevice("-m", machine, "elf64_amdgpu") }},
	{"dynamic-linker=", func(*Command, string) error { return forHost("-dynamic-linker") }},
	{"v V version", func(c *Command, _ string) error { c.WantsVersion = true; return nil }},

	{"o= output=", func(c *Command, path string) error { c.Output = path; return nil }},
	{"shared Bshareable", func(c *Command, _ string) error { c.shared = true; return nil }},
	{"r relocatable", func(c *Command, _ string) error { c.options.Emit = toolchain.EmitObject; return nil }},
	{"lto-emit-asm", func(c *Command, _ string) error { return c.pluginOption("emit-asm") }},
	{"lto-O*", func(c *Command, level string) error { return c.pluginOption("O" + level) }},
	{"plugin-opt=", (*Command).pluginOption},
	{"mllvm=", (*Command).llvmOption},
	{"rocm-device-libs=", func(c *Command, folder string) error { c.options.DeviceLibs = folder; return nil }}, // wavec's own
	{"threads=", func(c *Command, n string) error { return number(&c.options.Jobs, "--threads", n) }},

	{"whole-archive", func(c *Command, _ string) error { c.wholeArchive = true; return nil }},
	{"no-whole-archive", func(c *Command, _ string) error { c.wholeArchive = false; return nil }},
	{"start-lib", func(c *Command, _ string) error { c.inLib = true; return nil }},
	{"end-lib", func(c *Command, _ string) error { c.inLib = false; return nil }},
	{"u= undefined=", func(c *Command, name string) error { c.undefined = append(c.undefined, name); return nil }},

	// wavec refuses every undefined symbol, and binds each of the others within the code object.
	{"no-undefined allow-shlib-undefined no-allow-shlib-undefined Bsymbolic Bsymbolic-functions Bstatic Bdynamic static", nil},
	{"start-group end-group ( ) as-needed no-as-needed gc-sections no-gc-sections eh-frame-hdr build-id discard-all discard-locals x X", nil},
	{"s S strip-all strip-debug save-temps verbose color-diagnostics no-color-diagnostics fatal-warnings no-fatal-warnings", nil},
	{"plugin= build-id= hash-style= error-limit= color-diagnostics= compress-debug-sections= unresolved-symbols= soname= rpath= O*", nil},
	{"lto-CGO* lto-partitions= thinlto-jobs= thinlto-cache-dir= thinlto-cache-policy= opt-remarks-filename= opt-remarks-format=", nil},
	{"z=", func(_ *Command, keyword string) error {
		return ignoreOnly("-z "+keyword, keyword, "defs now lazy relro norelro noexecstack text")
	}},

	// Last, since -lNAME would take every long option that starts with l.
	{"L* library-path=", func(c *Command, folder string) error { c.folders = append(c.folders, folder); return nil }},
	{"library= l*", func(c *Command, name string) error { c.addOperand(name, true); return nil }},
}

func (o *option) takesValue() bool { return strings.ContainsAny(o.spellings, "=*") }

// match finds the option that args starts with, if any, and takes its value.
func match(args []string) (o *option, value string, rest []string) {
	name, isOption := strings.CutPrefix(args[0], "-")
	name, isLong := strings.CutPrefix(name, "-")
	for i := 0; isOption && i < len(options); i++ {
		for spelling := range strings.FieldsSeq(options[i].spellings) {
			stem := strings.TrimRight(spelling, "=*")
			value, isJoined := strings.CutPrefix(name, strings.TrimSuffix(spelling, "*"))
			switch {
			case isLong && len(stem) == 1:
			case name == stem && (spelling == stem || len(args) == 1):
				return &options[i], "", args[1:]
			case name == stem:
				return &options[i], args[1], args[2:]
			case isJoined && spelling != stem:
				return &options[i], value, args[1:]
			}
		}
	}
	return nil, "", args[1:]
}

func wantDevice(option, value, device string) error {
	if value != device {
		return forHost(option + " " + value)
	}
	return nil
}

func number(into *int, option, text string) (err error) {
	if *into, err = strconv.Atoi(text); err != nil {
		return diag.Usagef("%s needs a number, not %q", option, text)
	}
	return nil
}

// ignoreOnly refuses an option unless its name matches one of the patterns.
func ignoreOnly(option, name, patterns string) error {
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
	if !slices.ContainsFunc(strings.Fields(patterns), matches) {
		return unsupported(option)
	}
	return nil
}

func (c *Command) pluginOption(option string) error {
	switch name, value, _ := strings.Cut(option, "="); {
	case strings.HasPrefix(name, "-"):
		return c.llvmOption(option)
	case name == "mcpu":
		c.options.Targets = []string{value}
	case name == "O0":
		c.options.Level = toolchain.O0
	case name == "O1" || name == "O2" || name == "O3":
		c.options.Level = toolchain.O2
	case name == "emit-asm":
		c.options.Emit = toolchain.EmitAssembly
	default:
		return ignoreOnly("-plugin-opt="+option, name, "thinlto jobs lto-partitions save-temps dwo_dir opt-remarks-* stats-file")
	}
	return nil
}

// tuning are the options of LLVM that steer its heuristics or its reports, or
// permit what wavec need not do. Right code stays right without them.
const tuning = `amdgpu-early-inline-all amdgpu-function-calls amdgpu-inline-* inline-* inlinehint-threshold force-import-all
	amdgpu-unroll-* unroll-* pragma-unroll-* vectorize-* slp-* lsr-* greedy-* enable-post-misched enable-misched misched-*
	amdgpu-sched-strategy amdgpu-schedule-* amdgpu-use-amdgpu-trackers amdgpu-mfma-vgpr-form amdgpu-coerce-illegal-types
	amdgpu-kernarg-preload-count amdgpu-promote-alloca-* amdgpu-sroa amdgpu-spill-cfi-saved-regs amdgpu-module-splitting-*
	avail-extern-* openmp-opt-* attributor-* enable-unsafe-fp-math enable-no-*-fp-math enable-approx-func-fp-math
	function-sections data-sections pass-remarks* debugger-tune generate-arange-section crash-diagnostics-dir`

func (c *Command) llvmOption(option string) error {
	name, value, _ := strings.Cut(strings.TrimLeft(option, "-"), "=")
	switch isOn := !slices.Contains([]string{"0", "false", "False", "FALSE"}, value); {
	case name == "mcpu":
		c.options.Targets = []string{value}
	case name == "mattr":
		for feature := range strings.SplitSeq(value, ",") {
			if feature != "" && feature != "-tgsplit" {
				c.options.Features = append(c.options.Features, feature)
			}
		}
	case name == "amdgpu-internalize-symbols":
		c.options.Internalize = isOn
	case name == "amdhsa-code-object-version":
		return number(&c.options.CodeObjectVersion, option, value)
	case name == "fp-contract" && (value == "fast" || value == "on"):
		c.options.FuseMultiplyAdd = value == "fast"
	case name == "amdgpu-enable-lower-module-lds" && isOn:
	default:
		return ignoreOnly("-mllvm "+option, name, tuning)
	}
	return nil
}
