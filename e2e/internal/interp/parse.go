package interp

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var tokenPattern = regexp.MustCompile(`[%@]?[\w.-]+|[<>{}\[\]()=:]`)

// noise matches what has no bearing on a well-defined program's result.
var noise = regexp.MustCompile(`(addrspace|syncscope)\([^)]*\)|align \d+|!llvm\.loop.*|^!.*|` +
	`\b(inbounds|disjoint|nuw|nsw|volatile|noalias|readonly|signext|zeroext|internal|amdgpu_kernel|label)\b`)

// A parser reads a line at a time. Commas count as space.
type parser struct {
	module   *Module
	tokens   []string
	function *function
	slots    map[string]int
	blocks   map[string]*block
	block    *block
}

// Parse reads IR that is to run in waves of the given size.
func Parse(ir []byte, waveSize int) (m *Module, err error) {
	defer catch(&err)
	m = &Module{waveSize: waveSize, addresses: make(map[string]uint64), functions: make(map[uint64]*function)}
	p := &parser{module: m}
	for line := range strings.Lines(string(ir)) {
		line, comment, _ := strings.Cut(line, ";")
		if standIn, ok := strings.CutPrefix(comment, " stand-in:"); ok {
			line = standIn
		}
		p.tokens = tokenPattern.FindAllString(noise.ReplaceAllString(line, ""), -1)
		if len(p.tokens) > 0 {
			p.line()
		}
	}
	return m, nil
}

func (p *parser) next() string {
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		panic(fmt.Sprintf("want %s at %q", token, p.tokens))
	}
}

func number(token string) int64 {
	n, err := strconv.ParseInt(token, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func (p *parser) line() {
	switch first := p.next(); {
	case slices.Contains([]string{"target", "declare", "}", "fence"}, first):
	case first == "define":
		p.header()
	case first[0] == '@':
		p.variable(first)
	case p.accept(":"):
		p.block = p.blockNamed("%" + first)
		p.function.entry = choose(p.function.entry == nil, p.block, p.function.entry)
	case p.accept("="):
		p.instruction(p.slot(first), p.next())
	default:
		p.instruction(p.slot(""), first)
	}
}

func (p *parser) declare(name string, data []byte) uint64 {
	p.module.addresses[name] = (*memory)(&p.module.objects).add(data)
	return p.module.addresses[name]
}

func (p *parser) variable(name string) {
	p.expect("=")
	p.next() // global or constant
	t := p.typ()
	data := make([]byte, t.size())
	t.store(data, p.constant(t))
	p.declare(name, data)
}

func (p *parser) header() {
	p.typ()
	p.function, p.slots, p.blocks = &function{}, make(map[string]int), make(map[string]*block)
	p.module.functions[p.declare(p.next(), nil)] = p.function
	for _, param := range p.arguments() {
		p.function.params = append(p.function.params, param.slot)
	}
}

func (p *parser) blockNamed(name string) *block {
	if p.blocks[name] == nil {
		p.blocks[name] = &block{}
	}
	return p.blocks[name]
}

func (p *parser) slot(name string) int {
	if _, ok := p.slots[name]; !ok {
		p.slots[name] = p.newSlot(nil)
	}
	return p.slots[name]
}

func (p *parser) newSlot(initial value) int {
	p.function.slots = append(p.function.slots, initial)
	return len(p.function.slots) - 1
}

var namedTypes = map[string]typ{
	"void":   {},
	"ptr":    {bits: 64, lanes: 1},
	"half":   {bits: 16, lanes: 1, float: true},
	"bfloat": {bits: 16, lanes: 1, float: true, brain: true},
	"float":  {bits: 32, lanes: 1, float: true},
	"double": {bits: 64, lanes: 1, float: true},
}

func (p *parser) typ() typ {
	switch token := p.next(); token {
	case "<", "[":
		count := int(number(p.next()))
		p.expect("x")
		t := p.typ()
		p.next()
		t.lanes *= count
		return t
	case "{":
		t := typ{bits: 64}
		for ; !p.accept("}"); t.lanes++ {
			p.typ()
		}
		return t
	default:
		if t, ok := namedTypes[token]; ok {
			return t
		}
		return typ{bits: int(number(token[1:])), lanes: 1}
	}
}

func (p *parser) constant(t typ) value {
	switch token := p.next(); {
	case token == "zeroinitializer" || token == "null" || token == "poison" || token == "undef":
		return make(value, t.lanes*t.words())
	case token == "<" || token == "[":
		var v value
		for range t.lanes {
			v = append(v, p.constant(p.typ())...)
		}
		p.next()
		return v
	case token[0] == '@':
		return value{p.module.addresses[token]}
	case token == "true" || token == "false":
		return value{bit(token == "true")}
	case t.float:
		bits, err := strconv.ParseUint(token, 0, 64)
		if err != nil {
			panic(err)
		}
		return value{t.round(math.Float64frombits(bits))}
	default:
		n, ok := new(big.Int).SetString(token, 10)
		if !ok {
			panic("not a number: " + token)
		}
		return t.wrap(n)
	}
}

type operand struct {
	typ
	slot    int
	byValue int // bytes that a call copies from behind this pointer
}

func (p *parser) untyped(t typ) operand {
	if p.tokens[0][0] == '%' {
		return operand{typ: t, slot: p.slot(p.next())}
	}
	return operand{typ: t, slot: p.newSlot(p.constant(t))}
}

func (p *parser) operand() operand { return p.untyped(p.typ()) }

func (p *parser) arguments() (args []operand) {
	for p.expect("("); !p.accept(")"); {
		t, byValue := p.typ(), 0
		if p.accept("byval") {
			p.expect("(")
			byValue = p.typ().size()
			p.expect(")")
		}
		arg := p.untyped(t)
		arg.byValue = byValue
		args = append(args, arg)
	}
	return args
}
