package model

import (
	"context"
	"net/http"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// renewalMargin is how long before it expires a grant is replaced, unless that is over half of its life.
const renewalMargin = 2 * time.Minute

// SignIn gets a new short-lived credential, never a cached one. It calls learn with each secret as soon as it
// has that secret, so that it can be masked. Its error has contract.CauseAuth, unless a later try may succeed.
type SignIn func(ctx context.Context, learn func(secret.Key)) (Grant, error)

// Grant is a short-lived credential. It has a Token, a Sign function or both.
type Grant struct {
	// Token is sent as a bearer token.
	Token secret.Key
	// Sign is called on a request that is otherwise ready to be sent.
	Sign func(request *http.Request, body []byte) error
	// Expires is zero if it is not known.
	Expires time.Time
}

// grants keeps the current grant, so that requests share one sign-in.
type grants struct {
	signIn SignIn
	// lock guards the fields below. It is a channel so that a request can give up waiting for it.
	lock    chan struct{}
	current *Grant
	renewAt time.Time
}

func newGrants(signIn SignIn) *grants {
	return &grants{signIn: signIn, lock: make(chan struct{}, 1)}
}

// get returns the current grant. It signs in first if there is none, or if that grant is about to expire or is the
// refused one, which may be nil. While the sign-in service is down, a grant is used until it has expired.
func (g *grants) get(ctx context.Context, refused *Grant, learn func(secret.Key)) (*Grant, error) {
	select {
	case g.lock <- struct{}{}:
		defer func() { <-g.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if g.current == refused {
		g.current = nil
	}
	if g.current != nil && (g.current.Expires.IsZero() || time.Now().Before(g.renewAt)) {
		return g.current, nil
	}
	grant, err := g.signIn(ctx, learn)
	if err != nil {
		stillValid := g.current != nil && time.Now().Before(g.current.Expires)
		if stillValid && contract.CauseOf(err) != contract.CauseAuth {
			return g.current, nil
		}
		return nil, err
	}
	g.current = &grant
	g.renewAt = grant.Expires.Add(-min(renewalMargin, time.Until(grant.Expires)/2))
	return g.current, nil
}
