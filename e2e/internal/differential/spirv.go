package differential

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
)

const workItemFunctions = `
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z12get_group_idj(i32)
declare void @_Z7barrierj(i32) convergent
define internal i32 @workitem.id.x() alwaysinline {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %low = trunc i64 %id to i32
  ret i32 %low
}
define internal i32 @workgroup.id.x() alwaysinline {
  %id = call i64 @_Z12get_group_idj(i32 0)
  %low = trunc i64 %id to i32
  ret i32 %low
}
`

// aloneFunctions, given the size of a group, serve a kernel that runs in groups of one.
const aloneFunctions = `
declare i64 @_Z13get_global_idj(i32)
define internal i32 @workitem.id.x() alwaysinline {
  %%id = call i64 @_Z13get_global_idj(i32 0)
  %%low = trunc i64 %%id to i32
  %%item = urem i32 %%low, %d
  ret i32 %%item
}
define internal i32 @workgroup.id.x() alwaysinline {
  %%id = call i64 @_Z13get_global_idj(i32 0)
  %%low = trunc i64 %%id to i32
  %%group = udiv i32 %%low, %[1]d
  ret i32 %%group
}
`

// runsAlone reports whether a kernel's work-items never meet. Then each gets a group of
// its own, because PoCL takes some phis for uniform that are not.
func runsAlone(ir []byte) bool { return !bytes.Contains(ir, []byte("s.barrier")) }

// The first spelling that matches at a place wins.
var spirSpelling = strings.NewReplacer(
	"amdgcn-amd-amdhsa", "spirv64", "amdgpu_kernel", "spir_kernel",
	"declare void @llvm.amdgcn", "; ", "declare i32 @llvm.amdgcn", "; ",
	"@llvm.amdgcn.s.barrier()", "@_Z7barrierj(i32 3)", "@llvm.amdgcn.", "@",
	"ptr addrspace(4)", "ptr addrspace(1)", "ptr addrspace(5)", "ptr addrspace(0)", "ptr addrspace(", "ptr addrspace(",
	"addrspace(4)", "addrspace(1)", "addrspace(5)", "addrspace(0)",
	"getelementptr", "getelementptr", "fptrunc", "fptrunc", "inttoptr", "inttoptr", "ptrtoint", "ptrtoint", "ptr", "ptr addrspace(4)")

// ForSPIRV respells a kernel that keeps to [randkernel.SPIRV] for that target, and names it.
func ForSPIRV(ir []byte, name string) []byte {
	text := strings.Replace(spirSpelling.Replace(string(ir)), " @k(", " @"+name+"(", 1)
	if launch, err := randkernel.LaunchOf(ir); err == nil && runsAlone(ir) {
		return fmt.Appendf([]byte(text), aloneFunctions, launch.Local[0])
	}
	return []byte(text + workItemFunctions)
}

// CheckSPIRV runs the kernel's translation on PoCL and compares every buffer. As PoCL has
// faults of its own, it is enough that one of its methods gives the right result.
func (k *Kernel) CheckSPIRV(module []byte, name string) (err error) {
	const options = "-cl-std=CL3.0" // or Intel's driver looks for the atomics of 1.2, which take no generic pointer
	for method := range opencl.NumMethods {
		if err = k.CheckOn(&opencl.Program{Module: module, Options: options, Method: method}, name); err == nil {
			break
		}
	}
	return err
}

// CheckOn is CheckSPIRV for one method, and a program that several kernels can share.
func (k *Kernel) CheckOn(program *opencl.Program, name string) error {
	got, err := k.run(translation{program, name, runsAlone(k.IR)})
	if err != nil {
		return err
	}
	const anyWaveSize = 32 // the kernel does not work across lanes
	return k.compare(got, anyWaveSize)
}

// A translation runs a launch on the kernel as [ForSPIRV] wrote it.
type translation struct {
	*opencl.Program
	name  string
	alone bool
}

func (t translation) Run(l *device.Launch) error {
	if l.Kernel = t.name; t.alone {
		l.Local[0] = 1
	}
	return t.Program.Run(l)
}
