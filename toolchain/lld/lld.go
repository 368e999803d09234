// Package lld takes the command line with which clang's driver calls lld for
// AMDGPU, so that wavec stands in for lld's link-time code generation.
//
// It follows lld's rules for ELF: libraries are searched in the order of -L, and
// a member of an archive joins the link if it defines a symbol that is undefined
// anywhere in it, whatever their order on the command line.
package lld

import (
	"cmp"
	"errors"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/google/shlex"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/toolchain"
)

// A Command is a command line of lld, parsed.
type Command struct {
	Output string
	// WantsVersion is set by --version or -v, which need no input.
	WantsVersion bool

	read      ReadFile
	options   toolchain.Options
	shared    bool
	operands  []operand
	folders   []string // of -L
	undefined []string // of -u

	wholeArchive, inLib bool // what the next operand gets
}

// ReadFile is os.ReadFile, with the caller's limits.
type ReadFile func(path string) ([]byte, error)

// An operand is a file, or with -l the name of a library.
type operand struct {
	name                           string
	isLibrary, wholeArchive, inLib bool
}

// Parse reads the arguments after the program's name.
func Parse(args []string, read ReadFile) (*Command, error) {
	c := &Command{Output: "a.out", read: read}
	args, err := c.expandResponseFiles(args, 0)
	if err != nil {
		return nil, err
	}
	// Other faults are reported last: in a link for the host they are not the cause.
	var first error
	for len(args) > 0 {
		o, value, rest := match(args)
		var err error
		switch {
		case !strings.HasPrefix(args[0], "-"):
			c.addOperand(args[0], false)
		case o == nil:
			err = unsupported(args[0])
		case o.takesValue() && value == "":
			err = diag.Usagef("the linker option %s needs a value", args[0])
		case o.apply != nil:
			err = o.apply(c, value)
		}
		if errors.Is(err, errHost) {
			return nil, err
		}
		first, args = cmp.Or(first, err), rest
	}
	return c, first
}

// expandResponseFiles replaces each @FILE by its words, which are quoted as for a shell.
func (c *Command) expandResponseFiles(args []string, depth int) (expanded []string, err error) {
	const maxDepth = 8
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		if depth == maxDepth {
			return nil, diag.Usagef("the response file %s includes itself, or is nested more than %d deep", path, maxDepth)
		}
		text, err := c.read(path)
		if err != nil {
			return nil, diag.Usagef("%w", err)
		}
		words, err := splitWords(string(text))
		if err != nil {
			return nil, diag.Usagef("in the response file %s: %v", path, err)
		}
		if words, err = c.expandResponseFiles(words, depth+1); err != nil {
			return nil, err
		}
		expanded = append(expanded, words...)
	}
	return expanded, nil
}

// splitWords hides each # from the lexer, since for lld it starts no comment. No argument can hold a NUL.
func splitWords(text string) ([]string, error) {
	words, err := shlex.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "#", "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", "#")
	}
	return words, err
}

func (c *Command) addOperand(name string, isLibrary bool) {
	c.operands = append(c.operands, operand{name, isLibrary, c.wholeArchive, c.inLib})
}

// HasInput reports whether the command names any file or library.
func (c *Command) HasInput() bool { return len(c.operands) > 0 }

// Link returns the output, and the paths of the files that it was made from.
func (c *Command) Link() (output []byte, paths []string, err error) {
	var members []member
	for _, o := range c.operands {
		path, err := c.find(o)
		if err != nil {
			return nil, nil, err
		}
		found, err := c.open(path, o)
		if err != nil {
			return nil, nil, err
		}
		paths, members = append(paths, path), append(members, found...)
	}
	inputs, err := c.resolve(members)
	if err != nil {
		return nil, nil, err
	}
	if !c.shared && c.options.Emit == toolchain.EmitBinary && len(inputs) > 0 {
		return nil, nil, hintdetail.WithHint(diag.Usagef("an AMDGPU code object is a shared object"), "give -shared, or -r for a relocatable object")
	}
	output, err = toolchain.Compile(inputs, c.options)
	return output, paths, err
}

var errHost = errors.New("this is a link for the host")

func forHost(evidence string) error {
	return hintdetail.WithHint(diag.Usagef("%w (%s), and wavec links only AMDGPU code", errHost, evidence),
		"name the host's linker to clang, with --ld-path=/path/to/the/real/ld.lld or -fuse-ld=bfd")
}

func unsupported(option string) error {
	return hintdetail.WithHint(diag.Usagef("wavec does not know the linker option %s, which could change what the code does", option),
		"leave it out, or build this file without wavec's -B")
}
