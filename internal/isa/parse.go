package isa

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// Parse assembles one line in LLVM's syntax, without labels or expressions,
// into an instruction that Encode accepts. It knows an operation by the
// mnemonic of any generation.
func Parse(a Arch, line string) (Inst, error) {
	in, label, err := ParseSymbolic(a, line)
	if err == nil && label != "" {
		return Inst{}, fmt.Errorf("%s is a label, where only a distance will do", label)
	}
	return in, err
}

// ParseSymbolic is Parse, but lets a branch name its target, and returns that name.
func ParseSymbolic(a Arch, line string) (in Inst, label string, err error) {
	line, _, _ = strings.Cut(line, ";")
	line, _, _ = strings.Cut(line, "//")
	if x, y, ok := strings.Cut(line, "::"); ok {
		in, err = parsePair(a, x, y)
		return in, "", err
	}
	p := parseLine(a, line, "v_")
	if p.syntax != nil {
		return Inst{}, "", p.syntax
	}
	c := codec{Arch: a, Inst: p.Inst}
	c.encode()
	c.require(!p.short || c.form < VOP3, errNoEncoding)
	return p.Inst, p.label, c.err
}

func parsePair(a Arch, xText, yText string) (Inst, error) {
	x, y := parseLine(a, xText, "v_dual_"), parseLine(a, yText, "v_dual_")
	if err := cmp.Or(x.syntax, y.syntax); err != nil {
		return Inst{}, err
	}
	var pair Inst
	var err error = errPair
	for _, long := range [...]bool{false, true} {
		if err != nil && fitsHalf(a.Gen, &x.Inst, long) && fitsHalf(a.Gen, &y.Inst, long) && (long || !x.namesMask && !y.namesMask || a.Gen < GFX125) {
			var ok bool
			if pair, ok = join(&x.Inst, &y.Inst, long); ok {
				_, err = Size(a, &pair)
			}
		}
	}
	return pair, err
}

type parser struct {
	codec
	scanner
	short     bool // the mnemonic demands a 32-bit encoding
	namesMask bool // the line spells out a mask that it could leave out
	label     string
}

// parseLine parses one operation. Vector mnemonics start with prefix.
func parseLine(a Arch, line, prefix string) *parser {
	p := &parser{codec: codec{Arch: a}, scanner: scanner{rest: line}}
	if p.mnemonic(prefix); p.syntax == nil {
		start := *p
		p.operands()
		p.modifiers()
		if p.syntax == nil && p.info.Src[0].Type == Mix {
			// op_sel_hi comes last, and tells which constants were halves.
			start.OpSelHi = p.OpSelHi
			*p = start
			p.operands()
			p.modifiers()
		}
	}
	return p
}

func (p *parser) mnemonic(prefix string) {
	written := p.word()
	name := strings.ToLower(written)
	if rest, ok := strings.CutPrefix(name, prefix); ok {
		name = "v_" + rest
	}
	if name == bitop2Name && prefix != "v_" {
		name, p.Src[2] = V_BITOP3_B32.String(), C(0)
	}
	name, dpp := strings.CutSuffix(name, "_dpp")
	name, sdwa := strings.CutSuffix(name, "_sdwa")
	name, long := strings.CutSuffix(name, "_e64")
	name, p.short = strings.CutSuffix(name, "_e32")
	op, known := p.Gen.opNamed(name, slices.Contains(strings.Fields(p.rest), "lds"))
	switch {
	case !known:
		p.errorf("unknown instruction %q", written)
	case op == Invalid:
		p.errorf("%s has no instruction %s", p.Gen, written)
	}
	p.setOp(op)
	p.form = op.FormatOn(p.Gen)
	p.Long = long && p.form >= VOP1 && p.form <= VOPC
	if p.form == VOP3P {
		p.OpSelHi = p.usualOpSelHi()
	}
	if p.is(Typed) {
		p.Format = defaultFormat
	}
	if sdwa {
		p.useSDWA()
	}
	if dpp {
		p.useDPP()
	}
}

// aliases are the mnemonics that llvm-mc takes and that no generation prints. It also takes
// v_dot4_i32_i8 and v_dot8_i32_i4 from RDNA 3 on, but makes them unsigned, so those are refused.
var aliases = [...]struct {
	name string
	op   Op
}{
	{"v_accvgpr_read", V_ACCVGPR_READ_B32}, {"v_accvgpr_write", V_ACCVGPR_WRITE_B32}, {"v_mul_lo_i32", V_MUL_LO_U32},
	{"s_add_u64", S_ADD_NC_U64}, {"s_sub_u64", S_SUB_NC_U64}, {"v_add3_nc_u32", V_ADD3_U32}, {"v_xor_add_u32", V_XAD_U32},
	{"ds_subrev_u32", DS_RSUB_U32}, {"ds_subrev_u64", DS_RSUB_U64}, {"ds_subrev_rtn_u32", DS_RSUB_RTN_U32}, {"ds_subrev_rtn_u64", DS_RSUB_RTN_U64},
	{"flat_atomic_csub_u32", FLAT_ATOMIC_SUB_CLAMP_U32},
}

