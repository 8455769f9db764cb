package thread

import (
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
)

func TestUploadAddress(t *testing.T) {
	t.Parallel()
	const public, company = "https://github.com", "https://git.example"
	for _, test := range []struct {
		server, link string
		want         bool
	}{
		{public, "https://github.com/user-attachments/assets/0a-1b", true},
		{public, "https://GitHub.com/user-attachments/files/12/a%20b.zip", true},
		{public, "https://github.com/Octo/App/assets/12/0a-1b", true},
		{public, "https://private-user-images.githubusercontent.com/1/a.png?jwt=x", true},
		{company, "https://git.example/storage/user/3/files/0a-1b", true},
		{company, "https://github.com/user-attachments/assets/0a-1b", false},
		{company, "https://user-images.githubusercontent.com/1/a.png", false},
		{public, "http://github.com/user-attachments/assets/0a-1b", false},
		{public, "https://github.com:8443/user-attachments/assets/0a-1b", false},
		{public, "https://github.com.example/user-attachments/assets/0a-1b", false},
		{public, "https://me@github.com/user-attachments/assets/0a-1b", false},
		{public, "https://github.com/user-attachments/assets/%2e%2e", false},
		{public, "https://github.com/user-attachments/assets/..%2f..%2fsettings", false},
		{public, "https://github.com/other/repo/files/12/a.zip", false},
		{public, "https://raw.githubusercontent.com/octo/app/main/a.png", false},
		{"", "/user-attachments/assets/0a-1b", false},
	} {
		if got := uploadAddress(test.link, test.server, "octo/app") != nil; got != test.want {
			t.Errorf("%s on %s: fetched = %t, want %t", test.link, test.server, got, test.want)
		}
	}
}

func TestDraftsAreDatedByTheirReview(t *testing.T) {
	t.Parallel()
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	draft := func(id, review int64) github.Comment {
		return github.Comment{Kind: event.SourceReviewComment, ID: id, ReviewID: review, CreatedAt: at(1), UpdatedAt: at(1)}
	}
	r := reader{
		Input: Input{Event: event.Event{At: at(5), Source: event.Source{Kind: event.SourceReviewComment, ID: 1}}},
		result: Context{
			Reviews:        []github.Comment{{ID: 10, CreatedAt: at(6)}, {ID: 20, CreatedAt: at(6)}, {ID: 30, CreatedAt: at(4)}},
			ReviewComments: []github.Comment{draft(1, 10), draft(2, 10), draft(3, 20), draft(4, 30)},
		},
	}
	for _, c := range r.published() {
		if got, want := r.late(c.CreatedAt), c.ID == 3; got != want {
			t.Errorf("comment %d: late = %t, want %t", c.ID, got, want)
		}
	}
}
