package job

import "sync"

// Conversations remembers the ID of the conversation that each agent last had in this sandbox.
// The agents keep the conversations themselves, in the home folder. A nil *Conversations
// remembers nothing, and the zero value is ready to use.
type Conversations struct {
	mu      sync.Mutex
	byAgent map[string]string
}

// last returns the ID of the agent's last conversation, or "" if it had none.
func (c *Conversations) last(agent string) string {
	if c == nil {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byAgent[agent]
}

// remember notes the conversation that an agent has just had. An empty ID forgets the one before.
func (c *Conversations) remember(agent, id string) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byAgent == nil {
		c.byAgent = map[string]string{}
	}
	c.byAgent[agent] = id
}
