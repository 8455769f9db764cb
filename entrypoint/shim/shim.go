// Package shim stands in for the programs that block-commands names. It is a
// guardrail, not a boundary: a full path goes round it.
package shim

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// exitBlocked is the exit code of a blocked command.
const exitBlocked = process.ExitCannotRun

// Dir is a folder of links to this program, with their rules.
type Dir string

// Has reports whether a program started under that name is a shim.
func (d Dir) Has(argv0 string) bool {
	info, err := os.Lstat(filepath.Join(string(d), filepath.Base(argv0)))
	return err == nil && info.Mode().Type() == os.ModeSymlink
}

// Run becomes the real program, unless a rule blocks argv. It returns an exit
// code only if it does not, having said why.
func (d Dir) Run(argv []string, stderr io.Writer) int {
	name := filepath.Base(argv[0])
	args := argv[1:]
	rules, err := os.ReadFile(filepath.Join(string(d), contract.ShimRulesFile))
	if err != nil {
		fmt.Fprintf(stderr, "glovebox: reading the block-commands rules: %v\n", err)
		return exitBlocked
	}
	if rule, blocked := blockedBy(string(rules), name, args); blocked {
		fmt.Fprintf(stderr, "glovebox: %q is blocked in this sandbox by the block-commands setting\n", rule)
		return exitBlocked
	}
	program, found := d.findReal(name)
	if !found {
		fmt.Fprintf(stderr, "%s: command not found\n", name)
		return process.ExitNotFound
	}
	// Given a bare name, a program that looks for its own files would find the shim.
	err = syscall.Exec(program, append([]string{program}, args...), os.Environ())
	fmt.Fprintf(stderr, "%s: %v\n", program, err)
	return exitBlocked
}

// findReal looks further down PATH. A wrapper that was put before the shim, and
// called it, must not be called back.
func (d Dir) findReal(name string) (string, bool) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	shim, _ := os.Stat(filepath.Join(string(d), name))
	for _, dir := range dirs[slices.Index(dirs, string(d))+1:] {
		if program, found := process.Find(name, []string{dir}); found {
			if info, err := os.Stat(program); err == nil && !os.SameFile(info, shim) {
				return program, true
			}
		}
	}
	return "", false
}

func blockedBy(rules, name string, args []string) (rule string, blocked bool) {
	for line := range strings.Lines(rules) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] != name {
			continue
		}
		if len(words) == 1 || slices.Contains(subcommands(name, args), words[1]) {
			return strings.Join(words, " "), true
		}
	}
	return "", false
}
