// Package isa_test checks the instruction table and its codecs against LLVM.
package isa_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

// A verdict is what llvm-mc made of one line.
type verdict struct {
	text, complaint string
	code            []byte
}

var complaintLine = regexp.MustCompile(`(?m)^<stdin>:(\d+):\d+: (?:error|warning): (.*)`)

// llvmMC runs llvm-mc once on all the lines.
func llvmMC(t *testing.T, a isa.Arch, lines []string, flags ...string) []verdict {
	t.Helper()
	return llvmMCFor(t, a.Gen.String(), a.Wave64, lines, flags...)
}

func llvmMCFor(t *testing.T, processor string, wave64 bool, lines []string, flags ...string) []verdict {
	t.Helper()
	program, err := tools.Find(tools.MC)
	tools.Check(t, err)
	flags = append(flags, "-triple=amdgcn-amd-amdhsa", "-mcpu="+processor, "-show-encoding")
	if wave64 {
		flags = append(flags, "-mattr=+wavefrontsize64")
	} else {
		flags = append(flags, "-mattr=+wavefrontsize32")
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, flags...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(lines, "\n")+"\n"), &stderr
	stdout, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("llvm-mc: %v\n%.2000s", err, stderr.String())
	}
	verdicts := make([]verdict, len(lines))
	for _, m := range complaintLine.FindAllStringSubmatch(stderr.String(), -1) {
		line, _ := strconv.Atoi(m[1])
		verdicts[line-1].complaint = m[2]
	}
	next := 0
	for line := range strings.Lines(string(stdout)) {
		text, encoding, ok := strings.Cut(line, "; encoding: ")
		if !ok {
			continue
		}
		for next < len(lines) && verdicts[next].complaint != "" {
			next++
		}
		code, err := hex.DecodeString(strings.NewReplacer("0x", "", ",", "", "[", "", "]", "", "\n", "").Replace(encoding))
		if err != nil || next == len(lines) {
			t.Fatalf("llvm-mc printed the unexpected line %q", line)
		}
		verdicts[next].text, verdicts[next].code = strings.TrimSpace(text), code
		next++
	}
	return verdicts
}

// reporter reports the first failure of each operation, to keep the log readable.
type reporter struct {
	t      *testing.T
	failed [isa.NumOps]bool
}

func (r *reporter) errorf(op isa.Op, format string, args ...any) {
	r.t.Helper()
	if !r.failed[op] {
		r.t.Errorf(format, args...)
	}
	r.failed[op] = true
}

// TestEveryRow makes random legal instructions of every operation. llvm-mc must
// assemble our text to our bytes, and we must assemble its disassembly of them.
func TestEveryRow(t *testing.T) {
	perOp := 8
	if tools.Full() {
		perOp = 100
	}
	for _, a := range isatest.Archs() {
		t.Run(isatest.Name(a), func(t *testing.T) {
			t.Parallel()
			insts := instructions(a, perOp)
			var texts, dumps []string
			codes := make([][]byte, len(insts))
			for i := range insts {
				codes[i], _ = isa.Encode(a, nil, &insts[i])
				texts = append(texts, insts[i].Text(a))
				dumps = append(dumps, fmt.Sprintf("[% #x]", codes[i]))
			}
			assembled, disassembled := llvmMC(t, a, texts), llvmMC(t, a, dumps, "--disassemble")
			theirs := make([]string, len(insts))
			for i, v := range disassembled {
				theirs[i] = cmp.Or(v.text, "undecoded")
			}
			reassembled := llvmMC(t, a, theirs)
			r := reporter{t: t}
			for i, in := range insts {
				as, dis := assembled[i], disassembled[i]
				back, err := isa.Parse(a, dis.text)
				again, _ := isa.Encode(a, nil, &back)
				switch {
				case as.complaint != "":
					r.errorf(in.Op, "llvm-mc refuses (%s): %s", as.complaint, texts[i])
				case !bytes.Equal(as.code, codes[i]):
					r.errorf(in.Op, "bytes differ: %s is %x, llvm-mc gives %x", texts[i], codes[i], as.code)
				case dis.complaint != "":
					r.errorf(in.Op, "llvm-mc cannot decode (%s): %s", dis.complaint, texts[i])
				case in.Literal != 0 || !bytes.Equal(reassembled[i].code, codes[i]):
					// llvm-mc's own text loses something, such as that a constant was a literal.
				case err != nil:
					r.errorf(in.Op, "Parse refuses (%v): %s, llvm-mc's text for %s", err, dis.text, texts[i])
				case !bytes.Equal(again, codes[i]):
					r.errorf(in.Op, "Parse differs: %s gives %x, want %x", dis.text, again, codes[i])
				}
			}
			t.Logf("%d instructions", len(insts))
		})
	}
}

func instructions(a isa.Arch, perOp int) []isa.Inst {
	var insts []isa.Inst
	for _, op := range isatest.Ops(a) {
		n := perOp
		if op == isa.V_DUAL {
			n *= 50
		}
		insts = append(insts, isatest.Legal(a, op, n)...)
	}
	return insts
}
