package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"
)

// recipeTable turns recipes.txt into static data, which costs a process nothing to start.
func recipeTable(text string) string {
	var expressions, rows []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\n\t", "")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		columns := strings.Split(line, "|")
		e, rest := parse(strings.ReplaceAll(columns[2], " ", ""))
		if rest != "" {
			log.Fatalf("recipes.txt: %q is left over in %s", rest, line)
		}
		for name := range strings.FieldsSeq(columns[0]) {
			rows = append(rows, fmt.Sprintf("\t{%q, %q, &expressions[%d]},\n", name, strings.TrimSpace(columns[1]), len(expressions)))
		}
		expressions = append(expressions, "\t"+e+",\n")
	}
	slices.Sort(rows) // the closing quote comes before any character of a name
	return header + "package simd\n\n// recipes is sorted by name.\nvar recipes = [...]recipe{\n" + strings.Join(rows, "") +
		"}\n\nvar expressions = [...]expr{\n" + strings.Join(expressions, "") + "}\n"
}

// parse returns the first expression of a text as a simd.expr.
func parse(text string) (literal, rest string) {
	end := strings.IndexAny(text+",", "(,)")
	name, rest := text[:end], text[end:]
	if first := name[0]; first == '-' || first >= '0' && first <= '9' {
		bits, width := parseConstant(name)
		return fmt.Sprintf("{bits: %#x, constant: %d}", bits, width), rest
	} else if len(name) == 1 {
		return fmt.Sprintf("{param: %d}", first-'a'+1), rest
	}
	literal = fmt.Sprintf("{name: %q", name)
	if i := slices.IndexFunc(kernels, func(k kernel) bool { return k.name == name }); i >= 0 {
		literal += fmt.Sprint(", kernel: ", i+1)
	}
	if !strings.HasPrefix(rest, "(") {
		return literal + "}", rest
	}
	var args []string
	for rest[0] != ')' {
		var arg string
		arg, rest = parse(rest[1:])
		args = append(args, arg)
	}
	return literal + ", args: []expr{" + strings.Join(args, ", ") + "}}", rest[1:]
}

func parseConstant(text string) (bits uint64, width uint8) {
	digits, wide := strings.CutSuffix(text, "L")
	n, err := strconv.ParseInt(digits, 0, 64)
	if bits = uint64(n); err != nil {
		x, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			log.Fatalf("recipes.txt: %v", err)
		}
		if bits = math.Float64bits(x); !wide {
			bits = uint64(math.Float32bits(float32(x)))
		}
	}
	if wide {
		return bits, 64
	}
	return bits, 32
}
