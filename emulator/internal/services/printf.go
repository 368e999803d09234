package services

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/cprintf"
)

// The printf buffer holds the bytes of records that are in use, its own size,
// and then the records. A call that finds no room prints nothing.
const (
	printfBufferSize = 4 << 20
	printfHeaderSize = 8
)

var errPrintfRecord = errors.New("the printf buffer holds a malformed record")

// A PrintfBuffer collects what a dispatch prints without host calls.
type PrintfBuffer struct {
	Console
	*memory.Region
}

// NewPrintfBuffer maps an empty buffer.
func NewPrintfBuffer(slots *memory.Slots, slot int, console Console) *PrintfBuffer {
	data := make([]byte, printfBufferSize)
	le.PutUint32(data[4:], printfBufferSize)
	return &PrintfBuffer{console, slots.Map(slot, &memory.Region{Name: "the printf buffer", Data: data, Unordered: true})}
}

// printfFormats holds the metadata's entries: OpenCL's by id, and HIP's by hash.
type printfFormats struct {
	byID   map[uint32]cprintf.Entry
	byHash map[uint64]string
}

func readPrintfFormats(entries []string) printfFormats {
	formats := printfFormats{map[uint32]cprintf.Entry{}, map[uint64]string{}}
	for _, text := range entries {
		if entry, ok := cprintf.ParseEntry(text); ok && entry.ID != 0 {
			formats.byID[entry.ID] = entry
		} else if digits, format, ok := strings.Cut(entry.Format, ","); ok {
			hash, _ := strconv.ParseUint(digits, 16, 64)
			formats.byHash[hash] = format
		}
	}
	return formats
}

// Drain prints the records, as a runtime does once a kernel has ended. entries are the metadata's.
func (b *PrintfBuffer) Drain(entries []string) (err error) {
	formats := readPrintfFormats(entries)
	printOne := choose(len(formats.byHash) > 0, b.printHIPRecord, b.printOpenCLRecord)
	records := b.Data[printfHeaderSize:]
	records = records[:min(uint64(le.Uint32(b.Data)), uint64(len(records)))]
	for len(records) >= 4 && err == nil {
		records, err = printOne(formats, records)
	}
	return err
}

func (c Console) printOpenCLRecord(formats printfFormats, records []byte) (rest []byte, err error) {
	entry, ok := formats.byID[le.Uint32(records)]
	if !ok {
		return nil, errPrintfRecord
	}
	var args [][]byte
	rest = records[4:]
	for _, size := range entry.Sizes {
		if size > len(rest) {
			return nil, errPrintfRecord
		}
		args, rest = append(args, rest[:size]), rest[size:]
	}
	return rest, c.print(false, cprintf.Format(entry.Format, args))
}

func (c Console) printHIPRecord(formats printfFormats, records []byte) (rest []byte, err error) {
	const toStderr, hashed, sizeShift = 1, 2, 2
	control := le.Uint32(records)
	size := int(control >> sizeShift)
	if size < 12 || size > len(records) {
		return nil, errPrintfRecord
	}
	format, args := cutString(records[4:size])
	if control&hashed != 0 {
		known, ok := formats.byHash[le.Uint64(records[4:])]
		if !ok {
			return nil, errPrintfRecord
		}
		format, args = []byte(known), records[12:size]
	}
	return records[size:], c.print(control&toStderr != 0, formatHIP(string(format), args))
}

// cutString takes a string that ends in a zero and is padded to 8 bytes.
func cutString(data []byte) (text, rest []byte) {
	text, _, _ = bytes.Cut(data, []byte{0})
	return text, data[min(len(text)/8*8+8, len(data)):]
}

// formatHIP applies a format to arguments that are strings or else take 8 bytes.
func formatHIP(format string, data []byte) []byte {
	var args [][]byte
	for _, verb := range cprintf.Verbs(format) {
		if len(data) < 8 {
			break
		}
		arg, rest := data[:8], data[8:]
		if verb == 's' {
			arg, rest = cutString(data)
		}
		args, data = append(args, arg), rest
	}
	return cprintf.Format(format, args)
}
