package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A row is one intrinsic. Its strings, but for the name and the comment, are Go expressions.
type row struct {
	constant, name, comment string
	overloads               string
	slots, traits           []string
	uniformity, feature     string
	ops, needs              []isa.Op
	scalar                  isa.Op
	roles, options          []string
	keys                    map[string]string // by lookup.key
}

// The table's words, which are these names in lower case.
var (
	traitNames  = strings.Fields("Lanewise Effect Writes Reads Convergent Hint Transfer Commutative Signed Subtracts Costly Barrier Pinned Readable")
	classNames  = strings.Fields("Int Float Ptr Any Ints Floats Element Vector LikeInt LikeBool WithBool WithInt AnyInt AnyPtr Word Bits TwoI32 I64AndI32")
	typeNames   = strings.Fields("Void Metadata I1 I8 I16 I32 I64 F16 BF16 F32 F64")
	optionNames = strings.Fields("Clamp Wave64Only")
	roleNames   = strings.Fields("Source Old Unused Imm M0 Clamp Neg OpSel OpSelHi CBSZ ABID BLGP Zero Signs Scale")

	uniformities = map[string]string{"operands": "LikeOperands", "uniform": "Uniform", "divergent": "Divergent"}
)

func spelled(names []string, word string) (string, error) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
	if i < 0 {
		return "", fmt.Errorf("%q is none of %s", word, strings.ToLower(strings.Join(names, ", ")))
	}
	return names[i], nil
}

func parseTable(text string) (rows []row, err error) {
	for i, line := range strings.Split(text, "\n") {
		line, comment, _ := strings.Cut(line, "//")
		if strings.TrimSpace(line) == "" {
			continue
		}
		columns := strings.Split(line, "|")
		if len(columns) != 5 {
			return nil, fmt.Errorf("line %d has %d columns, not 5", i+1, len(columns))
		}
		for _, name := range expandBraces(strings.TrimSpace(columns[0])) {
			r := row{comment: comment, keys: map[string]string{}}
			r.parseName(name)
			err := errors.Join(r.parseSignature(columns[1]), r.parseTraits(columns[2]), r.parseUniformity(columns[3]), r.parseLowering(columns[4]))
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// expandBraces turns a{b,c}d into abd and acd, as a shell does.
func expandBraces(pattern string) (words []string) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		words = append(words, expandBraces(before+choice+after)...)
	}
	return words
}

func (r *row) parseName(text string) {
	var named bool
	if r.constant, r.name, named = strings.Cut(text, "="); named {
		return
	}
	r.constant, r.name = "", text
	for part := range strings.SplitSeq(strings.NewReplacer("amdgcn", "AMD", "_", ".").Replace(text), ".") {
		r.constant += strings.ToUpper(part[:1]) + part[1:]
	}
}

func (r *row) parseSignature(text string) error {
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word == "=" })
	if slices.Equal(words, []string{"unchecked*"}) {
		r.overloads = "r"
		return nil
	}
	for i, word := range words {
		word, overloaded := strings.CutSuffix(word, "*")
		switch {
		case !overloaded:
		case i > 0:
			r.overloads += strconv.Itoa(i - 1)
		case strings.HasPrefix(word, "with"):
			r.overloads += "m"
		default:
			r.overloads += "r"
		}
		slot, err := parseSlot(word)
		if err != nil {
			return err
		}
		r.slots = append(r.slots, slot)
	}
	return nil
}

var (
	vectorType  = regexp.MustCompile(`^v(\d+)(\w+)$`)
	pointerType = regexp.MustCompile(`^p(\d+)$`)
)

