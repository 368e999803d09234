//go:build linux && amd64

package gpu

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// The test's own process plays the program. Its ring, pointers and data are a page each.
const (
	ringAt = 0x10000 + iota*2*pageSize
	pointersAt
	dataAt
	registeredAt
)

type fixture struct {
	*Process
	t        *testing.T
	failure  chan error
	doorbell uint64
	end      uint64
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T, copies bool) *fixture {
	target, err := hsaco.ParseTarget("gfx1100")
	check(t, err)
	f := &fixture{t: t, failure: make(chan error, 1)}
	f.Process, err = NewProcess(Config{Target: target, Warnings: io.Discard, Fail: func(err error) { f.failure <- err }}, os.Getpid())
	check(t, err)
	for _, address := range []uint64{ringAt, pointersAt, dataAt} {
		f.add(Request{Kind: Host, Address: address, Size: pageSize})
	}
	_, f.doorbell, err = f.CreateQueue(QueueLayout{Copies: copies, Ring: ringAt, Size: pageSize, WritePointer: pointersAt, ReadPointer: pointersAt + 8})
	check(t, err)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) add(r Request) {
	_, err := f.Allocate(r)
	check(f.t, errors.Join(err, f.SetMapped(r.Address, true)))
}

// register returns a page that stands for the program's own memory.
func (f *fixture) register() []byte {
	page, err := unix.Mmap(-1, 0, pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	check(f.t, err)
	f.add(Request{Kind: Registered, Address: registeredAt, Size: pageSize, HostAddress: uint64(uintptr(unsafe.Pointer(&page[0])))})
	return page
}

func (f *fixture) word(address uint64) *atomic.Uint64 {
	word, err := sharedAs[atomic.Uint64](f.addressSpace, address)
	check(f.t, err)
	return word
}

// submit writes words to the ring, advances the write pointer by step, and rings.
func (f *fixture) submit(offset, step uint64, words ...uint32) {
	var data []byte
	for _, word := range words {
		data = le.AppendUint32(data, word)
	}
	check(f.t, f.write(ringAt+offset, data))
	f.end += step
	f.word(pointersAt).Store(f.end)
	(*atomic.Uint64)(unsafe.Pointer(&f.arena[f.doorbell])).Store(0)
}

func (f *fixture) sdma(words ...uint32) { f.submit(f.end, 4*uint64(len(words)), words...) }
func (f *fixture) aql(words ...uint32)  { f.submit(f.end*packetSize, 1, words...) }

// drain returns once the queue has run all its packets, or failed.
func (f *fixture) drain() error {
	for f.word(pointersAt+8).Load() != f.end {
		select {
		case err := <-f.failure:
			return err
		case <-time.After(time.Millisecond):
			f.poll()
		}
	}
	return nil
}

func TestUnimplementedPacketsAreNamed(t *testing.T) {
	const writeData = 3<<30 | 0x37<<8
	for name, send := range map[string]func(*fixture){
		"AQL packet AGENT_DISPATCH":     func(f *fixture) { f.aql(agentPacket) },
		"AQL packet of type 9":          func(f *fixture) { f.aql(9) },
		"vendor AQL packet of format 7": func(f *fixture) { f.aql(7 << 16) },
		"PM4 packet WRITE_DATA": func(f *fixture) {
			f.word(dataAt).Store(writeData)
			f.aql(indirectBufferFormat<<16, 0, dataAt, 0, 2)
		},
		"SDMA packet COPY_TILED": func(f *fixture) { f.sdma(1 | 1<<8) },
		"SDMA packet [99 0]":     func(f *fixture) { f.sdma(99) },
	} {
		f := newFixture(t, strings.HasPrefix(name, "SDMA"))
		send(f)
		if err := f.drain(); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want %s", err, name)
		}
	}
}

