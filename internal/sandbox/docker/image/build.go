package image

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	buildtypes "github.com/docker/docker/api/types/build"
	"github.com/docker/docker/pkg/jsonmessage"
)

// build is all that goes into an image.
type build struct {
	dockerfile string
	target     string   // the stage to build; none means the last
	entrypoint *os.File // the program to add as the entrypoint, if any
	args       []buildArg
	network    string

	// passingArgs are arguments that do not make it another image.
	passingArgs []buildArg
	// pulls are the images that the Dockerfile names. The builder would pull them with no login and no retry.
	pulls []string

	about, cure string // for messages
}

type buildArg struct{ name, value string }

func (b build) tag() (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, b.dockerfile, b.target, b.args)
	if err := b.copyEntrypoint(hash); err != nil {
		return "", err
	}
	return fmt.Sprintf("glovebox-runner:%x", hash.Sum(nil)[:8]), nil
}

func (b build) copyEntrypoint(to io.Writer) error {
	if b.entrypoint == nil {
		return nil
	}
	if _, err := b.entrypoint.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := io.Copy(to, b.entrypoint)
	return err
}

func (b build) context() (io.Reader, error) {
	var entrypoint bytes.Buffer
	if err := b.copyEntrypoint(&entrypoint); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	for name, content := range map[string][]byte{"Dockerfile": []byte(b.dockerfile), "bin/glovebox-entrypoint": entrypoint.Bytes()} {
		if err := tw.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := tw.Write(content); err != nil {
			return nil, err
		}
	}
	return &archive, tw.Close()
}

// build returns the image, building it unless the engine has it.
func (s Store) build(ctx context.Context, b build) (Image, error) {
	tag, err := b.tag()
	if err != nil {
		return Image{}, err
	}
	if image, found, err := s.find(ctx, tag); found || err != nil {
		return image, err
	}
	if _, err := s.getAll(ctx, b.pulls); err != nil {
		return Image{}, failure(ctx, "building %s: %w; %s", b.about, err, b.cure)
	}
	s.Log.Step("Building %s (once; later runs reuse it)", b.about)
	args := map[string]*string{}
	for _, arg := range slices.Concat(b.args, b.passingArgs) {
		args[arg.name] = &arg.value
	}
	// Docker knows these names, and keeps their values out of the image.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		if value := os.Getenv(name); value != "" {
			args[name] = &value
		}
	}
	archive, err := b.context()
	if err != nil {
		return Image{}, err
	}
	response, err := s.Engine.ImageBuild(ctx, archive, buildtypes.ImageBuildOptions{
		Tags: []string{tag}, Target: b.target, BuildArgs: args, NetworkMode: b.network,
		Remove: true, ForceRemove: true, Version: buildtypes.BuilderV1,
	})
	if err := s.follow(response.Body, err); err != nil {
		return Image{}, failure(ctx, "building %s: %w; %s", b.about, err, b.cure)
	}
	image, _, err := s.find(ctx, tag)
	return image, err
}

// stepError is the failure of a step of a build, with the end of that step's output.
type stepError struct {
	error
	output string
}

// follow shows the steps of a build or the layers of a pull. The commands' own
// output is held back, and its end is shown only if one fails.
func (s Store) follow(body io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer body.Close()
	const kept = 4000
	var tail string
	for decoder := json.NewDecoder(body); ; {
		var message jsonmessage.JSONMessage
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			s.Log.Detail("%s", tail)
			return &stepError{error: message.Error, output: tail}
		case strings.HasPrefix(message.Stream, "Step "):
			// Only a RUN takes time, and its text would mean nothing to a user.
			if position, instruction, _ := strings.Cut(message.Stream, " : "); strings.HasPrefix(instruction, "RUN ") {
				s.Log.Detail("%s", strings.Replace(position, "/", " of ", 1))
			}
			tail = ""
		case message.Status == "Pull complete":
			s.Log.Detail("Pulled layer %s", message.ID)
		default:
			tail += message.Stream
			tail = tail[max(0, len(tail)-kept):]
		}
	}
}
