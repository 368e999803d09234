#include "textflag.h"

// A tile is four rows of D by two vectors. SI is four rows of A, DI the tile's columns
// of B, and BX counts the R8 starts in R9 off. R10 to R13 are the rows of D.
#define TILE(size, broadcast, fma, width, s0, s1, s2, s3, s4, s5, s6, s7, b0, b1, a) \
	MOVQ d+0(FP), AX; MOVQ rows+8(FP), DX \
	MOVL (DX), R10; MOVL 4(DX), R11; MOVL 8(DX), R12; MOVL 12(DX), R13 \
	LEAQ (AX)(R10*size), R10; LEAQ (AX)(R11*size), R11; LEAQ (AX)(R12*size), R12; LEAQ (AX)(R13*size), R13 \
	MOVQ factors+16(FP), SI; MOVQ b+24(FP), DI; MOVQ depth_base+32(FP), R9; MOVQ depth_len+40(FP), R8 \
	VMOVUPS (R10), s0; VMOVUPS width(R10), s1; VMOVUPS (R11), s2; VMOVUPS width(R11), s3 \
	VMOVUPS (R12), s4; VMOVUPS width(R12), s5; VMOVUPS (R13), s6; VMOVUPS width(R13), s7 \
	XORL BX, BX \
term: \
	MOVL (R9)(BX*4), AX \
	VMOVUPS (DI)(AX*size), b0; VMOVUPS width(DI)(AX*size), b1 \
	broadcast (SI)(AX*size), a; fma b0, a, s0; fma b1, a, s1 \
	broadcast size(SI)(AX*size), a; fma b0, a, s2; fma b1, a, s3 \
	broadcast (2*size)(SI)(AX*size), a; fma b0, a, s4; fma b1, a, s5 \
	broadcast (3*size)(SI)(AX*size), a; fma b0, a, s6; fma b1, a, s7 \
	INCQ BX; CMPQ BX, R8; JB term \
	VMOVUPS s0, (R10); VMOVUPS s1, width(R10); VMOVUPS s2, (R11); VMOVUPS s3, width(R11) \
	VMOVUPS s4, (R12); VMOVUPS s5, width(R12); VMOVUPS s6, (R13); VMOVUPS s7, width(R13) \
	VZEROUPPER

// func tileOf16Doubles(d *float64, rows *int32, factors, b *float64, depth []int32)
TEXT ·tileOf16Doubles(SB), NOSPLIT, $0-56
	TILE(8, VBROADCASTSD, VFMADD231PD, 64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10)
	RET

// func tileOf8Doubles(d *float64, rows *int32, factors, b *float64, depth []int32)
TEXT ·tileOf8Doubles(SB), NOSPLIT, $0-56
	TILE(8, VBROADCASTSD, VFMADD231PD, 32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10)
	RET

// func tileOf16Singles(d *uint32, rows *int32, factors, b *uint32, depth []int32)
TEXT ·tileOf16Singles(SB), NOSPLIT, $0-56
	TILE(4, VBROADCASTSS, VFMADD231PS, 32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10)
	RET
