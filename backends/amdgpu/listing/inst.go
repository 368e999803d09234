package listing

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Inst is an instruction with its summary.
type Inst struct {
	Kind Kind
	// Ref is the symbol of a ToSymbol, or the Counters of a SoftWait.
	Ref uint32
	Pos ir.Pos

	numWrites, numRuns uint8
	runs               [10]Run
	isa.Inst
}

// Kind is a set of properties of an instruction.
type Kind uint64

// The units, of which an instruction has one, and then the other properties.
const (
	SALU    Kind = 1 << iota
	Control      // SOPP
	VALU
	SMEM
	LDS
	VMEM

	NonNopVALU // a VALU instruction other than V_NOP
	Trans
	Matrix
	AGPRRead
	AGPRWrite
	Dot
	DPP
	Dual
	Lane // reads or writes a single lane
	Permlane
	ReadsMask    // a VALU instruction with a lane mask among its sources
	PartialWrite // a VALU instruction that must move its result within the destination
	PacksBytes   // converts to floats of at most 8 bits, in a part of the destination
	VALUToScalar // a VALU instruction that writes a scalar register
	VALUToExec
	SALUToExec
	WritesVCC
	WritesM0
	ReadsM0
	ReadsVCCZ
	ReadsZeroFlag // a VALU instruction with VCCZ or EXECZ among its sources
	SetsMode      // changes a hardware register
	GetsMode
	SetsWaveState // its priority, or whether it is halted

	Generic // a flat access, which may reach LDS
	Stores  // a store or an atomic
	ToLDS   // a load straight into LDS, which also Stores
	WideStore
	FloatAtomic
	MayBeScratch

	Call
	Return
	Wait       // for memory
	DrainsVALU // issues only when every earlier VALU result is written

	// The rest are set by whoever makes the instruction.

	Verbatim // is neither changed nor moved, and nothing moves across it
	SoftWait // stands for a wait that is dropped if nothing is outstanding
	ToBlock  // its distance or literal leads to the first successor of its block
	ToSymbol // its literal leads to the symbol Ref
	// Clobberable marks a scalar load of bytes that may be written later.
	Clobberable
	// LoadScope marks loads into LDS, and other accesses that none of those overlaps.
	LoadScope
	// AtomicMove marks an atomic load or store, which may be the same instruction as a plain one.
	AtomicMove
	// Volatile marks an access that must not be repeated.
	Volatile
	// VolatileData and MayBeFlag are for the race checker: see package emit.
	VolatileData
	MayBeFlag

	Any = SALU | Control | VALU | SMEM | LDS | VMEM
)

// Counter counts a wave's unfinished memory operations of one sort. Before
// GFX12 several share one hardware counter.
type Counter uint8

// The counters.
const (
	LoadCount Counter = iota
	SampleCount
	LDSCount
	ScalarCount
	StoreCount
	NumCounters
)

// Counters is a set with the bit 1<<c for each Counter c.
type Counters uint8

// LoadsIntoLDS, in a SoftWait, asks for as low a LoadCount as finishes those.
const LoadsIntoLDS Counters = 1 << NumCounters

// Is reports whether in has any of the properties.
func (in *Inst) Is(k Kind) bool { return in.Kind&k != 0 }

// Writes returns the registers that in writes, SCC aside.
func (in *Inst) Writes() []Run { return in.runs[:in.numWrites] }

// Reads returns the registers that in reads, aside from SCC and from the
// execution mask that a vector instruction runs under.
func (in *Inst) Reads() []Run { return in.runs[in.numWrites:in.numRuns] }

// Touches returns Writes and Reads together.
func (in *Inst) Touches() []Run { return in.runs[:in.numRuns] }

// Describe brings the summary of in up to date, and returns in.
func (f *Func) Describe(in *Inst) *Inst {
	if f.opKinds[in.Op] == 0 {
		f.opKinds[in.Op] = kindOf(in.Op, f.Target.Gen)
	}
	in.Kind = in.Kind&^(Verbatim-1) | f.opKinds[in.Op]
	flags, mask := in.Op.FlagsOn(f.Target.Gen), f.Target.MaskRegs()
	in.numRuns = 0
	in.noteWrites(flags, mask)
	in.numWrites = in.numRuns
	in.noteReads(flags, mask)
	in.refineKind()
	for _, run := range in.Touches() {
		f.Named.Add(run)
	}
	f.Kinds |= in.Kind
	return in
}

