#include "textflag.h"
#include "step_amd64.h"

// EXPAND gives each of eight lanes of Y0 all ones or zeros, by its bit of the word that is in all of Y1.
#define EXPAND(at) VPSLLVD toSigns<>+at(SB), Y1, Y0; VPSRAD $31, Y0, Y0; WHOLE(at)
#define EXPAND_WORD EXPAND(0); EXPAND(32); EXPAND(64); EXPAND(96)

// SIGNS gathers the active lanes' signs of the first argument in AX.
#define SIGNS \
	MOVL OPERAND(1), R12; XORL AX, AX; MOVQ R10, CX; VMOVDQU packedOrder<>(SB), Y2 \
signs: \
	VMOVDQU -128(CX)(R12*1), Y0; VPACKSSDW -96(CX)(R12*1), Y0, Y0 \
	VMOVDQU -64(CX)(R12*1), Y1; VPACKSSDW -32(CX)(R12*1), Y1, Y1 \
	VPACKSSWB Y1, Y0, Y0; VPERMD Y0, Y2, Y0; VPMOVMSKB Y0, DX; SHLQ $32, AX; ORQ DX, AX \
	ADDQ $-128, CX; CMPQ CX, DI; JA signs \
	ANDQ R9, AX

// func run(steps *Step, file *Lanes, scalars *Scalars, exec uint64) (declined int)
TEXT ·run(SB), NOSPLIT, $0-40
	MOVQ steps+0(FP), SI
	MOVQ file+8(FP), DI
	MOVQ scalars+16(FP), R8
	MOVQ exec+24(FP), R9
	LEAQ ·code(SB), R14
	LEAQ 128(DI), R10
	MOVL $-2, BX
	MOVL $0xffffffff, AX
	CMPQ R9, AX
	JEQ  start
	JB   partial
	LEAQ 256(DI), R10
	CMPQ R9, $-1
	JEQ  start

partial:
	MOVL         $-1, BX
	XORL         R11, R11
	MOVQ         DI, CX
	VPBROADCASTD exec+24(FP), Y1
	EXPAND_WORD
	CMPQ         R9, AX
	JB           start
	SUBQ         $-128, CX
	VMOVQ        R9, X1
	VPSRLQ       $32, X1, X1
	VPBROADCASTD X1, Y1
	EXPAND_WORD

start:
	MOVWLZX 20(SI), AX
	ANDL    BX, AX
	CALL    (R14)(AX*8)
	VZEROUPPER
	SUBQ    steps+0(FP), SI
	ORQ     AX, SI
	MOVQ    SI, declined+32(FP)
	RET

TEXT ·constantStep(SB), NOSPLIT|NOFRAME, $0-0
	VPBROADCASTQ OPERAND(1), Y0
	STEP(NONE_START, NONE_START, NONE_START, NONE, NONE, NONE, NOP, WHOLE)

TEXT ·loadMaskStep(SB), NOSPLIT|NOFRAME, $0-0
	MOVL    OPERAND(0), R11
	MOVBLZX SCALAR(1), DX
	MOVQ    DI, CX

loop:
	VPBROADCASTD (R8)(DX*4), Y1
	EXPAND_WORD
	INCL         DX
	SUBQ         $-128, CX
	CMPQ         CX, R10
	JB           loop
	NEXT

TEXT ·requireStep(SB), NOSPLIT|NOFRAME, $0-0
	SIGNS
	CMPQ AX, R9
	JNE  decline
	NEXT

decline:
	XORL AX, AX
	RET

TEXT ·storeMaskStep(SB), NOSPLIT|NOFRAME, $0-0
	SIGNS
	MOVBLZX SCALAR(0), DX
	MOVL    AX, (R8)(DX*4)
	NEXT

TEXT ·storeWideMaskStep(SB), NOSPLIT|NOFRAME, $0-0
	SIGNS
	MOVBLZX SCALAR(0), DX
	MOVQ    AX, (R8)(DX*4)
	NEXT

TEXT ·finishStep(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ $-1, AX
	RET

TEXT ·highWordsStep(SB), NOSPLIT|NOFRAME, $0-0
	WORD_OF(1, R12)
	WORD_OF(2, R13)
	SHLQ $32, R12
	SHLQ $32, R13
	NEXT

#define SHIFTS(i) DATA toSigns<>+(8*i)(SB)/8, $((30-2*i)<<32|(31-2*i))
SHIFTS(0); SHIFTS(1); SHIFTS(2); SHIFTS(3); SHIFTS(4); SHIFTS(5); SHIFTS(6); SHIFTS(7)
SHIFTS(8); SHIFTS(9); SHIFTS(10); SHIFTS(11); SHIFTS(12); SHIFTS(13); SHIFTS(14); SHIFTS(15)
GLOBL toSigns<>(SB), RODATA|NOPTR, $128

// packedOrder undoes the interleaving of two packs.
DATA packedOrder<>+0(SB)/8, $0x400000000
DATA packedOrder<>+8(SB)/8, $0x500000001
DATA packedOrder<>+16(SB)/8, $0x600000002
DATA packedOrder<>+24(SB)/8, $0x700000003
GLOBL packedOrder<>(SB), RODATA|NOPTR, $32

DATA ·dwordStarts+0(SB)/8, $0x0404040400000000
DATA ·dwordStarts+8(SB)/8, $0x0c0c0c0c08080808
DATA ·dwordStarts+16(SB)/8, $0x0404040400000000
DATA ·dwordStarts+24(SB)/8, $0x0c0c0c0c08080808
GLOBL ·dwordStarts(SB), RODATA|NOPTR, $32
