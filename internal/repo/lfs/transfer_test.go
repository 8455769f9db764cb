package lfs_test

import (
	"strings"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

func TestSilenceEndsATransfer(t *testing.T) {
	t.Parallel()
	for _, op := range []fakegithub.Operation{fakegithub.LFSBatch, fakegithub.LFSUpload, fakegithub.LFSVerify, fakegithub.LFSDownload} {
		t.Run(string(op), func(t *testing.T) {
			t.Parallel()
			server, err := fakegithub.Start(t)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(server.Close)
			repo := server.CreateRepo("acme/app", fakegithub.Files{"a": "1"})
			token := secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Write}))
			remote := git.Remote{URL: repo.URL, Token: token, SilenceLimit: 2 * time.Second}
			from, to := lfs.NewStore(t.TempDir(), ""), lfs.NewStore(t.TempDir(), "")
			pointer, err := from.Add(strings.NewReader("a large file"))
			if err != nil {
				t.Fatal(err)
			}
			transfer := func() error {
				if err := from.Upload(t.Context(), remote, []lfs.Pointer{pointer}); err != nil {
					return err
				}
				return to.Download(t.Context(), remote, []lfs.Pointer{pointer})
			}

			server.HoldRequest(op)
			if err := transfer(); !stall.Is(err) || !strings.Contains(err.Error(), "was silent for 2s") {
				t.Errorf("error = %v, want a stall", err)
			}
			err = transfer()
			if _, found := to.Find(pointer); err != nil || !found {
				t.Errorf("once the server answers: found = %t, error = %v", found, err)
			}
		})
	}
}
