package providers

import "regexp"

// DefaultMaxTokens is the ceiling for a run that sets none. It is there to end
// a loop: cache reads aside, it is twenty full contexts of the largest models.
const DefaultMaxTokens int64 = 20_000_000

var modelName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,199}$`)

// IsModelName reports whether name can be a model's name. The rule is strict because the name goes into reports.
func IsModelName(name string) bool { return modelName.MatchString(name) }
