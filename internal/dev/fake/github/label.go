package fakegithub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

const maxLabelLength = 50

// wrapBareLabels turns the bare list that go-github sends, and that GitHub takes,
// into the one form that the OpenAPI description has.
func wrapBareLabels(r *http.Request) {
	body, _ := io.ReadAll(r.Body) // already in memory
	if bytes.HasPrefix(body, []byte("[")) {
		body = fmt.Appendf(nil, `{"labels":%s}`, body)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
}

func addLabels(c *call, i Issue) reply {
	var body struct{ Labels []string }
	c.decode(&body)
	for _, name := range body.Labels {
		if strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxLabelLength {
			return invalid(github.Error{Resource: "Label", Code: "invalid", Field: "name"})
		}
	}
	if c.caller.on(c.repo).Issues != Write && !hasNames(c.repo.labels(), body.Labels) {
		return refuse(http.StatusUnprocessableEntity, "You do not have permission to create labels on this repository.",
			github.Error{Resource: "Repository", Field: "label", Code: "unauthorized"})
	}
	i = c.repo.modifyIssue(i.Number, func(i *Issue) { i.Labels = union(i.Labels, body.Labels) })
	return ok(renderLabels(i.Labels))
}

// labels lists the repository's labels: those in its settings, and those in use.
func (r *Repo) labels() []string {
	all := slices.Clone(r.settings.Labels)
	for number := 1; number < r.nextNumber(); number++ {
		i, _ := r.issue(number)
		all = union(all, i.Labels)
	}
	return all
}

func renderLabels(names []string) []*github.Label {
	labels := []*github.Label{}
	for _, name := range names {
		labels = append(labels, &github.Label{Name: &name})
	}
	return labels
}

func listLabels(c *call) reply { return page(c, renderLabels(c.repo.labels())) }
