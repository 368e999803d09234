package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A generation has its parent's opcodes and flags, except where a row names it.
type generation struct {
	name, parent string
	vop1Base     int // the VOP3 opcode of VOP1's first
}

// generations is in the order of isa.Gen.
var generations = []generation{
	{"908", "90a", 0x140}, {"90a", "", 0x140}, {"942", "90a", 0x140}, {"950", "942", 0x140},
	{"103", "", 0x180}, {"11", "103", 0x180}, {"115", "11", 0x180}, {"12", "115", 0x180}, {"125", "12", 0x180},
}

// encodingLimits gives the generations that have an optional encoding at all.
var encodingLimits = map[string]string{"sdwa": "90a,103,!11", "dual": "11"}

func generationNamed(name string) int {
	return slices.IndexFunc(generations, func(g generation) bool { return g.name == name })
}

// inherit returns for each generation its own value, or else its nearest ancestor's.
func inherit[T any](own map[string]T) ([]T, error) {
	for name := range own {
		if generationNamed(name) < 0 {
			return nil, fmt.Errorf("unknown generation %q", name)
		}
	}
	values := make([]T, len(generations))
	for i := range values {
		for g := i; g >= 0; g = generationNamed(generations[g].parent) {
			if value, ok := own[generations[g].name]; ok {
				values[i] = value
				break
			}
		}
	}
	return values, nil
}

// The table's words, and the Go that each stands for.
var (
	flagNames = map[string]string{
		"rscc": "ReadsSCC", "wscc": "WritesSCC", "rexec": "ReadsExec", "wexec": "WritesExec",
		"rvcc": "ReadsVCC", "rm0": "ReadsM0", "wm0": "WritesM0",
		"tied": "Tied", "wsrc": "WritesSrc", "early": "EarlyClobber", "commutes": "Commutes",
		"mods": "HasMods", "clamp": "HasClamp", "omod": "HasOMod", "opsel": "HasOpSel",
		"dpp": "HasDPP", "sdwa": "HasSDWA", "noe64": "ShortOnly", "trans": "Trans", "matrix": "MatrixOp",
		"tolds": "ToLDS", "async": "Async", "typed": "Typed", "gws": "GWS", "prefetch": "Prefetch",
		"load": "Load", "store": "Store", "atomic": "Atomic", "2addr": "TwoAddr",
		"branch": "Branch", "call": "Call", "ends": "EndsBlock", "simm": "SignedImm", "uimm": "UnsignedImm",
		"gather": "Gather", "lod": "imageLOD", "bias": "imageBias", "gradients": "imageGradients",
		"nocoords": "imageNoCoords", "swapdata": "swapsData", "returns": "mustReturn", "noreturn": "NoReturn", "dual": "pairsAsDual",
	}
	classNames = map[string]string{
		"s": "MaySGPR", "v": "MayVGPR", "a": "MayAGPR", "k": "MayLiteral",
		"i": "MaySGPR|MayInline", "c": "MaySGPR|MayInline|MayLiteral", "x": "MaySGPR|MayVGPR|MayInline|MayLiteral",
		"y": "MaySGPR|MayVGPR|MayInline", "z": "MaySGPR|MayVGPR|MayLiteral", "d": "MayVGPR|MayAGPR", "w": "MayVGPR|MayAGPR|MayInline",
	}
	typeNames = strings.Fields(`B16 F16 BF16 B32 F32 Pk16 PkF16 PkBF16 Mix B64 I64 F64 PkF32
		B96 B128 B192 B256 B512 B1024 Mask Addr Texel Small Small64`)
)

// row is one operation. Its strings, names aside, are Go expressions.
type row struct {
	name, format, twin string
	dst, src           []operand
	flags              []string
	dual, parts        int
	cells              []cell
}

type operand struct {
	typ, class  string
	mods, halve bool
}

// cell is a row's entry for one generation. It has no format if the generation lacks the operation.
type cell struct {
	format, name string
	opcode       int
	lacks        []string
}

func (r *row) constant() string { return strings.ToUpper(r.name) }

// encodings returns every format and opcode that the operation has on generation g.
func (r *row) encodings(g int) []cell {
	c := r.cells[g]
	if c.format == "" || c.format == "VOPD" { // a pair's opcodes are those of its halves
		return nil
	}
	all := []cell{c}
	vop3Base := map[string]int{"VOPC": 0, "VOP2": 0x100, "VOP1": generations[g].vop1Base}
	has := func(flag string) bool { return slices.Contains(r.flags, flag) && !slices.Contains(c.lacks, flag) }
	if base, ok := vop3Base[c.format]; ok && !has("ShortOnly") {
		all = append(all, cell{format: "VOP3", opcode: base + c.opcode})
	}
	if has("pairsAsDual") {
		all = append(all, cell{format: "VOPD", opcode: r.dual})
	}
	return all
}

