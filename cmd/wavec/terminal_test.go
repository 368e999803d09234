//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"regexp"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

// openTerminal returns the two ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (screen, device *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("needs a pseudo-terminal: ", err)
	}
	t.Cleanup(func() { screen.Close() })
	var number uint32
	for _, request := range []uintptr{syscall.TIOCSPTLCK, syscall.TIOCGPTN} { // unlock it, and ask which it is
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, screen.Fd(), request, uintptr(unsafe.Pointer(&number))); errno != 0 {
			t.Fatal(errno)
		}
	}
	if device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		t.Skip("needs a pseudo-terminal: ", err)
	}
	return screen, device
}

func TestLongBufferIsShortenedOnATerminal(t *testing.T) {
	screen, device := openTerminal(t)
	cmd := shell(t, inKernel("%end = getelementptr i8, ptr %p, i32 99\nstore i8 7, ptr %end"), compileLine+" && wavec run out --kernel k --grid 1 --block 1 --arg 'i8[100]'")
	cmd.Stdout = device
	if err := errors.Join(cmd.Run(), device.Close()); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(screen).ReadString('\r')
	if !regexp.MustCompile(`^arg0:( 0){32} \.\.\. \(36 more\) \.\.\.( 0){31} 7\r$`).MatchString(line) {
		t.Errorf("the terminal got %q, then %v", line, err)
	}
}

// The run has no step limit to speak of, so it outlasts the delay on any machine.
func TestLongRunShowsProgressOnATerminal(t *testing.T) {
	screen, device := openTerminal(t)
	cmd := shell(t, inKernel(endlessLoop), compileLine+" && exec wavec run out --kernel k --grid 3 --block 1 --arg 'i8[1]' --max-steps 18446744073709551615")
	cmd.Stderr = device
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	device.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	reader := bufio.NewReader(screen)
	_, _ = reader.ReadString('\r')
	line, err := reader.ReadString('\r') // which the second update ends
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if !regexp.MustCompile(`^\x1b\[K0 of 3 workgroups done, \d+ million instructions\r$`).MatchString(line) {
		t.Errorf("the terminal got %q, then %v", line, err)
	}
}