func TestBarriers(t *testing.T) {
	const first, second, value = dataAt, dataAt + 64, 8
	for name, packet := range map[string][]uint32{
		"and":   {barrierAndPacket, 0, first, 0, 0, 0, second},
		"or":    {barrierOrPacket, 0, second},
		"value": {barrierValueFormat << 16, 0, second, 0, 1, 0, 0xff, 0, 2}, // until it is below 1
	} {
		f := newFixture(t, false)
		f.word(second + value).Store(1)
		f.aql(packet...)
		for range 5 {
			f.poll()
			time.Sleep(time.Millisecond)
		}
		if f.word(pointersAt+8).Load() != 0 {
			t.Errorf("%s does not wait", name)
		}
		f.word(second + value).Store(0)
		check(t, f.drain())
	}
}

func TestCopyEngine(t *testing.T) {
	f := newFixture(t, true)
	host := f.register()
	copy(host, "abcdefghijkl")
	f.sdma(1, 12-1, 0, registeredAt, 0, dataAt, 0)
	f.sdma(11|2<<30, dataAt+12, 0, 0x2d2d2b2b, 4) // two words
	// Two columns of two rows, from (1,1) in rows of 4 to rows of 2.
	f.sdma(1|4<<8, dataAt, 0, 1|1<<16, 3<<13, 0, dataAt+20, 0, 0, 1<<13, 0, 1|1<<16, 0)
	f.sdma(1, 24-1, 0, dataAt, 0, registeredAt+100, 0)
	check(t, f.drain())
	if got := string(host[100:125]); got != "abcdefghijkl++--++--fgjk\x00" {
		t.Errorf("got %q", got)
	}
	f.sdma(1, 8-1, 0, dataAt, 0, dataAt+pageSize-4, 0)
	if err := f.drain(); err == nil || !strings.Contains(err.Error(), "COPY_LINEAR: out of bounds") {
		t.Errorf("got %v", err)
	}
}

func TestRegisteredMemoryTakesBothSidesChanges(t *testing.T) {
	f := newFixture(t, false)
	host := f.register()
	mirror := f.shader.Find(registeredAt).Data
	host[0], mirror[1], host[2], mirror[pageSize-1] = 1, 2, 3, 4
	check(t, f.shader.exchange())
	if !bytes.Equal(host, mirror) || !bytes.HasPrefix(host, []byte{1, 2, 3}) || host[pageSize-1] != 4 {
		t.Errorf("the host has %v, and kernels %v", host[:3], mirror[:3])
	}
	host[9], mirror[9] = 1, 1 // two increments, of which one would be lost
	if err := f.shader.exchange(); err == nil || !strings.Contains(err.Error(), "offset 9") {
		t.Errorf("got %v", err)
	}
}

func TestFreedMemoryComesBackAsZeros(t *testing.T) {
	f := newFixture(t, false)
	for range 3 * fileSize / DeviceMemory {
		f.add(Request{Kind: Device, Address: 1 << 40, Size: DeviceMemory})
		if _, err := f.Allocate(Request{Kind: Device, Address: 1 << 41, Size: pageSize}); !errors.Is(err, unix.ENOMEM) {
			t.Fatalf("beyond the device's memory: %v", err)
		}
		if f.word(1<<40).Swap(7) != 0 {
			t.Fatal("it keeps what it held")
		}
		check(t, f.Free(1<<40))
	}
}

func TestEventAges(t *testing.T) {
	var events Events
	id, err := events.Create(true, true)
	check(t, err)
	first, second := []Wait{{id, 1}}, []Wait{{id, 1}}
	want := func(waits []Wait, ready bool) {
		t.Helper()
		if got, err := events.Wait(waits, true, 0); got != ready || err != nil {
			t.Fatalf("got %v, %v; want %v", got, err, ready)
		}
	}
	want(first, false)
	check(t, events.Set(id))
	want(first, true)
	want(second, true) // though the first has reset it
	want(first, false)
	want([]Wait{{ID: id}}, false)
	check(t, events.Destroy(id))
	if _, err := events.Wait(first, true, time.Hour); err == nil {
		t.Error("it waits for an event that has gone")
	}
}
