package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/prices"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

const (
	// maxRequestBytes is Anthropic's own limit.
	maxRequestBytes = 32 << 20
	// attachmentBytes is the most that an image or document adds to the estimate of a request's size.
	// That much text costs as many tokens as a large image, whatever the size of the image's encoding.
	attachmentBytes = 16 << 10
)

// searchingModel matches models that use the web with no tool in the request.
var searchingModel = regexp.MustCompile(`(?i)-search|deep-research|:online`)

// request is a call to the model that passed inspection.
type request struct {
	endpoint
	body []byte
	// speed is the faster tier that the request asks for, if that costs extra.
	speed string
	// regional is true if the request is to be served within one region.
	regional bool
	// inputEstimate is the tokens to count if the provider never says.
	inputEstimate int64
}

// refusal is the gateway's own answer to a request. It does not end the run.
type refusal struct {
	status  int
	message string
}

// findEndpoint checks a request's method, URL and headers, and returns where it is to go.
func (m *Route) findEndpoint(r *http.Request) (endpoint, *refusal) {
	e, known := m.upstream.dialect.endpoint(r.URL.EscapedPath(), r.URL.Query())
	switch {
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		return e, &refusal{http.StatusUpgradeRequired, "WebSockets cannot be metered: use HTTP"}
	case !known || r.Method != http.MethodPost:
		message := fmt.Sprintf("%.10s %.100q is not one of %s's inference endpoints", r.Method, r.URL.EscapedPath(), m.upstream.title)
		return e, &refusal{http.StatusNotFound, message}
	case e.searches && !m.webTools:
		return e, &refusal{http.StatusBadRequest, errReachesOut("path", e.path).Error()}
	case compressed(r.Header):
		return e, &refusal{http.StatusUnsupportedMediaType, "a compressed request cannot be checked: send plain JSON"}
	}
	return e, nil
}

func compressed(header http.Header) bool {
	encoding := strings.Join(header.Values("Content-Encoding"), ",")
	return encoding != "" && !strings.EqualFold(encoding, "identity")
}

// readRequest reads and inspects the body of a request for the endpoint.
func (m *Route) readRequest(w http.ResponseWriter, r *http.Request, e endpoint) (request, *refusal) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return request{}, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d MiB", maxRequestBytes>>20)}
	}
	req := request{endpoint: e, body: body}
	if err == nil {
		err = m.inspect(&req)
	}
	if err != nil {
		return request{}, &refusal{http.StatusBadRequest, err.Error()}
	}
	return req, nil
}

// inspect fills in what the body says, or gives the reason to refuse it.
func (m *Route) inspect(r *request) error {
	size := len(r.body)
	visit := func(p path, value json.Token) error {
		text, _ := value.(string)
		switch {
		case p.is("model"):
			r.model = cmp.Or(r.model, text)
		case p.is("speed", "servicetier") && prices.CostsExtra(text):
			r.speed = text
		case p.is("stream"):
			r.streams = r.streams || value == true
		case p.is("inferencegeo"):
			r.regional = strings.EqualFold(text, "us")
		case p.is("background") && value != nil && value != false:
			return errors.New("a background request cannot be metered: leave out \"background\"")
		case !m.webTools && m.upstream.dialect.reachesOut(p, value):
			return errReachesOut(strings.Join(p, "."), text)
		case p.endsIn("source.data", "inlinedata.data", "imageurl") && len(text) > attachmentBytes:
			size -= len(text) - attachmentBytes
		}
		return nil
	}
	if err := (walker{skip: m.upstream.dialect.opaque, visit: visit}).walk(r.body); err != nil {
		return err
	}
	r.inputEstimate = estimateTokens(int64(size))
	r.regional = r.regional || isRegional(m.upstream.credential.Account, r.model)
	switch {
	case !providers.IsModelName(r.model):
		return fmt.Errorf("the request must name a model, and %.60q is not a model's name", r.model)
	case !m.webTools && searchingModel.MatchString(r.model):
		return errReachesOut("model", r.model)
	}
	return nil
}

// errReachesOut refuses a field of a request that needs web tools. The value may be empty.
func errReachesOut(field, value string) error {
	what := fmt.Sprintf("%.100q", field)
	if value != "" {
		what += fmt.Sprintf(" of %.60q", value)
	}
	return fmt.Errorf("the request's %s would have the provider reach outside the sandbox: do without it, or set network to full", what)
}
