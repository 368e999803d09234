package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/wavec-dev/wavec/emulator"
)

const (
	progressDelay    = time.Second // a shorter run shows nothing
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A progressLine keeps one line of a terminal up to date during a long run.
type progressLine struct {
	terminal io.Writer
	due      time.Time
	shown    bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// showProgress has a launch report to terminal, from the time given on.
func showProgress(launch *emulator.Launch, terminal io.Writer, from time.Time) *progressLine {
	line := &progressLine{terminal: terminal, due: from}
	launch.Progress = line.update
	launch.Stdout, launch.Stderr = erasing{line, launch.Stdout}, erasing{line, launch.Stderr}
	return line
}

func (l *progressLine) update(p emulator.Progress) {
	if now := time.Now(); !now.Before(l.due) {
		l.due, l.shown = now.Add(progressInterval), true
		_, _ = fmt.Fprintf(l.terminal, "%s%d of %d workgroups done, %d million instructions", eraseLine, p.Finished, p.Workgroups, p.Steps/1e6)
	}
}

func (l *progressLine) erase() {
	if l.shown {
		_, _ = io.WriteString(l.terminal, eraseLine)
		l.shown = false
	}
}

// erasing keeps what the kernel prints off the progress line.
type erasing struct {
	line *progressLine
	to   io.Writer
}

func (e erasing) Write(text []byte) (int, error) {
	e.line.erase()
	return e.to.Write(text)
}
