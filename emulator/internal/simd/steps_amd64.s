#include "textflag.h"

// A program is direct-threaded code: each step ends with a jump to the next. Throughout,
//
//	SI   is the step: the address of its code, and then four 32-bit operands
//	DI   is the register file, and R10 the end of the first register's lanes
//	R8   is the scalar registers
//	R9   is the exec mask

#define NEXT ADDQ $24, SI; MOVQ (SI), AX; JMP AX

// EXPAND gives each of the eight lanes of Y0 its bit of AX as a sign, and moves AX on.
#define EXPAND VMOVD AX, X0; VPBROADCASTD X0, Y0; VPSLLVD toSigns<>(SB), Y0, Y0; SHRQ $8, AX

// SIGNS gathers the signs of the first argument's lanes in AX.
#define SIGNS \
	MOVL 12(SI), R12; XORL AX, AX; MOVQ R10, CX \
signs: \
	SUBQ $32, CX; VMOVDQU (CX)(R12*1), Y0; VMOVMSKPS Y0, DX; SHLQ $8, AX; ORQ DX, AX \
	CMPQ CX, DI; JA signs

// FILL sets the whole destination to Y0.
#define FILL \
	MOVL 8(SI), R11; MOVQ DI, CX \
fill: \
	VMOVDQU Y0, (CX)(R11*1); VMOVDQU Y0, 32(CX)(R11*1); VMOVDQU Y0, 64(CX)(R11*1); VMOVDQU Y0, 96(CX)(R11*1) \
	ADDQ $128, CX; CMPQ CX, R10; JB fill

// func run(steps *step, file *Lanes, scalars *uint32, exec uint64, lanes int) bool
TEXT ·run(SB), NOSPLIT, $0-41
	MOVQ steps+0(FP), SI
	MOVQ file+8(FP), DI
	MOVQ scalars+16(FP), R8
	MOVQ exec+24(FP), R9
	MOVQ lanes+32(FP), R10
	LEAQ (DI)(R10*4), R10
	MOVQ (SI), AX
	CALL AX
	VZEROUPPER
	MOVB AX, ret+40(FP)
	RET

TEXT constant<>(SB), NOSPLIT|NOFRAME, $0
	VPBROADCASTQ 12(SI), Y0
	FILL
	NEXT

TEXT scalar<>(SB), NOSPLIT|NOFRAME, $0
	MOVL         12(SI), AX
	VPBROADCASTD (R8)(AX*4), Y0
	FILL
	NEXT

TEXT loadMask<>(SB), NOSPLIT|NOFRAME, $0
	MOVL 8(SI), R11
	MOVL 12(SI), DX
	MOVL (R8)(DX*4), AX
	MOVL 4(R8)(DX*4), DX
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ DI, CX

loop:
	EXPAND
	VPSRAD  $31, Y0, Y0
	VMOVDQU Y0, (CX)(R11*1)
	ADDQ    $32, CX
	CMPQ    CX, R10
	JB      loop
	NEXT

TEXT require<>(SB), NOSPLIT|NOFRAME, $0
	SIGNS
	NOTQ  AX
	TESTQ R9, AX
	JNE   decline
	NEXT

decline:
	XORL AX, AX
	RET

TEXT store<>(SB), NOSPLIT|NOFRAME, $0
	MOVL 8(SI), R11
	MOVL 12(SI), R12
	MOVQ R9, AX
	MOVQ DI, CX

loop:
	EXPAND
	VMOVDQU   (CX)(R11*1), Y1
	VBLENDVPS Y0, (CX)(R12*1), Y1, Y1
	VMOVDQU   Y1, (CX)(R11*1)
	ADDQ      $32, CX
	CMPQ      CX, R10
	JB        loop
	NEXT

TEXT storeMask<>(SB), NOSPLIT|NOFRAME, $0
	SIGNS
	ANDQ R9, AX
	MOVL 8(SI), DX
	MOVL AX, (R8)(DX*4)
	LEAQ 128(DI), CX
	CMPQ CX, R10
	JEQ  done
	SHRQ $32, AX
	MOVL AX, 4(R8)(DX*4)

done:
	NEXT

TEXT finish<>(SB), NOSPLIT|NOFRAME, $0
	MOVL $1, AX
	RET

DATA ·controlCode+0(SB)/8, $constant<>(SB)
DATA ·controlCode+8(SB)/8, $scalar<>(SB)
DATA ·controlCode+16(SB)/8, $loadMask<>(SB)
DATA ·controlCode+24(SB)/8, $require<>(SB)
DATA ·controlCode+32(SB)/8, $store<>(SB)
DATA ·controlCode+40(SB)/8, $storeMask<>(SB)
DATA ·controlCode+48(SB)/8, $finish<>(SB)
GLOBL ·controlCode(SB), RODATA|NOPTR, $56

DATA toSigns<>+0(SB)/8, $0x1e0000001f
DATA toSigns<>+8(SB)/8, $0x1c0000001d
DATA toSigns<>+16(SB)/8, $0x1a0000001b
DATA toSigns<>+24(SB)/8, $0x1800000019
GLOBL toSigns<>(SB), RODATA|NOPTR, $32

DATA ·dwordStarts+0(SB)/8, $0x0404040400000000
DATA ·dwordStarts+8(SB)/8, $0x0c0c0c0c08080808
DATA ·dwordStarts+16(SB)/8, $0x0404040400000000
DATA ·dwordStarts+24(SB)/8, $0x0c0c0c0c08080808
GLOBL ·dwordStarts(SB), RODATA|NOPTR, $32
