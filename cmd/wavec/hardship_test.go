//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	oneGiB = "ulimit -d 1048576"
	// restOfOneGiB is what Go's runtime leaves of a cap on address space (ulimit -v).
	restOfOneGiB = "ulimit -d 262144"

	compileLine = "wavec compile --target gfx1100 in.ll -o out"
	bundleLine  = "wavec compile --target gfx1100,gfx942,gfx90a,gfx1200 in.ll -o out"
	endlessLoop = "br label %l\nl:\nstore volatile i8 0, ptr %p\nbr label %l\nend:"
)

func inKernel(body string) string {
	return "define amdgpu_kernel void @k(ptr %p) {\n" + body + "\nret void\n}"
}

// shell runs a line in a new folder that holds in.ll, and an earlier output.
func shell(t *testing.T, src, line string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = t.TempDir()
	for name, content := range map[string]string{"in.ll": src, "out": "old"} {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return cmd
}

func wantRefusal(t *testing.T, cmd *exec.Cmd, status int, message string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != status || !bytes.Contains(output, []byte(message)) {
		t.Errorf("got %v: %.400s\nwant status %d and %q", err, output, status, message)
	}
}

func filesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func outputIn(t *testing.T, dir string) []byte {
	out, err := os.ReadFile(filepath.Join(dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestLimitsRefuseWithinOneGiB(t *testing.T) {
	const deep = 1_000_000
	nest := func(open, leaf, end string) string {
		return strings.Repeat(open, deep) + leaf + strings.Repeat(end, deep)
	}
	doubling := "%t0 = type { i8 }\n"
	for i := range 100 {
		doubling += fmt.Sprintf("%%t%d = type { %%t%d, %%t%[2]d }\n", i+1, i)
	}
	many := ""
	for i := range 12 {
		many += fmt.Sprintf("@g%d = addrspace(1) global {i8, [130000000 x i8]} {i8 1, [130000000 x i8] poison}\n", i)
	}
	const run = compileLine + " && wavec run out --kernel k --grid 1 --block 1024 "
	const test, buffer, expected = " && wavec test out --kernel k --grid 1 --block 1", " --arg 'i64[33554432]'", " --expect '0=i64[33554432]'"
	for name, c := range map[string]struct {
		src, line string
		status    int
		message   string
	}{
		"file":             {"", "truncate -s 8G in.ll && " + compileLine, 1, "limit of 256 MiB"},
		"files":            {"", "truncate -s 200M in.ll && " + compileLine + " --lib in.ll", 1, "the inputs are larger than the limit of 256 MiB"},
		"embedded file":    {"", "truncate -s 256M out && wavec embed out --symbol a --header h --source cc", 1, "limit of 128 MiB"},
		"buffers":          {inKernel(""), "truncate -s 1M a.npy && " + run + buffer + buffer + " --arg @a.npy", 2, "limit of 512 MiB"},
		"expected values":  {inKernel(""), compileLine + test + buffer + expected + expected, 2, "limit of 512 MiB"},
		"copied buffers":   {inKernel(""), bundleLine + test + buffer + expected, 2, "test one at a time"},
		"endless input":    {"", "wavec compile --target gfx1100 - -o out < /dev/zero", 1, "limit of 64 MiB for a stream"},
		"code object":      {"", "truncate -s 8G out && wavec inspect out", 1, "limit of 256 MiB"},
		"array file":       {inKernel(""), "truncate -s 8G a.npy && " + run + "--arg @a.npy", 1, "limit of 256 MiB"},
		"nested type":      {"@g = global " + nest("[1 x ", "i8", "]") + " poison", compileLine, 1, "256"},
		"nested constant":  {"@g = global ptr " + nest("getelementptr (i8, ptr ", "@g", ", i64 1)"), compileLine, 1, "256"},
		"doubling type":    {doubling + "@g = global %t100 zeroinitializer", compileLine, 1, "16777216 parts"},
		"vector":           {inKernel("load <1000000000 x i32>, ptr %p"), compileLine, 1, "16383"},
		"integer":          {inKernel("load volatile i8000000, ptr %p"), compileLine, 1, "16383"},
		"aggregate":        {inKernel("load volatile [1000000000 x i8], ptr %p"), compileLine, 1, "65536"},
		"zeroed variable":  {"@g = addrspace(1) global [1000000000000 x i8] zeroinitializer", compileLine, 1, "limit of 1024 MiB"},
		"filled variable":  {"@g = addrspace(1) global {i8, [1000000000 x i8]} {i8 1, [1000000000 x i8] poison}", compileLine, 1, "limit of 128 MiB"},
		"frame":            {inKernel("%a = alloca [1000000000 x i8], addrspace(5)\nstore volatile ptr addrspace(5) %a, ptr %p"), compileLine, 1, "private memory"},
		"buffer":           {inKernel(""), run + "--arg 'i64[33554433]'", 2, "0 to 33554432"},
		"steps":            {inKernel(endlessLoop), run + "--arg 'i8[1]' --max-steps 20000", 1, "the kernel may never end"},
		"resident waves":   {inKernel("%a = alloca [200000 x i8], addrspace(5)\nbr label %l\nl:\nstore volatile i8 0, ptr addrspace(5) %a\nbr label %l\nend:"), compileLine + " && wavec run out --kernel k --grid 1000 --block 256 --arg 'i8[1]' --max-steps 2000000", 1, "the kernel may never end"},
		"filled variables": {many, compileLine, 1, "limit of 128 MiB"},
		"segments":         {"@a = addrspace(1) global [268435456 x i8] zeroinitializer\n" + inKernel(""), run + "--arg 'i8[1]'", 1, "memory limit"},
		"scratch":          {inKernel("%a = alloca [600000 x i8], addrspace(5)\nstore volatile ptr addrspace(5) %a, ptr %p"), strings.Replace(run, "gfx1100", "gfx1200", 1) + "--arg 'i8[8]'", 1, "memory limit"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, shell(t, c.src, restOfOneGiB+" && "+c.line), c.status, c.message) })
	}
}

// TestTheLargestInputsFitInOneGiB wants each to get as far as a fault of its own.
func TestTheLargestInputsFitInOneGiB(t *testing.T) {
	const (
		test     = compileLine + " && wavec test out --kernel k --grid 1 --block 1 "
		variable = "@a = addrspace(1) global [268000000 x i8] zeroinitializer\n"
	)
	for name, c := range map[string]struct{ src, line, message string }{
		"file":     {"", "truncate -s 256M in.ll && " + compileLine, "in.ll:1:1: error: unexpected character"},
		"stream":   {"", "head -c 64M /dev/zero | wavec compile --target gfx1100 - -o out", "<stdin>:1:1: error: unexpected character"},
		"emulator": {variable + inKernel("store i8 1, ptr %p"), test + "--arg 'i64[33554432]' --expect '0=i64[33554432]'", "differs in 1 of 33554432"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, shell(t, c.src, oneGiB+" && "+c.line), 1, c.message) })
	}
}

