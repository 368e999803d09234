//go:build !linux

package main

import (
	"errors"
	"io/fs"
)

func replaceUnseen(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