func (in *Inst) note(o isa.Operand) {
	switch run := RunOf(o); {
	case run.End == 0:
	case int(in.numRuns) < len(in.runs):
		in.runs[in.numRuns] = run
		in.numRuns++
	default: // only a long list of image addresses gets here, and their hull will do
		last := &in.runs[len(in.runs)-1]
		*last = Run{min(last.First, run.First), max(last.End, run.End)}
	}
}

func (in *Inst) noteWrites(flags isa.Flags, mask int) {
	in.note(in.Dst[0])
	in.note(in.Dst[1])
	if flags&isa.WritesSrc != 0 {
		in.note(in.Src[0])
	}
	if flags&isa.WritesExec != 0 {
		in.note(isa.R(isa.Exec, mask))
	}
	if flags&isa.WritesM0 != 0 {
		in.note(isa.R(isa.M0, 1))
	}
}

func (in *Inst) noteReads(flags isa.Flags, mask int) {
	for i := range in.Src {
		in.note(in.Src[i])
	}
	const keepsRest = 2
	if flags&isa.Tied != 0 || in.SDWA.Unused == keepsRest || in.DPP.Kind != isa.NoDPP && in.Dst[0].Reg.IsVGPR() {
		in.note(in.Dst[0])
	}
	if flags&isa.ReadsVCC != 0 {
		in.note(isa.R(isa.VCC, mask))
	}
	if flags&isa.ReadsM0 != 0 {
		in.note(isa.R(isa.M0, 1))
	}
	if flags&isa.ReadsExec != 0 && in.Is(SALU|Control) {
		in.note(isa.R(isa.Exec, mask))
	}
	if in.Op == isa.V_DUAL {
		for half, op := range in.Dual {
			switch {
			case op.Is(isa.Tied):
				in.note(in.Dst[half])
			case in.Long:
				in.note(in.ThirdSource(half))
			case op == isa.V_CNDMASK_B32:
				in.note(isa.R(isa.VCC, 1))
			}
		}
	}
	for _, number := range in.Image.More[:in.Image.NumMore] {
		in.note(isa.R(isa.V0+isa.Reg(number), 1))
	}
}

// oddByte is the bit of OpSel with which a conversion writes byte 1 or 3.
const oddByte = 1 << 2

// refineKind adds the properties that depend on operands and modifiers.
func (in *Inst) refineKind() {
	for _, run := range in.Writes() {
		if run.First.IsScalar() {
			in.Kind |= scalarWriteKind(run.First, in.Is(VALU))
		}
	}
	switch {
	case in.Is(VALU):
		if in.DPP.Kind != isa.NoDPP {
			in.Kind |= DPP
		}
		if (Run{isa.VCCZ, isa.ExecZ + 1}).In(in.Reads()) {
			in.Kind |= ReadsZeroFlag
		}
		if in.SDWA.On && in.SDWA.Dst != isa.Dword && in.Dst[0].Reg.IsVGPR() || in.OpSel&isa.OpSelDst != 0 ||
			in.Is(PacksBytes) && in.OpSel&oddByte != 0 {
			in.Kind |= PartialWrite
		}
		if in.OpSelHi&1 != 0 && in.Op.Is(isa.HasOpSel) {
			in.Kind |= PartialWrite // as LLVM treats packed arithmetic
		}
	case in.Is(VMEM):
		if in.Is(Stores) && in.Op.Format() != isa.MIMG && in.StoredData().N > 2 {
			in.Kind |= WideStore
		}
	case in.Op == isa.S_WAITCNT_DEPCTR && isa.Depctr(in.Offset).Get(isa.VaVdst) == 0:
		in.Kind |= DrainsVALU
	}
}

func scalarWriteKind(r isa.Reg, byVALU bool) (k Kind) {
	switch {
	case r == isa.VCC || r == isa.VCCHi:
		k = WritesVCC
	case r == isa.M0:
		k = WritesM0
	case r >= isa.Exec && byVALU:
		k = VALUToExec
	case r >= isa.Exec:
		k = SALUToExec
	}
	if byVALU {
		k |= VALUToScalar
	}
	return k
}

