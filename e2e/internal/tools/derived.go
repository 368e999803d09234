package tools

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CondaFiles returns the prefix into which a conda-forge package is unpacked without what it
// depends on. It serves for reading the package's files, not for running it.
func CondaFiles(pkg string) (string, error) {
	dir, err := download(strings.ReplaceAll(pkg, "=", "-")+"-files", "conda-forge's package "+pkg, func(dir string) error {
		// Even with --no-deps, micromamba would solve for the dependencies. Given an address, it does not.
		answer, err := Run(nil, "micromamba", "search", "--json", "-c", "conda-forge", pkg)
		if err != nil {
			return err
		}
		var found struct {
			Result struct{ Pkgs []struct{ URL string } }
		}
		if err := json.Unmarshal(answer, &found); err != nil || len(found.Result.Pkgs) == 0 {
			return fmt.Errorf("micromamba does not find %s: %.200s", pkg, answer)
		}
		_, err = Run(nil, "micromamba", "create", "-qy", "-p", filepath.Join(dir, "prefix"), found.Result.Pkgs[0].URL)
		return err
	})
	return filepath.Join(dir, "prefix"), err
}

// Derived returns a folder of the cache that a recipe makes from downloads. It is made
// anew when the recipe changes. When fill is called, the folder holds a copy of the recipe.
func Derived(name string, recipe fs.FS, fill func(dir string) error) (string, error) {
	var texts []string
	err := fs.WalkDir(recipe, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(recipe, path)
		texts = append(texts, string(text))
		return err
	})
	if err != nil {
		return "", err
	}
	return download(name+"-"+digest(texts)[:8], name, func(dir string) error {
		if err := os.CopyFS(dir, recipe); err != nil {
			return err
		}
		return fill(dir)
	})
}
