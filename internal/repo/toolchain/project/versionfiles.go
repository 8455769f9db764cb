package project

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// singleToolFiles hold the version of one tool.
var singleToolFiles = []struct{ name, tool string }{
	{".nvmrc", tools.Node}, {".node-version", tools.Node}, {".bun-version", tools.Bun}, {".python-version", tools.Python},
	{".go-version", tools.Go}, {".ruby-version", tools.Ruby}, {".java-version", tools.Java}, {".php-version", tools.PHP},
	{"rust-toolchain", tools.Rust}, {"rust-toolchain.toml", tools.Rust},
}

var miseFiles = []string{
	"mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml", ".rtx.toml",
}

var (
	startsLikeVersion = regexp.MustCompile(`^([vV]?\d|[<>^~=])`)
	// nvmSetting is a line of the form key=value, which an .nvmrc may have besides its version.
	nvmSetting      = regexp.MustCompile(`^[A-Za-z][\w-]*\s*=`)
	unquotedVersion = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\d+\.\d+)\b`)
)

// versionFileClaims reads the files of version managers, from dir up to the root.
func versionFileClaims(files *index.Index, dir string) []Claim {
	var claims []Claim
	for _, dir := range index.Upward(dir) {
		for _, file := range singleToolFiles {
			name := path.Join(dir, file.name)
			claims = append(claims, pin(name, file.tool, versionIn(files, name, file.tool)))
		}
		for _, name := range miseFiles {
			claims = append(claims, miseClaims(files, path.Join(dir, name))...)
		}
		for _, name := range []string{".tool-versions", ".sdkmanrc"} {
			for _, line := range files.Lines(path.Join(dir, name)) {
				if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) > 1 {
					claims = append(claims, pin(path.Join(dir, name), tools.CanonicalName(words[0]), words[1]))
				}
			}
		}
	}
	return claims
}

// PinnedIn reads a file that holds nothing but one tool's version. Of several versions, the first counts.
// The claim has no version if the file is of another kind, such as a package.json that a workflow names.
func PinnedIn(files *index.Index, name, tool string) Claim {
	text := versionIn(files, name, tool)
	if strings.ContainsAny(text, "{[") || strings.Contains(text, " ") && !startsLikeVersion.MatchString(text) {
		return Claim{}
	}
	return pin(name, tool, text)
}

// versionIn returns the version as a file for one tool spells it.
func versionIn(files *index.Index, name, tool string) string {
	lines := files.Lines(name)
	if tool == tools.Rust && strings.Contains(strings.Join(lines, ""), "=") { // The file is TOML, whatever its name is.
		var file struct{ Toolchain struct{ Channel string } }
		files.TOML(name, &file)
		return file.Toolchain.Channel
	}
	for _, line := range lines {
		if !nvmSetting.MatchString(line) {
			return line
		}
	}
	return ""
}

func miseClaims(files *index.Index, name string) []Claim {
	var file struct{ Tools map[string]miseVersion }
	files.TOML(name, &file)
	// TOML takes 3.10 without quotes for the number 3.1.
	for _, match := range unquotedVersion.FindAllStringSubmatch(files.Text(name), -1) {
		key := match[1]
		written := match[2]
		if decoded, found := file.Tools[key]; found && string(decoded) == strings.TrimRight(written, "0") {
			file.Tools[key] = miseVersion(written)
		}
	}
	var claims []Claim
	for _, key := range slices.Sorted(maps.Keys(file.Tools)) {
		tool := key[strings.LastIndexAny(key, ":/")+1:] // A key may name a back end, as in core:node and aqua:pnpm/pnpm.
		claims = append(claims, pin(name, tools.CanonicalName(tool), string(file.Tools[key])))
	}
	return claims
}

// miseVersion is written as a string, a number, a table with a version, or a list of which the first counts.
type miseVersion string

func (v *miseVersion) UnmarshalJSON(data []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil && len(list) > 0 {
		data = list[0]
	}
	var table struct{ Version json.RawMessage }
	if json.Unmarshal(data, &table) == nil {
		data = table.Version
	}
	if json.Unmarshal(data, (*string)(v)) != nil {
		*v = miseVersion(data)
	}
	return nil
}
