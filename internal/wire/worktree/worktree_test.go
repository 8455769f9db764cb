package worktree

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// item is an entry of an archive. Text is a file's content or a link's target.
type item struct {
	Type       byte
	Name, Text string
	Mode       int64
	Time       time.Time
}

func file(name, text string) item { return item{tar.TypeReg, name, text, 0o644, time.Unix(1e9, 0)} }

func archiveOf(t *testing.T, items ...item) *bytes.Buffer {
	t.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, i := range items {
		header := &tar.Header{Typeflag: i.Type, Name: i.Name, Mode: i.Mode, ModTime: i.Time, Linkname: i.Text, Format: tar.FormatPAX}
		if i.Type == tar.TypeReg {
			header.Linkname, header.Size = "", int64(len(i.Text))
		}
		must(t, archive.WriteHeader(header))
		_, err := io.WriteString(archive, i.Text[:header.Size])
		must(t, err)
	}
	must(t, archive.Close())
	return &buffer
}

func itemsOf(t *testing.T, r io.Reader) (items []item) {
	t.Helper()
	archive := pipe.ReadArchive(r)
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return items
		}
		must(t, err)
		content, err := io.ReadAll(archive)
		must(t, err)
		items = append(items, item{h.Typeflag, h.Name, h.Linkname + string(content), h.Mode, h.ModTime})
	}
}

func packed(t *testing.T, request contract.Pack) []item {
	t.Helper()
	var buffer bytes.Buffer
	must(t, Pack(request, &buffer))
	return itemsOf(t, &buffer)
}

func paths(names ...string) (paths []contract.Path) {
	for _, name := range names {
		paths = append(paths, contract.Path(name))
	}
	return paths
}

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	then := time.Unix(1e9, 123456789)
	want := []item{
		{tar.TypeDir, "dir/", "", 0o750, then},
		{tar.TypeReg, "dir/big", strings.Repeat("x", 3*bufferSize+1), 0o777, then},
		{tar.TypeReg, "empty", "", 0o400, then},
		{tar.TypeSymlink, "link", "/no/where\xff", 0o777, then},
		file("\xff\n -\\*", "odd name"),
	}
	dir := filepath.Join(t.TempDir(), "new")
	// A read past the trailer would block on a real stream.
	must(t, Unpack(contract.Unpack{Dir: dir}, io.MultiReader(archiveOf(t, want...), iotest.ErrReader(errors.New("read too far")))))
	if diff := cmp.Diff(want, packed(t, contract.Pack{Dir: dir, All: true})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPathLongerThanTheKernelTakes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	deep := file(strings.Repeat(strings.Repeat("d", 200)+"/", 30)+"file", "deep")
	baseline, err := TakeBaseline(dir, nil, nil)
	must(t, err)
	must(t, Unpack(contract.Unpack{Dir: dir}, archiveOf(t, deep)))
	changes, err := baseline.AllChanges()
	must(t, err)
	if diff := cmp.Diff([]item{deep}, packed(t, contract.Pack{Dir: dir, Paths: []contract.Path{changes[0].Path}})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestUnpackReplacesAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, `mkdir -p outside in/folder/sub in/old; echo kept >outside/x; cd in; touch file old/x; ln -s ../outside link; ln -s ../outside/x x`)
	request := contract.Unpack{Dir: dir + "/in", Remove: paths("old", "link/x", "never/there")}

	must(t, Unpack(request, archiveOf(t, file("folder", "1"), file("file/x", "2"), file("link/x", "3"), file("./x", "4"),
		item{Type: tar.TypeLink, Name: "hard", Text: "file/x"}, item{Type: tar.TypeDir, Name: "locked/", Mode: 0o555})))

	got := sh(t, dir, `cat outside/x; cd in; cat folder file/x link/x x hard; echo; echo *; stat -c %a locked`)
	if want := "kept\n12342\nfile folder hard link locked x\n755\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClearEmptiesTheFolderAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, "mkdir -p outside work/locked/deep; touch outside/kept work/.hidden work/locked/deep/file; ln -s ../outside work/link; chmod 0 work/locked")
	must(t, Clear(filepath.Join(dir, "work")))
	if got, want := sh(t, dir, "find * | sort"), "outside\noutside/kept\nwork\n"; got != want {
		t.Errorf("what is left is %q, want %q", got, want)
	}
}