// Each target's code is accepted, and the total shows only as they are compiled.
func TestLargeBundleIsRefusedWithinOneGiB(t *testing.T) {
	const table = "@g = addrspace(1) global {i8, [130000000 x i8]} {i8 1, [130000000 x i8] poison}"
	wantRefusal(t, shell(t, table, oneGiB+" && "+bundleLine), 1, "the bundle would be larger than the limit of 256 MiB")
}

const largeOutput = "@g = addrspace(1) global {i8, [50000000 x i8]} {i8 1, [50000000 x i8] poison}"

func TestFullDiskLeavesTheOldOutput(t *testing.T) {
	cmd := shell(t, largeOutput, "ulimit -f 100 && "+compileLine)
	wantRefusal(t, cmd, 1, "cannot write out: ")
	if names := filesIn(t, cmd.Dir); string(outputIn(t, cmd.Dir)) != "old" || !slices.Equal(names, []string{"in.ll", "out"}) {
		t.Errorf("the output changed, or the folder holds too much: %v", names)
	}
	wantRefusal(t, shell(t, largeOutput, "wavec compile --target gfx1100 in.ll -o - > /dev/full"), 1, "no space left")
}

// TestKillLeavesNoPartialOutput kills wavec once it has written a part of the file.
func TestKillLeavesNoPartialOutput(t *testing.T) {
	whole := shell(t, largeOutput, compileLine)
	if err := whole.Run(); err != nil {
		t.Fatal(err)
	}
	cmd := shell(t, largeOutput, "exec "+compileLine)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !isWriting(cmd) && time.Now().Before(deadline); {
		if info, err := os.Stat(filepath.Join(cmd.Dir, "out")); err == nil && info.Size() > int64(len("old")) {
			break
		}
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if left := outputIn(t, cmd.Dir); string(left) != "old" && !bytes.Equal(left, outputIn(t, whole.Dir)) {
		t.Errorf("a part of the output is left, %d bytes", len(left))
	}
}

// isWriting reports whether the process has a new file open in its folder.
func isWriting(cmd *exec.Cmd) bool {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", cmd.Process.Pid))
	return slices.ContainsFunc(open, func(fd string) bool {
		path, _ := os.Readlink(fd)
		return filepath.Dir(path) == cmd.Dir && filepath.Base(path) != "in.ll"
	})
}
