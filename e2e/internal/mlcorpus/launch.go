package mlcorpus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// The sizes of the problems: a product of rows×depth and depth×rows, and attention over rows tokens.
const (
	rows  = 256
	depth = 512
	scale = 0.125

	tensorLength = 1 << 19
	tableLength  = 4096
)

// A Launch is a run of a module's kernel on generated input.
type Launch struct {
	Kernel    string
	Block     int
	LDS       uint32
	Signature signature
	Constants map[string]any

	module string
	maxLDS int
}

type parameter struct{ name, kind string }

// A signature has Triton's types of the parameters that are not constants, such as "*fp16".
type signature []parameter

// UnmarshalJSON keeps the order of an object's members.
func (s *signature) UnmarshalJSON(data []byte) error {
	var kinds map[string]string
	if err := json.Unmarshal(data, &kinds); err != nil {
		return err
	}
	for name, kind := range kinds {
		if kind != "constexpr" {
			*s = append(*s, parameter{name, kind})
		}
	}
	place := func(p parameter) int { return bytes.Index(data, []byte(`"`+p.name+`":`)) }
	slices.SortFunc(*s, func(a, b parameter) int { return place(a) - place(b) })
	return nil
}

// Launch reads how the module's kernel is launched.
func (m *Module) Launch() (*Launch, error) {
	data, err := os.ReadFile(m.stem + ".json")
	if err != nil {
		return nil, err
	}
	l := &Launch{module: m.Name, maxLDS: hsaco.ProcessorNamed(m.Target).MaxLDS()}
	return l, json.Unmarshal(data, l)
}

// Runnable is false for the grouped GEMM, which reads addresses from a table, and for a
// kernel that wants more LDS than there is, as an autotuner finds out only after compiling it.
func (l *Launch) Runnable() bool { return l.Kernel != "gemm_grouped" && int(l.LDS) <= l.maxLDS }

func (l *Launch) constant(name string) int {
	if l.Constants[name] == true {
		return 1
	}
	number, _ := l.Constants[name].(float64)
	return int(number)
}

// workgroups covers the output of GEMMs and attention. Of the other kernels, one workgroup runs.
func (l *Launch) workgroups() int {
	switch l.Kernel {
	case "gemm":
		return rows / l.constant("BM") * (rows / l.constant("BN"))
	case "attention":
		return rows / l.constant("BM")
	}
	return 1
}

// A rule gives a scalar or an index table to the parameters that match, in the modules that match.
type rule struct {
	module, parameter string
	scalar            float64
	table             []int
}

func table(n int, item func(i int) int) (items []int) {
	for i := range n {
		items = append(items, item(i))
	}
	return items
}

// The first rule that matches wins. The values need not be a model's: they keep accesses
// in bounds and outputs from overlapping.
var rules = []rule{
	{parameter: "M|N|S", scalar: rows},
	{parameter: "K|stride_(am|bn|cm)|input_d0_stride|lora_d1_stride", scalar: depth},
	{parameter: "T|EM|num_valid_tokens|group_.*|y_.*|seqlen|chunk_size|dstate", scalar: 128},
	{parameter: "num_seqs|batch", scalar: 1},
	{parameter: "hdim", scalar: 64},
	{parameter: "fp8_min", scalar: -224},
	{parameter: "fp8_max", scalar: 224},
	{parameter: "eps", scalar: 1e-5},
	{parameter: ".*scal.*", scalar: scale},
	{parameter: "dropout_p", scalar: 0},
	{module: "mla", parameter: "stride_(qh|buf_.bs|mid_o.)", scalar: 1024},
	{parameter: ".*_stride_0|stride_(q|k|v|o)bs", scalar: 512},
	{parameter: "stride_._cache_(0|bs)", scalar: 4096},
	{module: "paged", parameter: "stride_(k_cache_d|.*_cache_[23]d?)", scalar: 16},
	{parameter: "stride_v_cache_d", scalar: 16},
	{parameter: ".*stride.*", scalar: 128},
	{module: "paged|3d", parameter: "cu_seqlens_.|query_start_len_ptr|B_Start_Loc", table: []int{0, 1}},
	{parameter: "cu_seqlens_.|query_start_len_ptr|B_Start_Loc", table: []int{0, 128}},
	{parameter: "seq_lens_ptr|B_Seqlen", table: []int{250}},
	{parameter: "block_tables_ptr|Req_to_tokens|B_Loc", table: table(64, func(i int) int { return i * 7 % 20 })},
	{parameter: "sorted_token_ids_ptr|token_indices.*", table: table(256, func(i int) int { return i ^ 5 })},
	{parameter: "expert_ids_ptr|lora_ids|lora_token_start_loc", table: []int{0}},
	{parameter: "num_tokens_p.*", table: []int{128}},
	{module: "mx", parameter: "sa|sb", table: table(tableLength, func(i int) int { return 124 + i*i/3%7 })},
	{parameter: "label", table: []int{label}},
	{parameter: ".*", scalar: 16},
}

// label is the right class, for the cross entropy.
const label = 7

func (l *Launch) ruleFor(name string) rule {
	return rules[slices.IndexFunc(rules, func(r rule) bool {
		return regexp.MustCompile(r.module).MatchString(l.module) && regexp.MustCompile("^("+r.parameter+")$").MatchString(name)
	})]
}

func (l *Launch) argument(index int) device.Arg {
	p := l.Signature[index]
	name, isPointer := strings.CutPrefix(p.kind, "*")
	element, r := elements[name], l.ruleFor(p.name)
	if !isPointer {
		return device.Arg{Kind: device.Value, Data: element.append(nil, r.scalar)}
	}
	var data []byte
	if r.table != nil {
		for i := range tableLength {
			data = element.append(data, float64(r.table[i%len(r.table)]))
		}
	} else {
		data = element.random(rand.New(rand.NewPCG(1, uint64(index))), tensorLength)
	}
	return device.Arg{Kind: device.Buffer, Data: data}
}

// A Workload is a launch with its input.
type Workload struct {
	*Launch
	input *device.Launch
}

// Workload generates the input, which is the same each time.
func (l *Launch) Workload() *Workload {
	var args []device.Arg
	for i := range l.Signature {
		args = append(args, l.argument(i))
	}
	null := device.Arg{Kind: device.Unbacked} // Triton adds pointers to scratch memory for itself and for its profiler
	return &Workload{l, device.Linear(l.Kernel, l.workgroups(), l.Block, append(args, null, null)...)}
}

// Input returns the launch, which the caller must not change.
func (w *Workload) Input() *device.Launch { return w.input }

// A Result is what a run leaves.
type Result struct {
	Stats emulator.Stats
	args  []device.Arg
}

// Run runs a code object on the emulator.
func (w *Workload) Run(codeObject []byte) (*Result, error) {
	program, err := device.Emulate(codeObject)
	if err != nil {
		return nil, err
	}
	program.DynamicLDS, program.Races = w.LDS, true
	launch := w.input.Clone()
	if err := program.Run(launch); err != nil {
		return nil, err
	}
	if slices.EqualFunc(launch.Args, w.input.Args, func(a, b device.Arg) bool { return bytes.Equal(a.Data, b.Data) }) {
		return nil, fmt.Errorf("%s changes no buffer", w.Kernel)
	}
	return &Result{program.Stats, launch.Args}, nil
}
