//go:build linux && amd64

package gpu

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A command is the words of an SDMA packet. The first holds an operation and a sub-operation.
type command []uint32

func (c command) address(i int) uint64 { return uint64(c[i+1])<<32 | uint64(c[i]) }

func (c command) field(word int, at, width uint) uint64 {
	return uint64(c[word]) >> at & (1<<width - 1)
}

type sdmaPacket struct {
	name  string
	words int
	run   func(*queue, context.Context, command) error
}

// sdmaPackets are those that the runtime sends its copy engines, by operation and sub-operation.
var sdmaPackets = assoc.List[[2]uint8, sdmaPacket]{
	{[2]uint8{0, 0}, sdmaPacket{"NOP", 1, (*queue).nothing}},
	{[2]uint8{1, 0}, sdmaPacket{"COPY_LINEAR", 7, (*queue).copyLinear}},
	{[2]uint8{1, 1}, sdmaPacket{name: "COPY_TILED"}},
	{[2]uint8{1, 4}, sdmaPacket{"COPY_LINEAR_RECT", 13, (*queue).copyRectangle}},
	{[2]uint8{2, 0}, sdmaPacket{name: "WRITE_LINEAR"}},
	{[2]uint8{4, 0}, sdmaPacket{name: "INDIRECT"}},
	{[2]uint8{5, 0}, sdmaPacket{"FENCE", 4, (*queue).fence}},
	{[2]uint8{6, 0}, sdmaPacket{"TRAP", 2, (*queue).trap}},
	{[2]uint8{8, 0}, sdmaPacket{"POLL_REGMEM", 6, (*queue).pollMemory}},
	{[2]uint8{10, 0}, sdmaPacket{"ATOMIC", 8, (*queue).atomicAdd}},
	{[2]uint8{11, 0}, sdmaPacket{"CONSTANT_FILL", 5, (*queue).fill}},
	{[2]uint8{13, 2}, sdmaPacket{"TIMESTAMP_GET_GLOBAL", 3, (*queue).timestamp}},
	{[2]uint8{17, 1}, sdmaPacket{"GCR", 5, (*queue).nothing}}, // it flushes caches
}

// runSDMA runs the packet at that byte of the ring, and returns where the next starts.
func (q *queue) runSDMA(ctx context.Context, at uint64) (uint64, error) {
	word := func(i int) uint32 { return le.Uint32(q.ring[(at&^3+4*uint64(i))%q.layout.Size:]) }
	header := word(0)
	key := [2]uint8{uint8(header), uint8(header >> 8)}
	known := sdmaPackets.Get(key)
	if known.run == nil {
		return 0, fmt.Errorf("%w: the SDMA packet %s", fault.ErrUnsupported, cmp.Or(known.name, fmt.Sprint(key)))
	}
	c := make(command, known.words)
	for i := range c {
		c[i] = word(i)
	}
	if err := known.run(q, ctx, c); err != nil {
		return 0, fmt.Errorf("the copy engine's packet %s: %w", known.name, err)
	}
	if at += 4 * uint64(len(c)); key == [2]uint8{} {
		at += 4 * c.field(0, 16, 14) // the words that a NOP skips
	}
	q.read.Store(at)
	return at, nil
}

func (*queue) nothing(context.Context, command) error { return nil }

func (q *queue) copyLinear(_ context.Context, c command) error {
	return q.copy(c.address(5), c.address(3), c.field(1, 0, 30)+1)
}

// copyRectangle copies a box, whose coordinates and pitches count elements.
func (q *queue) copyRectangle(_ context.Context, c command) error {
	xyBits, zBits, pitchAt, sliceBits := uint(14), uint(11), uint(13), uint(28)
	if q.config.Target.Has(feature.WideCopyRectangles) {
		xyBits, zBits, pitchAt, sliceBits = 16, 14, 16, 32
	}
	element := c.field(0, 29, 3)
	row := func(side int, y, z uint64) uint64 {
		x := c.field(side+2, 0, xyBits)
		y, z = y+c.field(side+2, 16, xyBits), z+c.field(side+3, 0, zBits)
		pitch, slice := c.field(side+3, pitchAt, 32-pitchAt)+1, c.field(side+4, 0, sliceBits)+1
		return c.address(side) + (x+y*pitch+z*slice)<<element
	}
	const source, destination = 1, 6
	for z := range c.field(12, 0, zBits) + 1 {
		for y := range c.field(11, 16, xyBits) + 1 {
			if err := q.copy(row(destination, y, z), row(source, y, z), (c.field(11, 0, xyBits)+1)<<element); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *queue) fill(_ context.Context, c command) error {
	pattern := le.AppendUint32(nil, c[3])[:min(1<<c.field(0, 30, 2), 4)]
	return q.addressSpace.write(c.address(1), bytes.Repeat(pattern, int(c.field(4, 0, 22))/len(pattern)+1))
}

func (q *queue) fence(_ context.Context, c command) error {
	word, err := sharedAs[atomic.Uint32](q.addressSpace, c.address(1))
	if err == nil {
		word.Store(c[3])
		q.poll()
	}
	return err
}

func (q *queue) trap(_ context.Context, c command) error {
	_ = q.Events.Set(uint32(c.field(1, 0, 28))) // the runtime may have destroyed it
	return nil
}

func (q *queue) pollMemory(ctx context.Context, c command) error {
	const always, equal = 0, 3
	switch function, inMemory := c.field(0, 28, 3), c.field(0, 31, 1) != 0; {
	case function == always: // how the runtime flushes the host data path
		return nil
	case function != equal || !inMemory:
		return fmt.Errorf("%w: polling a register, or for anything but equality", fault.ErrUnsupported)
	}
	word, err := sharedAs[atomic.Uint32](q.addressSpace, c.address(1))
	if err != nil {
		return err
	}
	return q.await(ctx, func() bool { return word.Load()&c[4] == c[3] })
}

func (q *queue) atomicAdd(_ context.Context, c command) error {
	const add64 = 47
	if operation := c.field(0, 25, 7); operation != add64 {
		return fmt.Errorf("%w: operation %d", fault.ErrUnsupported, operation)
	}
	word, err := sharedAs[atomic.Uint64](q.addressSpace, c.address(1))
	if err == nil {
		word.Add(c.address(3))
		q.poll()
	}
	return err
}

func (q *queue) timestamp(_ context.Context, c command) error {
	return q.addressSpace.write(c.address(1), le.AppendUint64(nil, Clock()))
}
