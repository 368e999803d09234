package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cHeaders are those of ISO C and POSIX, and the usual ones of glibc. The C library shares
// its folder with every other package on the machine, and only what these reach is packed.
const cHeaders = `aio alloca arpa/inet assert byteswap complex cpio ctype dirent dlfcn elf endian err errno error execinfo fcntl
	features fenv fmtmsg fnmatch ftw getopt glob grp iconv ifaddrs inttypes langinfo libgen libintl limits link locale malloc math
	memory monetary mqueue net/if netdb netinet/in netinet/tcp nl_types poll pthread pwd regex sched search semaphore setjmp signal
	spawn stdc-predef stdint stdio stdlib string strings sys/mman sys/socket sys/stat sys/syscall syscall sysexits syslog tar termios tgmath
	threads time uchar ucontext ulimit unistd utime utmpx wchar wctype wordexp`

// addSystemHeaders merges the folders that clang searches into one for C++ and one for C.
func (s *sdk) addSystemHeaders() error {
	probe := ""
	for header := range strings.FieldsSeq(cHeaders) {
		probe += fmt.Sprintf("#if __has_include(<%s.h>)\n#include <%[1]s.h>\n#endif\n", header)
	}
	// -v lists the folders, each after a space, and -H each header that is read, after dots.
	log, err := output(probe, s.clang, "-xc++", "-E", "-v", "-H", "-o", "/dev/null", "-")
	if err != nil {
		return err
	}
	_, list, _ := strings.Cut(log, "#include <...> search starts here:\n")
	list, _, _ = strings.Cut(list, "End of search list.")
	var folders []string
	for line := range strings.Lines(list) {
		folders = append(folders, strings.TrimSpace(line))
	}
	for _, folder := range folders {
		if isCxx(folder) {
			if err := s.add("include/c++", realPath(folder)); err != nil {
				return err
			}
		}
	}
	// A folder may lie within another, as x86_64-linux-gnu does; a header belongs to the innermost.
	slices.SortStableFunc(folders, func(a, b string) int { return len(b) - len(a) })
	for _, header := range regexp.MustCompile(`(?m)^\.+ (.*)$`).FindAllStringSubmatch(log, -1) {
		if err := s.addCHeader(header[1], folders); err != nil {
			return err
		}
	}
	for name, fix := range map[string]string{"include/c++/cmath": "install g++ or libstdc++-dev", "include/c/stdio.h": "install libc6-dev"} {
		if _, ok := s.files[name]; !ok {
			return missing("the header <"+filepath.Base(name)+">", "the folders that "+s.clang+" searches", fix)
		}
	}
	return nil
}

func isCxx(folder string) bool { return strings.Contains(folder, "/c++/") }

// addCHeader adds a header, or all of a folder such as bits or sys, whose files macros choose among.
func (s *sdk) addCHeader(header string, folders []string) error {
	for _, folder := range folders {
		if relative, isWithin := strings.CutPrefix(header, folder+"/"); isWithin {
			if _, isAdded := s.files["include/c/"+relative]; isAdded || isCxx(folder) || strings.Contains(folder, "/clang/") {
				return nil
			}
			top, _, _ := strings.Cut(relative, "/")
			return s.add("include/c/"+top, realPath(folder+"/"+top))
		}
	}
	return nil
}

// realPath resolves the ".." in clang's folders as the system does, which is after links.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}