// StoredData returns the operand that a VMEM store or atomic writes to memory.
func (in *Inst) StoredData() isa.Operand {
	if in.Op.Format().IsFlat() {
		return in.Src[1]
	}
	return in.Src[0]
}

var formatKinds = [...]Kind{
	isa.SOP1: SALU, isa.SOP2: SALU, isa.SOPK: SALU, isa.SOPC: SALU, isa.SOPP: Control, isa.SMEM: SMEM,
	isa.VOP1: VALU, isa.VOP2: VALU, isa.VOPC: VALU, isa.VOP3: VALU, isa.VOP3P: VALU, isa.VOPD: VALU | Dual,
	isa.DS:     LDS | DrainsVALU,
	isa.FLAT:   VMEM | DrainsVALU | MayBeScratch | Generic,
	isa.GLOBAL: VMEM | DrainsVALU, isa.SCRATCH: VMEM | DrainsVALU | MayBeScratch,
	isa.TENSOR: VMEM, isa.MUBUF: VMEM | DrainsVALU, isa.MIMG: VMEM | DrainsVALU,
}

var flagKinds = [...]struct {
	flags isa.Flags
	kind  Kind
}{
	{isa.Trans, Trans}, {isa.MatrixOp, Matrix}, {isa.Store | isa.Atomic, Stores}, {isa.ToLDS, ToLDS},
	{isa.Call, Call}, {isa.ReadsM0, ReadsM0},
}

var familyKinds = [...]struct {
	prefix string
	kind   Kind
}{
	{"v_dot", Dot}, {"v_permlane", Permlane}, {"v_fma_mixhi", PartialWrite}, {"v_fma_mixlo", PartialWrite},
	{"v_cvt_pk_fp8", PacksBytes}, {"v_cvt_pk_bf8", PacksBytes}, {"v_cvt_sr_fp8", PacksBytes}, {"v_cvt_sr_bf8", PacksBytes},
	{"v_cvt_scalef32_pk_fp8", PacksBytes | PartialWrite}, {"v_cvt_scalef32_pk_bf8", PacksBytes | PartialWrite},
	{"v_cvt_scalef32_sr_fp8", PacksBytes}, {"v_cvt_scalef32_sr_bf8", PacksBytes},
	{"v_cvt_scalef32_pk_fp4", PacksBytes | PartialWrite}, {"v_cvt_scalef32_sr_pk_fp4", PacksBytes | PartialWrite},
	{"v_accvgpr_read", AGPRRead}, {"v_accvgpr_write", AGPRWrite},
	{"v_readlane", Lane}, {"v_readfirstlane", Lane}, {"v_writelane", Lane}, {"v_div_fmas", ReadsMask},
	{"s_setreg", SetsMode}, {"s_denorm_mode", SetsMode}, {"s_round_mode", SetsMode}, {"s_set_gpr_idx", SetsMode},
	{"s_setprio", SetsWaveState}, {"s_sethalt", SetsWaveState},
	{"s_getreg", GetsMode}, {"s_setpc", Return}, {"s_cbranch_vcc", ReadsVCCZ},
}

func kindOf(op isa.Op, gen isa.Gen) Kind {
	info := op.Info()
	k := formatKinds[info.Format]
	for _, row := range flagKinds {
		if op.FlagsOn(gen)&row.flags != 0 {
			k |= row.kind
		}
	}
	for _, row := range familyKinds {
		if strings.HasPrefix(info.Name, row.prefix) {
			k |= row.kind
		}
	}
	if k&VALU != 0 && op != isa.V_NOP {
		k |= NonNopVALU
	}
	switch {
	case info.Src[2].Type == isa.Mask:
		k |= ReadsMask
	case strings.HasPrefix(info.Name, "s_wait") && op != isa.S_WAITCNT_DEPCTR:
		k |= Wait
	case k&VMEM != 0 && op.Is(isa.Atomic) && (strings.HasSuffix(info.Name, "_f32") || strings.HasSuffix(info.Name, "_f64")):
		k |= FloatAtomic
	}
	return k
}
