package model

const (
	// maxSkeleton is the size in bytes past which a skeleton is cut, and so no longer parses.
	maxSkeleton = 64 << 10
	// maxKeptText is about how many bytes of each string a skeleton keeps.
	maxKeptText = 1 << 10
	// maxKeptDepth is the depth of the deepest object that holds usage, which is response.usage.input_tokens_details.
	maxKeptDepth = 4
	// afterBackslash is the value of document.escape while the length of an escape sequence is not yet known.
	afterBackslash = -1
)

// skimmer reads JSON objects of any size in constant memory, whether they come
// alone, in an array or as server-sent events. It hands on a skeleton of each:
// the same object with long strings cut, and lists and deep objects emptied.
// Usage and errors survive that. What the model wrote does not, so it cannot
// pass for them.
type skimmer struct {
	// events is true if the objects come as server-sent events.
	events bool
	// found gets each object's skeleton, which is good only during the call.
	found func(skeleton []byte)
	// generated is how many bytes of text the model has written.
	generated int64

	// lineLength counts the bytes of the current line, up to the length of "data:".
	lineLength int
	// inData is true if the current line is the data of an event.
	inData bool
	// inBareObject is true if the current object is in a stream of events, but outside any event.
	inBareObject bool
	document     document
}

// document is the state of the object under way.
type document struct {
	skeleton []byte
	depth    int
	emptied  int // the depth of the container whose content is being dropped, or 0

	inString  bool
	stringCut bool     // the rest of the current string is being dropped
	escape    int      // the bytes left of an escape sequence, or afterBackslash
	length    int      // the length of the latest string
	start     [24]byte // the first bytes of the latest string, by which a key is recognised
	key       field    // what the current value's key says about it
}

// field is a kind of key that the skimmer treats specially.
type field int

const (
	otherField field = iota
	textField        // the model's words
	usageList        // the one list that holds usage
)

// inDocument reports whether an object has begun and not yet ended.
func (s *skimmer) inDocument() bool { return s.document.depth > 0 }

// write reads the next part of a reply, which may end anywhere.
func (s *skimmer) write(p []byte) {
	for _, c := range p {
		// Google ends a stream that fails with a bare object, which is in no event.
		opensLineWithObject := c == '{' && s.lineLength == 0 && !s.inDocument()
		if s.events && opensLineWithObject {
			s.inBareObject = true
		}
		if !s.events || s.inBareObject || s.isData(c) {
			s.scan(c)
			if !s.inDocument() {
				s.inBareObject = false
			}
		}
	}
}

// isData follows the lines of an event stream, and says whether c is part of an event's data.
func (s *skimmer) isData(c byte) bool {
	const prefix = "data:"
	switch {
	case c == '\r':
		return false
	case c == '\n':
		if s.lineLength == 0 {
			// An empty line ends the event. If its object is unfinished, that must not spoil the next one.
			s.document = document{skeleton: s.document.skeleton[:0]}
		}
		s.lineLength = 0
		return false
	case s.lineLength < len(prefix):
		s.inData = (s.lineLength == 0 || s.inData) && c == prefix[s.lineLength]
		s.lineLength++
		return false
	}
	return s.inData
}

// scan reads one byte of JSON.
func (s *skimmer) scan(c byte) {
	d := &s.document
	switch {
	case d.inString:
		if d.key == textField && !d.endsString(c) {
			s.generated++
		}
		d.scanString(c)
	case d.depth == 0 && c != '{', c == ' ', c == '\n':
		// Space is dropped, and so is whatever lies between two objects.
	case c == '}' || c == ']':
		d.leave(c)
		if d.depth == 0 {
			s.found(d.skeleton)
			d.skeleton = d.skeleton[:0]
		}
	default:
		d.keep(c)
		d.scanStructure(c)
	}
}

func (d *document) scanStructure(c byte) {
	switch c {
	case '"':
		d.inString = true
		d.stringCut = false
		d.length = 0
	case ':':
		switch string(d.start[:min(d.length, len(d.start))]) {
		case "text", "thinking", "partial_json", "delta":
			d.key = textField
		case "iterations":
			d.key = usageList
		}
	case '{', '[':
		d.depth++
		isOtherList := c == '[' && d.key != usageList
		if d.emptied == 0 && (isOtherList || d.depth > maxKeptDepth) {
			d.emptied = d.depth
		}
		d.key = otherField
	case ',':
		d.key = otherField
	}
}

func (d *document) leave(c byte) {
	if d.emptied == d.depth {
		d.emptied = 0
	}
	d.depth--
	d.key = otherField
	d.keep(c)
}

func (d *document) endsString(c byte) bool { return c == '"' && d.escape == 0 }

func (d *document) scanString(c byte) {
	if d.endsString(c) {
		d.inString = false
		d.keep(c)
		return
	}
	if d.length < len(d.start) {
		d.start[d.length] = c
	}
	d.length++
	if d.length > maxKeptText && d.escape == 0 { // A cut inside an escape sequence would leave invalid JSON.
		d.stringCut = true
	}
	if !d.stringCut {
		d.keep(c)
	}
	switch {
	case d.escape > 0:
		d.escape--
	case d.escape == afterBackslash && c == 'u':
		d.escape = 4
	case d.escape == afterBackslash:
		d.escape = 0
	case c == '\\':
		d.escape = afterBackslash
	}
}

// keep adds c to the skeleton, unless c is inside an emptied container or the skeleton is full.
func (d *document) keep(c byte) {
	if d.emptied == 0 && len(d.skeleton) < maxSkeleton {
		d.skeleton = append(d.skeleton, c)
	}
}
