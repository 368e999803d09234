#include "textflag.h"

// Both functions go through the first n lanes from the top, eight at a time.
#define COLLECT(y) VMOVMSKPS y, DX; SHLQ $8, AX; ORQ DX, AX

// func offsets(out, low *Lanes, bias, last uint32, n int) uint64
TEXT ·offsets(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         low+8(FP), SI
	MOVL         bias+16(FP), AX
	MOVL         last+20(FP), DX
	MOVQ         n+24(FP), CX
	VMOVD        AX, X8
	VMOVD        DX, X9
	VPBROADCASTD X8, Y8
	VPBROADCASTD X9, Y9
	XORL         AX, AX

loop:
	VPADDD   -32(SI)(CX*4), Y8, Y0
	VMOVDQU  Y0, -32(DI)(CX*4)
	VPMINUD  Y9, Y0, Y1
	VPCMPEQD Y0, Y1, Y1
	COLLECT(Y1)
	SUBQ     $8, CX
	JG       loop
	VZEROUPPER
	MOVQ     AX, ret+32(FP)
	RET

// func wideOffsets(out, low, high *Lanes, bias uint64, last uint32, n int) uint64
TEXT ·wideOffsets(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         low+8(FP), SI
	MOVQ         high+16(FP), BX
	MOVQ         bias+24(FP), AX
	MOVL         last+32(FP), DX
	MOVQ         n+40(FP), CX
	VMOVQ        AX, X8
	VMOVD        DX, X9
	VPBROADCASTQ X8, Y8
	VPBROADCASTD X9, Y9
	VPXOR        Y10, Y10, Y10
	XORL         AX, AX

loop:
	VMOVDQU    -32(SI)(CX*4), Y0
	VMOVDQU    -32(BX)(CX*4), Y1
	VPUNPCKLDQ Y1, Y0, Y2
	VPUNPCKHDQ Y1, Y0, Y3
	VPADDQ     Y8, Y2, Y2
	VPADDQ     Y8, Y3, Y3
	VSHUFPS    $0x88, Y3, Y2, Y0
	VSHUFPS    $0xdd, Y3, Y2, Y1
	VMOVDQU    Y0, -32(DI)(CX*4)
	VPMINUD    Y9, Y0, Y2
	VPCMPEQD   Y0, Y2, Y2
	VPCMPEQD   Y10, Y1, Y1
	VPAND      Y2, Y1, Y1
	COLLECT(Y1)
	SUBQ       $8, CX
	JG         loop
	VZEROUPPER
	MOVQ       AX, ret+48(FP)
	RET

// The loads take the first n lanes, a multiple of eight, which are all active.

// func loadDwords(regs *Lanes, memory *byte, at *Lanes, n int)
TEXT ·loadDwords(SB), NOSPLIT, $0-32
	MOVQ regs+0(FP), DI
	MOVQ memory+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ n+24(FP), CX

loop:
	MOVL     (BX), AX
	MOVL     4(BX), DX
	MOVL     8(BX), R8
	MOVL     12(BX), R9
	MOVL     16(BX), R10
	MOVL     20(BX), R11
	MOVL     24(BX), R12
	MOVL     28(BX), R13
	VMOVD    (SI)(AX*1), X0
	VPINSRD  $1, (SI)(DX*1), X0, X0
	VPINSRD  $2, (SI)(R8*1), X0, X0
	VPINSRD  $3, (SI)(R9*1), X0, X0
	VMOVD    (SI)(R10*1), X1
	VPINSRD  $1, (SI)(R11*1), X1, X1
	VPINSRD  $2, (SI)(R12*1), X1, X1
	VPINSRD  $3, (SI)(R13*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VMOVDQU  Y0, (DI)
	ADDQ     $32, BX
	ADDQ     $32, DI
	SUBQ     $8, CX
	JG       loop
	VZEROUPPER
	RET

#define PAIRS(i, x) MOVL (4*i)(BX), AX; MOVL (4*i+4)(BX), DX; VMOVQ (SI)(AX*1), x; VPINSRQ $1, (SI)(DX*1), x, x

// func loadPairs(regs *Lanes, memory *byte, at *Lanes, n int)
TEXT ·loadPairs(SB), NOSPLIT, $0-32
	MOVQ regs+0(FP), DI
	MOVQ memory+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ n+24(FP), CX

loop:
	PAIRS(0, X0)
	PAIRS(2, X1)
	PAIRS(4, X2)
	PAIRS(6, X3)
	VINSERTI128 $1, X2, Y0, Y0
	VINSERTI128 $1, X3, Y1, Y1
	VSHUFPS     $0x88, Y1, Y0, Y2
	VSHUFPS     $0xdd, Y1, Y0, Y3
	VMOVDQU     Y2, (DI)
	VMOVDQU     Y3, 256(DI)
	ADDQ        $32, BX
	ADDQ        $32, DI
	SUBQ        $8, CX
	JG          loop
	VZEROUPPER
	RET

#define QUADS(i, x, y) MOVL (4*i)(BX), AX; MOVL (4*i+16)(BX), DX; VMOVDQU (SI)(AX*1), x; VINSERTI128 $1, (SI)(DX*1), y, y

// func loadQuads(regs *Lanes, memory *byte, at *Lanes, n int)
TEXT ·loadQuads(SB), NOSPLIT, $0-32
	MOVQ regs+0(FP), DI
	MOVQ memory+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ n+24(FP), CX

loop:
	QUADS(0, X0, Y0)
	QUADS(1, X1, Y1)
	QUADS(2, X2, Y2)
	QUADS(3, X3, Y3)
	VPUNPCKLDQ  Y1, Y0, Y4
	VPUNPCKHDQ  Y1, Y0, Y5
	VPUNPCKLDQ  Y3, Y2, Y6
	VPUNPCKHDQ  Y3, Y2, Y7
	VPUNPCKLQDQ Y6, Y4, Y0
	VPUNPCKHQDQ Y6, Y4, Y1
	VPUNPCKLQDQ Y7, Y5, Y2
	VPUNPCKHQDQ Y7, Y5, Y3
	VMOVDQU     Y0, (DI)
	VMOVDQU     Y1, 256(DI)
	VMOVDQU     Y2, 512(DI)
	VMOVDQU     Y3, 768(DI)
	ADDQ        $32, BX
	ADDQ        $32, DI
	SUBQ        $8, CX
	JG          loop
	VZEROUPPER
	RET

// EACH_LANE repeats its body with a lane in CX and that lane's offset in AX. There is at least one.
#define EACH_LANE(label, body) label: TZCNTQ R9, CX; MOVL (BX)(CX*4), AX; body; BLSRQ R9, R9; JNE label; RET

#define LOAD_DWORD MOVL (SI)(AX*1), DX; MOVL DX, (DI)(CX*4)
#define STORE_DWORD MOVL (DI)(CX*4), DX; MOVL DX, (SI)(AX*1)
#define STORE_PAIR VMOVD (DI)(CX*4), X0; VPINSRD $1, 256(DI)(CX*4), X0, X0; VMOVQ X0, (SI)(AX*1)
#define STORE_QUAD \
	VMOVD (DI)(CX*4), X0; VPINSRD $1, 256(DI)(CX*4), X0, X0; VPINSRD $2, 512(DI)(CX*4), X0, X0; VPINSRD $3, 768(DI)(CX*4), X0, X0 \
	VMOVDQU X0, (SI)(AX*1)

// func loadSome(reg *Lanes, memory *byte, at *Lanes, lanes uint64)
TEXT ·loadSome(SB), NOSPLIT, $0-32
	MOVQ reg+0(FP), DI
	MOVQ memory+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ lanes+24(FP), R9
	EACH_LANE(dwords, LOAD_DWORD)

// func store(regs *Lanes, memory *byte, at *Lanes, lanes uint64, size int)
TEXT ·store(SB), NOSPLIT, $0-40
	MOVQ regs+0(FP), DI
	MOVQ memory+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ lanes+24(FP), R9
	CMPQ size+32(FP), $8
	JEQ  pairs
	JA   quads
	EACH_LANE(dwords, STORE_DWORD)
	EACH_LANE(pairs, STORE_PAIR)
	EACH_LANE(quads, STORE_QUAD)
