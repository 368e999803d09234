package isa

import (
	"cmp"
	"math"
	"strconv"
)

// Text returns the instruction as AppendText writes it.
func (in *Inst) Text(a Arch) string { return string(AppendText(a, nil, in)) }

// AppendText appends in to dst as a line, without its end, that llvm-mc
// assembles to the bytes that Encode gives. It does its best for an
// instruction that Encode refuses, so that messages can show it.
func AppendText(a Arch, dst []byte, in *Inst) []byte {
	return AppendSymbolic(a, dst, in, "")
}

// AppendSymbolic is AppendText with an expression, such as a label, in the
// place of a branch's distance or of the sources that Mods.Literal marks.
func AppendSymbolic(a Arch, dst []byte, in *Inst, symbol string) []byte {
	p := printer{codec: codec{Arch: a, Inst: *in}, out: dst, symbol: symbol}
	if in.Op == V_DUAL {
		x, y := in.Halves()
		p.half(&x, in.Long)
		p.text(" :: ")
		p.half(&y, in.Long)
		return p.out
	}
	p.setOp(min(in.Op, NumOps-1))
	if p.chooseForm(); p.form == NoFormat {
		p.form = p.info.Format
	}
	p.text(p.Op.NameOn(a.Gen), p.suffix())
	p.operands()
	p.modifiers()
	return p.out
}

type printer struct {
	codec
	out     []byte
	symbol  string
	started bool // an operand has been written
}

func (p *printer) text(parts ...string) {
	for _, s := range parts {
		p.out = append(p.out, s...)
	}
}

func (p *printer) decimal(prefix string, v int64) {
	p.out = strconv.AppendInt(append(p.out, prefix...), v, 10)
}

func (p *printer) hex(prefix string, v int64) {
	p.text(prefix)
	if v < 0 {
		p.text("-")
		v = -v
	}
	p.out = strconv.AppendInt(append(p.out, "0x"...), v, 16)
}

// next starts an operand.
func (p *printer) next() {
	if p.started {
		p.text(",")
	}
	p.text(" ")
	p.started = true
}

func (p *printer) half(in *Inst, long bool) {
	p.Inst, p.form, p.started = *in, VOPD, false
	p.setOp(in.Op)
	name, sources := p.Op.NameOn(p.Gen), int(p.info.NumSrc)
	if p.Op == V_BITOP3_B32 {
		name, sources = bitop2Name, 2
	}
	p.text("v_dual_", name[len("v_"):])
	p.plainOperand(p.dst(0))
	for i := range sources {
		if s := p.src(i); s.Type != Mask || long {
			p.source(s)
		}
	}
	if p.Offset != 0 {
		p.hex(" bitop3:", int64(p.Offset))
	}
}

func (p *printer) suffix() string {
	short := p.form >= VOP1 && p.form <= VOPC
	switch {
	case p.SDWA.On:
		return "_sdwa"
	case p.DPP.Kind != NoDPP && short:
		return "_dpp"
	case p.DPP.Kind != NoDPP:
		return "_e64_dpp"
	case short && !p.is(ShortOnly) && p.info.NumSrc > 0:
		return "_e32"
	case p.form == VOP3 && p.Op.FormatOn(p.Gen) != VOP3:
		return "_e64"
	}
	return ""
}

// namesDst reports whether the text has Dst[0]: in a buffer or image atomic, the data stands for it.
func (c *codec) namesDst() bool { return c.info.Format < MUBUF || c.is(Load) }

// immediateFirst reports whether the immediate comes before the register.
func (c *codec) immediateFirst() bool { return c.Op == S_SETREG_B32 || c.Op == S_SETREG_IMM32_B32 }

func (p *printer) operands() {
	if p.immediateFirst() {
		p.immediate()
	}
	for i := range int(p.info.NumDst) {
		if s := p.dst(i); s.Kind != Absent && p.namesDst() {
			p.plainOperand(s)
		}
	}
	for i := range int(p.info.NumSrc) {
		switch s := p.src(p.textOrder(i)); {
		case p.form == SMEM && i == 1 && (s.Kind == Absent || p.is(Prefetch)):
			p.next()
			if p.hex("", int64(p.Offset)); p.is(Prefetch) {
				length := cmp.Or(*s.Operand, R(Null, 1))
				p.plainOperand(slot{Operand: &length, OperandInfo: s.OperandInfo})
			}
		case s.Kind == Absent && (p.form == FLAT || p.form == TENSOR):
		case p.form == MIMG && s.Type == Addr && (p.Image.NumMore > 0 || p.Gen >= GFX12 && s.N > 1):
			p.addressList()
		case p.form == MUBUF && p.Gen >= GFX12 && s.Kind == Constant && s.Bits == 0:
			p.next()
			p.text("null")
		default:
			p.source(s)
		}
	}
	if p.is(SignedImm|UnsignedImm) && !p.immediateFirst() && p.form != VOP3 {
		p.immediate()
	}
}