func readTable(dir string) ([]row, error) {
	var rows []row
	for _, name := range []string{"scalar.txt", "vector.txt", "memory.txt"} {
		text, err := os.ReadFile(filepath.Join(dir, "table", name))
		if err != nil {
			return nil, err
		}
		format := ""
		for i, line := range strings.Split(string(text), "\n") {
			line = strings.TrimSpace(line)
			switch {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				format = strings.Trim(line, "[]")
			default:
				r, err := parseRow(line, format)
				if err != nil {
					return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
				}
				rows = append(rows, r)
			}
		}
	}
	return rows, nil
}

func parseRow(line, format string) (row, error) {
	fields := strings.Split(line, "|")
	if len(fields) != 4 {
		return row{}, fmt.Errorf("%d fields, want 4", len(fields))
	}
	r := row{name: strings.TrimSpace(fields[0]), format: format, twin: "Invalid"}
	dst, src, _ := strings.Cut(fields[1], "=")
	var dstErr, srcErr error
	r.dst, dstErr = parseOperands(dst)
	r.src, srcErr = parseOperands(src)
	if err := cmp.Or(dstErr, srcErr, r.parseCells(strings.Fields(fields[3]))); err != nil {
		return r, err
	}
	flags := strings.Fields(fields[2])
	if i := slices.Index(flags, "noexec"); i >= 0 {
		flags = slices.Delete(flags, i, i+1)
	} else if !strings.HasPrefix(r.name, "s_") {
		flags = append(flags, "rexec")
	}
	for _, flag := range flags {
		if err := r.parseFlag(flag); err != nil {
			return r, err
		}
	}
	return r, nil
}

func parseOperands(text string) ([]operand, error) {
	var operands []operand
	for _, word := range strings.Fields(text) {
		rest, optional := strings.CutSuffix(word, "?")
		rest, mods := strings.CutSuffix(rest, "~")
		rest, halve := strings.CutSuffix(rest, "/2")
		class, typ, _ := strings.Cut(rest, ".")
		t := slices.IndexFunc(typeNames, func(name string) bool { return strings.EqualFold(name, typ) })
		if t < 0 || classNames[class] == "" {
			return nil, fmt.Errorf("bad operand %q", word)
		}
		o := operand{typ: typeNames[t], class: classConstant(class), mods: mods, halve: halve}
		if optional {
			o.class += "|MayBeAbsent"
		}
		operands = append(operands, o)
	}
	return operands, nil
}

// parseCells reads words of the form generations:[FORMAT:]opcode[=mnemonic] or generations:-.
func (r *row) parseCells(words []string) (err error) {
	own := map[string]cell{}
	for _, word := range words {
		var c cell
		names, word, _ := strings.Cut(word, ":")
		if word != "-" {
			c.format = r.format
			if format, rest, ok := strings.Cut(word, ":"); ok {
				c.format, word = format, rest
			}
			word, c.name, _ = strings.Cut(word, "=")
			if c.opcode, err = strconv.Atoi(word); err != nil {
				return err
			}
		}
		for name := range strings.SplitSeq(names, ",") {
			own[name] = c
		}
	}
	r.cells, err = inherit(own)
	return err
}

func (r *row) parseFlag(word string) (err error) {
	word, limit, _ := strings.Cut(word, "@")
	word, value, _ := strings.Cut(word, "=")
	switch word {
	case "twin":
		r.twin = strings.ToUpper(value)
		return nil
	case "commutes":
		r.twin = r.constant()
	case "mods":
		r.markModifiable()
	case "opsel":
		r.parts, err = strconv.Atoi(cmp.Or(value, "0"))
	case "dual":
		r.dual, err = strconv.Atoi(value)
	}
	flag := flagNames[word]
	if flag == "" {
		return fmt.Errorf("unknown flag %q", word)
	}
	r.flags = append(r.flags, flag)
	if limit = cmp.Or(limit, encodingLimits[word]); limit != "" && err == nil {
		return r.limitFlag(flag, limit)
	}
	return err
}

// limitFlag keeps flag only on the generations of a list such as "90a,103,!11":
// those named and their descendants, up to one that is named with a "!".
func (r *row) limitFlag(flag, list string) error {
	own := map[string]bool{}
	for name := range strings.SplitSeq(list, ",") {
		name, ends := strings.CutPrefix(name, "!")
		own[name] = !ends
	}
	has, err := inherit(own)
	for g := range has {
		if !has[g] && r.cells[g].format != "" {
			r.cells[g].lacks = append(r.cells[g].lacks, flag)
		}
	}
	return err
}

// markModifiable marks the sources that take modifiers, unless the row does:
// the floats, or all but a mask if there are none.
func (r *row) markModifiable() {
	if slices.ContainsFunc(r.src, func(o operand) bool { return o.mods }) {
		return
	}
	isFloat := func(o operand) bool { return strings.Contains(o.typ, "F") || o.typ == "Mix" }
	hasFloat := slices.ContainsFunc(r.src, isFloat)
	for i, o := range r.src {
		r.src[i].mods = isFloat(o) || !hasFloat && o.typ != "Mask"
	}
}
