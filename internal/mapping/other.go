//go:build !unix

package mapping

import "os"

// Open returns a file's contents.
func (fs *Files) Open(path string) ([]byte, error) { return os.ReadFile(path) }

// Close has nothing to release.
func (fs *Files) Close() {}
