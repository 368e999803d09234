package emit

import (
	"strconv"
	"strings"
)

// foldArithmetic replaces each integer expression in a line of assembly, such
// as that of offset:16*4+8, by its value. What is no such expression stays.
func foldArithmetic(line string) string {
	var out strings.Builder
	for i := 0; i < len(line); i++ {
		if i > 0 && strings.IndexByte(" \t,:[(", line[i-1]) >= 0 && strings.IndexByte(digits+"(-", line[i]) >= 0 {
			e := expression{rest: line[i:]}
			if n, ok := e.sum(); ok && e.operators > 0 && (e.rest == "" || strings.IndexByte(" \t,:])", e.rest[0]) >= 0) {
				out.WriteString(strconv.FormatInt(n, 10))
				i = len(line) - len(e.rest) - 1
				continue
			}
		}
		out.WriteByte(line[i])
	}
	return out.String()
}

// An expression is read with the precedence of LLVM's assembler, where shifts bind as products do.
type expression struct {
	rest             string
	operators, depth int
}

const maxExpressionDepth = 32

// take removes and returns the operator that comes next, if it is one of these.
func (e *expression) take(operators ...string) string {
	for _, op := range operators {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(e.rest, " \t"), op); ok {
			e.rest = rest
			return op
		}
	}
	return ""
}

func (e *expression) sum() (int64, bool)     { return e.chain(e.product, "+", "-") }
func (e *expression) product() (int64, bool) { return e.chain(e.term, "*", "/", "%", "<<", ">>") }

func (e *expression) chain(operand func() (int64, bool), operators ...string) (x int64, ok bool) {
	for x, ok = operand(); ok; e.operators++ {
		op := e.take(operators...)
		if op == "" {
			break
		}
		var y int64
		if y, ok = operand(); ok {
			x, ok = evaluate(op, x, y)
		}
	}
	return x, ok
}

func evaluate(op string, x, y int64) (int64, bool) {
	switch {
	case op == "+":
		return x + y, true
	case op == "-":
		return x - y, true
	case op == "*":
		return x * y, true
	case op == "/" && y != 0:
		return x / y, true
	case op == "%" && y != 0:
		return x % y, true
	case op == "<<" && uint64(y) < 64:
		return x << y, true
	case op == ">>" && uint64(y) < 64:
		return int64(uint64(x) >> y), true
	}
	return 0, false
}

func (e *expression) term() (int64, bool) {
	if e.depth++; e.depth > maxExpressionDepth {
		return 0, false
	}
	defer func() { e.depth-- }()
	switch e.take("-", "(") {
	case "-":
		n, ok := e.term()
		return -n, ok
	case "(":
		e.operators++
		n, ok := e.sum()
		return n, ok && e.take(")") != ""
	}
	number := strings.TrimLeft(e.rest, " \t")
	e.rest = strings.TrimLeft(number, digits+"abcdefABCDEFxX")
	n, err := strconv.ParseInt(number[:len(number)-len(e.rest)], 0, 64)
	return n, err == nil
}
