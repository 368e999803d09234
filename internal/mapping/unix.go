//go:build unix

package mapping

import (
	"os"
	"syscall"
)

// Open returns a file's contents, which are read-only and last until Close.
func (fs *Files) Open(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data, err := syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE)
	if err != nil { // an empty file, or a file system that cannot map
		return os.ReadFile(path)
	}
	fs.mapped = append(fs.mapped, data)
	return data, nil
}

// Close unmaps the files.
func (fs *Files) Close() {
	for _, data := range fs.mapped {
		_ = syscall.Munmap(data) // it fails only for what is not mapped
	}
	fs.mapped = nil
}