func (p *printer) plainOperand(s slot) {
	p.next()
	p.value(s)
}

// source writes a source inside its modifiers.
func (p *printer) source(s slot) {
	p.next()
	neg := p.Neg&s.bit != 0 && (p.form != VOP3P || p.info.Src[0].Type == Mix)
	abs := p.Abs&s.bit != 0
	var open, shut string
	switch {
	case p.SDWA.Sext&s.bit != 0:
		open, shut = "sext(", ")"
	case neg && abs:
		open, shut = "-|", "|"
	case abs:
		open, shut = "|", "|"
	case neg && s.Kind == Constant:
		open, shut = "neg(", ")"
	case neg:
		open = "-"
	}
	p.text(open)
	p.value(s)
	p.text(shut)
}

// namesHalves reports whether 16-bit operands are written v0.l and v0.h.
func (c *codec) namesHalves() bool { return c.Gen.family() == gfx11 && c.is(HasOpSel) }

func (p *printer) value(s slot) {
	switch s.Kind {
	case Absent:
		p.text("off")
	case Constant:
		p.constant(s)
	default:
		p.registers(s.Reg, int(s.N))
		if s.isVGPR() && s.Type.is16() && p.namesHalves() {
			p.text([...]string{".l", ".h"}[bit(p.OpSel&s.bit != 0)])
		}
	}
}

// specialRegisters names the registers without a number. A length of 0 matches any.
var specialRegisters = [...]struct {
	name string
	reg  Reg
	n    int
}{
	{"vcc", VCC, 2}, {"vcc_lo", VCC, 1}, {"vcc_hi", VCCHi, 1},
	{"exec", Exec, 2}, {"exec_lo", Exec, 1}, {"exec_hi", ExecHi, 1},
	{"flat_scratch", FlatScratch, 2}, {"flat_scratch_lo", FlatScratch, 1}, {"flat_scratch_hi", FlatScratch + 1, 1},
	{"m0", M0, 1}, {"null", Null, 0}, {"src_scc", SCC, 0}, {"src_vccz", VCCZ, 0}, {"src_execz", ExecZ, 0},
	{"src_flat_scratch_base_lo", ScratchBase, 0}, {"src_flat_scratch_base_hi", ScratchBaseHi, 1},
	{"src_shared_base", SharedBase, 0}, {"src_shared_limit", SharedLimit, 0},
	{"src_private_base", PrivateBase, 0}, {"src_private_limit", PrivateLimit, 0},
}

// registerFiles names the numbered registers, last file first.
var registerFiles = [...]struct {
	prefix     string
	first, end Reg
}{{"a", A0, NumRegs}, {"v", V0, A0}, {"ttmp", TTMP0, Null}, {"s", S0, VCC}}

// Text returns the name of a run of registers, such as v[2:3] or vcc_lo.
func (r Reg) Text(g Gen, n int) string {
	p := printer{codec: codec{Arch: Arch{Gen: g}}}
	p.registers(r, n)
	return string(p.out)
}

func (p *printer) registers(r Reg, n int) {
	if r.IsScalar() && (r >= VCC || r >= FlatScratch && p.Gen.isGFX9()) {
		for _, s := range &specialRegisters {
			if s.reg == r && (s.n == n || s.n == 0) {
				p.text(s.name)
				return
			}
		}
	}
	for _, file := range &registerFiles {
		if r < file.first {
			continue
		}
		i := int64(r - file.first)
		if i < BankSize || p.info == nil {
			p.run(file.prefix, i, n)
			return
		}
		p.run(file.prefix, i%BankSize, n) // as LLVM writes it: what the field holds, and then what that means
		p.text(" /*")
		p.run(file.prefix, i, n)
		p.text("*/")
		return
	}
}

func (p *printer) run(prefix string, first int64, n int) {
	if n == 1 {
		p.decimal(prefix, first)
		return
	}
	p.text(prefix)
	p.decimal("[", first)
	p.decimal(":", first+int64(n)-1)
	p.text("]")
}

var inlineFloatNames = [9]string{"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"}

