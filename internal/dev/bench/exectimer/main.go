// Command exectimer runs inside the exec service's container, where the bench
// cannot. It runs `true` many times in one of two ways, and prints the time taken.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os/exec"
	"strings"
	"time"
)

func main() {
	times := flag.Int("times", 1, "how often to run it")
	url := flag.String("url", "", "where to post it; with none, a login shell is started directly")
	flag.Parse()
	once := func() error { return exec.Command("/bin/bash", "-lc", "true").Run() }
	if *url != "" {
		once = func() error { return post(*url) }
	}
	start := time.Now()
	for range *times {
		if err := once(); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Print(time.Since(start))
}

func post(url string) error {
	response, err := http.Post(url, "application/json", strings.NewReader(`{"script":"true"}`))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), `"exitCode":0,`) {
		return fmt.Errorf("the answer is %s: %s", response.Status, body)
	}
	return nil
}
