package isa

import (
	"math"
	"slices"
	"strings"
)

// A namedValue is a symbol that stands for a number on some generations.
type namedValue struct {
	name     string
	value    int
	from, to Gen
}

// hwRegisters are the hardware registers that compute code has use for.
var hwRegisters = [...]namedValue{
	{"HW_REG_MODE", 1, GFX908, GFX125}, {"HW_REG_STATUS", 2, GFX908, GFX125}, {"HW_REG_TRAPSTS", 3, GFX908, GFX115},
	{"HW_REG_HW_ID", 4, GFX908, GFX950}, {"HW_REG_GPR_ALLOC", 5, GFX908, GFX125}, {"HW_REG_LDS_ALLOC", 6, GFX908, GFX125},
	{"HW_REG_IB_STS", 7, GFX908, GFX125}, {"HW_REG_SH_MEM_BASES", 15, GFX908, GFX115}, {"HW_REG_XCC_ID", 20, GFX942, GFX950},
	{"HW_REG_FLAT_SCR_LO", 20, GFX103, GFX115}, {"HW_REG_FLAT_SCR_HI", 21, GFX103, GFX115},
	{"HW_REG_HW_ID1", 23, GFX103, GFX125}, {"HW_REG_HW_ID2", 24, GFX103, GFX125}, {"HW_REG_SHADER_CYCLES", 29, GFX103, GFX115},
	{"HW_REG_SHADER_CYCLES_LO", 29, GFX12, GFX125}, {"HW_REG_SHADER_CYCLES_HI", 30, GFX12, GFX125},
	{"HW_REG_IB_STS2", 28, GFX125, GFX125}, {"HW_REG_SCHED_MODE", 26, GFX12, GFX125},
}

// messages are those that take no further fields.
var messages = [...]namedValue{
	{"MSG_INTERRUPT", 1, GFX908, GFX125}, {"MSG_DEALLOC_VGPRS", 3, GFX11, GFX125}, {"MSG_GET_DOORBELL", 10, GFX908, GFX103},
	{"MSG_RTN_GET_DOORBELL", 128, GFX11, GFX125}, {"MSG_RTN_GET_REALTIME", 131, GFX11, GFX125},
	{"MSG_RTN_GET_CLUSTER_BARRIER_STATE", 136, GFX125, GFX125},
}

// symbol parses a name from the table or a number up to limit.
func (p *parser) symbol(table []namedValue, limit int64) int {
	if p.atNumber() {
		return int(p.integer(0, limit))
	}
	name := p.word()
	if p.Gen >= GFX12 {
		name = strings.Replace(name, "HW_REG_WAVE_", "HW_REG_", 1)
	}
	for _, v := range table {
		if v.name == name && v.from <= p.Gen && p.Gen <= v.to {
			return v.value
		}
	}
	p.errorf("unknown name %q: write its number", name)
	return 0
}

// immediate parses the 16-bit operand of SOPP and SOPK.
func (p *parser) immediate() {
	switch {
	case p.atNumber():
		if p.Offset = int32(uint16(p.integer(math.MinInt16, math.MaxUint16))); p.is(SignedImm) {
			p.Offset = int32(int16(p.Offset))
		}
	case p.done():
		p.expected("an operand")
	case p.is(Branch):
		p.label = p.word()
	case p.Op == S_WAITCNT || p.Op == S_WAITCNT_DEPCTR || p.Op == S_DELAY_ALU:
		p.counters()
	case p.accept("hwreg("):
		id, offset, size := p.symbol(hwRegisters[:], 63), 0, 32
		if p.accept(",") {
			offset = int(p.integer(0, 31))
			p.expect(",")
			size = int(p.integer(1, 32))
		}
		p.expect(")")
		p.Offset = HWReg(id, offset, size)
	case p.accept("sendmsg("):
		p.Offset = int32(p.symbol(messages[:], 255))
		for _, operation := range [...]field{{4, 3}, {8, 2}} {
			if p.accept(",") {
				p.Offset |= operation.insert(0, uint8(p.integer(0, int64(operation.max()))))
			}
		}
		p.expect(")")
	case p.accept("gpr_idx("):
		for !p.accept(")") && p.syntax == nil {
			p.Offset |= 1 << p.oneOf("", []string{"SRC0", "SRC1", "SRC2", "DST"})
			p.accept(",")
		}
	default:
		p.expected("a number")
	}
}

