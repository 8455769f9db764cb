package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/docker/go-units"

	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
)

func printMachine(ctx context.Context) error {
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	info := e.Info
	fmt.Printf("Machine: %s, %d CPUs, %s, Linux %s\n", processor(), info.NCPU, units.BytesSize(float64(info.MemTotal)), info.KernelVersion)
	fmt.Printf("Engine:  Docker %s, %s; %s\n", info.ServerVersion, info.Driver, runtime.Version())
	fmt.Printf("Load average at the start: %s\n", loadAverage())
	return nil
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it, and not every processor gives a name
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}

func loadAverage() string {
	load, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "unknown"
	}
	return strings.Join(strings.Fields(string(load))[:3], " ")
}
