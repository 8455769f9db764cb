// Package testcache keeps `go test` from reusing a result that it cannot know to be current.
//
// The go command keys a result on the test's own code and on the files that the test process opens.
// It knows nothing of a program that a subprocess builds, or of an image in the Docker engine.
package testcache

import (
	"flag"
	"testing"
)

// Disable makes the go command run this package's tests every time. Call it from TestMain, before m.Run.
// With -short it leaves the cache alone, because those tests build nothing and use no image.
func Disable() {
	flag.Parse()
	if testing.Short() {
		return
	}
	// The go command stores a result only together with the log of files that this flag asks for.
	if err := flag.Set("test.testlogfile", ""); err != nil {
		panic(err)
	}
}