func parseSlot(word string) (string, error) {
	if rest, ok := strings.CutPrefix(word, "#"); ok {
		slot, err := parseSlot(rest)
		return slot + "|Immediate", err
	}
	if m := vectorType.FindStringSubmatch(word); m != nil {
		element, err := spelled(typeNames, m[2])
		return fmt.Sprintf("Slot(%s|%s<<lanesShift)", element, m[1]), err
	}
	if m := pointerType.FindStringSubmatch(word); m != nil {
		return fmt.Sprintf("Slot(KindPtr)<<kindShift|%s", m[1]), nil
	}
	if name, err := spelled(typeNames, word); err == nil {
		return "Slot(" + name + ")", nil
	}
	name, err := spelled(classNames, word)
	return "Slot" + name, err
}

func (r *row) parseTraits(text string) error {
	for _, word := range strings.Fields(text) {
		trait, err := spelled(traitNames, word)
		if err != nil {
			return err
		}
		r.traits = append(r.traits, trait)
	}
	return nil
}

// parseUniformity has no default, since a wrong "operands" makes wrong code.
func (r *row) parseUniformity(text string) error {
	if text = strings.TrimSpace(text); text == "-" && len(r.slots) > 0 && r.slots[0] == "Slot(Void)" {
		text = "operands"
	}
	if r.uniformity = uniformities[text]; r.uniformity == "" {
		return errors.New("the uniformity must be operands, uniform or divergent; - is for no result")
	}
	return nil
}

var loweringWord = regexp.MustCompile(`([^\s(]+)(?:\((.*?)\))?`)

func (r *row) parseLowering(text string) (err error) {
	for _, m := range loweringWord.FindAllStringSubmatch(text, -1) {
		switch key, value, isKey := strings.Cut(m[1], "="); {
		case key == "needs" && !strings.ContainsAny(value, "_*"):
			r.feature = value
		case key == "needs":
			r.needs, err = r.instructions(value)
		case isKey && slices.ContainsFunc(lookups, func(l lookup) bool { return l.key == key }):
			r.keys[key] = value
		case strings.ContainsAny(key, "_*"):
			err = r.parseInstruction(key, strings.Fields(m[2]))
		default:
			key, err = spelled(optionNames, key)
			r.options = append(r.options, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// instructions returns the operations that have one of the mnemonics on any
// generation. A star stands for the intrinsic's own name.
func (r *row) instructions(mnemonics string) (ops []isa.Op, err error) {
	own := strings.NewReplacer("amdgcn.", "", ".", "_").Replace(r.name)
	for pattern := range strings.SplitSeq(strings.ReplaceAll(mnemonics, "*", own), "/") {
		for _, mnemonic := range expandBraces(pattern) {
			before := len(ops)
			for op := range isa.NumOps {
				for gen := range isa.NumGens {
					if op.On(gen) && (op.String() == mnemonic || op.NameOn(gen) == mnemonic) {
						ops = append(ops, op)
						break
					}
				}
			}
			if len(ops) == before {
				return nil, fmt.Errorf("the instruction table has no %s", mnemonic)
			}
		}
	}
	return ops, nil
}

var roleWord = regexp.MustCompile(`^(m0|[a-z]*)(\d*)$`)

func (r *row) parseInstruction(mnemonics string, roles []string) (err error) {
	if r.ops, err = r.instructions(mnemonics); err != nil {
		return err
	}
	if len(r.ops) > 1 && r.ops[0].Format().IsSALU() && r.ops[1].Format().IsVALU() {
		r.scalar, r.ops = r.ops[0], r.ops[1:]
	}
	if len(roles) == 0 {
		for i := range len(r.slots) - 1 {
			roles = append(roles, strconv.Itoa(i))
		}
	}
	if len(roles) != len(r.slots)-1 {
		return fmt.Errorf("%d roles for %d arguments", len(roles), len(r.slots)-1)
	}
	for _, word := range roles {
		m := roleWord.FindStringSubmatch(word)
		if m == nil {
			return fmt.Errorf("bad role %q", word)
		}
		if m[1] == "" {
			m[1] = "source"
		}
		field, err := spelled(roleNames, m[1])
		if err != nil {
			return err
		}
		r.roles = append(r.roles, fmt.Sprintf("{%s, %q}", field, m[2]))
	}
	return nil
}
