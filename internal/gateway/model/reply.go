package model

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// maxHeldBytes is the most of one reply that is held back.
const maxHeldBytes = 16 << 20

// relayReply meters a reply whose status is a success, and passes it on.
//
// A busy provider may still put an error in the reply. So the reply is held back until the model has written something,
// and until then an error only means another try. After that the agent itself has to ask again, which it does only a
// few times. So once one reply has broken off, the next ones are held back until they are whole.
func (t *try) relayReply(reply *http.Response) {
	events := strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream")
	meter := newMeter(t.upstream.dialect, events)
	holdsWhole := t.outage.breaksReplies()
	var held []byte
	buffer := make([]byte, 32<<10)
	for {
		n, err := reply.Body.Read(buffer)
		meter.skimmer.write(buffer[:n])
		t.ledger.update(t.call, meter.tally)
		held = append(held, buffer[:n]...)
		if meter.failure != nil { // An error may quote the key. What the model writes is left as it is.
			held = []byte(t.upstream.hideSecrets(string(held)))
		}
		if meter.ended || meter.failure != nil || err != nil {
			t.conclude(meter, err)
		}
		isStreaming := t.passedOn || meter.begun && !holdsWhole
		// A document that is still arriving may prove to be an error, so no part of it is passed on yet.
		isBetweenDocuments := !meter.skimmer.inDocument()
		switch {
		case t.again:
			return
		case t.outcome.futile && !t.passedOn:
			t.refuse(t.agent, refusal{statusFinal, t.outcome.failure.Error()})
			return
		case t.outcome.retryable && !t.call.free:
			t.breakOff()
			return
		case t.settled, isStreaming && isBetweenDocuments, len(held) > maxHeldBytes:
			err = errors.Join(t.passOn(reply, held), err)
			held = held[:0]
		case !t.passedOn:
			t.silence.Reset(maxSilence)
			t.agent.keepAlive()
		}
		if err != nil {
			t.conclude(meter, err)
			return
		}
	}
}

// breakOff ends a reply of which the agent has had a part, in a way that makes the agent ask again. Most agents retry
// after a broken connection, but not after every kind of error. Gemini CLI retries only after an error.
func (t *try) breakOff() {
	if t.upstream.provider.Name != contract.Gemini {
		panic(http.ErrAbortHandler)
	}
	body := t.upstream.dialect.errorBody(http.StatusServiceUnavailable, "Glovebox: "+t.outcome.summary)
	_ = json.NewEncoder(t.agent).Encode(body) // The agent may have gone.
}

func (t *try) passOn(reply *http.Response, part []byte) error {
	if !t.passedOn {
		t.passOnHeader(reply)
	}
	return t.agent.send(part)
}

// conclude settles a call whose status was a success. The error is what ended the reading of the reply, if anything did.
func (t *try) conclude(meter *meter, err error) {
	events := meter.skimmer.events
	inDocument := meter.skimmer.inDocument()
	awaitsClosingEvent := events && t.upstream.dialect.hasClosingEvent()
	mayEndHere := meter.documents > 0 && !inDocument && !awaitsClosingEvent
	var o outcome
	switch {
	case meter.failure != nil:
		o = t.classifyError(t.call.model, meter.failure.impliedStatus(), nil, *meter.failure)
	case meter.ended, errors.Is(err, io.EOF) && mayEndHere:
		o.isTurn = true
	case errors.Is(err, errHungUp), t.agentContext.Err() != nil:
		o.isTurn = true // Otherwise hanging up at the last moment would save a turn.
	case errors.Is(err, io.EOF):
		o = t.connectionFailed(io.ErrUnexpectedEOF)
		o.retryable = events || inDocument // Anything else is a whole page, from a server that is not a model API.
	default:
		o = t.connectionFailed(err)
	}
	o.tokens = meter.total(t.call.inputEstimate)
	o.otherModels = meter.otherModels
	t.settle(o)
}
