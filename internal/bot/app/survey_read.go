package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/settings"
)

// SurveyBatch is how many repositories to read at once. A query for so many costs one point of GitHub's GraphQL rate limit.
const SurveyBatch = 50

// surveyQuery reads repositories with their settings files. $first and $second are the two paths that such a file may have.
const surveyQuery = `query Survey($ids: [ID!]!, $first: String!, $second: String!) {
  nodes(ids: $ids) {
    ... on Repository {
      databaseId nameWithOwner isArchived isDisabled isEmpty
      repositoryTopics(first: 20) { nodes { topic { name } } }
      first: object(expression: $first) { ... on Blob { byteSize text } }
      second: object(expression: $second) { ... on Blob { byteSize text } }
    }
  }
}`

// Repository is what a survey found out about one repository.
type Repository struct {
	ID     int64  // it stays the same when the name changes
	Node   string // its ID in GraphQL
	Name   github.Repo
	Topics []string
	Idle   bool // archived, disabled or without a commit: nothing can run in it

	Settings *settings.File // from its default branch; nil if it has none, or a Problem
	Problem  error          // what is wrong with its settings
}

type repositoryNode struct {
	DatabaseID                      int64
	NameWithOwner                   string
	IsArchived, IsDisabled, IsEmpty bool
	RepositoryTopics                struct {
		Nodes []struct{ Topic struct{ Name string } }
	}
	First, Second *blobNode
}

type blobNode struct {
	ByteSize int
	Text     *string // nil for what GitHub takes to be binary, such as UTF-16
}

// Read returns the repositories with these node IDs, and leaves out those that are gone.
func (s *Survey) Read(ctx context.Context, ids []string) ([]Repository, error) {
	nodes, err := s.queryInParts(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("reading the installation's repositories: %w", err)
	}
	var found []Repository
	for i, node := range nodes {
		if node == nil {
			continue
		}
		r, err := s.repository(ctx, ids[i], node)
		if err != nil {
			return nil, fmt.Errorf("reading the settings of %s: %w", node.NameWithOwner, err)
		}
		found = append(found, r)
	}
	return found, nil
}

// queryInParts halves a query that fails, since large files can make its answer too slow for GitHub or too long for us.
func (s *Survey) queryInParts(ctx context.Context, ids []string) ([]*repositoryNode, error) {
	nodes, err := s.query(ctx, ids)
	if err == nil || len(ids) <= 1 || errors.Is(err, github.ErrRateLimited) || ctx.Err() != nil {
		return nodes, err
	}
	if nodes, err = s.queryInParts(ctx, ids[:len(ids)/2]); err != nil {
		return nil, err
	}
	rest, err := s.queryInParts(ctx, ids[len(ids)/2:])
	return append(nodes, rest...), err
}

// query returns a node for each ID, nil for one that is gone. An answer that lacks anything else is an error,
// or a file that GitHub failed to read would pass for one that was deleted.
func (s *Survey) query(ctx context.Context, ids []string) ([]*repositoryNode, error) {
	type variables struct {
		IDs    []string `json:"ids"`
		First  string   `json:"first"`
		Second string   `json:"second"`
	}
	paths := settings.FilePaths()
	asked := variables{IDs: ids, First: "HEAD:" + paths[0], Second: "HEAD:" + paths[1]}
	data, queryErrors, err := github.GraphQL[struct{ Nodes []*repositoryNode }](ctx, s.api, surveyQuery, asked)
	if err != nil {
		_, explained := github.Explain(err)
		return nil, explained
	}
	for _, queryError := range queryErrors {
		if queryError.Type != "NOT_FOUND" {
			return nil, queryError.Err()
		}
	}
	if len(data.Nodes) != len(ids) {
		return nil, fmt.Errorf("GitHub answered for %d of %d", len(data.Nodes), len(ids))
	}
	return data.Nodes, nil
}

// repository converts a node, and parses its settings. A mistake in those is the Problem of the result, and no error.
func (s *Survey) repository(ctx context.Context, id string, node *repositoryNode) (Repository, error) {
	name, err := github.ParseRepo(node.NameWithOwner)
	if err != nil {
		return Repository{}, err
	}
	r := Repository{ID: node.DatabaseID, Node: id, Name: name, Idle: node.IsArchived || node.IsDisabled || node.IsEmpty}
	for _, entry := range node.RepositoryTopics.Nodes {
		r.Topics = append(r.Topics, entry.Topic.Name)
	}
	repo := installed.NewRepo(r.ID, s.installation, name)
	paths := settings.FilePaths()
	contents := map[string][]byte{}
	for i, blob := range []*blobNode{node.First, node.Second} {
		if blob == nil {
			continue
		}
		if contents[paths[i]], err = s.content(ctx, repo, paths[i], blob); err != nil {
			return Repository{}, err
		}
	}
	r.Settings, r.Problem = settings.LoadWith(name.String()+"/", func(path string) ([]byte, error) {
		if content, exists := contents[path]; exists {
			return content, nil
		}
		return nil, fs.ErrNotExist
	})
	return r, nil
}

// content returns a settings file's bytes. It makes a request only if the query's answer lacks the text.
func (s *Survey) content(ctx context.Context, repo installed.Repo, path string, blob *blobNode) ([]byte, error) {
	switch {
	case blob.ByteSize > settings.MaxFileSize: // The parser refuses it by its length alone, so it is not fetched.
		return []byte(strings.Repeat(" ", settings.MaxFileSize+1)), nil
	case blob.Text != nil:
		return []byte(*blob.Text), nil
	case blob.ByteSize == 0: // The path is that of a folder.
		return nil, nil
	}
	client, err := s.app.Client(repo, ScopeRead)
	if err != nil {
		return nil, err
	}
	file, err := client.Files(ctx).Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
