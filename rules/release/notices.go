package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-](txt|md|mit|apache))?$`)

// notices gathers the licences and notices of Go and of the modules that are linked into wavec for a platform.
func notices(platform string) ([]byte, error) {
	const format = `{{if .Standard}}Go{{"\t"}}{{.Root}}{{else}}{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{"\t"}}{{.Dir}}{{end}}{{end}}{{end}}`
	list, err := goFor(platform, "list", "-deps", "-f", format, command)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{}
	for line := range strings.Lines(list) {
		if module, folder, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "\t"); ok {
			folders[module] = folder
		}
	}
	text := []byte("wavec includes the following software, under these terms.\n")
	for _, module := range slices.Sorted(maps.Keys(folders)) {
		more, err := noticesIn(module, folders[module])
		if err != nil {
			return nil, err
		}
		text = append(text, more...)
	}
	return text, nil
}

func noticesIn(module, folder string) (text []byte, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if noticeName.MatchString(entry.Name()) {
			content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s ====\n\n%s", module, entry.Name(), content)
		}
	}
	if text == nil {
		return nil, fmt.Errorf("%s has no licence in %s, so wavec cannot be released with it", module, folder)
	}
	return text, nil
}
