package pipe

import (
	"io"
	"sync"
)

// Join copies between a and b until both directions end, then closes both.
// The end of one direction is passed on as a half-close, so that a client
// which stops writing still gets its answer.
func Join(a, b io.ReadWriteCloser) {
	var wg sync.WaitGroup
	wg.Go(func() { relay(a, b) })
	relay(b, a)
	wg.Wait()
	_, _ = a.Close(), b.Close()
}

func relay(to io.WriteCloser, from io.ReadCloser) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_, _ = to.Close(), from.Close()
}
