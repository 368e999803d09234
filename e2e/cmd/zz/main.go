package main

import (
	"fmt"
	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/internal/isa"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	n := map[string]int{}
	tot, hit := map[isa.Op]int{}, map[isa.Op]int{}
	for _, p := range os.Args[2:] {
		b, _ := os.ReadFile(p)
		if strings.HasSuffix(p, ".bc") {
			var err error
			b, err = compiler.O2.Compile(b, filepath.Base(filepath.Dir(p)))
			if err != nil {
				fmt.Println(p, err)
				continue
			}
			if err := checker.CheckStrictly(b); err != nil && strings.Contains(err.Error(), "own address") && n["own"] < 2 {
				n["own"]++
				fmt.Println(err)
			}
		}
		fs, err := checker.Functions(b)
		if err != nil {
			fmt.Println(p, err)
			continue
		}
		for _, f := range fs {
			cs := f.Complaints()
			for _, c := range cs {
				n[c.Rule]++
				if n[c.Rule] < 5 {
					c.Function = c.Function[:min(30, len(c.Function))]
					fmt.Println(filepath.Base(p), c)
				}
			}
			if os.Args[1] == "del" && len(cs) == 0 {
				for i := range f.Len() {
					op := f.At(i).Op
					if op == isa.S_NOP || op == isa.V_NOP || strings.HasPrefix(op.String(), "s_wait") {
						tot[op]++
						if f.Needs(i) {
							hit[op]++
						} else if (op == isa.S_NOP || op == isa.S_WAITCNT_DEPCTR) && (tot[op]-hit[op])%12 == 1 && tot[op]-hit[op] < 80 {
							fmt.Println("MISS", filepath.Base(p))
							for j := max(0, i-3); j < min(f.Len(), i+3); j++ {
								fmt.Println("   ", f.Text(j))
							}
						}
					}
				}
			}
		}
	}
	fmt.Println(n)
	for op := range tot {
		fmt.Println(op, hit[op], tot[op])
	}
}
