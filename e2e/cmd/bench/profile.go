package main

import (
	"bytes"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// profiledFiles lists the IR of the chosen sets. That of the ML corpus is there both optimised and not.
func profiledFiles(target string) (paths []string, err error) {
	all, err := modules(target)
	if err != nil {
		return nil, err
	}
	for _, module := range all {
		path, err := module.BitcodeFile()
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	ml, err := mlModules(target, mlcorpus.Sets...)
	for _, module := range ml {
		paths = append(paths, module.File(), module.RawFile())
	}
	return paths, err
}

// writeProfile compiles the chosen sets in this process under the CPU profiler.
func writeProfile(path string) (err error) {
	var work []func() error
	for _, target := range (part{}).chosenTargets() {
		paths, err := profiledFiles(target)
		if err != nil {
			return err
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			opts := toolchain.Options{Targets: []string{target}, FuseMultiplyAdd: strings.HasSuffix(path, ".ll")} // as Triton asks
			work = append(work, func() error {
				_, err := toolchain.Compile([]toolchain.Input{{Name: path, Data: data}}, opts)
				return err
			})
		}
	}
	var samples bytes.Buffer
	debug.SetGCPercent(1000) // the command hardly ever collects
	if err := pprof.StartCPUProfile(&samples); err != nil {
		return err
	}
	for i := 0; i < *runs*len(work) && err == nil; i++ {
		err = work[i%len(work)]()
	}
	if pprof.StopCPUProfile(); err != nil {
		return err
	}
	return storeProfile(path, samples.Bytes())
}

// storeProfile has pprof replace the program's path, which is this machine's, by a plain name.
func storeProfile(path string, samples []byte) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	const script = `cd "$(mktemp -d)" && trap 'rm -r "$PWD"' EXIT && ln -s "$0" wavec && cat > samples && go tool pprof -proto -symbolize=none wavec samples`
	if samples, err = tools.Run(samples, "sh", "-c", script, program); err != nil {
		return err
	}
	return os.WriteFile(path, samples, 0o666)
}
