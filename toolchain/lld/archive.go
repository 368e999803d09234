package lld

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/toolchain"
)

// A thin archive holds only the names of its members.
const archiveMagic, thinMagic = "!<arch>\n", "!<thin>\n"

func isArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte(archiveMagic)) || bytes.HasPrefix(data, []byte(thinMagic))
}

// readArchive returns the members of an archive in GNU's format, thin or not, or in BSD's.
// Each has a header of 60 bytes: its name in the first 16, and its size in decimal at 48 to 58.
func readArchive(path string, data []byte, read ReadFile) (members []toolchain.Input, err error) {
	const headerSize = 60
	damaged := fmt.Errorf("%s: the archive is damaged or cut short", path)
	isThin, longNames := bytes.HasPrefix(data, []byte(thinMagic)), ""
	for rest := data[len(archiveMagic):]; len(rest) > 0; {
		if len(rest) < headerSize || string(rest[58:headerSize]) != "`\n" {
			return nil, damaged
		}
		name := strings.TrimRight(string(rest[:16]), " ")
		size, ok := atMost(string(rest[48:58]), len(rest)-headerSize)
		isTable := name == "/" || name == "//" || name == "/SYM64/"
		if isThin && !isTable {
			size = 0
		} else if !ok {
			return nil, damaged
		}
		body := rest[headerSize:][:size]
		rest = rest[min(headerSize+size+size%2, len(rest)):]

		if name == "//" {
			longNames = string(body)
		}
		if isTable {
			continue
		}
		if name, body, ok = fullName(name, body, longNames); !ok {
			return nil, damaged
		}
		if isThin {
			if body, err = read(beside(path, name)); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		if !strings.HasPrefix(name, "__.SYMDEF") {
			members = append(members, toolchain.Input{Name: path + "(" + name + ")", Data: body})
		}
	}
	return members, nil
}

// fullName follows GNU's "/OFFSET" into the table of long names, and BSD's "#1/LENGTH" into the body.
func fullName(name string, body []byte, longNames string) (string, []byte, bool) {
	if digits, isGNU := strings.CutPrefix(name, "/"); isGNU {
		offset, ok := atMost(digits, len(longNames))
		name, _, _ = strings.Cut(longNames[offset:], "/\n")
		return name, body, ok
	}
	if digits, isBSD := strings.CutPrefix(name, "#1/"); isBSD {
		length, ok := atMost(digits, len(body))
		return strings.TrimRight(string(body[:length]), "\x00"), body[length:], ok
	}
	return strings.TrimSuffix(name, "/"), body, true
}

// atMost parses a padded number from zero to limit. It gives zero for any other.
func atMost(digits string, limit int) (int, bool) {
	n, err := strconv.Atoi(strings.TrimRight(digits, " "))
	if err != nil || n < 0 || n > limit {
		return 0, false
	}
	return n, true
}

func beside(archive, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(archive), name)
}
