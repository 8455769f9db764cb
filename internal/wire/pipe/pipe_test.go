package pipe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns the calling end of a pipe whose other end serves handle.
func connect(t *testing.T, handle func(op string, s *Stream) error) *Pipe {
	t.Helper()
	t.Parallel()
	a, b := net.Pipe()
	outside, err := Outside(a)
	must(t, err)
	inside, err := Inside(b)
	must(t, err)
	t.Cleanup(func() { _, _ = outside.Close(), inside.Close() })
	go outside.Serve(handle)
	return inside
}

func TestMessagesAndBytesTakeTurns(t *testing.T) {
	p := connect(t, func(op string, s *Stream) error {
		var request string
		if err := s.Receive(&request); err != nil {
			return err
		}
		raw, err := io.ReadAll(s)
		return errors.Join(err, s.Send(op+" "+request+" "+string(raw)))
	})
	s, err := p.Call("greet", "hello")
	must(t, err)
	_, err = io.WriteString(s, "raw")
	must(t, err)
	must(t, s.CloseWrite())

	var answer string
	if must(t, s.Receive(&answer)); answer != "greet hello raw" {
		t.Errorf("answer = %q", answer)
	}
	if err := s.Receive(&answer); !errors.Is(err, io.EOF) {
		t.Errorf("after the answer: %v, want EOF", err)
	}
}

func TestHandlersErrorReachesTheCaller(t *testing.T) {
	p := connect(t, func(op string, _ *Stream) error { return errors.New("no such call: " + op) })
	s, err := p.Call("dance", nil)
	must(t, err)
	if err := s.Receive(new(string)); err == nil || err.Error() != "no such call: dance" {
		t.Errorf("error = %v", err)
	}
}

func TestTooManyStreamsCloseThePipe(t *testing.T) {
	p := connect(t, func(_ string, s *Stream) error {
		err := s.Send(1)
		<-t.Context().Done() // not in Read, where yamux spins while its session closes
		return err
	})
	echoes := func() bool {
		s, err := p.Call("echo", 1)
		return err == nil && s.Receive(new(int)) == nil
	}
	for i := range maxStreams {
		if !echoes() {
			t.Fatalf("stream %d, within the limit, failed", i+1)
		}
	}
	if echoes() {
		t.Fatal("a stream over the limit was served")
	}
	<-p.Closed()
}

// canned is a connection whose peer has sent some bytes and left.
type canned struct {
	net.Conn
	sent io.Reader
	got  bytes.Buffer
}

func (c *canned) Read(p []byte) (int, error)  { return c.sent.Read(p) }
func (c *canned) Write(p []byte) (int, error) { return c.got.Write(p) }
func (c *canned) Close() error                { return nil }

func receive(data []byte) (text string, err error) {
	err = (&Stream{&canned{sent: bytes.NewReader(data)}}).Receive(&text)
	return text, err
}

func frame(kind byte, size uint32, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, size), body...)
}

func TestMessageSizeLimit(t *testing.T) {
	t.Parallel()
	conn := &canned{}
	largest := strings.Repeat("x", MaxMessage-len(`""`))
	if err := (&Stream{conn}).Send(largest + "x"); err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") || conn.got.Len() > 0 {
		t.Errorf("over the limit: error %v, and %d bytes sent", err, conn.got.Len())
	}
	must(t, (&Stream{conn}).Send(largest))
	if text, err := receive(conn.got.Bytes()); err != nil || text != largest {
		t.Errorf("at the limit: %d bytes, %v", len(text), err)
	}
}

type badFrame struct {
	data []byte
	want string
}

func badFrames() map[string]badFrame {
	return map[string]badFrame{
		"half a header": {[]byte("M\x00"), "unexpected EOF"},
		"plain text":    {[]byte("hello\n"), "unknown kind 0x68"},
		"huge claim":    {frame(kindMessage, 1<<32-1, ""), "over the pipe's limit"},
		"short body":    {frame(kindMessage, MaxMessage, `"a"`), "unexpected EOF"},
		"not JSON":      {frame(kindMessage, 1, "?"), "invalid character"},
		"another type":  {frame(kindMessage, 1, "7"), "cannot unmarshal number"},
		"long error":    {frame(kindError, 2*maxErrorText, strings.Repeat("e", 2*maxErrorText)), "eeee"},
	}
}

func TestBadFrames(t *testing.T) {
	t.Parallel()
	for name, c := range badFrames() {
		if _, err := receive(c.data); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > maxErrorText {
			t.Errorf("%s: error = %.100v, want a short one with %q", name, err, c.want)
		}
	}
}

// Whatever is accepted can be sent on unchanged, and a refusal is short.
func FuzzReceive(f *testing.F) {
	f.Add(frame(kindMessage, 4, `"ok"`))
	for _, c := range badFrames() {
		f.Add(c.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := receive(data)
		if err != nil {
			if len(err.Error()) > maxErrorText {
				t.Fatalf("an error of %d bytes", len(err.Error()))
			}
			return
		}
		conn := &canned{}
		must(t, (&Stream{conn}).Send(text))
		if again, err := receive(conn.got.Bytes()); err != nil || again != text {
			t.Errorf("%q came back as %q, %v", text, again, err)
		}
	})
}

// No bytes from a sandbox can crash the trusted end, or keep it serving after they end.
func FuzzServe(f *testing.F) {
	const open = "\x00\x01\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00"
	f.Add([]byte("panic: not a frame at all\n"))
	f.Add([]byte(open + open))
	f.Add([]byte(open + "\x00\x00\x00\x00\x00\x00\x00\x02\xff\xff\xff\xff"))
	f.Add(append([]byte(open+"\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x09"), frame(kindMessage, 4, `"op"`)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Outside(&canned{sent: bytes.NewReader(data)})
		must(t, err)
		p.Serve(func(_ string, s *Stream) error { return s.Receive(new(int)) })
		if _, err := p.Call("op", nil); err == nil {
			t.Error("a closed pipe took a call")
		}
	})
}

func TestJoinPassesOnAHalfClose(t *testing.T) {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer service.Close()
	go func() {
		if conn, err := service.Accept(); err == nil {
			question, _ := io.ReadAll(conn)
			_, _ = conn.Write(bytes.ToUpper(question))
			_ = conn.Close()
		}
	}()
	p := connect(t, func(_ string, s *Stream) error {
		conn, err := net.Dial("tcp", service.Addr().String())
		if err = errors.Join(err, s.Receive(new(int))); err == nil {
			Join(s, conn)
		}
		return err
	})

	s, err := p.Call("connect", 1)
	must(t, err)
	_, err = io.WriteString(s, "hello")
	must(t, errors.Join(err, s.CloseWrite()))
	if answer, err := io.ReadAll(s); err != nil || string(answer) != "HELLO" {
		t.Errorf("answer = %q, %v", answer, err)
	}
}
