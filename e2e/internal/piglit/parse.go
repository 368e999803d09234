package piglit

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

// Parse reads a .cl file with its configuration between /*! and !*/, or a
// .program_test file that is all configuration and names its source.
func Parse(folder fs.FS, name string) (*File, error) {
	content, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	p := parser{file: &File{Name: strings.TrimSuffix(name, path.Ext(name)), Source: content}}
	p.defaults.Launch = device.Launch{Dims: 1, Global: [3]int{1, 1, 1}}
	config := string(content)
	if path.Ext(name) == ".cl" {
		_, config, _ = strings.Cut(config, "/*!")
		config, _, _ = strings.Cut(config, "!*/")
	}
	for _, line := range logicalLines(config) {
		if err := p.line(line); err != nil {
			return nil, fmt.Errorf("%s: %.80q: %w", name, line, err)
		}
	}
	for i := range p.file.Tests {
		p.file.Tests[i].finish()
		p.file.Tests[i].repair()
	}
	if p.sourceFile != "" {
		p.file.Source, err = fs.ReadFile(folder, path.Join(path.Dir(name), p.sourceFile))
	}
	return p.file, err
}

// logicalLines drops comments and blank lines, and joins continued lines.
func logicalLines(config string) []string {
	var lines []string
	var pending string
	for line := range strings.Lines(config + "\n\n") {
		line, _, _ = strings.Cut(line, "#")
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		pending += " " + line
		if continued {
			continue
		}
		if whole := strings.TrimSpace(pending); whole != "" {
			lines = append(lines, whole)
		}
		pending = ""
	}
	return lines
}

type parser struct {
	file       *File
	defaults   Test // what [config] says about every test
	sourceFile string
}

func (p *parser) line(line string) error {
	if section, ok := strings.CutPrefix(line, "["); ok {
		return p.section(strings.Trim(section, " \t]"))
	}
	key, value, ok := strings.Cut(line, ":")
	if !ok {
		return errors.New("neither a section nor a key and value")
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if n := len(p.file.Tests); n > 0 {
		return p.testKey(&p.file.Tests[n-1], key, value)
	}
	return p.configKey(key, value)
}

func (p *parser) section(name string) error {
	switch name {
	case "config":
	case "test":
		p.file.Tests = append(p.file.Tests, p.defaults)
	default:
		return errors.New("unknown section")
	}
	return nil
}

func (p *parser) configKey(key, value string) (err error) {
	switch key {
	case "clc_version_min":
		p.file.MinVersion, err = strconv.Atoi(value)
	case "build_options":
		p.file.BuildOptions = strings.Fields(value)
	case "require_device_extensions":
		p.file.Extensions = strings.Fields(value)
	case "device_regex":
		p.file.DeviceRegex = value
	case "need_image_support":
		p.file.NeedsImages, err = strconv.ParseBool(value)
	case "program_source_file":
		p.sourceFile = value
	default:
		return p.testKey(&p.defaults, key, value)
	}
	return err
}

func (p *parser) testKey(t *Test, key, value string) (err error) {
	switch key {
	case "name":
		t.Name = value
	case "kernel_name":
		t.Launch.Kernel = value
	case "expect_test_fail":
		t.expectFail, err = strconv.ParseBool(value)
	case "dimensions":
		t.Launch.Dims, err = strconv.Atoi(value)
	case "global_size":
		t.Launch.Global, err = parseTriple(value)
	case "local_size":
		t.Launch.Local, err = parseTriple(value)
	case "global_offset":
		t.Launch.Offset, err = parseTriple(value)
	case "arg_in", "arg_out":
		if p.file.NeedsImages {
			return nil
		}
		return t.addArg(strings.Fields(value), key == "arg_out")
	default:
		return errors.New("unknown key")
	}
	return err
}

func parseTriple(value string) (triple [3]int, err error) {
	if !strings.EqualFold(value, "null") {
		_, err = fmt.Sscan(value, &triple[0], &triple[1], &triple[2])
	}
	return triple, err
}

// addArg adds "INDEX TYPE VALUES" or "INDEX buffer TYPE[N] VALUES [tolerance T [ulp]]".
func (t *Test) addArg(words []string, isOutput bool) error {
	if len(words) < 3 {
		return errors.New("incomplete argument")
	}
	index, err := strconv.Atoi(words[0])
	if err != nil {
		return err
	}
	arg := device.Arg{Kind: device.Value}
	if words = words[1:]; words[0] == "buffer" {
		arg.Kind, words = device.Buffer, words[1:]
	}
	shape, err := parseShape(words[0])
	if err != nil {
		return err
	}
	values, out := words[1:], output{index: index, shape: shape}
	if at := slices.Index(values, "tolerance"); at >= 0 && at+1 < len(values) {
		out.inULPs = values[len(values)-1] == "ulp"
		if out.tolerance, err = strconv.ParseFloat(values[at+1], 64); err != nil {
			return err
		}
		values = values[:at]
	}
	if len(values) == 1 && strings.EqualFold(values[0], "null") {
		arg.Kind, values = device.Unbacked, []string{"random"}
	}
	if arg.Data, err = shape.encode(values); err != nil {
		return err
	}
	for len(t.Launch.Args) <= index {
		t.Launch.Args = append(t.Launch.Args, device.Arg{})
	}
	if isOutput {
		out.want = arg.Data
		t.outputs = append(t.outputs, out)
	} else {
		t.Launch.Args[index] = arg
	}
	return nil
}

// finish makes buffers for pure outputs and clears the unused dimensions.
func (t *Test) finish() {
	launch := &t.Launch
	for _, out := range t.outputs {
		if arg := &launch.Args[out.index]; arg.Data == nil {
			*arg = device.Arg{Kind: device.Buffer, Data: garbage(len(out.want))}
		}
	}
	for d := launch.Dims; d < 3; d++ {
		launch.Global[d], launch.Local[d], launch.Offset[d] = 1, min(launch.Local[0], 1), 0
	}
}
