//go:build linux && amd64

package gpu

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// LogPath starts the name of the file to which HIP, given LogSettings, writes its log.
const LogPath = "/dev/wavec-hip-log"

// LogSettings make HIP log its allocations. A driver learns only their pages, and the
// log has the bytes that the program asked for. Without it, a buffer ends with its page.
var LogSettings = []string{"AMD_LOG_LEVEL=4", "AMD_LOG_MASK=131072", "AMD_LOG_LEVEL_FILE=" + LogPath}

var allocationLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Allocate hsa (?:device|host) memory (0x[0-9a-f]+), size (0x[0-9a-f]+)`)
})

var registrationLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Locking to pool \S+ size (0x[0-9a-f]+), HostPtr = \S+ DevPtr = (0x[0-9a-f]+)`)
})

// A hipLog is a file in memory that HIP writes, a line at a time.
type hipLog struct {
	sync.Mutex
	file *os.File
	read int64
}

// OpenLog returns the file that stands for LogPath.
func (p *Process) OpenLog() (_ *os.File, err error) {
	p.log.Lock()
	defer p.log.Unlock()
	if p.log.file == nil {
		p.log.file, err = memoryFile("wavec-hip-log")
	}
	return p.log.file, err
}

// ReadLog takes in the new lines of the log. It must precede each free, after which they could be taken for another allocation's.
func (p *Process) ReadLog() {
	l := &p.log
	l.Lock()
	defer l.Unlock()
	var info unix.Stat_t
	if l.file == nil || unix.Fstat(int(l.file.Fd()), &info) != nil || info.Size <= l.read {
		return
	}
	text := make([]byte, info.Size-l.read)
	n, _ := l.file.ReadAt(text, l.read)
	text = text[:bytes.LastIndexByte(text[:n], '\n')+1]
	for line := range bytes.Lines(text) {
		if match := allocationLine().FindSubmatch(line); match != nil {
			p.noteAsked(match[1], match[2], false)
		} else if match := registrationLine().FindSubmatch(line); match != nil {
			p.noteAsked(match[2], match[1], true)
		} else if bytes.HasPrefix(line, []byte(":0:")) { // a last word, which HIP would have put on standard error
			fmt.Fprintf(p.config.Warnings, "%s", line)
		}
	}
	l.read += int64(len(text))
	_ = discard(l.file, 0, uint64(l.read))
}

// noteAsked ends an allocation with a logged buffer. Only a registered one may start within a page.
func (p *Process) noteAsked(addressText, sizeText []byte, registered bool) {
	address, _ := strconv.ParseUint(string(addressText), 0, 64)
	size, _ := strconv.ParseUint(string(sizeText), 0, 64)
	if a := p.allocationAt(address); a != nil && registered == (a.Kind == Registered) && (registered || a.Address == address) {
		a.asked.Store(min(max(address-a.Address+size, a.asked.Load()), a.Size))
	}
}

func (l *hipLog) close() {
	l.Lock()
	defer l.Unlock()
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}
