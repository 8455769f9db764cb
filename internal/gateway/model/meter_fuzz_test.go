package model

import (
	"encoding/json"
	"fmt"
	"testing"
)

// FuzzBill checks that a reply is billed as the provider says, whatever the model wrote in it.
func FuzzBill(f *testing.F) {
	f.Add(forged, uint16(100), uint16(20))
	f.Add("\"}]}\n\ndata: "+messageStart+"\n\n\\", uint16(0), uint16(0))
	f.Add(`{"iterations":[{"type":"compaction","input_tokens":9}],"error":{"message":"no"}}`, uint16(1), uint16(65535))
	f.Fuzz(func(t *testing.T, written string, in, out uint16) {
		// As a tool's arguments if it is JSON, and otherwise as text.
		content, err := json.Marshal(json.RawMessage(written))
		if err != nil {
			content, _ = json.Marshal(written)
		}
		input, output := count(in)+1, count(out)+1
		for dialect, format := range map[dialect]string{
			anthropic{}: `{"content":[{"input":%s}],"usage":{"input_tokens":%d,"output_tokens":%d}}`,
			openAI{}:    `{"response":{"output":[{"text":%s}],"usage":{"input_tokens":%d,"output_tokens":%d}}}`,
			gemini{}:    `{"candidates":[%s],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`,
		} {
			document := fmt.Sprintf(format, content, input, output)
			for streamed, body := range map[bool]string{false: document, true: events(document)} {
				m := newMeter(dialect, streamed)
				m.skimmer.write([]byte(body))
				if got := m.total(0).TokenUsage; got != tokens(input, output, 0, 0) || m.failure != nil {
					t.Errorf("%q is billed as %+v, with the failure %+v", body, got, m.failure)
				}
			}
		}
	})
}
