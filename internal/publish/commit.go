package publish

import (
	"fmt"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// Author is who our commits are by.
type Author struct{ Name, Email string }

// writeCommit stores a commit in the private git directory and returns its ID.
func writeCommit(g git.Git, author Author, message, tree string, parents ...string) (string, error) {
	signature := object.Signature{Name: author.Name, Email: author.Email, When: time.Now()}
	commit := object.Commit{Author: signature, Committer: signature, Message: message, TreeHash: plumbing.NewHash(tree)}
	for _, parent := range parents {
		commit.ParentHashes = append(commit.ParentHashes, plumbing.NewHash(parent))
	}
	storage := filesystem.NewStorage(osfs.New(g.Path("")), cache.NewObjectLRUDefault())
	encoded := storage.NewEncodedObject()
	if err := commit.Encode(encoded); err != nil {
		return "", fmt.Errorf("making the commit: %w", err)
	}
	id, err := storage.SetEncodedObject(encoded)
	if err != nil {
		return "", fmt.Errorf("storing the commit: %w", err)
	}
	return id.String(), nil
}