// counters parses a run of name(value).
func (p *parser) counters() {
	wait, depctr, delay := MaxWaitcnt(p.Gen), NoDepctr, int32(0)
	for !p.done() {
		name := p.word()
		p.expect("(")
		switch p.Op {
		case S_WAITCNT:
			p.waitCount(name, &wait)
			p.Offset = wait.Pack(p.Gen)
		case S_WAITCNT_DEPCTR:
			depctr = p.depCount(name, depctr)
			p.Offset = int32(depctr)
		default:
			delay |= p.delay(name)
			p.Offset = delay
		}
		p.expect(")")
		_ = p.accept("&") || p.accept("|") || p.accept(",")
	}
}

func (p *parser) waitCount(name string, w *Waitcnt) {
	i := slices.Index([]string{"vmcnt", "expcnt", "lgkmcnt"}, name)
	if i < 0 {
		p.errorf("unknown counter %q", name)
		return
	}
	count := [...]*uint8{&w.VM, &w.Exp, &w.LGKM}[i]
	*count = uint8(p.integer(0, int64(*count)))
}

func (p *parser) depCount(name string, d Depctr) Depctr {
	for k := range NumDepCounters {
		if depCounters[k].name == name {
			return d.With(k, uint8(p.integer(0, int64(NoDepctr.Get(k)))))
		}
	}
	p.errorf("unknown counter %q", name)
	return d
}

func (p *parser) delay(name string) int32 {
	for _, f := range &delayFields {
		if f.name == name {
			return f.insert(0, p.oneOf("", f.values))
		}
	}
	p.errorf("unknown field %q", name)
	return 0
}

// modifiers parses the rest of the line. Encode judges whether they suit the operation.
func (p *parser) modifiers() {
	hint := ""
	for !p.done() {
		switch name := p.word(); {
		case name == "":
			p.expected("a modifier")
		case !p.accept(":"):
			p.flagModifier(name)
		case name == "th":
			hint = p.word()
		case !p.memoryModifier(name) && !p.vectorModifier(name) && !p.wmmaModifier(name) && !p.dppModifier(name):
			p.errorf("unknown modifier %q", name)
		}
	}
	if prefix, names := p.hintNames(p.Cache & ScopeMask); hint != "" {
		p.rest = hint
		p.Cache |= Cache(p.oneOf(prefix, names[:]))
		p.needGen(p.Gen >= GFX12, "th")
	}
	if p.is(Atomic) && p.form.IsVMEM() {
		returns := p.Cache&1 != 0
		if p.Cache &^= 1; returns && !p.namesDst() {
			p.Dst[0] = p.Src[0]
		}
		if returns != (p.Dst[0].Kind != Absent) {
			p.errorf("%w", errReturn)
		}
	}
}

func (p *parser) needGen(ok bool, name string) {
	if !ok {
		p.errorf("%s has no modifier %s", p.Gen, name)
	}
}

func (p *parser) flagModifier(name string) {
	im := &p.Image
	flags := [...]*bool{&p.Clamp, &p.OffEn, &p.IdxEn, &im.Unorm, &im.A16, &im.D16, &im.TFE, &im.LWE, &im.DA, &p.ScaleOffset}
	cacheNames := p.cacheNames()
	if i := slices.Index([]string{"clamp", "offen", "idxen", "unorm", "a16", "d16", "tfe", "lwe", "da", "scale_offset"}, name); i >= 0 {
		*flags[i] = true
	} else if i := slices.Index(reuseNames[:], name); i >= 0 {
		p.Matrix.Reuse |= 1 << i
	} else if name == "nv" {
		p.Cache |= NonVolatile
	} else if i := slices.Index(cacheNames[:], name); i >= 0 {
		p.Cache |= 1 << i
		p.needGen(p.Gen < GFX12, name)
	} else if implied := name == "lds" && p.is(ToLDS) || name == "gds" && p.is(GWS); !implied && !p.dppControl(name, -1) {
		p.errorf("unknown modifier %q", name)
	}
}

func (p *parser) byte() uint8 { return uint8(p.integer(0, 255)) }