func TestUnpackRefusals(t *testing.T) {
	t.Parallel()
	for reason, archive := range map[string]io.Reader{
		`"../x": the path is not inside`: archiveOf(t, file("../x", "")),
		`"/x": the path is not inside`:   archiveOf(t, file("/x", "")),
		"not a file, link or folder":     archiveOf(t, item{Type: tar.TypeFifo, Name: "x"}),
		"unexpected EOF":                 io.LimitReader(archiveOf(t, file("x", "")), 512),
	} {
		if err := Unpack(contract.Unpack{Dir: t.TempDir()}, archive); !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("error = %v, want %q", err, reason)
		}
	}
}

func TestPackTakesOnlyFilesAndLinks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, `mkdir folder; touch folder/x z; mkfifo fifo; ln -s folder link`)
	var got []string
	for _, i := range packed(t, contract.Pack{Dir: dir, Paths: paths("z", "fifo", "folder", "missing", "link/x", "z/x", "link")}) {
		got = append(got, i.Name)
	}
	if diff := cmp.Diff([]string{"z", "link"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := packed(t, contract.Pack{Dir: dir + "/missing", Paths: paths("z")}); got != nil {
		t.Errorf("from a missing folder: %v", got)
	}
}

// truncating empties a file as soon as the archive starts to flow.
type truncating struct {
	bytes.Buffer
	path string
}

func (w *truncating) Write(p []byte) (int, error) {
	w.Buffer.Write(p)
	return len(p), os.Truncate(w.path, 0)
}

func TestPackFailsAfterAWellFormedArchive(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, `head -c 2000000 /dev/zero >big`)
	to := &truncating{path: dir + "/big"}
	if err := Pack(contract.Pack{Dir: dir, All: true}, to); !strings.Contains(fmt.Sprint(err), `"big": it shrank`) {
		t.Errorf("error = %v", err)
	}
	if items := itemsOf(t, to); len(items) != 1 || to.Len() != 0 {
		t.Errorf("got %d entries and %d bytes after them", len(items), to.Len())
	}
}

func TestChanges(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`cat file dir/inner; mkdir empty`:                       "",
		`cp -p file .git/t; echo b >file; touch -r .git/t file`: "file",
		`chmod +x file`:                           "file",
		`mv file new`:                             "-file new",
		`ln -sf dir/inner link`:                   "link",
		`rm file; mkdir file; touch file/x`:       "-file file/x",
		`rm -r dir; touch dir`:                    "dir -dir/inner",
		`mv dir moved; ln -s moved dir`:           "dir -dir/inner moved/inner",
		`rm file; mkfifo file fifo`:               "-file",
		`touch .git/x dir/.git .gitignore dir/.g`: ".gitignore dir/.g",
	} {
		dir := t.TempDir()
		sh(t, dir, `mkdir dir .git; echo a >file; touch dir/inner; ln -s file link`)
		baseline, err := TakeBaseline(dir, nil, nil)
		must(t, err)
		sh(t, dir, script)
		changes, err := baseline.AllChanges()
		must(t, err)
		var got []string
		for _, change := range changes {
			name := string(change.Path)
			if change.Deleted {
				name = "-" + name
			}
			got = append(got, name)
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: changes = %q, want %q", script, got, want)
		}
	}
}

func TestWriteStraightAfterTheBaselineIsSeen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 50 {
		must(t, os.WriteFile(dir+"/file", []byte("a"), 0o644))
		baseline, err := TakeBaseline(dir, nil, nil)
		must(t, err)
		must(t, os.WriteFile(dir+"/file", []byte("b"), 0o644))
		if changes, err := baseline.AllChanges(); len(changes) != 1 {
			t.Fatalf("changes = %v, %v", changes, err)
		}
	}
}
