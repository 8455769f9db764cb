package pages

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github"
)

// requireWriteAccess asks GitHub afresh: what the viewer may see can be a minute old, but not what they may do.
// It returns the repository with the name and the installation that it has now.
func (s *site) requireWriteAccess(r request, seen installed.Repo) (installed.Repo, error) {
	repo, err := s.Bot.Locate(r.Context(), seen)
	if err != nil {
		return repo, err
	}
	role, err := s.Bot.Role(r.Context(), repo, r.viewer.Login)
	if err == nil && role < github.RoleWrite {
		err = Refusal(fmt.Sprintf("this takes write access to %s, and `%s` has the role %s", seen, r.viewer.Login, role))
	}
	return repo, err
}

// runAction returns a handler that checks for write access, calls do, and redirects to the run whose ID do returns.
func (s *site) runAction(do func(request, store.Run) (string, error)) func(request, store.Summary) error {
	return func(r request, summary store.Summary) error {
		repo, err := s.requireWriteAccess(r, summary.Repo)
		if err != nil {
			return err
		}
		run := summary.Run
		run.Repo = repo
		id, err := do(r, run)
		if err == nil {
			s.redirectToRun(r, id)
		}
		return err
	}
}

func (s *site) redirectToRun(r request, id string) {
	s.Log.Info("asked on a page", "route", r.Pattern, "run", id, "by", r.viewer.Login)
	http.Redirect(r.w, r.Request, s.base+"/"+id, http.StatusSeeOther)
}

func (s *site) tooLate(run store.Run, text string) problem {
	return problem{Status: http.StatusConflict, Title: "The run has moved on", Text: text, Link: s.base + "/" + run.ID, Label: "See the run"}
}

func (s *site) approve(r request, run store.Run) (string, error) {
	shown, _ := strconv.Atoi(r.PostFormValue("attempt")) // no run is held at attempt 0
	err := s.Store.Approve(r.Context(), run, shown, r.viewer.Login)
	if errors.Is(err, store.ErrGone) {
		err = s.tooLate(run, "What your page showed no longer waits for approval. Someone has approved or discarded it, or it has expired.")
	}
	return run.ID, err
}

func (s *site) cancel(r request, run store.Run) (string, error) {
	if run.State == store.Ended {
		return "", s.tooLate(run, "It had ended before you asked.")
	}
	return run.ID, s.Store.CancelRun(r.Context(), run, r.viewer.Login)
}

func (s *site) retry(r request, run store.Run) (string, error) {
	if run.State != store.Ended {
		return "", Refusal("a run can be tried again only when it has ended")
	}
	return s.Bot.Retry(r.Context(), run, r.viewer.Actor)
}

func (s *site) runNow(r request) error {
	named := strings.TrimSpace(r.PostFormValue("repository"))
	if named == "" {
		return badAddress("The form names no repository.")
	}
	seen, ok := r.viewer.Find(named)
	if !ok {
		return store.ErrGone
	}
	repo, err := s.requireWriteAccess(r, seen)
	if err != nil {
		return err
	}
	id, err := s.Bot.RunNow(r.Context(), repo, r.PostFormValue("task"), r.viewer.Actor)
	if err == nil {
		s.redirectToRun(r, id)
	}
	return err
}
