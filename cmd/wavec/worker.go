package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// workerFlag is how Bazel starts a persistent worker.
const workerFlag = "--persistent_worker"

// serve runs one command for each request of Bazel's JSON worker protocol, until
// its input ends. A sandbox and a process cost more than most compilations do.
func serve(std *streams) error {
	requests, responses := json.NewDecoder(std.in), json.NewEncoder(std.out)
	for {
		var request struct {
			Arguments []string `json:"arguments"`
			ID        int      `json:"requestId"`
		}
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read a work request: %w", err)
		}
		var printed strings.Builder
		status := run(request.Arguments, &streams{strings.NewReader(""), &printed, &printed})
		response := struct {
			ExitCode int    `json:"exitCode"`
			Output   string `json:"output"`
			ID       int    `json:"requestId"`
		}{status, printed.String(), request.ID}
		if err := responses.Encode(response); err != nil {
			return err
		}
	}
}
