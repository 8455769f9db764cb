package fakegithub

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

const deliveryTimeout = 10 * time.Second

// DeliverOptions vary a delivery.
type DeliverOptions struct {
	GUID string // by default a new one; an earlier one makes this a redelivery
	Form bool   // It sends a form in place of JSON.
}

// Delivery is one attempt to deliver an event.
type Delivery struct {
	ID     int64
	GUID   string
	Status int // 0 if nobody answered in time
}

// deliveryRecord is a delivery as the App's log keeps it.
type deliveryRecord struct {
	Delivery
	event      Event
	at         time.Time
	redelivery bool
}

// Deliver signs an event, posts it to a webhook and logs the attempt, whether or not it is answered.
// With no address nothing is sent, as if the receiver were down.
func (a *App) Deliver(address string, e Event, options DeliverOptions) Delivery {
	d := Delivery{GUID: cmp.Or(options.GUID, newGUID())}
	if address != "" {
		d.Status = a.post(address, e, d.GUID, options.Form)
	}
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	d.ID = s.nextID()
	// Receivers compare this time with the real one, which an idle fake falls behind.
	at := slices.MaxFunc([]time.Time{s.tick(), time.Now().UTC().Truncate(time.Second)}, time.Time.Compare)
	again := slices.ContainsFunc(a.deliveries, func(earlier *deliveryRecord) bool { return earlier.GUID == d.GUID })
	a.deliveries = append(a.deliveries, &deliveryRecord{Delivery: d, event: e, at: at, redelivery: again})
	return d
}

func newGUID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (a *App) post(address string, e Event, guid string, form bool) (status int) {
	body, contentType := string(e.Payload), "application/json"
	if form {
		body, contentType = url.Values{"payload": {body}}.Encode(), "application/x-www-form-urlencoded"
	}
	req, err := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		a.server.report("delivering an event: %v", err)
		return 0
	}
	signature := hmac.New(sha256.New, []byte(a.WebhookSecret))
	signature.Write([]byte(body))
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "GitHub-Hookshot/fake")
	req.Header.Set("X-GitHub-Event", e.Name)
	req.Header.Set("X-GitHub-Delivery", guid)
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	req.Close = true
	client := http.Client{Timeout: deliveryTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func (d *deliveryRecord) render() *github.HookDelivery {
	var p struct{ Action *string }
	_ = json.Unmarshal(d.event.Payload, &p) // a test may deliver what is not JSON
	return &github.HookDelivery{
		ID: &d.ID, GUID: &d.GUID, DeliveredAt: stamp(d.at), Redelivery: &d.redelivery, Event: &d.event.Name, Action: p.Action,
		StatusCode: &d.Status, Status: new(cmp.Or(http.StatusText(d.Status), "failed to connect to host")),
	}
}

// listDeliveries pages from the newest. A cursor names the last attempt that was shown.
func listDeliveries(c *call, a *App) reply {
	query := c.URL.Query()
	if query.Has("status") {
		c.unknown("filtering by status")
	}
	size, _ := strconv.Atoi(query.Get("per_page"))
	size = min(cmp.Or(size, defaultPageSize), maxPageSize)
	before, _ := strconv.ParseInt(strings.TrimPrefix(query.Get("cursor"), "v1_"), 10, 64)
	shown := []*github.HookDelivery{}
	var link string
	for _, d := range slices.Backward(a.deliveries) {
		if before != 0 && d.ID >= before {
			continue
		}
		if len(shown) == size {
			link = fmt.Sprintf(`<%s%s?per_page=%d&cursor=v1_%d>; rel="next"`, c.server.URL, c.URL.Path, size, shown[size-1].GetID())
			break
		}
		shown = append(shown, d.render())
	}
	return reply{status: http.StatusOK, body: shown, link: link}
}

func getDelivery(c *call, a *App) reply {
	d := find(a.deliveries, func(d *deliveryRecord) bool { return d.ID == c.id("delivery_id") })
	if d == nil {
		return notFound()
	}
	whole := d.render()
	whole.Request = &github.HookRequest{RawPayload: new(json.RawMessage(d.event.Payload))}
	return ok(whole)
}
