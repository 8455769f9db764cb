package environ

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// programsDir is on PATH before the image's folders, and has the tools' own programs. A prefix's
// bin folder must not be there, since it also has those of the tool's dependencies, such as curl or python.
func (c Config) programsDir() string { return filepath.Join(StateDir(c.Home), "bin") }

// tool returns the release of that name, if the sandbox is to have one.
func (c Config) tool(name string) (contract.Tool, bool) {
	i := slices.IndexFunc(c.Tools, func(t contract.Tool) bool { return t.Name == name })
	if i < 0 {
		return contract.Tool{}, false
	}
	return c.Tools[i], true
}

// prefixOf returns the folder that holds a tool. It is empty if the tool is on PATH without our help.
func prefixOf(tool contract.Tool) string {
	switch {
	case tool.IsShared():
		return filepath.Join(contract.SharedToolsDir, tool.Folder())
	case tool.Name == tools.Node:
		return contract.NodeDir
	default:
		return ""
	}
}

// programPatterns match a tool's own programs, from its prefix.
func programPatterns(name string) []string {
	switch name {
	case tools.Node:
		return []string{"bin/node", "bin/npm", "bin/npx"}
	case tools.NPM:
		return []string{"node_modules/.bin/np[mx]"}
	case tools.PNPM, tools.Yarn, tools.Bun:
		return []string{"node_modules/.bin/*"}
	case tools.Python:
		return []string{"bin/python*", "bin/pip*", "bin/pydoc*"}
	case tools.UV:
		return []string{"bin/uv", "bin/uvx"}
	case tools.Go:
		return []string{"go/bin/*", "bin/go", "bin/gofmt"}
	case tools.Rust:
		return []string{"bin/cargo*", "bin/rust*", "bin/clippy-driver"}
	case tools.Java:
		return []string{"lib/jvm/bin/*", "bin/java*", "bin/jar", "bin/jarsigner", "bin/keytool"}
	case tools.Maven:
		return []string{"bin/mvn"}
	case tools.Ruby:
		return []string{"bin/ruby", "bin/gem", "bin/bundle*", "bin/rake", "bin/irb", "bin/erb", "bin/rdoc", "bin/ri", "bin/racc", "bin/rbs", "bin/rdbg"}
	case tools.PHP:
		return []string{"bin/php*", "bin/phar*"}
	case tools.DotNet:
		return []string{"lib/dotnet/dotnet"}
	default:
		return []string{"bin/" + name}
	}
}

// offerPrograms fills programsDir. The first program to take a name keeps it.
func (c Config) offerPrograms() error {
	errs := []error{c.offerQuietNode(), c.offerCompilers(), c.offerGo(), c.offerComposer(), c.offerICU()}
	for _, tool := range slices.Backward(c.Tools) { // An npm that was asked for wins over Node's own.
		prefix := prefixOf(tool)
		if prefix == "" {
			continue
		}
		offered := 0
		for _, pattern := range programPatterns(tool.Name) {
			programs, _ := filepath.Glob(filepath.Join(prefix, pattern)) // The patterns are well formed.
			for _, program := range programs {
				errs = append(errs, link(filepath.Join(c.programsDir(), filepath.Base(program)), program))
				offered++
			}
		}
		if offered == 0 {
			errs = append(errs, fmt.Errorf("%s is not in %s: if the engine's volume of tools was emptied, start afresh", tool, prefix))
		}
	}
	return errors.Join(errs...)
}

// offerScript puts a shell script in programsDir.
func (c Config) offerScript(name, body string) error {
	return create(filepath.Join(c.programsDir(), name), "#!/bin/sh\n"+body+"\n", 0o755)
}

// findInImage returns the image's own program of that name.
func (c Config) findInImage(name string) (string, bool) {
	return process.Find(name, filepath.SplitList(c.imagePath()))
}

// offerCompilers gives the image's compiler the names under which conda-forge's builds of Go, Ruby and Python
// call it. Rust brings a compiler, which links its programs in an image that has none.
func (c Config) offerCompilers() error {
	if !slices.ContainsFunc(c.Tools, contract.Tool.IsShared) {
		return nil
	}
	target := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-conda-linux-gnu-"
	var errs []error
	for _, name := range []string{"cc", "c++", "gcc", "g++", "cpp", "ar", "as", "ld", "nm", "ranlib", "strip", "objcopy", "objdump", "pkg-config"} {
		if _, found := c.findInImage(name); found {
			errs = append(errs, c.offerScript(target+name, "exec "+name+` "$@"`))
		}
	}
	_, hasCompiler := c.findInImage("cc")
	if rust, ok := c.tool(tools.Rust); ok && rust.IsShared() && !hasCompiler {
		errs = append(errs, c.offerScript("cc", "exec "+prefixOf(rust)+"/bin/"+target+`gcc "$@"`))
	}
	return errors.Join(errs...)
}

// goWithoutCgo switches cgo off where an official go command would, which conda-forge's does not:
// when there is no C compiler, or none for the system that it builds for.
const goWithoutCgo = `if [ -z "$CGO_ENABLED" ]; then
  if [ "${GOOS:-linux}/${GOARCH:-%[1]s}" != linux/%[1]s ] || ! command -v ${CC:-cc} >/dev/null; then export CGO_ENABLED=0; fi
fi
exec %[2]s "$@"`

func (c Config) offerGo() error {
	tool, ok := c.tool(tools.Go)
	program, fromConda := firstFile(prefixOf(tool) + "/bin/go")
	if !ok || tool.Builtin || !fromConda {
		return nil
	}
	return c.offerScript("go", fmt.Sprintf(goWithoutCgo, runtime.GOARCH, program))
}

// offerComposer has Debian's Composer run on the project's PHP. By itself it would run on Debian's.
func (c Config) offerComposer() error {
	if _, ok := c.tool(tools.Composer); !ok {
		return nil
	}
	program, found := c.findInImage("composer")
	if php, ok := c.tool(tools.PHP); !found || !ok || php.Builtin {
		return nil
	}
	return c.offerScript("composer", "exec php -d include_path=.:/usr/share/php "+shellword.Quote(program)+` "$@"`)
}

// librariesDir is on the dynamic loader's path in a sandbox with .NET.
func (c Config) librariesDir() string { return filepath.Join(StateDir(c.Home), "lib") }

// offerICU lets the programs that dotnet builds find its ICU, and the C++ runtime that this needs.
// The prefix's other libraries must not displace the image's.
func (c Config) offerICU() error {
	dotnet, ok := c.tool(tools.DotNet)
	if !ok || dotnet.Builtin {
		return nil
	}
	var errs []error
	for _, pattern := range []string{"libicu*.so.*", "libstdc++.so.6", "libgcc_s.so.1"} {
		libraries, _ := filepath.Glob(prefixOf(dotnet) + "/lib/" + pattern) // The patterns are well formed.
		for _, library := range libraries {
			errs = append(errs, link(filepath.Join(c.librariesDir(), filepath.Base(library)), library))
		}
	}
	return errors.Join(errs...)
}
