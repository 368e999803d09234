package bazel

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

var update = flag.Bool("update", false, "rewrite docs/bazel-rules.md")

func TestRulesKnowEachProcessor(t *testing.T) {
	got, want := map[string]string{}, map[string]string{}
	source := readFile(t, checkout+"/rules/private/targets.bzl")
	cdna := regexp.MustCompile(`_CDNA = (.*)`).FindStringSubmatch(source)[1]
	for _, row := range regexp.MustCompile(`"(gfx.*)": (.*),`).FindAllStringSubmatch(source, -1) {
		got[row[1]] = strings.ReplaceAll(strings.Replace(row[2], "_CDNA", cdna, 1), ",", "")
	}
	for _, target := range toolchain.Targets() {
		if strings.HasPrefix(target.Name, "gfx") {
			want[target.Name] = fmt.Sprintf("%q", target.Features)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("PROCESSORS in rules/private/targets.bzl is\n%v, but wavec has\n%v", got, want)
	}
}

// documented are the files whose rules, providers and extension make the reference, in its order.
var documented = []string{
	"rules/private:library.bzl", "rules/private:compile.bzl", "rules/private:embed.bzl", "rules/private:kernel_test.bzl",
	"rules/private:hip.bzl", "rules:defs.bzl",
	"rules/private:toolchain.bzl", "rules:extensions.bzl", "rules/private:providers.bzl",
}

const referenceHead = `# Bazel rule reference

Load the rules and providers from ` + "`@rules_wavec//rules:defs.bzl`" + `. [bazel.md](bazel.md) shows how they fit together.
This page is generated from the rules, and a test keeps it so:

` + "```sh" + `
WAVEC_E2E_BAZEL=1 go test ./e2e/bazel -run 'TestPrebuilt/7.7.1-bzlmod/reference' -update
` + "```\n"

// checkReference compares the manual with what Bazel extracts from the rules.
func checkReference(w *workspace) {
	if w.setup != bzlmod7 { // the versions differ in the attributes that they add
		return
	}
	build, files := "", []string{"@bazel_tools//tools/build_defs/repo:bzl_srcs"}
	private, _ := filepath.Glob(checkout + "/rules/private/*.bzl")
	for _, path := range private {
		files = append(files, "@rules_wavec//rules/private:"+filepath.Base(path))
	}
	// Bazel wants every file that these load, the stand-in of rules_cc too.
	files = append(files, "@rules_cc//cc:defs.bzl", "@rules_cc//cc:native.bzl", "@rules_cc//cc:find_cc_toolchain.bzl")
	args := []string{"build", "--nocheck_visibility"}
	for i, file := range documented {
		build += fmt.Sprintf("starlark_doc_extract(name = 'd%d', src = '@rules_wavec//%s', deps = ['%s'])\n", i, file, strings.Join(files, "', '"))
		args = append(args, fmt.Sprintf("//reference:d%d.textproto", i))
	}
	w.write("reference/BUILD.bazel", build)
	defer os.RemoveAll(w.path("reference"))
	w.bazel(args...)

	page := referenceHead
	for i := range documented {
		page += renderModule(parseMessage(w.read(fmt.Sprintf("bazel-bin/reference/d%d.textproto", i))))
	}
	for _, name := range regexp.MustCompile(`(?m)^(?:def )?([^\W_]\w*)(?:\(| =)`).FindAllStringSubmatch(readFile(w.t, checkout+"/rules/defs.bzl"), -1) {
		if name[1] != "load" {
			wantContains(w.t, "the reference", page, "\n## "+name[1]+"\n")
		}
	}
	const path = checkout + "/docs/bazel-rules.md"
	if *update {
		tools.Check(w.t, os.WriteFile(path, []byte(page), 0o666))
	} else if readFile(w.t, path) != page {
		w.t.Error("docs/bazel-rules.md does not match the rules; its head says how to regenerate it")
	}
}

// A message is a protocol buffer.
type message struct {
	values   map[string]string
	children map[string][]*message
}

// parseMessage reads the text format as Bazel prints it, a field on each line.
func parseMessage(text string) *message {
	empty := func() *message { return &message{map[string]string{}, map[string][]*message{}} }
	open := []*message{empty()}
	for line := range strings.Lines(text) {
		line, m := strings.TrimSpace(line), open[len(open)-1]
		if name, value, ok := strings.Cut(line, ": "); ok {
			if unquoted, err := strconv.Unquote(strings.ReplaceAll(value, `\'`, "'")); err == nil {
				value = unquoted
			}
			m.values[name] = value
		} else if name, ok := strings.CutSuffix(line, " {"); ok {
			open = append(open, empty())
			m.children[name] = append(m.children[name], open[len(open)-1])
		} else if line == "}" {
			open = open[:len(open)-1]
		}
	}
	return open[0]
}

func renderModule(module *message) (text string) {
	rules := module.children["rule_info"]
	if strings.HasSuffix(module.values["file"], ":defs.bzl") { // its rules are those of the other files
		rules = nil
	}
	for _, rule := range rules {
		if rule.values["doc_string"] != "" {
			text += renderRule(rule.values["rule_name"], rule)
		}
	}
	for _, macro := range module.children["func_info"] {
		if name := macro.values["function_name"]; name == "hip_binary" { // the one that is no rule's wrapper
			about := strings.TrimSpace(macro.values["doc_string"])
			text += fmt.Sprintf("\n## %s\n\n%s\n", name, about)
		}
	}
	for _, extension := range module.children["module_extension_info"] {
		for _, tag := range extension.children["tag_class"] {
			text += renderRule(extension.values["extension_name"]+"."+tag.values["tag_name"], tag)
		}
	}
	for _, provider := range module.children["provider_info"] {
		if name := provider.values["provider_name"]; strings.HasPrefix(name, "Gpu") {
			text += fmt.Sprintf("\n## %s\n\n%s\n\n| Field | Meaning |\n|---|---|\n", name, provider.values["doc_string"])
			for _, field := range provider.children["field_info"] {
				text += fmt.Sprintf("| `%s` | %s |\n", field.values["name"], field.values["doc_string"])
			}
		}
	}
	return text
}

func renderRule(name string, rule *message) string {
	var rows []string
	for _, attribute := range rule.children["attribute"] {
		a := attribute.values
		if a["type"] == "NAME" || a["doc_string"] == "" { // the macros set those that have no text
			continue
		}
		value := "`" + a["default_value"] + "`"
		if a["mandatory"] == "true" {
			value = "required"
		}
		kind := strings.ReplaceAll(strings.ToLower(a["type"]), "_", " ")
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |\n", a["name"], kind, value, a["doc_string"]))
	}
	slices.Sort(rows)
	return fmt.Sprintf("\n## %s\n\n%s\n\n| Attribute | Type | Default | Meaning |\n|---|---|---|---|\n%s", name, rule.values["doc_string"], strings.Join(rows, ""))
}
