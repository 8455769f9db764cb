package fakegithub

import (
	"cmp"
	"encoding/base64"
	"path"
	"strings"

	"github.com/google/go-github/v62/github"
)

const maxInlineContent = 1 << 20

// getContent answers for a file, or with the bare list of a folder.
func getContent(c *call) reply {
	name := c.PathValue("path")
	object := cmp.Or(c.URL.Query().Get("ref"), DefaultBranch) + ":" + name
	switch kind, _ := c.repo.git.try("cat-file", "-t", "--end-of-options", object); strings.TrimSpace(kind) {
	case "blob":
		content := c.repo.git.exact("cat-file", "blob", object)
		file := github.RepositoryContent{Type: new("file"), Name: new(path.Base(name)), Path: &name, Size: new(len(content))}
		file.Encoding, file.Content = new("base64"), new(base64.StdEncoding.EncodeToString([]byte(content)))
		if len(content) > maxInlineContent {
			file.Encoding, file.Content = new("none"), new("")
		}
		return ok(file)
	case "tree":
		var entries []github.RepositoryContent
		for entry := range strings.SplitSeq(c.repo.git.run("ls-tree", "--name-only", object), "\n") {
			entries = append(entries, github.RepositoryContent{Name: &entry, Path: new(path.Join(name, entry))})
		}
		return ok(entries)
	}
	return notFound()
}
