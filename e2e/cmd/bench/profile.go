package main

import (
	"errors"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"strings"

	"github.com/wavec-dev/wavec/toolchain"
)

// writeProfile compiles the corpus in this process under the CPU profiler.
func writeProfile(path string) (err error) {
	var work []func() error
	for target := range strings.SplitSeq(*targets, ",") {
		all, err := modules(target)
		if err != nil {
			return err
		}
		for _, module := range all {
			data, err := module.Bitcode()
			if err != nil {
				return err
			}
			work = append(work, func() error {
				_, err := toolchain.Compile([]toolchain.Input{{Name: module.Name, Data: data}}, toolchain.Options{Targets: []string{target}})
				return err
			})
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	debug.SetGCPercent(1000) // the command hardly ever collects
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for i := range *runs * len(work) {
		if err := work[i%len(work)](); err != nil {
			return err
		}
	}
	return nil
}
