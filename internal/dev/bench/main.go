// Command bench times Glovebox beside the plainest way to do the same job. Run
// it from the repository's root, with `make bench`. Arguments choose sections.
//
// Trust the ratios more than the times: the two sides of each take turns in one
// run, so they meet the same machine and the same load.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// section is one part of the report.
type section struct {
	name string
	// run prints its figures. It owns dir, an empty folder that is removed after it.
	run func(ctx context.Context, dir string) error
}

func sections() []section {
	return []section{
		{"agent", benchAgent},
		{"files", benchFiles},
		{"packages", benchPackages},
		{"attempts", benchAttempts},
		{"proof", benchProof},
		{"exec", benchExec},
		{"gateway", benchGateway},
		{"webhook", benchWebhook},
		{"latency", benchLatency},
		{"stored", benchStored},
		{"cold", benchCold},
		{"pages", benchPages},
		{"schedule", benchSchedule},
		{"kubernetes", benchKubernetes},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := bench(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if err := printMachine(ctx); err != nil {
		return err
	}
	for _, s := range chosen {
		dir, err := os.MkdirTemp("", "glovebox-bench-")
		if err != nil {
			return err
		}
		if err := errors.Join(s.run(ctx, dir), os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	fmt.Printf("\nLoad average at the end: %s\n", loadAverage())
	return nil
}

// choose returns the sections that have those names. With no names, it returns all the sections.
func choose(names []string) ([]section, error) {
	var known []string
	for _, s := range sections() {
		known = append(known, s.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no section %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(sections(), func(s section) bool { return len(names) > 0 && !slices.Contains(names, s.name) }), nil
}
