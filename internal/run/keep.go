package run

// Keep asks for a lasting sandbox.
type Keep struct {
	Name string
	// MountsDir is a lasting folder of this machine, for what `filesystem: read-write` mounts over the user's.
	MountsDir string
}
