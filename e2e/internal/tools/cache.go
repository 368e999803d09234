package tools

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// CacheDir returns the folder of that name in the cache, creating it if need
// be. The cache is wavec-e2e under [os.UserCacheDir], and may be deleted whole.
func CacheDir(name string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", &MissingError{"a cache directory: " + err.Error()}
	}
	dir := filepath.Join(root, "wavec-e2e", name)
	return dir, os.MkdirAll(dir, 0o777)
}

// RunCached is [Run] for a program whose output follows from its arguments and
// standard input alone. It returns the path of a file, not to be changed, that
// holds the output. Files that the arguments name must never change either:
// paths into the cache qualify.
func RunCached(stdin []byte, program string, args ...string) (string, error) {
	key, err := commandKey(stdin, program, args)
	if err != nil {
		return "", err
	}
	dir, err := CacheDir(filepath.Join("output", key[:2]))
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, key)
	if exists(path) {
		return path, nil
	}
	output, err := Run(stdin, program, args...)
	if err != nil {
		return "", err
	}
	return path, publish(path, output)
}

// commandKey digests a command. The size and time of the executable stand for
// its version.
func commandKey(stdin []byte, program string, args []string) (string, error) {
	path, err := Find(program)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return digest(program, info.Size(), info.ModTime().Unix(), args, sha256.Sum256(stdin)), nil
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:16])
}

// Store puts data in the cache as a file with the given base name, and returns
// its path, which depends on the content alone.
func Store(name string, data []byte) (string, error) {
	dir, err := CacheDir(filepath.Join("files", digest(sha256.Sum256(data))))
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if exists(path) {
		return path, nil
	}
	return path, publish(path, data)
}

// publish makes a file appear whole or not at all, so readers need no lock.
func publish(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if closeErr := temp.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// download returns a folder of the cache, which one process fills once.
// Without leave to download, a folder that is not there yet is missing.
func download(name, what string, fill func(dir string) error) (string, error) {
	parent, err := CacheDir("downloads")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, name)
	if exists(dir) {
		return dir, nil
	}
	if !strict() && !enabled("WAVEC_E2E_DOWNLOAD") {
		return "", &MissingError{what + " (WAVEC_E2E_DOWNLOAD=1 fetches it)"}
	}
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(dir) {
		return dir, nil
	}
	partial, err := os.MkdirTemp(parent, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