func (p *printer) constant(s slot) {
	t := p.constantType(s)
	code, inline := inlineCode(s.Bits, t)
	word, fits := literalWord(s.Bits, t)
	switch {
	case p.symbol != "" && p.Literal&s.bit != 0:
		p.text(p.symbol)
	case !p.needsLiteral(s) && code < codeHalf:
		p.decimal("", signed(s.Bits, t))
	case !p.needsLiteral(s):
		p.text(inlineFloatNames[code-codeHalf])
		if code == codeHalf+8 && constantBits(t) == 64 {
			p.text("309189532")
		}
	case p.isWideLiteral(s) && (inline || s.Bits>>32 == 0 || p.WideLiteral):
		p.out = append(strconv.AppendUint(append(p.out, "lit64(0x"...), s.Bits, 16), ')')
	case !fits || p.isWideLiteral(s):
		p.out = strconv.AppendUint(append(p.out, "0x"...), s.Bits, 16)
	case p.SignedLiteral && s.signsLiteral() && signed(s.Bits, t) < 0:
		p.when(inline && t == B16, "lit(")
		p.decimal("", signed(s.Bits, t))
		p.when(inline && t == B16, ")")
	case t == F64 && (p.Neg|p.Abs)&s.bit != 0: // llvm-mc modifies only what is written as a float
		p.when(inline, "lit(")
		p.out = strconv.AppendFloat(p.out, math.Float64frombits(s.Bits), 'e', 17, 64)
		p.when(inline, ")")
	case s.Class != MayLiteral && (inline || IsInline(uint64(word), t)):
		p.hex("lit(", int64(word))
		p.text(")")
	default:
		p.hex("", int64(word))
	}
}

// addressList writes the address of an image instruction register by register.
func (p *printer) addressList() {
	n := p.Op.ImageAddressRegs(p.Image)
	fields := min(n, len(p.imageLayout().addresses))
	p.next()
	p.text("[")
	for i := range fields - 1 {
		p.registers(p.ImageAddress(i), 1)
		p.text(", ")
	}
	p.registers(p.ImageAddress(fields-1), n-fields+1)
	p.text("]")
}

var (
	delayNames = [...]string{
		"NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
		"FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
	}
	skipNames = [...]string{"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
	// delayFields are the parts of S_DELAY_ALU's immediate.
	delayFields = [...]struct {
		name string
		field
		values []string
	}{{"instid0", field{0, 4}, delayNames[:]}, {"instskip", field{4, 3}, skipNames[:]}, {"instid1", field{7, 4}, delayNames[:]}}
)

func (p *printer) immediate() {
	p.next()
	start := len(p.out)
	switch {
	case p.is(Branch) && p.symbol != "":
		p.text(p.symbol)
	case p.Op == S_WAITCNT:
		p.waitcnt()
	case p.Op == S_WAITCNT_DEPCTR:
		p.depctr()
	case p.Op == S_DELAY_ALU:
		p.delay()
	case p.Op == S_GETREG_B32 || p.immediateFirst():
		id, offset, size := UnpackHWReg(p.Offset)
		p.decimal("hwreg(", int64(id))
		p.decimal(", ", int64(offset))
		p.decimal(", ", int64(size))
		p.text(")")
	}
	switch {
	case len(p.out) > start:
	case p.is(Branch) || p.Offset >= 0 && p.Offset <= 64:
		p.decimal("", int64(p.Offset))
	default:
		p.hex("", int64(uint16(p.Offset)))
	}
}

// counter writes name(n), after a space unless it is the first.
func (p *printer) counter(name string, n, limit uint8) {
	if n == limit {
		return
	}
	if p.out[len(p.out)-1] != ' ' {
		p.text(" ")
	}
	p.text(name)
	p.decimal("(", int64(n))
	p.text(")")
}

// waitcnt, depctr and delay write nothing for an immediate that their names cannot spell.

func (p *printer) waitcnt() {
	if w, limit := UnpackWaitcnt(p.Gen, p.Offset), MaxWaitcnt(p.Gen); w.Pack(p.Gen) == p.Offset {
		p.counter("vmcnt", w.VM, limit.VM)
		p.counter("expcnt", w.Exp, limit.Exp)
		p.counter("lgkmcnt", w.LGKM, limit.LGKM)
	}
}

func (p *printer) depctr() {
	if d := Depctr(p.Offset); d&^NoDepctr == 0 {
		for k := range NumDepCounters {
			p.counter(depCounters[k].name, d.Get(k), NoDepctr.Get(k))
		}
	}
}

func (p *printer) delay() {
	for _, f := range &delayFields {
		if int(f.extract(p.Offset)) >= len(f.values) || p.Offset>>11 != 0 {
			return
		}
	}
	separator := ""
	for _, f := range &delayFields {
		if v := f.extract(p.Offset); v != 0 {
			p.text(separator, f.name, "(", f.values[v], ")")
			separator = " | "
		}
	}
}
