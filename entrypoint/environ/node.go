package environ

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// nodePreload hides the warning that NODE_USE_ENV_PROXY draws from every Node 22
// process, which would fail tests that expect nothing on standard error. Older
// versions refuse to start with --disable-warning.
const nodePreload = `for (const print of process.listeners("warning")) {
  process.removeListener("warning", print);
  process.on("warning", (warning) => warning.code === "UNDICI-EHPA" || print(warning));
}
// Yarn puts process.execPath on its scripts' PATH, ahead of our script that starts Node quietly.
if (process.versions.node.startsWith("22.") && /\/yarn[^/]*$/.test(process.argv[1])) {
  const quiet = __dirname + "/bin/node";
  if (require("fs").existsSync(quiet)) process.execPath = quiet;
}
`

// quietNode starts Node 22 with that warning switched off. The preload is lost when a script
// sets NODE_OPTIONS, and comes too late in a worker thread.
const quietNode = `case $NODE_OPTIONS in
  *UNDICI-EHPA*) ;;
  *) [ -z "$NODE_USE_ENV_PROXY" ] || export NODE_OPTIONS="$NODE_OPTIONS --disable-warning=UNDICI-EHPA" ;;
esac
exec %s "$@"`

// nodeGypFormat is higher than the number that any node-gyp expects of a folder of headers.
const nodeGypFormat = "1000\n"

// nodeInstall is the Node that a project's commands run on.
type nodeInstall struct {
	prefix string
	// version is empty if the prefix has no headers.
	version string
}

var nodeVersionNumber = regexp.MustCompile(`(?m)^#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)`)

func (c Config) node() nodeInstall {
	prefix := c.imageNodePrefix()
	if tool, ok := c.tool(tools.Node); ok {
		prefix = prefixOf(tool)
	}
	header, _ := os.ReadFile(prefix + "/include/node/node_version.h")
	var numbers []string
	for _, match := range nodeVersionNumber.FindAllSubmatch(header, 3) {
		numbers = append(numbers, string(match[1]))
	}
	return nodeInstall{prefix: prefix, version: strings.Join(numbers, ".")}
}

// imageNodePrefix returns the prefix of the first Node on the image's PATH, which ends with Glovebox's own.
func (c Config) imageNodePrefix() string {
	program, _ := c.findInImage("node")
	program, err := filepath.EvalSymlinks(program)
	if err != nil || filepath.Base(program) != "node" {
		return contract.NodeDir
	}
	return filepath.Dir(filepath.Dir(program))
}

func (c Config) nodePreloadFile() string { return filepath.Join(StateDir(c.Home), "quiet-proxy.cjs") }

// offerQuietNode puts quietNode on PATH, for the one version that needs it.
func (c Config) offerQuietNode() error {
	node := c.node()
	if tools.Major(node.version) != 22 {
		return nil
	}
	program := node.prefix + "/bin/node"
	if _, requested := c.tool(tools.Node); !requested && node.prefix == contract.NodeDir {
		program, _ = c.findInImage("node") // It may be a version manager's, which chooses another in each folder.
	}
	return c.offerScript("node", fmt.Sprintf(quietNode, shellword.Quote(program)))
}

func (c Config) furnishNode() error {
	node := c.node()
	return errors.Join(update(c.nodePreloadFile(), []byte(nodePreload)), c.offerHeaders(node), c.offerCorepack(node))
}

// offerHeaders puts Node's headers where node-gyp keeps those that it has downloaded.
// Setting nodedir would do too, but npm 11 warns of that in every command.
func (c Config) offerHeaders(node nodeInstall) error {
	if node.version == "" {
		return nil
	}
	dir := c.inHome(".cache/node-gyp/" + node.version)
	errs := []error{link(dir+"/include/node", node.prefix+"/include/node"), create(dir+"/installVersion", nodeGypFormat, 0o644)}
	// The official builds have these among Node's headers, and conda-forge's have them beside those.
	for _, name := range []string{"uv.h", "uv", "openssl", "zlib.h", "zconf.h"} {
		header := node.prefix + "/include/" + name
		if _, err := os.Stat(header); err == nil {
			errs = append(errs, link(dir+"/deps/uv/include/"+name, header))
		}
	}
	return errors.Join(errs...)
}

// corepackDir is where `corepack enable` writes, since that is beside the corepack on PATH.
// It comes after programsDir, so that a package manager that was asked for is still the one that runs.
func (c Config) corepackDir() string { return filepath.Join(StateDir(c.Home), "corepack") }

// offerCorepack prefers Glovebox's own corepack, for a Node that can run it. Node 25 and later
// have none, and that of an older release may not know the keys with which npm signs packages.
func (c Config) offerCorepack(node nodeInstall) error {
	prefix := contract.NodeDir
	if tools.Major(node.version) < 20 {
		prefix = node.prefix
	}
	program, found := firstFile(prefix + "/bin/corepack")
	if !found {
		return nil
	}
	return link(filepath.Join(c.corepackDir(), "corepack"), program)
}
