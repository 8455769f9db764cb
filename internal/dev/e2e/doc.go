// Package e2e tests Glovebox as its users meet it: the real binaries, real
// containers, real git and the real agent CLIs. Only GitHub and the model are
// stand-ins. Run it with `make test`, which sets up what it needs.
package e2e
