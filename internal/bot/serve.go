package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/setup"
	"github.com/glovebox/glovebox/internal/sandbox/userhome"
)

// closeTime is how long requests and quick jobs have to end, once the runs have.
const closeTime = 15 * time.Second

// serve returns when the bot has drained.
func serve(life lifetime, c config, log *slog.Logger, secrets *secrets) error {
	if err := cmp.Or(os.MkdirAll(c.dataDir, 0o700), os.Chmod(c.dataDir, 0o700)); err != nil {
		return fmt.Errorf("GLOVEBOX_DATA_DIR must be a folder of this user's own: %w", err)
	}
	if err := userhome.Ensure(func() (string, error) { return c.dataDir, nil }); err != nil {
		return fmt.Errorf("using the data folder as the home folder: %w", err)
	}
	db, err := database.Open(life.open, c.databaseURL, c.dataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return fmt.Errorf("GLOVEBOX_LISTEN: %w", err)
	}
	defer listener.Close()

	server := newHTTPServer(listener, log)
	defer server.close()
	credentials, ok, err := awaitCredentials(life.open, c, server, log)
	if err != nil || !ok {
		return err
	}
	secrets.add(secretsOf(credentials)...)
	s, err := newService(life, c, credentials, db, log)
	if err != nil {
		return err
	}
	closing := make(chan struct{})
	defer close(closing)
	server.addRoutes(s.routes(closing))
	return s.work()
}

// awaitCredentials serves the set-up pages if it has to. It reports false if ctx ends first.
func awaitCredentials(ctx context.Context, c config, server *httpServer, log *slog.Logger) (app.Credentials, bool, error) {
	if c.credentials != nil {
		return *c.credentials, true, nil
	}
	if stored, ok, err := setup.Load(c.dataDir); ok || err != nil {
		return stored, ok, err
	}
	created := make(chan app.Credentials, 1)
	pages, err := setup.New(setup.Config{
		DataDir: c.dataDir, PublicURL: cmp.Or(c.publicURL, server.localURL()), GitHubURL: c.githubURL, APIURL: c.apiURL, Owners: c.owners, Log: log,
		Done: func(credentials app.Credentials) { created <- credentials },
	})
	if err != nil {
		return app.Credentials{}, false, err
	}
	if c.publicURL == "" {
		log.Warn("GLOVEBOX_PUBLIC_URL is not set, so an App that is created now will not know where to send its webhooks")
	}
	server.addRoutes(map[string]http.Handler{"/setup": pages, "/setup/": pages})
	log.Info("there is no GitHub App yet: open this link to create one", "url", pages.URL())
	select {
	case credentials := <-created:
		return credentials, true, nil
	case <-ctx.Done():
		return app.Credentials{}, false, nil
	}
}

// httpServer gains its routes as the bot becomes able to serve them.
type httpServer struct {
	listener net.Listener
	mux      *http.ServeMux
	server   *http.Server
	log      *slog.Logger
	serving  bool
}

func newHTTPServer(listener net.Listener, log *slog.Logger) *httpServer {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return &httpServer{listener: listener, mux: mux, log: log, server: &http.Server{
		Handler: mux, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}}
}

// addRoutes starts serving at its first call and not before, so that no early webhook meets a 404.
func (h *httpServer) addRoutes(routes map[string]http.Handler) {
	for pattern, handler := range routes {
		h.mux.Handle(pattern, handler)
	}
	if h.serving {
		return
	}
	h.serving = true
	h.log.Info("listening", "address", h.listener.Addr().String())
	go func() {
		if err := h.server.Serve(h.listener); !errors.Is(err, http.ErrServerClosed) {
			h.log.Error("serving HTTP", "error", err)
		}
	}()
}

func (h *httpServer) localURL() string {
	_, port, _ := net.SplitHostPort(h.listener.Addr().String())
	return "http://localhost:" + port
}

func (h *httpServer) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	if err := h.server.Shutdown(ctx); err != nil {
		h.log.Warn("requests were cut short", "error", err)
	}
}
