package fakegithub

import (
	"bytes"
	"encoding/json"
)

// multiSelect stands in a rendered repository for a list, which go-github's type for a custom property cannot hold.
const multiSelect = "fakegithub: a list of values"

// OmitCustomProperties is for a test that reads answers with go-github alone, which fails on a multi-select property.
// Without it, every repository has one.
func (s *Server) OmitCustomProperties() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.omitProperties = true
}

func (s *Server) customProperties() map[string]string {
	if s.omitProperties {
		return nil
	}
	return map[string]string{"tier": "production", "teams": multiSelect}
}

// encode returns the JSON of an answer or a payload.
func encode(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	return bytes.ReplaceAll(data, []byte(`"`+multiSelect+`"`), []byte(`["api","web"]`)), err
}
