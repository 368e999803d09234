package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// worker compiles Triton's unoptimised IR in one long-lived process, as an autotuner does,
// turn about with opt, llc and ld.lld. Each run has a new process, which sees each module once.
func (b *bench) worker(target string) error {
	all, err := mlModules(target, mlcorpus.Own, mlcorpus.VLLM)
	if len(all) == 0 {
		return err
	}
	var total pair[time.Duration]
	for range max(*runs, 1) {
		cpu, err := b.serve(target, all)
		if err != nil {
			return err
		}
		total.wavec, total.llvm = total.wavec+cpu.wavec, total.llvm+cpu.llvm
	}
	log.Printf("\n%s, CPU time of %d runs over %d modules in one process: %v/%v", target, *runs, len(all), total.wavec, total.llvm)
	b.figures.adder(target)("ML, unoptimised IR: CPU time in one process", fraction, total.wavec.Seconds()/total.llvm.Seconds())
	return nil
}

// serve counts all of the process's time: its start, and what it does between requests.
func (b *bench) serve(target string, modules []*mlcorpus.Module) (cpu pair[time.Duration], err error) {
	cmd := exec.Command(b.wavec, "--persistent_worker")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return cpu, err
	}
	defer func() {
		err = errors.Join(err, in.Close(), cmd.Wait())
		cpu.wavec = cpuOf(cmd)
	}()
	requests, responses := json.NewEncoder(in), json.NewDecoder(out)
	for _, module := range modules {
		var response struct {
			ExitCode int
			Output   string
		}
		arguments := b.wavecJob(target, module.RawFile(), fuse).commands[0][1:]
		if err := errors.Join(requests.Encode(map[string]any{"arguments": arguments}), responses.Decode(&response)); err != nil {
			return cpu, err
		}
		if response.ExitCode != 0 {
			return cpu, fmt.Errorf("%s: %s", module.Name, response.Output)
		}
		optFlags := append(tools.LLCFlags(target), mlcorpus.MachineFlags(target)...)
		theirs := b.llvmJob(target, module.RawFile(), optFlags, mlcorpus.LLCFlags(target)...)
		if err := theirs.time(); err != nil {
			return cpu, err
		}
		cpu.llvm += theirs.cpu
	}
	return cpu, nil
}
