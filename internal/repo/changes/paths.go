package changes

import (
	"path"

	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// attributeFiles lists the places at which a .gitattributes file would apply to one of paths.
func attributeFiles(paths []string) []string {
	return ruleFiles(paths, ".gitattributes", map[string]bool{})
}

// ruleFiles lists the places at which a file with that name, such as .gitignore, would apply to one of paths.
// It leaves out the folders in seen, and adds the others to seen.
func ruleFiles(paths []string, name string, seen map[string]bool) []string {
	var files []string
	for _, dir := range paths {
		for dir = path.Dir(dir); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}

// inTheWayOf returns those of others that cannot exist beside files at paths, because one of the two needs
// the other's name for a folder.
func inTheWayOf(paths, others []string) []string {
	files := repopath.SetOf(paths)
	folders := map[string]bool{}
	for _, name := range paths {
		for _, dir := range repopath.Parents(name) {
			folders[dir] = true
		}
	}
	var found []string
	for _, other := range others {
		collides := folders[other]
		for dir := path.Dir(other); dir != "." && !collides; dir = path.Dir(dir) {
			collides = files[dir]
		}
		if collides {
			found = append(found, other)
		}
	}
	return found
}
