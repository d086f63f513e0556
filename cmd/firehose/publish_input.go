package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// input is a file or a pipe. A pipe has no path, and a size of -1.
type input struct {
	*os.File
	path string
	size int64
}

func checkInput(name string) error {
	if name == "-" {
		return nil
	}
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a directory: name the files in it, as in %s", name, filepath.Join(name, "*.jsonl"))
	}
	return err
}

func openInput(name string) (in input, err error) {
	in = input{File: os.Stdin, size: -1}
	if name != "-" {
		if in.File, err = os.Open(name); err != nil {
			return in, err
		}
	}
	info, err := in.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return in, err
	}
	if in.size = info.Size(); name == "-" {
		return in, nil
	}
	if in.path, err = filepath.Abs(name); err == nil {
		in.path, err = filepath.EvalSymlinks(in.path)
	}
	return in, err
}

var plainWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