// squeezed spells a matrix operation as gfx90a would: without underscores in
// its shape and types, and without the number of its blocks.
func squeezed(name string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(name, "_"), func(word string) bool { return word == "2b" || word == "4b" || word == "16b" }), "")
}

// opNamed returns g's operation of that name, and whether any generation has one.
// lds says that the line has that modifier.
func (g Gen) opNamed(name string, lds bool) (found Op, known bool) {
	for _, alias := range &aliases {
		if alias.name == name && alias.op.On(g) {
			return alias.op, true
		}
	}
	for op := Invalid + 1; op < NumOps; op++ {
		if op.On(g) && op.NameOn(g) == name && op != V_DUAL && op.endsInLDS(g) == lds {
			return op, true
		}
	}
	for op := Invalid + 1; op < NumOps; op++ {
		if op.Is(MatrixOp) && op.On(g) && squeezed(op.NameOn(g)) == squeezed(name) {
			return op, true
		}
	}
	for op := Invalid + 1; op < NumOps; op++ {
		for other := range NumGens {
			if op.On(other) && op.NameOn(other) == name && op != V_DUAL && op.endsInLDS(other) == lds {
				known = true
				if op.On(g) && (op.FlagsOn(g)^op.FlagsOn(other))&swapsData == 0 {
					return op, true
				}
			}
		}
	}
	return Invalid, known
}

func (p *parser) operands() {
	if p.immediateFirst() {
		p.immediate()
		p.accept(",")
	}
	for _, s := range p.writtenSlots() {
		switch {
		case p.is(Prefetch) && p.form == SMEM && s.Class&MayBeAbsent != 0:
			p.Offset = int32(p.integer(math.MinInt32, math.MaxInt32))
			p.expect(",")
			if !p.accept("null") {
				p.source(s)
			}
		case p.form == SMEM && s.Class&MayBeAbsent != 0 && (p.done() || p.atNumber()):
			if !p.done() {
				p.Offset = int32(p.integer(math.MinInt32, math.MaxInt32))
			}
		case p.form == MIMG && s.Type == Addr && p.accept("["):
			p.addressList(s)
		default:
			p.source(s)
		}
		p.accept(",")
	}
	if p.is(SignedImm|UnsignedImm) && !p.immediateFirst() && p.form != VOP3 {
		p.immediate()
	}
}

// writtenSlots returns the operands that the line has, and fills in those that it may leave out.
func (p *parser) writtenSlots() []slot {
	var slots []slot
	for i := range int(p.info.NumDst) {
		if p.namesDst() && !p.writesOnlyExec() {
			slots = append(slots, p.dst(i))
		}
	}
	for i := range int(p.info.NumSrc) {
		slots = append(slots, p.src(p.textOrder(i)))
	}
	written := p.operandCount()
	if p.form == FLAT && !p.endsInScalar() {
		slots = slots[:len(slots)-1]
	}
	switch {
	case written >= len(slots):
		p.namesMask = p.info.Src[2].Type == Mask
		return slots
	case p.form.IsFlat() && p.is(Atomic):
		return slots[1:]
	case p.form == TENSOR:
		return slots[:2]
	case p.Src[2].Kind == Constant: // a bitop2
		return slots[:3]
	}
	return slices.DeleteFunc(slots, func(s slot) bool {
		if s.Type == Mask {
			*s.Operand = R(VCC, s.Regs(p.Wave64))
		}
		return s.Type == Mask
	})
}

// endsInScalar reports whether the last of several operands is not a vector register.
func (p *parser) endsInScalar() bool {
	last := strings.TrimSpace(p.rest[strings.LastIndexByte(p.rest, ',')+1:])
	return strings.HasPrefix(last, "vcc") || !strings.HasPrefix(last, "v") && !strings.HasPrefix(last, "a")
}

// source parses an operand inside its modifiers.
func (p *parser) source(s slot) {
	var closers []string
	wrap := func(open, shut string, mask *uint8) {
		if p.accept(open) {
			*mask |= s.bit
			closers = append(closers, shut)
		}
	}
	if !p.atNumber() {
		wrap("-", "", &p.Neg)
	}
	wrap("neg(", ")", &p.Neg)
	wrap("|", "|", &p.Abs)
	wrap("abs(", ")", &p.Abs)
	wrap("sext(", ")", &p.SDWA.Sext)
	wrap("lit(", ")", &p.Literal)
	var wide uint8
	wrap("lit64(", ")", &wide)
	p.WideLiteral = p.WideLiteral || wide != 0
	if p.atNumber() {
		*s.Operand = C(p.constant(s))
	} else {
		p.registers(s)
	}
	for _, shut := range slices.Backward(closers) {
		p.expect(shut)
	}
	if p.SDWA.Sext != 0 {
		p.useSDWA()
	}
	if wide != 0 && !p.needsLiteral(s) {
		p.Literal |= wide
	}
	if s.Class == MayLiteral {
		p.Literal &^= s.bit
	}
}

