// Package archive writes archives that depend on the names and contents of
// their files alone: sorted, with no time and no owner.
package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A File is a member of an archive.
type File struct {
	Data       []byte
	Executable bool
}

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Files are members by their paths, with forward slashes.
type Files map[string]File

// Names returns the paths in the order in which they are written.
func (files Files) Names() []string { return slices.Sorted(maps.Keys(files)) }

// WriteTarGz writes a .tar.gz at a level of package gzip.
func (files Files) WriteTarGz(w io.Writer, level int) error {
	compressed, err := gzip.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	out := tar.NewWriter(compressed)
	for _, name := range files.Names() {
		file := files[name]
		if err := out.WriteHeader(&tar.Header{Name: name, Mode: int64(file.mode()), Size: int64(len(file.Data)), ModTime: time.Unix(0, 0)}); err != nil {
			return err
		}
		if _, err := out.Write(file.Data); err != nil {
			return err
		}
	}
	return errors.Join(out.Close(), compressed.Close())
}

// WriteZip writes a .zip.
func (files Files) WriteZip(w io.Writer) error {
	out := zip.NewWriter(w)
	for _, name := range files.Names() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)} // zip's epoch
		header.SetMode(files[name].mode())
		member, err := out.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := member.Write(files[name].Data); err != nil {
			return err
		}
	}
	return out.Close()
}

// FileURL returns the URL by which Bazel fetches a local path.
func FileURL(path string) (string, error) {
	path, err := filepath.Abs(path)
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), err
}
