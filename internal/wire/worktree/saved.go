package worktree

import (
	"bufio"
	"encoding/gob"
	"errors"
	"os"
)

// Save writes the baseline to a file that only this same program need read.
func (b *Baseline) Save(file string) error {
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(f).Encode(b.state), f.Close())
}

// LoadBaseline reads what Save wrote about dir.
func LoadBaseline(dir, file string) (*Baseline, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	b := &Baseline{dir: dir}
	return b, gob.NewDecoder(bufio.NewReader(f)).Decode(&b.state)
}
