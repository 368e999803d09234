package services

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// A wave calls the host, in ROCm 6's device libraries, by moving a packet from
// a free stack to a ready stack and sleeping until its ready flag is cleared.
// A packet is a header and a payload, which has 64 bytes for each lane. Stacks
// link packets by an index with a tag above it, and end in zero.

// Offsets in the buffer. The signal is a doorbell that nobody needs to hear.
const (
	hostHeadersField  = 0
	hostPayloadsField = 8
	hostDoorbellField = 16
	hostFreeField     = 24
	hostReadyField    = 32
	hostMaskField     = 40
	hostSignal        = 64
	hostHeaders       = 128
)

// Offsets in a packet's header, and the sizes of its parts.
const (
	headerNext      = 0
	headerLanes     = 8
	headerService   = 16
	headerControl   = 20
	headerSize      = 24
	lanePayloadSize = 64
	payloadSize     = simd.MaxLanes * lanePayloadSize
)

// AwaitsMemory reports whether a buffer that ROCm's runtime serves has an unanswered call for device memory.
func AwaitsMemory(read func(addr uint64, data []byte) error, buffer uint64) bool {
	const deviceMemoryService, mostPackets = 3, 1 << 16
	var fields [hostPayloadsField + 8]byte
	if read(buffer, fields[:]) != nil {
		return false
	}
	start, end := le.Uint64(fields[hostHeadersField:]), le.Uint64(fields[hostPayloadsField:])
	headers := make([]byte, min((end-start)/headerSize, mostPackets)*headerSize)
	if read(start, headers) != nil {
		return false
	}
	for header := range slices.Chunk(headers, headerSize) {
		if header[headerControl]&1 != 0 && le.Uint32(header[headerService:]) == deviceMemoryService {
			return true
		}
	}
	return false
}

// hostServices serve one lane, and leave their answer at the start of its payload.
var hostServices = [...]func(h *Hostcalls, payload []byte) error{
	2: (*Hostcalls).servePrintf,
}

// Hostcalls is the host's side of a dispatch's hostcall buffer.
type Hostcalls struct {
	Console
	Addr uint64

	data            []byte
	waveSize        int
	payloads        int // their offset
	packets         uint64
	messages        map[uint64][]byte // the unfinished ones, by id
	lastID, pending uint64            // pending counts their bytes
}

// NewHostcalls maps a buffer with a packet for each of so many waves.
func NewHostcalls(slots *memory.Slots, slot int, waves uint64, waveSize int, console Console) *Hostcalls {
	h := &Hostcalls{Console: console, waveSize: waveSize, packets: 2 << bits.Len64((waves-1)/2), messages: map[uint64][]byte{}}
	h.payloads = hostHeaders + int(h.packets)*headerSize
	h.data = make([]byte, h.payloads+int(h.packets)*payloadSize)
	base := slots.Map(slot, &memory.Region{Name: "the hostcall buffer", Data: h.data, Unordered: true}).Addr
	le.PutUint64(h.data[hostHeadersField:], base+hostHeaders)
	le.PutUint64(h.data[hostPayloadsField:], base+uint64(h.payloads))
	le.PutUint64(h.data[hostDoorbellField:], base+hostSignal)
	le.PutUint64(h.data[hostMaskField:], h.packets-1)
	le.PutUint64(h.data[hostFreeField:], h.packets) // the first packet, with a tag
	for i := range h.packets - 1 {
		le.PutUint64(h.header(i)[headerNext:], i+1)
	}
	h.Addr = base
	return h
}

func (h *Hostcalls) header(link uint64) []byte {
	return h.data[hostHeaders+link%h.packets*headerSize:][:headerSize]
}

// takeReady empties the ready stack, and returns its packets, the oldest first.
func (h *Hostcalls) takeReady() (links []uint64) {
	for link := le.Uint64(h.data[hostReadyField:]); link != 0 && uint64(len(links)) < h.packets; {
		links, link = append(links, link), le.Uint64(h.header(link)[headerNext:])
	}
	le.PutUint64(h.data[hostReadyField:], 0)
	slices.Reverse(links)
	return links
}

// Serve answers the calls that are ready.
func (h *Hostcalls) Serve() error {
	for _, link := range h.takeReady() {
		header, payload := h.header(link), h.data[h.payloads+int(link%h.packets)*payloadSize:]
		service := le.Uint32(header[headerService:])
		if service >= uint32(len(hostServices)) || hostServices[service] == nil {
			return fmt.Errorf("%w: a host call for service %d", fault.ErrUnsupported, service)
		}
		// LLVM copies all of EXEC, whose high half is garbage in a wave of 32.
		for lane := range simd.Each(le.Uint64(header[headerLanes:]) & (1<<h.waveSize - 1)) {
			if err := hostServices[service](h, payload[lane*lanePayloadSize:][:lanePayloadSize]); err != nil {
				return err
			}
		}
		header[headerControl] &^= 1
	}
	return nil
}

// A message takes several calls. Each has a descriptor and up to seven words.
const (
	messageBegins      = 1
	messageEnds        = 2
	messageLengthShift = 5
	messageIDShift     = 8
	maxPendingBytes    = 64 << 20
)

// receive adds a call to its message, and returns that if it is now whole.
func (h *Hostcalls) receive(payload []byte) (message []byte, whole bool, err error) {
	descriptor := le.Uint64(payload)
	id, words := descriptor>>messageIDShift, payload[8:][:8*(descriptor>>messageLengthShift&7)]
	message, known := h.messages[id]
	if descriptor&messageBegins != 0 {
		h.lastID++
		id, message = h.lastID, nil
	} else if !known {
		return nil, false, errors.New("a host call continues a message that has not begun")
	}
	message = append(message, words...)
	if h.pending += uint64(len(words)); h.pending+lanePayloadSize*uint64(len(h.messages)) > maxPendingBytes {
		return nil, false, fmt.Errorf("%w: unfinished host calls take over %d bytes", fault.ErrMemoryLimit, maxPendingBytes)
	}
	if descriptor&messageEnds == 0 {
		h.messages[id] = message
		le.PutUint64(payload, id<<messageIDShift)
		return nil, false, nil
	}
	delete(h.messages, id)
	h.pending -= uint64(len(message))
	return message, true, nil
}

// servePrintf takes a message of a stream, a format and arguments, and answers
// with the length of the text.
func (h *Hostcalls) servePrintf(payload []byte) error {
	message, whole, err := h.receive(payload)
	if !whole {
		return err
	}
	if len(message) < 8 {
		return errors.New("a host call of printf is empty")
	}
	format, args := cutString(message[8:])
	text := formatHIP(string(format), args)
	le.PutUint64(payload, uint64(len(text)))
	return h.print(message[0]&1 != 0, text)
}
