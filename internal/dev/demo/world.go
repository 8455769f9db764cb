package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

const modelKey = "sk-demo-3b8e61f0a7d24c95"

// world is all that a step finds around it on GitHub: a repository, its checkout and a model.
type world struct {
	step     *fakerunner.Step
	dir      string
	model    *httptest.Server
	mistakes mistakes
}

// newWorld does what comes before the step. The caller must close the world.
func newWorld() (*world, error) {
	dir, err := os.MkdirTemp("", "glovebox-demo-")
	if err != nil {
		return nil, err
	}
	w := &world{dir: dir}
	sample := filepath.Join(dir, "sample")
	if err := writeSample(sample); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	github, err := fakegithub.Start(&w.mistakes)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	w.model = httptest.NewServer(fakemodel.New(modelKey, script()...))

	repo := github.CreateRepoFromDir("acme/billing", sample)
	token := repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})
	w.step = &fakerunner.Step{
		GitHub: github, Repo: repo, Workspace: filepath.Join(dir, "workspace"), Temp: filepath.Join(dir, "temp"),
		Inputs: map[string]string{"prompt": prompt, "github-token": token, "anthropic-api-key": modelKey, "model-url": w.model.URL},
	}
	w.step.SHA = repo.Checkout(w.step.Workspace, fakegithub.CheckoutOptions{Token: token})
	return w, nil
}

// close removes the world, and returns what the stand-in for GitHub found wrong in its time.
func (w *world) close() error {
	w.model.Close()
	w.step.GitHub.Close()
	return errors.Join(w.mistakes.err(), os.RemoveAll(w.dir))
}

// mistakes collects the requests that GitHub would not have understood.
type mistakes struct {
	mu  sync.Mutex
	all []error
}

func (m *mistakes) Errorf(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.all = append(m.all, fmt.Errorf(format, args...))
}

func (m *mistakes) err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.all...)
}
