package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// overlayTrees is how many folders each get random edits of their own, in one run.
const overlayTrees = 60

// randomEdits returns a script that edits each tree in the same way whenever it is run. Some edits fail, as their paths have gone.
func randomEdits(seed uint64, perTree int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	folder := func() string { return pick("a", "b", "a/c", "b/c", "a/c/d", "new", "a/new", "out", "a/c/out", "out/c") }
	file := func() string { return folder() + "/" + pick("x", "y", "z") }
	var script strings.Builder
	script.WriteString("set +e; exec 2>/dev/null; swap() { mv -T $1 held && { mv -T $2 $1; mv -T held $2; }; }\n")
	for tree := range overlayTrees {
		fmt.Fprintf(&script, "cd /work/t%d\n", tree)
		for range perTree {
			emptied := folder()
			script.WriteString(pick(
				fmt.Sprintf("echo %d >> %s", random.Int(), file()), "rm "+file(), "chmod +x "+file(), "touch "+file(), ": <> "+file(),
				"mv "+file()+" "+file(), "ln -sfT x "+file(), "mkdir -p "+file(),
				"mv -T "+folder()+" "+folder(), "swap "+folder()+" "+folder(), "swap a b", "swap a/c b/c", "mv -T a away && mv -T away a",
				"rm -r "+folder(), fmt.Sprintf("rm -r %s; mkdir %[1]s; echo again > %[1]s/x", emptied),
				fmt.Sprintf("rm -r %s; echo file > %[1]s", emptied), fmt.Sprintf("rm -r %s; ln -s b %[1]s", emptied),
				"cp -a "+folder()+" copy", ": > .gitignore",
			) + "\n")
		}
	}
	return script.String() + "true\n"
}

func TestChangesAreTheSameWithAndWithoutTheOverlay(t *testing.T) {
	tracked, ignored := files{}, files{}
	for tree := range overlayTrees {
		tracked[fmt.Sprintf("t%d/.gitignore", tree)] = "out\n"
		for _, name := range strings.Fields("a/x a/y a/c/x a/c/y a/c/d/x b/x b/y b/c/x b/c/z") {
			name = fmt.Sprintf("t%d/%s", tree, name)
			tracked[name] = name + "\n"
		}
		ignored[fmt.Sprintf("t%d/a/c/out/x", tree)] = "ignored\n"
	}
	w := newWorld(t, tracked)
	w.Write(ignored)
	// It leaves a renamed folder and a rewritten file in its layer, and the repository's files as they were.
	const setup = `for t in t*; do mkdir -p $t/out/c; echo built > $t/out/c/x; mv $t/b $t/away; mv $t/away $t/b; touch $t/a/y; done`
	compare := func(seed uint64) {
		script := "stat -f -c %T .; " + randomEdits(seed, 4)
		onOverlay := w.shell(script, "--setup", setup, "--max-files", "10000")
		onCopy := w.shell(script, "--setup", setup, "--max-files", "10000", "--cache=false")
		equal(t, "the first run's file system", onOverlay.output(), "overlayfs")
		lacks(t, "the second run's file system", onCopy.output(), "overlay")
		contains(t, "the patch", onCopy.Patch(), "rename from", "deleted file", "new file", "new mode")
		equal(t, fmt.Sprint("the patch for seed ", seed), onOverlay.Patch(), onCopy.Patch())
	}

	compare(1) // The sandbox starts on both layers.

	// With these, it starts on the files' layer, and gets the difference and the set-up in its own.
	w.userDoes("for t in t*; do echo mine >> $t/a/x; rm $t/a/c/y; done; mv t1/a/c t1/b/moved; git add -A; git commit -qm mine")
	compare(2)
}