func (p *parser) memoryModifier(name string) bool {
	switch {
	case p.form != SMEM && p.form < DS:
		return false
	case name == "offset" && p.Op == DS_SWIZZLE_B32 && p.accept("swizzle("):
		p.Offset = p.swizzle()
		p.expect(")")
	case name == "offset" && !p.is(TwoAddr):
		p.Offset = int32(p.integer(math.MinInt32, math.MaxInt32))
		p.Long = p.form == SMEM && p.Gen.isGFX9() && p.Offset == 0
	case name == "offset0" && p.is(TwoAddr):
		p.Offset |= int32(p.byte())
	case name == "offset1" && p.is(TwoAddr):
		p.Offset |= int32(p.byte()) << 8
	case name == "format" && p.is(Typed):
		p.Format = p.bufferFormat()
	case name == "scope":
		p.Cache |= Cache(p.oneOf("", scopeNames[:])) << 3
		p.needGen(p.Gen >= GFX12, name)
	case name == "dmask":
		p.Image.DMask = p.byte()
	case name == "dim":
		var names []string
		for _, d := range &dims {
			names = append(names, d.name)
		}
		p.Image.Dim = Dim(p.oneOf("SQ_RSRC_IMG_", names))
	default:
		return false
	}
	return true
}

// swizzle parses the inside of DS_SWIZZLE_B32's swizzle(...).
func (p *parser) swizzle() int32 {
	arg := func(lo, hi int64) int32 {
		p.expect(",")
		return int32(p.integer(lo, hi))
	}
	groupSize := func(lo, hi int64) int32 {
		n := arg(lo, hi)
		if n&(n-1) != 0 {
			p.errorf("the group size %d is not a power of two", n)
		}
		return n
	}
	// A lane reads from lane&and | or ^ xor.
	masks := func(and, or, xor int32) int32 { return and | or<<5 | xor<<10 }
	switch mode := p.word(); mode {
	case "QUAD_PERM":
		return 0x8000 | arg(0, 3) | arg(0, 3)<<2 | arg(0, 3)<<4 | arg(0, 3)<<6
	case "SWAP":
		return masks(31, 0, groupSize(1, 16))
	case "REVERSE":
		return masks(31, 0, groupSize(2, 32)-1)
	case "BROADCAST":
		n := groupSize(2, 32)
		return masks(32-n, arg(0, int64(n-1)), 0)
	case "FFT":
		return 0xe000 | arg(0, 31)
	case "ROTATE":
		return 0xc000 | arg(0, 1)<<10 | arg(0, 31)<<5
	case "BITMASK_PERM":
		p.expect(",")
		p.expect(`"`)
		pattern, offset := p.word(), int32(0)
		if p.expect(`"`); len(pattern) != 5 || strings.Trim(pattern, "01pi") != "" {
			p.errorf("%q is not five of 0, 1, p and i", pattern)
		}
		for _, c := range pattern {
			offset = offset<<1 | masks(int32(bit(c == 'p' || c == 'i')), int32(bit(c == '1')), int32(bit(c == 'i')))
		}
		return offset
	default:
		p.errorf("unknown swizzle %q", mode)
		return 0
	}
}

func (p *parser) bitList() uint8 {
	v, _ := p.list(4, 1)
	return uint8(v)
}

func (p *parser) vectorModifier(name string) bool {
	switch name {
	case "mul", "div":
		i := slices.Index(omodNames[:], name+":"+p.word())
		p.OMod = uint8(max(i, 0))
		return i > 0
	case "op_sel":
		p.opSel(p.bitList())
	case "index_key":
		p.OpSel = p.byte()
		return p.isSparse()
	case "byte_sel":
		sel := Mods{OpSel: uint8(p.integer(0, 3))}
		p.OpSel |= (sel.ByteSel() | sel.OpSel<<2) & p.byteSelBits()
		return p.byteSelBits() != 0
	case "scale_sel":
		p.OpSel = p.byte()
		return p.hasScaleSel()
	case "op_sel_hi":
		p.OpSelHi = p.bitList()
	case "neg_lo":
		p.Neg = p.bitList()
	case "neg_hi":
		p.NegHi = p.bitList()
	case "cbsz":
		p.Matrix.CBSZ = p.byte()
	case "abid":
		p.Matrix.ABID = p.byte()
	case "blgp":
		p.Matrix.BLGP = p.byte()
	case "neg":
		p.Matrix.BLGP = p.bitList()
	case "bitop3":
		p.Offset = int32(p.byte())
	case "dst_sel":
		p.useSDWA().Dst = Sel(p.oneOf("", selNames[:]))
	case "dst_unused":
		p.useSDWA().Unused = p.oneOf("", unusedNames[:])
	case "src0_sel":
		p.useSDWA().Src[0] = Sel(p.oneOf("", selNames[:]))
	case "src1_sel":
		p.useSDWA().Src[1] = Sel(p.oneOf("", selNames[:]))
	default:
		return false
	}
	return true
}

