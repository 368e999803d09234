// Package opencl runs SPIR-V on the CPU device of the OpenCL implementation that
// OCL_ICD_VENDORS names, through the ICD loader. The driver lives in a subprocess,
// so that its crash or hang fails one test: TestMain must call Serve.
package opencl

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

const (
	vendors = "OCL_ICD_VENDORS"
	serving = "WAVEC_E2E_OPENCL_WORKER"
	// timeout ends a kernel that a miscompilation has made endless.
	timeout = 5 * time.Minute
)

type request struct {
	Module  []byte // to build first, if set
	Options string
	Launch  *device.Launch
}

type response struct {
	Args  []device.Arg
	Error string
	Took  time.Duration
}

// Serve does not return in a worker process.
func Serve() {
	if os.Getenv(serving) == "" {
		return
	}
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.NewFile(3, "responses"))
	d := new(driver)
	for d.open(); ; {
		var r request
		if in.Decode(&r) != nil {
			os.Exit(0)
		}
		if r.Module != nil {
			d.build(r.Module, r.Options)
		}
		start := time.Now()
		d.run(r.Launch)
		d.pinner.Unpin()
		reply := response{Args: r.Launch.Args, Took: time.Since(start)}
		if d.err != nil {
			reply.Error = d.err.Error()
		}
		if out.Encode(reply) != nil {
			os.Exit(1)
		}
	}
}

type worker struct {
	cmd       *exec.Cmd
	requests  *gob.Encoder
	responses *gob.Decoder
	pipe, log *os.File // log takes what the driver and the kernels print
	holds     *Program
}

// A Method is one of PoCL's ways to run the work-items of a group on one thread.
// Each miscompiles a few kernels.
type Method uint8

// The methods. Loops compile soonest.
const (
	Loops Method = iota
	AnyGroupSize
	Continuations
	NumMethods
)

var methodSettings = [NumMethods][]string{
	Loops:         {"POCL_WORK_GROUP_METHOD=loops"},
	AnyGroupSize:  {"POCL_WORK_GROUP_METHOD=loops", "POCL_WORK_GROUP_SPECIALIZATION=0"},
	Continuations: {"POCL_WORK_GROUP_METHOD=cbs"},
}

// idle keeps the workers of each method, as a driver takes long to start.
var idle = [NumMethods]chan *worker{make(chan *worker, 64), make(chan *worker, 64), make(chan *worker, 64)}

func start(method Method) (*worker, error) {
	if os.Getenv(vendors) == "" {
		return nil, &tools.MissingError{What: "PoCL (" + vendors + " names its etc/OpenCL/vendors)"}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cache, err := tools.CacheDir("pocl")
	if err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(self)}
	if w.log, err = os.CreateTemp("", "wavec-opencl"); err != nil {
		return nil, err
	}
	defer os.Remove(w.log.Name())
	var theirs *os.File
	if w.pipe, theirs, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirs.Close()
	in, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	w.cmd.Env = slices.Concat(os.Environ(), methodSettings[method], []string{serving + "=1", "POCL_CACHE_DIR=" + cache})
	w.cmd.Dir = cache // as it crashes, PoCL leaves graphs where it runs
	w.cmd.Stdout, w.cmd.Stderr, w.cmd.ExtraFiles = w.log, w.log, []*os.File{theirs}
	w.requests, w.responses = gob.NewEncoder(in), gob.NewDecoder(w.pipe)
	return w, w.cmd.Start()
}

func (w *worker) stop() {
	_ = w.cmd.Process.Kill() // it may have crashed already
	_ = w.cmd.Wait()
	w.pipe.Close()
	w.log.Close()
}

// printed returns what was written since an offset.
func (w *worker) printed(since int64) string {
	text := make([]byte, 1<<12)
	n, _ := w.log.ReadAt(text, since)
	return string(text[:n])
}

// Program is a SPIR-V module. It implements [device.Program].
type Program struct {
	Module  []byte
	Options string // for clBuildProgram
	Method  Method
	Output  string        // what the last run printed
	Took    time.Duration // by the last run, with copying its buffers
}

// Run builds the module, unless its worker just has, and runs a kernel.
func (p *Program) Run(l *device.Launch) (err error) {
	var w *worker
	select {
	case w = <-idle[p.Method]:
	default:
		if w, err = start(p.Method); err != nil {
			return err
		}
	}
	r := request{Launch: l, Options: p.Options}
	if w.holds != p {
		r.Module, w.holds = p.Module, p
	}
	since, _ := w.log.Seek(0, 1)
	var reply response
	err = errors.Join(w.pipe.SetReadDeadline(time.Now().Add(timeout)), w.requests.Encode(r), w.responses.Decode(&reply))
	if p.Output = w.printed(since); err != nil || reply.Error != "" {
		w.stop()
		if err != nil {
			reply.Error = "the driver crashed or hung: " + err.Error()
		}
		return fmt.Errorf("%s\n%.600s", reply.Error, strings.TrimSpace(p.Output))
	}
	p.Took = reply.Took
	for i, arg := range reply.Args {
		copy(l.Args[i].Data, arg.Data)
	}
	select {
	case idle[p.Method] <- w:
	default:
		w.stop()
	}
	return nil
}
