package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/internal/parallel"
	"golang.org/x/sync/errgroup"
)

// workerFlag is how Bazel starts a persistent worker.
const workerFlag = "--persistent_worker"

type workRequest struct {
	Arguments []string `json:"arguments"`
	ID        int      `json:"requestId"`
}

type workResponse struct {
	ExitCode int    `json:"exitCode"`
	Output   string `json:"output"`
	ID       int    `json:"requestId"`
}

// serve runs one command for each request of Bazel's JSON worker protocol, until
// its input ends. A sandbox and a process cost more than most compilations do.
// Requests that have an ID are multiplexed: they overlap, and end in any order.
func serve(std *streams) error {
	requests, responses := json.NewDecoder(std.in), json.NewEncoder(std.out)
	idle := newIdleRelease()
	defer idle.timer.Stop()
	var responding sync.Mutex
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for {
		var request workRequest
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return running.Wait()
		} else if err != nil {
			return errors.Join(fmt.Errorf("cannot read a work request: %w", err), running.Wait())
		}
		answer := func() error {
			var printed strings.Builder
			own := &streams{in: strings.NewReader(""), out: &printed, err: &printed}
			defer own.mapped.Close()
			idle.beginWork()
			defer idle.endWork()
			parallel.GrowStack()
			status := run(dispatch, request.Arguments, own)
			responding.Lock()
			defer responding.Unlock()
			return responses.Encode(workResponse{status, printed.String(), request.ID})
		}
		if request.ID != 0 {
			running.Go(answer)
		} else if err := answer(); err != nil {
			return err
		}
	}
}
