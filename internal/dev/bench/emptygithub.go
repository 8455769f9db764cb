package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// githubLatency is about what a call to GitHub's API takes.
const githubLatency = 50 * time.Millisecond

// emptyGitHub stands in for a GitHub that has tokens, one person and no files.
// The tests' fake runs git for each call, which would take the CPU that is being measured.
func emptyGitHub(w http.ResponseWriter, r *http.Request) {
	time.Sleep(githubLatency)
	switch {
	case strings.HasSuffix(r.URL.Path, "/access_tokens"):
		grantToken(w, r)
	case strings.HasSuffix(r.URL.Path, "/installation/repositories"):
		id, _ := strconv.ParseInt(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix), 10, 64)
		fmt.Fprintf(w, `{"repositories":[%s]}`, benchRepo(id))
	case strings.HasSuffix(r.URL.Path, "/login/oauth/access_token"):
		fmt.Fprint(w, "access_token=ghu_bench")
	case strings.HasSuffix(r.URL.Path, "/user"):
		fmt.Fprint(w, `{"login":"ada"}`)
	case strings.HasSuffix(r.URL.Path, "/user/installations"):
		fmt.Fprint(w, `{"installations":[{"id":1,"account":{"login":"acme"}}]}`)
	case strings.HasSuffix(r.URL.Path, "/user/installations/1/repositories"):
		var repos []string
		for n := range int64(benchRepos) {
			repos = append(repos, benchRepo(n+1))
		}
		fmt.Fprintf(w, `{"repositories":[%s]}`, strings.Join(repos, ","))
	case strings.HasSuffix(r.URL.Path, "/deliveries"), strings.HasSuffix(r.URL.Path, "/app/installations"):
		fmt.Fprint(w, `[]`)
	default:
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
	}
}

// tokenPrefix is followed by the ID of the token's repository.
const tokenPrefix = "ghs_bench_"

// grantToken serves a request by ID. The only repository that the bot asks for by name is .github, which does not exist.
func grantToken(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		IDs []int64 `json:"repository_ids"`
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || len(asked.IDs) != 1 {
		http.Error(w, `{"message":"There is no such repository"}`, http.StatusUnprocessableEntity)
		return
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token":"%s%d","expires_at":%q,"repositories":[%s]}`,
		tokenPrefix, asked.IDs[0], time.Now().Add(time.Hour).Format(time.RFC3339), benchRepo(asked.IDs[0]))
}

// benchRepo describes a repository in JSON. IDs start at 1 and names at app-0.
func benchRepo(id int64) string {
	return fmt.Sprintf(`{"id":%d,"full_name":"acme/app-%d"}`, id, id-1)
}
