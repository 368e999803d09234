package main

import (
	"context"
	"fmt"

	"github.com/wavec-dev/wavec/e2e/internal/barriers"
)

func races(target string) error {
	for _, c := range []struct {
		name    string
		compile compiler
	}{{"llc", llc}, {"wavec", wavec}} {
		jobs, reports := 0, 0
		err := eachJob(target, c.compile, func(j *job) error {
			jobs++
			if _, err := j.run(true); err != nil {
				reports++
				fmt.Printf("%s, %s, %s: %v\n", target, c.name, j.module, err)
			}
			return nil
		})
		if fmt.Printf("%s, %s's code: %d reports in %d workloads\n", target, c.name, reports, jobs); err != nil {
			return err
		}
	}
	return nil
}

// deleteBarriers deletes each s_barrier of each kernel that has no report, in turn. Two witnesses
// owe nothing to the checker: a trace of the whole kernel, and whether the result changes.
func deleteBarriers(target string) error {
	var kernels, all, reported, guarding, missed int
	err := eachJob(target, llc, func(j *job) error {
		deletions, err := barriers.DeleteEach(j.object, j.input.Kernel, func(ctx context.Context, code []byte) error {
			_, err := j.runCode(ctx, code, true)
			return err
		})
		if err != nil {
			fmt.Printf("%v is left out: %.80v\n", j, err)
		}
		kernels += count(len(deletions) > 0)
		for _, d := range deletions {
			all, reported, guarding, missed = all+1, reported+count(d.Reported()), guarding+count(d.Guards), missed+count(d.Guards && !d.Reported())
			if !d.Reported() || !d.Guards {
				fmt.Printf("%v, the barrier at %#x: reported: %t; guards an access: %t; changes the result: %t; %.80v\n",
					j, d.PC, d.Reported(), d.Guards, j.differs(d.Object), d.Err)
			}
		}
		return nil
	})
	fmt.Printf("%s: of %d barriers in %d kernels, %d are reported. %d guard an access, of which %d are not\n", target, all, kernels, reported, guarding, missed)
	return err
}

// differs reports whether other code gives another result than the job's.
func (j *job) differs(code []byte) bool {
	want, _ := j.run(false)
	got, err := j.runCode(context.Background(), code, false)
	return err != nil || !sameArgs(got.Args, want.Args)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
