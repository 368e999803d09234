#include "textflag.h"

#define SPLAT(value, x, y) MOVL $value, AX; VMOVD AX, x; VPBROADCASTD x, y

// EACH starts a loop over eight lanes at a time, which it loads into Y0. AGAIN ends it.
#define EACH \
	MOVQ planes+0(FP), DI; MOVQ reg+8(FP), SI; MOVQ n+16(FP), CX \
lanes: \
	VMOVDQU (SI), Y0
#define AGAIN ADDQ $32, SI; ADDQ $64, DI; SUBQ $8, CX; JG lanes; VZEROUPPER

// PUT converts the eight lanes of Y1 to doubles in a plane.
#define PUT(convert, plane) \
	VEXTRACTF128 $1, Y1, X2; convert X1, Y1; convert X2, Y2 \
	VMOVUPD Y1, (512*plane)(DI); VMOVUPD Y2, (512*plane+32)(DI)

// func widenSingles(planes *float64, reg *Lanes, n int)
TEXT ·widenSingles(SB), NOSPLIT, $0-24
	EACH
	VMOVDQA Y0, Y1
	PUT(VCVTPS2PD, 0)
	AGAIN
	RET

// func widenInts(planes *float64, reg *Lanes, n int)
TEXT ·widenInts(SB), NOSPLIT, $0-24
	EACH
	VMOVDQA Y0, Y1
	PUT(VCVTDQ2PD, 0)
	AGAIN
	RET

// func widenHalves(planes *float64, reg *Lanes, n int)
TEXT ·widenHalves(SB), NOSPLIT, $0-24
	SPLAT(0xffff, X8, Y8)
	EACH
	VPSRLD       $16, Y0, Y1
	VPAND        Y8, Y0, Y0
	VPACKUSDW    Y1, Y0, Y0
	VPERMQ       $0xd8, Y0, Y0
	VCVTPH2PS    X0, Y1
	PUT(VCVTPS2PD, 0)
	VEXTRACTI128 $1, Y0, X0
	VCVTPH2PS    X0, Y1
	PUT(VCVTPS2PD, 1)
	AGAIN
	RET

// func widenBFloats(planes *float64, reg *Lanes, n int)
TEXT ·widenBFloats(SB), NOSPLIT, $0-24
	SPLAT(0xffff0000, X8, Y8)
	EACH
	VPSLLD $16, Y0, Y1
	PUT(VCVTPS2PD, 0)
	VPAND  Y8, Y0, Y1
	PUT(VCVTPS2PD, 1)
	AGAIN
	RET

#define BYTE_PLANE(shift, plane) VPSLLD $(24-8*plane), Y0, Y1; shift $24, Y1, Y1; PUT(VCVTDQ2PD, plane)

// func widenSignedBytes(planes *float64, reg *Lanes, n int)
TEXT ·widenSignedBytes(SB), NOSPLIT, $0-24
	EACH
	BYTE_PLANE(VPSRAD, 0)
	BYTE_PLANE(VPSRAD, 1)
	BYTE_PLANE(VPSRAD, 2)
	BYTE_PLANE(VPSRAD, 3)
	AGAIN
	RET

// CANONICAL replaces the NaNs of Y0 with Y8, and stores it.
#define CANONICAL VCMPPS $3, Y0, Y0, Y1; VBLENDVPS Y1, Y8, Y0, Y0; VMOVDQU Y0, (SI)

// func narrowToSingles(planes *float64, reg *Lanes, n int)
TEXT ·narrowToSingles(SB), NOSPLIT, $0-24
	SPLAT(0xffc00000, X8, Y8)
	EACH
	VCVTPD2PSY  (DI), X0
	VCVTPD2PSY  32(DI), X1
	VINSERTF128 $1, X1, Y0, Y0
	CANONICAL
	AGAIN
	RET

// func canonicalizeNaNs(regs *Lanes, n int)
TEXT ·canonicalizeNaNs(SB), NOSPLIT, $0-16
	SPLAT(0xffc00000, X8, Y8)
	MOVQ regs+0(FP), SI
	MOVQ n+8(FP), CX

lanes:
	VMOVDQU (SI), Y0
	CANONICAL
	AGAIN
	RET