// wmmaModifier takes the modifiers of a factor, such as matrix_a_fmt.
func (p *parser) wmmaModifier(name string) bool {
	for i, factor := range factorNames {
		switch name {
		case factor + "_fmt":
			*[...]*uint8{&p.Matrix.CBSZ, &p.Matrix.BLGP}[i] = p.oneOf("MATRIX_FMT_", smallFormatNames[:])
		case factor + "_scale":
			p.OpSel |= p.oneOf("MATRIX_SCALE_", []string{"ROW0", "ROW1"}) << i
		case factor + "_scale_fmt":
			p.Matrix.Scales[i] = ScaleFormat(p.oneOf("MATRIX_SCALE_FMT_", scaleFormatNames[:]))
		default:
			continue
		}
		return p.is(MatrixOp) && p.Gen >= GFX125
	}
	return false
}

// opSel takes an op_sel list, where in VOP3 the destination follows the last source.
func (p *parser) opSel(list uint8) {
	n := p.opSelSources()
	if p.form != VOP3P {
		list = list&(1<<n-1) | list>>n*OpSelDst
	}
	if p.Op == V_FMAC_F16 {
		list &^= 4
	}
	p.OpSel |= list
}

// useSDWA turns SDWA on, with the assembler's defaults.
func (p *parser) useSDWA() *SDWA {
	s := &p.SDWA
	if !s.On {
		s.On, s.Src[0] = true, Dword
		if p.form != VOP1 {
			s.Src[1] = Dword
		}
		if p.form != VOPC {
			s.Dst, s.Unused = Dword, 2*uint8(bit(!p.widensBytes()))
		}
	}
	return s
}

// useDPP turns DPP on, with the assembler's defaults.
func (p *parser) useDPP() *DPP {
	if p.DPP.Kind == NoDPP {
		p.DPP = DPP{Kind: DPP16, RowMask: 15, BankMask: 15, Ctrl: math.MaxUint32}
	}
	return &p.DPP
}

func (p *parser) dppModifier(name string) bool {
	if i := slices.Index([]string{"fi", "bound_ctrl"}, name); i >= 0 && p.permutesLanes() {
		p.OpSel |= uint8(p.integer(0, 1)|int64(i)) << i // as in DPP, any bound_ctrl turns it on
		return true
	}
	switch name {
	case "quad_perm":
		p.useDPP().Ctrl = p.laneList(4, 2)
	case "dpp8":
		p.DPP = DPP{Kind: DPP8, Ctrl: p.laneList(8, 3)}
	case "row_mask":
		p.useDPP().RowMask = p.byte()
	case "bank_mask":
		p.useDPP().BankMask = p.byte()
	case "bound_ctrl": // 0 and 1 both turn it on
		p.integer(0, 1)
		p.useDPP().BoundCtrl = true
	case "fi":
		p.useDPP().Fetch = p.integer(0, 1) != 0
	default:
		return p.atNumber() && p.dppControl(name, int(p.byte()))
	}
	return true
}

func (p *parser) laneList(lanes, width int) uint32 {
	v, n := p.list(lanes, width)
	if n != lanes {
		p.errorf("expected %d lanes", lanes)
	}
	return v
}

// dppControl takes the control name:n, where n is -1 if there is none.
func (p *parser) dppControl(name string, n int) bool {
	for _, d := range &dppControls {
		if d.name == name && n >= d.base && n-d.base <= int(d.last-d.first) && d.from <= p.Gen && p.Gen <= d.to {
			p.useDPP().Ctrl = d.first + uint32(n-d.base)
			return true
		}
	}
	return false
}
