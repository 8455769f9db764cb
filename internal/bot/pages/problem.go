package pages

import (
	"errors"
	"net/http"

	"github.com/glovebox/glovebox/internal/bot/signin"
	"github.com/glovebox/glovebox/internal/bot/store"
)

// problem is a page in place of the one that was asked for, with a way on if there is one.
type problem struct {
	Status      int
	Title, Text string
	Link, Label string
}

func (p problem) Error() string { return p.Title }

var notSetUp = problem{
	Status: http.StatusServiceUnavailable, Title: "Sign-in is not set up",
	Text: "These pages need `GLOVEBOX_PUBLIC_URL`, `GLOVEBOX_CLIENT_ID` and `GLOVEBOX_CLIENT_SECRET`. " +
		"The App's callback URL must be the public URL followed by `/runs/callback`.",
}

var hiddenSource = problem{
	Status: http.StatusForbidden, Title: "This run has read another private repository",
	Text: "It has a private submodule in which this account has no role, and its log and its change may quote that. " +
		"Ask for read access to the submodule's repository.",
}

func badAddress(text string) problem {
	return problem{Status: http.StatusBadRequest, Title: "This address is wrong", Text: text}
}

// problemOf maps an error to the page that explains it. It logs an error that is no fault of the viewer's.
func (s *site) problemOf(r *http.Request, err error) problem {
	p, known := errors.AsType[problem](err)
	refusal, refused := errors.AsType[Refusal](err)
	switch {
	case known:
	case refused:
		p = problem{Status: http.StatusForbidden, Title: "You cannot do that", Text: sentence(string(refusal))}
	case errors.Is(err, store.ErrGone):
		p = problem{
			Status: http.StatusNotFound, Title: "There is nothing here",
			Text: "The run may have been deleted with age, or be in a repository in which this account has no role.",
		}
	default:
		s.Log.Error("serving a page", "route", r.Pattern, "error", err)
		p = problem{
			Status: http.StatusServiceUnavailable, Title: "That did not work",
			Text: "GitHub or the database did not answer. Try again in a moment; the bot's log has the details.",
		}
	}
	if p.Link == "" {
		p.Link = s.base
		p.Label = "See all runs"
	}
	return p
}

func (s *site) showProblem(w http.ResponseWriter, viewer *signin.Viewer, p problem) {
	page := struct {
		frame
		Problem problem
	}{frame{p.Title, viewer}, p}
	if err := s.send(w, p.Status, "problem", page); err != nil {
		s.Log.Error("serving a page", "error", err)
	}
}
