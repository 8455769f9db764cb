package fakegithub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const lfsMediaType = "application/vnd.git-lfs+json"

var lfsPointer = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n$`)

// lfsLink is what a signed address in the LFS storage stands for.
type lfsLink struct {
	repo *Repo
	oid  string
}

type lfsObject struct {
	OID           string               `json:"oid"`
	Size          int                  `json:"size"`
	Authenticated bool                 `json:"authenticated,omitempty"`
	Actions       map[string]lfsAction `json:"actions,omitempty"`
	Error         *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header,omitempty"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// StoreLFS puts content in the repository's LFS storage, and returns the pointer to commit in its place.
func (r *Repo) StoreLFS(content string) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", r.storeLFS(content), len(content))
}

func (r *Repo) storeLFS(content string) (oid string) {
	oid = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	r.lfsStorage()[oid] = content
	return oid
}

// lfsStorage is shared by a repository and its forks.
func (r *Repo) lfsStorage() map[string]string {
	if r.parent != nil {
		return r.parent.lfsStorage()
	}
	if r.lfsObjects == nil {
		r.lfsObjects = map[string]string{}
	}
	return r.lfsObjects
}

// serveLFS serves the paths under info/lfs.
func (s *Server) serveLFS(w http.ResponseWriter, r *http.Request, rest string) {
	switch r.Method + " " + rest {
	case "POST objects/batch":
		s.observe(LFSBatch, http.HandlerFunc(s.serveLFSBatch))(w, r)
	case "POST locks/verify": // git-lfs asks before each push.
		w.Header().Set("Content-Type", lfsMediaType)
		fmt.Fprint(w, `{"ours": [], "theirs": []}`)
	default:
		s.serveUnknown(w, r)
	}
}

func (s *Server) serveLFSBatch(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Operation string      `json:"operation,omitempty"`
		Objects   []lfsObject `json:"objects"`
	}
	if err := json.NewDecoder(r.Body).Decode(&batch); err != nil || !strings.HasPrefix(r.Header.Get("Accept"), lfsMediaType) || len(batch.Objects) > 100 {
		s.report("an LFS batch must be JSON with at most 100 objects, and accept %s (%v)", lfsMediaType, err)
		http.Error(w, `{"message": "Invalid request."}`, http.StatusUnprocessableEntity)
		return
	}
	repo, _, ok := s.authorizeGit(w, r, batch.Operation == "upload")
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range batch.Objects {
		object, key := &batch.Objects[i], rand.Text()
		s.lfsLinks[key] = lfsLink{repo, object.OID}
		link := lfsAction{Href: s.URL + "/_storage/lfs/" + key, Header: map[string]string{"X-Signature": key}}
		object.Authenticated = true
		switch _, stored := repo.lfsStorage()[object.OID]; {
		case batch.Operation == "upload" && !stored:
			object.Actions = map[string]lfsAction{"upload": link, "verify": link}
		case batch.Operation == "upload":
		case stored:
			object.Actions = map[string]lfsAction{"download": link}
		default:
			object.Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
		}
	}
	batch.Operation = ""
	w.Header().Set("Content-Type", lfsMediaType)
	_ = json.NewEncoder(w).Encode(batch) // It writes to a recorder.
}

// serveLFSStorage stands for the host that a batch's actions lead to. Only an action's own headers open it.
func (s *Server) serveLFSStorage(w http.ResponseWriter, r *http.Request) {
	op := map[string]Operation{http.MethodGet: LFSDownload, http.MethodPut: LFSUpload, http.MethodPost: LFSVerify}[r.Method]
	s.observe(op, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		link, known := s.lfsLinks[r.PathValue("key")]
		if !known || r.Header.Get("X-Signature") != r.PathValue("key") {
			http.Error(w, "The signature does not match.", http.StatusForbidden)
			return
		}
		content, stored := link.repo.lfsStorage()[link.oid]
		body, _ := io.ReadAll(r.Body) // It is in memory already.
		switch {
		case op == LFSUpload && link.repo.storeLFS(string(body)) != link.oid:
			http.Error(w, "The content does not match its SHA-256.", http.StatusBadRequest)
		case op != LFSUpload && !stored:
			http.NotFound(w, r)
		case op == LFSDownload:
			_, _ = io.WriteString(w, content) // It writes to a recorder.
		}
	}))(w, r)
}

// unknownLFSObject returns an object that a new commit points to and the storage lacks, or "".
func (r *Repo) unknownLFSObject(u refUpdate) string {
	// This fails only if the commit is missing: it is a deletion, or git will refuse the push.
	ids, _ := r.git.try("rev-list", "--objects", "--no-object-names", "--filter=blob:limit=1024", u.new, "--not", "--all")
	if ids == "" {
		return ""
	}
	for object := range strings.SplitSeq(r.git.reading(ids).exact("cat-file", "--batch=next object:"), "next object:\n") {
		if match := lfsPointer.FindStringSubmatch(strings.TrimSuffix(object, "\n")); match != nil {
			if _, stored := r.lfsStorage()[match[1]]; !stored {
				return match[1]
			}
		}
	}
	return ""
}
