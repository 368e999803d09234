package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestInitialisersStayLight reads the runtime's trace of a start. Every compilation pays for what is in it.
func TestInitialisersStayLight(t *testing.T) {
	const ownAllocations = 8 // for each package: a few errors.New or sync.OnceValue, but no map or table
	allowed := []string{
		"github.com/cockroachdb/", "github.com/gogo/protobuf/", "github.com/ianlancetaylor/demangle", "github.com/vmihailenco/msgpack/", "golang.org/x/sys/",
		"github.com/rogpeppe/go-internal/", "golang.org/x/tools/", "github.com/bazelbuild/rules_go/", // only the tests have these
	}
	cmd := exec.Command("wavec", "version")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(trace), "init runtime @") {
		t.Fatalf("there is no trace: %v\n%s", err, trace)
	}
	for line := range strings.Lines(string(trace)) {
		var name string
		var start, clock float64
		var bytes, allocations int
		if _, err := fmt.Sscanf(line, "init %s @%g ms, %g ms clock, %d bytes, %d allocs", &name, &start, &clock, &bytes, &allocations); err != nil {
			continue
		}
		host, _, _ := strings.Cut(name, "/")
		switch {
		case strings.HasPrefix(name, "github.com/wavec-dev/wavec/"):
			if allocations > ownAllocations || bytes > 32*ownAllocations {
				t.Errorf("%s allocates %d bytes in %d pieces as it starts; use an array, an assoc.List or sync.OnceValue", name, bytes, allocations)
			}
		case host == "net",
			strings.Contains(host, ".") && !slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
			t.Errorf("%s has an initialiser; measure what it adds to a start before you allow it", name)
		}
	}
}
