// Package scenarios tests the pipeline's decisions through the Action's step,
// in the test's own process and with no Docker. Git and the model gateway are
// real. GitHub, the model, the agent and the sandbox are stand-ins.
//
// A test that needs a container, an agent's own CLI, a signal or the terminal
// command belongs in package e2e, whose world has the same vocabulary.
package scenarios
