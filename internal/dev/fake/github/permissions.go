package fakegithub

// Level is how much of one thing a token may do.
type Level int

// Each level includes those before it.
const (
	None Level = iota
	Read
	Write
)

// Permissions is a token's scope, as in a workflow's permissions block.
type Permissions struct {
	Contents, PullRequests, Issues, Workflows, Actions, Checks Level
}

// levels returns a pointer to each permission, under GitHub's name for it.
func (p *Permissions) levels() map[string]*Level {
	return map[string]*Level{
		"contents": &p.Contents, "pull_requests": &p.PullRequests, "issues": &p.Issues,
		"workflows": &p.Workflows, "actions": &p.Actions, "checks": &p.Checks,
	}
}

// parsePermissions reads permissions as the API names them. known is false if a name or a level is not one of GitHub's.
func parsePermissions(named map[string]string) (p Permissions, known bool) {
	for name, word := range named {
		field := p.levels()[name]
		level := map[string]Level{"read": Read, "write": Write}[word]
		switch {
		case name == "metadata" && level == Read: // every token has it
		case field == nil || level == None:
			return p, false
		default:
			*field = level
		}
	}
	return p, true
}

// within reports whether p allows nothing that limit does not.
func (p Permissions) within(limit Permissions) bool {
	for name, level := range p.levels() {
		if *level > *limit.levels()[name] {
			return false
		}
	}
	return true
}

// render returns the permissions as the API shows them. Every App may read metadata.
func (p Permissions) render() map[string]string {
	named := map[string]string{"metadata": "read"}
	for name, level := range p.levels() {
		switch *level {
		case Read:
			named[name] = "read"
		case Write:
			named[name] = "write"
		}
	}
	return named
}
