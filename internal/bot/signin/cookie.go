package signin

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

const (
	sessionCookie = "glovebox-session"
	visitCookie   = "glovebox-sign-in"
)

// ticket is what a cookie holds.
type ticket struct {
	Secret  string    `json:"secret"` // a session's token, or a visit's PKCE verifier
	State   string    `json:"state,omitempty"`
	Next    string    `json:"next,omitempty"`
	Expires time.Time `json:"expires"`
}

// newSeal takes its key from a secret that every replica has. A new one ends all sessions.
func newSeal(clientSecret string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(clientSecret), nil, "glovebox cookies, version 1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (g *Gate) blank(name string) *http.Cookie {
	if g.secure {
		name = "__Host-" + name // which no other host under the same domain can set
	}
	return &http.Cookie{Name: name, Path: "/", Secure: g.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode, MaxAge: -1}
}

func (g *Gate) clearCookie(w http.ResponseWriter, name string) { http.SetCookie(w, g.blank(name)) }

func (g *Gate) setCookie(w http.ResponseWriter, name string, t ticket, life time.Duration) {
	t.Expires = time.Now().Add(life)
	plain, _ := json.Marshal(t) // strings and a time always encode
	c := g.blank(name)
	c.Value, c.MaxAge = base64.RawURLEncoding.EncodeToString(g.seal.Seal(nil, nil, plain, []byte(name))), int(life.Seconds())
	http.SetCookie(w, c)
}

func (g *Gate) cookie(r *http.Request, name string) (t ticket, ok bool) {
	c, err := r.Cookie(g.blank(name).Name)
	if err != nil {
		return t, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(c.Value) // what is damaged does not open
	plain, err := g.seal.Open(nil, nil, sealed, []byte(name))
	ok = err == nil && json.Unmarshal(plain, &t) == nil && time.Now().Before(t.Expires)
	return t, ok
}
