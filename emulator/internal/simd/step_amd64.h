// A program is token-threaded code: each step ends with a jump to the next. Throughout,
//
//	SI   is the Step, and R14 the table of code
//	BX   masks a step's code: it clears the lowest bit if all lanes are active
//	DI   is the register file, and R10 the end of the first register's lanes that count
//	R8   is the scalar registers
//	R9   is the exec mask, which the file's first register has in its lanes' signs

#define STEP_SIZE 24
#define OPERAND(i) (4*i)(SI)
#define SCALAR(i) (16+i)(SI)

#define DISPATCH MOVWLZX 20(SI), AX; ANDL BX, AX; JMP (R14)(AX*8)
#define NEXT ADDQ $STEP_SIZE, SI; DISPATCH

#define CONSTANT(value, y) MOVL $value, AX; VMOVD AX, X0; VPBROADCASTD X0, y
#define BROADCAST(i, y) MOVBLZX SCALAR(i), AX; VPBROADCASTD (R8)(AX*4), y; VPBROADCASTD OPERAND(i), Y0; VPOR Y0, y, y

// Each kind of argument has a macro that starts a step, and one that fetches eight lanes.
#define NONE_START
#define VECTOR0_START MOVL OPERAND(1), R12
#define VECTOR1_START MOVL OPERAND(2), R13
#define VECTOR2_START MOVL OPERAND(3), DX
#define UNIFORM0_START BROADCAST(1, Y12)
#define UNIFORM1_START BROADCAST(2, Y13)
#define UNIFORM2_START BROADCAST(3, Y14)
#define NONE(at) NOP
#define VECTOR0(at) VMOVDQU at(CX)(R12*1), Y0
#define VECTOR1(at) VMOVDQU at(CX)(R13*1), Y1
#define VECTOR2(at) VMOVDQU at(CX)(DX*1), Y2
#define UNIFORM0(at) VMOVDQA Y12, Y0
#define UNIFORM1(at) VMOVDQA Y13, Y1
#define UNIFORM2(at) VMOVDQA Y14, Y2

#define WHOLE(at) VMOVDQU Y0, at(CX)(R11*1)
#define MASKED(at) VMOVDQU at(CX), Y1; VMOVDQU at(CX)(R11*1), Y2; VBLENDVPS Y1, Y0, Y2, Y0; WHOLE(at)

// STEP loops over 32 lanes at a time.
#define STEP(startA, startB, startC, a, b, c, body, store) \
	MOVL OPERAND(0), R11; startA; startB; startC; MOVQ DI, CX \
loop: \
	a(0); b(0); c(0); body; store(0) \
	a(32); b(32); c(32); body; store(32) \
	a(64); b(64); c(64); body; store(64) \
	a(96); b(96); c(96); body; store(96) \
	SUBQ $-128, CX; CMPQ CX, R10; JB loop \
	NEXT

// A scalar step has its arguments in AX and DX. If they have 64 bits, the last step has left their high words in R12 and R13.
#define EXEC (4*126)(R8)
#define SCC (4*129)(R8)
#define WORD_OF(i, r) MOVBLZX SCALAR(i), r; MOVL (R8)(r*4), r; ORL OPERAND(i), r
#define ARGUMENTS_L WORD_OF(1, AX); WORD_OF(2, DX)
#define ARGUMENTS_Q ARGUMENTS_L; ORQ R12, AX; ORQ R13, DX
#define RESULT(move, r) MOVBLZX SCALAR(0), CX; move r, (R8)(CX*4)
