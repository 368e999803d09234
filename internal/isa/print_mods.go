package isa

// Names in assembly text, shared by the printer and the parser.
var (
	omodNames   = [...]string{"", "mul:2", "mul:4", "div:2"}
	selNames    = [...]string{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "?"}
	unusedNames = [...]string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", "?"}
	scopeNames  = [...]string{"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"}

	factorNames      = [...]string{"matrix_a", "matrix_b"}
	reuseNames       = [...]string{"matrix_a_reuse", "matrix_b_reuse"}
	smallFormatNames = [...]string{"FP8", "BF8", "FP6", "BF6", "FP4", "?", "?", "?"}
	scaleFormatNames = [...]string{"E8", "E5M3", "E4M3", "?"}
)

// cacheNames returns the names of the bits of a Cache before GFX12.
func (c *codec) cacheNames() [4]string {
	if c.Gen.hasSC() && c.info.Format != SMEM {
		return [...]string{"sc0", "nt", "dlc", "sc1"}
	}
	return [...]string{"glc", "slc", "dlc", "scc"}
}

// hintNames returns the names of GFX12's temporal hints, which depend on the access and on its scope.
func (c *codec) hintNames(scope Cache) (prefix string, names [8]string) {
	switch {
	case c.is(Atomic):
		return "TH_ATOMIC_", [...]string{"RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""}
	case c.is(Store):
		prefix, names = "TH_STORE_", [...]string{"RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"}
	default:
		prefix, names = "TH_LOAD_", [...]string{"RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""}
	}
	if scope == ScopeSystem {
		names[THLastUse] = "BYPASS"
	}
	return prefix, names
}

// modifiers writes what follows the operands, in the order that llvm-mc demands.
func (p *printer) modifiers() {
	switch {
	case p.form.IsVALU():
		p.vectorModifiers()
	case p.is(Prefetch) && p.form == SMEM:
	case p.form == SMEM:
		if p.Src[1].Kind != Absent && (p.Offset != 0 || p.Long || !p.Gen.isGFX9()) {
			p.hex(" offset:", int64(p.Offset))
		}
		p.cacheBits()
	case p.is(TwoAddr):
		p.nonzero(" offset0:", p.Offset&0xff)
		p.nonzero(" offset1:", p.Offset>>8)
	case p.form == MIMG:
		p.imageModifiers()
	case p.form >= DS:
		if p.is(Typed) {
			p.decimal(" format:", int64(p.Format))
		}
		p.when(p.IdxEn, " idxen")
		p.when(p.OffEn, " offen")
		p.nonzero(" offset:", p.Offset)
		p.cacheBits()
		p.when(p.Op.endsInLDS(p.Gen), " lds")
		p.when(p.is(GWS), " gds")
	}
}

// endsInLDS reports whether a last word "lds" is all that tells op from a plain load.
func (op Op) endsInLDS(g Gen) bool { return op.Is(ToLDS) && columns[op][g].opcode >= extendedOpcode }

func (p *printer) when(set bool, text string) {
	if set {
		p.text(text)
	}
}

func (p *printer) nonzero(prefix string, v int32) {
	if v != 0 {
		p.decimal(prefix, int64(v))
	}
}

// list writes the first n fields of v, each of the given width, in brackets.
func (p *printer) list(prefix string, v uint32, n, width int) {
	p.text(prefix)
	separator := "["
	for i := range n {
		p.decimal(separator, int64(v>>(i*width)&(1<<width-1)))
		separator = ","
	}
	p.text("]")
}

func (p *printer) bitList(prefix string, v, usual uint8, n int) {
	if v != usual {
		p.list(prefix, uint32(v), n, 1)
	}
}

func (p *printer) cacheBits() {
	v := p.cachePolicy()
	p.when(p.ScaleOffset, " scale_offset")
	if p.Gen < GFX12 {
		for i, name := range p.cacheNames() {
			if v>>i&1 != 0 {
				p.text(" ", name)
			}
		}
		return
	}
	if v&THMask != 0 {
		prefix, names := p.hintNames(v & ScopeMask)
		p.text(" th:", prefix, names[v&THMask])
	}
	if v&ScopeMask != 0 {
		p.text(" scope:", scopeNames[v&ScopeMask>>3])
	}
	p.when(v&NonVolatile != 0, " nv")
}

func (p *printer) imageModifiers() {
	im := &p.Image
	p.hex(" dmask:", int64(im.DMask))
	if !p.Gen.isGFX9() {
		p.text(" dim:SQ_RSRC_IMG_", dims[im.Dim&7].name)
	}
	p.when(im.Unorm, " unorm")
	p.cacheBits()
	p.when(im.A16, " a16")
	p.when(im.TFE, " tfe")
	p.when(im.LWE, " lwe")
	p.when(im.DA, " da")
	p.when(im.D16, " d16")
}

// opSelSources returns how many entries of a VOP3 op_sel list come before the destination's.
func (c *codec) opSelSources() int {
	if c.Op == V_FMAC_F16 || c.info.parts&^c.byteSelBits()&4 != 0 {
		return 3
	}
	return int(c.info.NumSrc)
}

func (p *printer) vectorModifiers() {
	switch n := p.opSelSources(); {
	case p.is(MatrixOp) && p.Gen >= GFX125:
		p.wmmaModifiers()
	case p.form == VOP3P:
		p.packedModifiers()
	case p.form != VOP3 || p.Op == V_CNDMASK_B16:
	case p.hasScaleSel():
		p.nonzero(" scale_sel:", int32(p.OpSel))
	case p.is(WritesSrc) && p.permutesLanes():
		p.when(p.OpSel&2 != 0, " bound_ctrl:1")
		p.when(p.OpSel&1 != 0, " fi:1")
	case p.permutesLanes():
		p.bitList(" op_sel:", p.OpSel, 0, 2)
	default:
		if p.is(UnsignedImm) && p.Offset != 0 {
			p.hex(" bitop3:", int64(p.Offset))
		}
		bytes, halves := Mods{OpSel: p.OpSel & p.byteSelBits()}, p.OpSel&^p.byteSelBits()
		dst := halves >> 3
		p.bitList(" op_sel:", halves&7|dst<<n|dst*uint8(bit(p.Op == V_FMAC_F16))<<2, 0, n+1)
		p.nonzero(" byte_sel:", int32(bytes.ByteSel()|bytes.OpSel>>2))
	}
	p.when(p.Clamp, " clamp")
	if p.OMod != 0 {
		p.text(" ", omodNames[p.OMod&3])
	}
	switch {
	case p.SDWA.On:
		p.sdwaModifiers()
	case p.DPP.Kind == DPP16:
		p.dppControl()
		p.hex(" row_mask:", int64(p.DPP.RowMask))
		p.hex(" bank_mask:", int64(p.DPP.BankMask))
		p.when(p.DPP.BoundCtrl, " bound_ctrl:1")
	case p.DPP.Kind == DPP8:
		p.list(" dpp8:", p.DPP.Ctrl, 8, 3)
	}
	p.when(p.DPP.Fetch, " fi:1")
}

// usualOpSelHi returns the OpSelHi of a VOP3P instruction whose text names none.
func (c *codec) usualOpSelHi() uint8 {
	if c.info.Src[0].Type == Mix || c.is(MatrixOp) && (c.Gen.isGFX9() || c.Gen >= GFX125) {
		return 0
	}
	return 1<<c.info.NumSrc - 1
}

func (p *printer) packedModifiers() {
	n := min(int(p.info.NumSrc), 3)
	if p.isSparse() {
		p.nonzero(" index_key:", int32(p.OpSel))
	} else {
		p.bitList(" op_sel:", p.OpSel, 0, n)
	}
	if p.isScaled() {
		p.list(" op_sel_hi:", uint32(p.OpSelHi), n, 1)
	} else if p.selectsHigh() {
		p.bitList(" op_sel_hi:", p.OpSelHi&(1<<n-1), p.usualOpSelHi(), n)
	}
	if p.info.Src[0].Type != Mix {
		p.bitList(" neg_lo:", p.Neg, 0, n)
		p.bitList(" neg_hi:", p.NegHi, 0, n)
	}
	p.nonzero(" cbsz:", int32(p.Matrix.CBSZ))
	p.nonzero(" abid:", int32(p.Matrix.ABID))
	if p.Gen.hasSC() && p.constantType(p.src(2)) == F64 { // the same bits negate the sources
		p.bitList(" neg:", p.Matrix.BLGP, 0, n)
	} else {
		p.nonzero(" blgp:", int32(p.Matrix.BLGP))
	}
}

func (p *printer) wmmaModifiers() {
	// each writes a modifier for each factor whose value is not zero.
	each := func(suffix string, names []string, a, b uint8) {
		for i, v := range [...]uint8{a, b} {
			p.when(v != 0, " "+factorNames[i]+suffix+names[int(v)%len(names)])
		}
	}
	m := &p.Matrix
	each("_fmt:MATRIX_FMT_", smallFormatNames[:], m.CBSZ, m.BLGP)
	if p.isScaled() {
		each("_scale:MATRIX_SCALE_", []string{"ROW1"}, p.OpSel&1, p.OpSel&2)
	} else {
		p.nonzero(" index_key:", int32(p.OpSel))
	}
	each("_scale_fmt:MATRIX_SCALE_FMT_", scaleFormatNames[:], uint8(m.Scales[0]), uint8(m.Scales[1]))
	each("_reuse", []string{""}, m.Reuse&1, m.Reuse&2)
	p.bitList(" neg_lo:", p.Neg, 0, 3)
	p.bitList(" neg_hi:", p.NegHi, 0, 3)
}

func (p *printer) sdwaModifiers() {
	if p.form != VOPC && !p.widensBytes() {
		p.text(" dst_sel:", selNames[p.SDWA.Dst&7], " dst_unused:", unusedNames[p.SDWA.Unused&3])
	}
	p.text(" src0_sel:", selNames[p.SDWA.Src[0]&7])
	if p.form != VOP1 {
		p.text(" src1_sel:", selNames[p.SDWA.Src[1]&7])
	}
}

func (p *printer) dppControl() {
	switch d := dppControlOf(p.Gen, p.DPP.Ctrl); {
	case d == nil:
		p.hex(" dpp_ctrl:", int64(p.DPP.Ctrl))
	case d.first == 0:
		p.list(" quad_perm:", p.DPP.Ctrl, 4, 2)
	case d.base < 0:
		p.text(" ", d.name)
	default:
		p.text(" ", d.name)
		p.decimal(":", int64(p.DPP.Ctrl-d.first)+int64(d.base))
	}
}
