// Package sched orders the instructions of each block before allocation.
package sched

import "github.com/wavec-dev/wavec/backends/amdgpu/mir"

// Scheduler holds buffers that are reused from function to function.
type Scheduler struct{}

// Run leaves f in the order of selection, for now.
func (s *Scheduler) Run(f *mir.Func) {}
