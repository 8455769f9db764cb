package settings

import "strings"

// preset is a named set of settings, each written as in an input. An empty one
// sets aside what lower levels gave.
type preset struct {
	name   string
	values map[string]string
}

func presets() []preset {
	const guarded = "sudo, su, git push, npm publish"
	return []preset{
		{"claude-code", map[string]string{
			"agent":          "claude-code",
			"network":        string(NetworkAllowlist),
			"allow-hosts":    "auto, npm, github.com, githubusercontent.com",
			"block-commands": guarded,
		}},
		{"locked-down", map[string]string{
			"network":         string(NetworkNone),
			"block-commands":  guarded + ", curl, wget, ssh, scp, nc",
			"protect":         "/.github",
			"max-files":       "50",
			"max-change-size": "1MiB",
			"timeout":         "30m",
		}},
		{"review", map[string]string{
			"mode":       string(ModeReview),
			"filesystem": string(FilesystemReadOnly),
			"network":    string(NetworkNone),
			// With no network and nowhere to write, installing could only fail.
			"setup":  "",
			"verify": "",
		}},
	}
}

func presetNames() []string {
	var names []string
	for _, p := range presets() {
		names = append(names, p.name)
	}
	return names
}

// presetLayer holds the settings of the preset that l names, if it names one.
func (l Layer) presetLayer() Layer {
	var layer Layer
	for _, p := range presets() {
		if !strings.EqualFold(p.name, l.Get("preset")) {
			continue
		}
		known := index(new(Settings))
		for name, text := range p.values {
			layer.put(name, l.values["preset"].origin+" "+p.name, known[name].value.kind.inputEntries(text))
		}
	}
	return layer
}
