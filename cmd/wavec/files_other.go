//go:build !linux

package main

import (
	"errors"
	"io/fs"
	"os"
)

var openFile = os.OpenFile

func replaceUnseen(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