func (p *parser) constant(s slot) uint64 {
	text, t := p.numeral(), p.constantType(s)
	v, err := strconv.ParseInt(text, 0, 64)
	if u, unsignedErr := strconv.ParseUint(text, 0, 64); unsignedErr == nil {
		v, err = int64(u), nil
	}
	switch {
	case err != nil:
		return p.float(text, t)
	case !fitsWidth(uint64(v), t):
		p.errorf("%s does not fit in %d bits", text, constantBits(t))
	case v == int64(uint32(v)) && !p.WideLiteral && (t != I64 || p.Long || !p.mayBeWide(s)) && (p.Literal&s.bit != 0 || !IsInline(uint64(v), t)):
		return literalValue(uint32(v), t) // what is written is the literal itself
	}
	p.SignedLiteral = p.SignedLiteral || s.signsLiteral() && v < 0 && (v < -16 || p.Literal&s.bit != 0 || t == F16)
	return truncate(uint64(v), t)
}

func (p *parser) float(text string, t Type) uint64 {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || t == B16 {
		p.errorf("%s is not a number that the operand can take", text)
	}
	const inv2Pi = len(inlineFloatNames) - 1
	switch floats := inlineFloats(t); {
	case strings.HasPrefix(text, inlineFloatNames[inv2Pi]):
		return floats[inv2Pi]
	case floats == &inlineF16:
		return uint64(float16.Fromfloat32(float32(f)).Bits())
	case floats == &inlineBF16:
		return uint64(math.Float32bits(float32(f)) >> 16)
	case floats == &inlineF64:
		return math.Float64bits(f)
	}
	return uint64(math.Float32bits(float32(f)))
}

// ParseReg reads the name of a run of registers, such as v[2:3] or vcc_lo.
// Those that fit any width, such as null, get a length of 1.
func ParseReg(g Gen, name string) (Operand, bool) {
	p := parser{codec: codec{Arch: Arch{Gen: g}}, scanner: scanner{rest: name}}
	var o Operand
	p.registers(slot{Operand: &o, OperandInfo: OperandInfo{Type: B32}})
	return o, p.syntax == nil && p.done() && o.Kind == Register
}

func (p *parser) registers(s slot) {
	before := p.scanner
	name := p.word()
	if name == "off" {
		return
	}
	name, high := strings.CutSuffix(name, ".h")
	if high {
		p.OpSel |= s.bit
	}
	name = strings.TrimSuffix(name, ".l")
	for _, r := range &specialRegisters {
		if (name == r.name || "src_"+name == r.name) && (r.reg >= VCC || p.Gen.isGFX9()) {
			*s.Operand = R(r.reg, cmp.Or(r.n, s.Regs(p.Wave64)))
			if p.form == SMEM && r.reg == Null && s.Class&MayBeAbsent != 0 {
				*s.Operand = Operand{}
			}
			return
		}
	}
	if index, ok := strings.CutPrefix(name, "acc"); ok {
		name = "a" + index
	}
	for _, file := range &registerFiles {
		index, ok := strings.CutPrefix(name, file.prefix)
		limit := int64(file.end - file.first - 1)
		switch file.first {
		case S0:
			limit = int64(p.Gen.scalarRunEnd(S0, 1) - 1)
		case V0:
			limit = int64(p.Gen.MaxVGPRs() - 1)
		}
		if n, err := strconv.ParseUint(index, 10, 16); ok && err == nil && int64(n) <= limit {
			*s.Operand = R(file.first+Reg(n), 1)
			return
		}
		if ok && index == "" && p.accept("[") {
			first := p.integer(0, limit)
			last := first
			if p.accept(":") {
				last = p.integer(first, min(limit, first+31))
			}
			p.expect("]")
			*s.Operand = R(file.first+Reg(first), int(last-first+1))
			return
		}
	}
	p.scanner = before
	p.expected("a register")
}

// addressList parses the rest of a bracketed image address.
func (p *parser) addressList(s slot) {
	var numbers []uint8
	consecutive := true
	for more := true; more; more = p.accept(",") {
		if p.registers(s); !s.isVGPR() || len(numbers)+int(s.N) > len(p.Image.More)+1 {
			p.errorf("an image address is a list of at most %d VGPRs", len(p.Image.More)+1)
			return
		}
		for i := range s.N {
			r := uint8(s.Reg) + i
			consecutive = consecutive && (len(numbers) == 0 || int(r) == int(numbers[len(numbers)-1])+1)
			numbers = append(numbers, r)
		}
	}
	p.expect("]")
	*s.Operand = R(V0+Reg(numbers[0]), len(numbers))
	if !consecutive || p.Gen < GFX12 {
		s.N, p.Image.NumMore = 1, uint8(copy(p.Image.More[:], numbers[1:]))
	}
}
