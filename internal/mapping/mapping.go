// Package mapping maps files into memory, so that reading a few parts of a large one costs only those.
package mapping

// Files is a set of mapped files. The zero value is ready.
type Files struct{ mapped [][]byte }
