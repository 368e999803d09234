// Replay times launches on the emulator. Emubench builds it in this tree and in
// the release's, so it uses only what both have.
//
// It reads requests as gobs until its input ends, and answers each. An argument names a file for a CPU profile.
package main

import (
	"context"
	"encoding/gob"
	"log"
	"os"
	"reflect"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/emulator"
)

type request struct {
	Object []byte
	LDS    uint32
	Launch *device.Launch // with its workgroup size
	Local  []bool         // the arguments that point at LDS
	Races  bool
	Again  int  // how many launches follow the first
	CPU    bool // times are the process's on all cores, not the wall's
}

var began = time.Now()

func (r *request) clock() time.Duration {
	var usage syscall.Rusage
	if !r.CPU {
		return time.Since(began)
	}
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type response struct {
	First, Again time.Duration // the first with loading, and the quickest of the others
	Args         []device.Arg
	Error        string
}

func main() {
	if len(os.Args) > 1 {
		file, err := os.Create(os.Args[1])
		if err != nil || pprof.StartCPUProfile(file) != nil {
			log.Fatal("cannot write the profile")
		}
		defer pprof.StopCPUProfile()
	}
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		reply, err := r.run()
		if err != nil {
			reply.Error = err.Error()
		}
		if out.Encode(reply) != nil {
			return
		}
	}
}

func (r *request) run() (reply response, err error) {
	reply.Args = r.Launch.Clone().Args
	start := r.clock()
	module, err := emulator.Load(r.Object)
	if err != nil {
		return reply, err
	}
	launch, err := r.bind(module, reply.Args)
	if err != nil {
		return reply, err
	}
	_, err = module.Run(context.Background(), launch)
	reply.First = r.clock() - start
	for i := 0; i < r.Again && err == nil; i++ {
		for i, arg := range r.Launch.Args {
			copy(reply.Args[i].Data, arg.Data)
		}
		start = r.clock()
		_, err = module.Run(context.Background(), launch)
		if took := r.clock() - start; i == 0 || took < reply.Again {
			reply.Again = took
		}
	}
	return reply, err
}

func (r *request) bind(module *emulator.Module, args []device.Arg) (emulator.Launch, error) {
	launch := emulator.Launch{Kernel: r.Launch.Kernel, DynamicLDS: r.LDS}
	if r.Races {
		reflect.ValueOf(&launch).Elem().FieldByName("Races").SetBool(true)
	}
	for d := range r.Launch.Dims {
		launch.Grid[d], launch.Block[d] = uint32(r.Launch.Global[d]), uint32(r.Launch.Local[d])
	}
	for i, arg := range args {
		bound := emulator.Pointer(nil)
		switch {
		case r.Local[i]:
			bound = emulator.Local(uint32(len(arg.Data)))
		case arg.Kind == device.Value:
			bound = emulator.Value(arg.Data)
		case arg.Kind == device.Buffer:
			bound = emulator.Pointer(module.NewBuffer(arg.Data))
		case arg.Kind == device.Texels:
			image, err := module.NewImage(arg.Image, arg.Data)
			if err != nil {
				return launch, err
			}
			bound = emulator.Pointer(image)
		}
		launch.Args = append(launch.Args, bound)
	}
	return launch, nil
}
