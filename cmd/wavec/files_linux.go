package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"
)

// What package syscall lacks of open(2) and linkat(2).
const (
	oTmpfile        = 0x400000 | syscall.O_DIRECTORY
	atSymlinkFollow = 0x400
	atFDCWD         = ^uintptr(99) // -100
)

// openFile is os.OpenFile without the start of the runtime's poller, which files do not use.
func openFile(path string, flag int, mode fs.FileMode) (*os.File, error) {
	fd, err := syscall.Open(path, flag|syscall.O_CLOEXEC, uint32(mode.Perm()))
	if err != nil {
		return os.OpenFile(path, flag, mode) // for its retries and its error
	}
	return os.NewFile(uintptr(fd), path), nil
}

// replaceUnseen gives the file a name only once it is whole, so that nothing is
// left if the process is killed while it writes. It returns ErrUnsupported if
// the file system cannot do that.
func replaceUnseen(path string, data []byte, mode fs.FileMode) error {
	file, err := openFile(filepath.Dir(path), os.O_WRONLY|oTmpfile, mode)
	if err != nil {
		return errors.ErrUnsupported
	}
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err = link(file, path); errors.Is(err, fs.ErrExist) {
		// A rename would need a second name, which a kill could leave behind.
		_ = syscall.Unlink(path) // if this fails, so does the link
		err = link(file, path)
	}
	if err != nil {
		return errors.ErrUnsupported
	}
	return nil
}

func link(file *os.File, name string) error {
	from, _ := syscall.BytePtrFromString("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
	to, err := syscall.BytePtrFromString(name)
	if err != nil {
		return err
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_LINKAT,
		atFDCWD, uintptr(unsafe.Pointer(from)), atFDCWD, uintptr(unsafe.Pointer(to)), atSymlinkFollow, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
