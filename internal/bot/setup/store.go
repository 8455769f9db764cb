package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/glovebox/glovebox/internal/bot/app"
)

// The files in the data folder.
const (
	credentialsFile = "app.json"
	tokenFile       = "setup-token"
)

// stored is the form of the credentials on disk.
type stored struct {
	AppID         int64  `json:"app_id"`
	Slug          string `json:"slug"`
	PrivateKey    string `json:"private_key"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
}

// Load returns the credentials that set-up stored, or false if it has not been done.
func Load(dataDir string) (app.Credentials, bool, error) {
	name := filepath.Join(dataDir, credentialsFile)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return app.Credentials{}, false, nil
	}
	if err != nil {
		return app.Credentials{}, false, fmt.Errorf("reading the App's credentials: %w", err)
	}
	var s stored
	if json.Unmarshal(data, &s) != nil || s.AppID == 0 || s.PrivateKey == "" || s.WebhookSecret == "" {
		return app.Credentials{}, false, fmt.Errorf("%s is damaged: restore it from a backup, or remove it to register a new App", name)
	}
	return app.Credentials{
		AppID: s.AppID, Slug: s.Slug, PrivateKey: []byte(s.PrivateKey),
		WebhookSecret: s.WebhookSecret, ClientID: s.ClientID, ClientSecret: s.ClientSecret,
	}, true, nil
}

func save(dataDir string, c app.Credentials) error {
	data, err := json.MarshalIndent(stored{c.AppID, c.Slug, string(c.PrivateKey), c.WebhookSecret, c.ClientID, c.ClientSecret}, "", "  ")
	if err == nil {
		err = create(dataDir, credentialsFile, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("storing the App's credentials: %w", err)
	}
	return nil
}

// create writes a file with mode 0600, whole or not at all, and durably. It never replaces one.
func create(dir, name string, data []byte) error {
	f, err := os.CreateTemp(dir, name+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), filepath.Join(dir, name)); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
