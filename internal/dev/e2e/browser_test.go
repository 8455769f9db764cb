package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// glyphPage shows one character in each half of the window. Without a font for them, both are the same box.
func glyphPage(left, right string) string {
	const half = `<div style="position:fixed;top:0;left:%s;width:50%%;font-size:300px">%s</div>`
	return `<meta charset="utf-8"><body style="background:#fff">` + fmt.Sprintf(half, "0", left) + fmt.Sprintf(half, "50%", right)
}

func halvesDiffer(t *testing.T, file string) bool {
	picture, err := png.Decode(strings.NewReader(file))
	must(t, err)
	size, differing := picture.Bounds().Size(), 0
	dark := func(x, y int) bool { red, _, _, _ := picture.At(x, y).RGBA(); return red < 0x8000 }
	for y := range size.Y {
		for x := range size.X / 2 {
			if dark(x, y) != dark(x+size.X/2, y) {
				differing++
			}
		}
	}
	return differing > 2000 // far more than smoothed edges account for
}

func TestAgentUsesTheBrowser(t *testing.T) {
	w := newWorld(t, files{"chinese.html": glyphPage("你", "好"), "same.html": glyphPage("你", "你")})
	w.Script(step{Shell: `set -e; cd ` + contract.ScreenshotsDir + `
		python3 -m http.server -d /work 8000 >/dev/null 2>&1 &
		until curl -s localhost:8000 >/dev/null; do sleep 0.1; done
		cd /work; playwright-cli open http://localhost:8000/chinese.html
		playwright-cli screenshot --filename ` + contract.ScreenshotsDir + `/chinese.png
		playwright-cli goto http://localhost:8000/same.html
		playwright-cli screenshot --filename '` + contract.ScreenshotsDir + `/same <b>.png'
		playwright-cli goto http://unlisted.test/ || true
		cd -; echo '<script>' > forged.png; ln -s /etc/passwd link.png; head -c 11M /dev/zero > huge.png`,
	}, step{Say: "I have looked."})

	p := w.action(w.Step(inputs{"browser": "true", "publish": "summary", "prompt": "Look at the page."})).Succeeds()

	contains(t, "the brief", w.toldModel(), "playwright-cli", contract.ScreenshotsDir)
	equal(t, "refused hosts", p.Result().RefusedHosts, []string{"unlisted.test"})
	equal(t, "files changed", p.Outputs()["files-changed"], "[]")
	p.Logs(`"forged.png", which is not a PNG`, `"link.png", which is not a PNG`, `"huge.png", which is over 10 MiB`)
	var screenshots []string
	must(t, json.Unmarshal([]byte(p.Outputs()["screenshots"]), &screenshots))
	differ := map[string]bool{}
	for _, file := range screenshots {
		differ[filepath.Base(file)] = halvesDiffer(t, p.Open(file))
	}
	equal(t, "whether each screenshot's halves differ", differ, map[string]bool{"screenshot-01-chinese.png": true, "screenshot-02-same-b-.png": false})
}

func TestBrowserInASandboxKeepsToTheAllowlist(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	page := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<title>Served outside</title>") }
	allowed, unlisted := newLoopbackSite(t, page), newLoopbackSite(t, page)
	b := w.create("--browser", "--allow-private", "127.0.0.1:"+allowed.port)

	// These sites are on a loopback, for which Chromium uses a proxy only if it is named outright.
	b.sh("PLAYWRIGHT_MCP_PROXY_SERVER=$HTTP_PROXY playwright-cli open "+allowed.URL+"; playwright-cli goto "+unlisted.URL+" || true; playwright-cli close").
		Succeeds().Logs("Served outside", "--allow-private 127.0.0.1:"+unlisted.port)
	equal(t, "connections to the unlisted site", unlisted.connections.Load(), 0)
}

// The image has none of Chromium's libraries, and no font.
func TestBrowserIsAddedToAProjectsImage(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	page := "data:text/html;base64," + base64.StdEncoding.EncodeToString([]byte(glyphPage("你", "好")))

	p := w.shell(`test ! -e /usr/bin/git; playwright-cli open '`+page+`'; dir=`+contract.ScreenshotsDir+`
		playwright-cli screenshot --filename $dir/00.png; for i in $(seq 10 40); do cp $dir/00.png $dir/$i.png; done`, "--browser", "--image", baseImage(t, "debian")).Succeeds()

	equal(t, "refused hosts", len(p.Result().RefusedHosts), 0)
	p.Logs(`"29.png" and any after it`)
	screenshots := regexp.MustCompile(`Screenshot: (.+)`).FindAllStringSubmatch(p.Text(), -1)
	if len(screenshots) != 20 {
		t.Fatalf("screenshots = %d, want 20", len(screenshots))
	}
	equal(t, "the two characters differ", halvesDiffer(t, p.Open(screenshots[0][1])), true)
}

func TestBrowserNeedsARunnerImageThatHasOne(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.shell("true", "--browser", "--runner-image", "glovebox-runner:dev").Fails(contract.CauseSettings, "needs playwright-cli", "--target browser")
}
