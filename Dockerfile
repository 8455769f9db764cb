# The trusted image, which runs the Action. It holds keys and tokens, and never
# runs an agent. Classic builder syntax only: some runners have no BuildKit.
ARG GO_BASE=golang:1.26-bookworm
ARG DEBIAN_BASE=debian:bookworm-slim

FROM ${GO_BASE} AS build
ENV CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# Most of the build's time, in a layer that a change to our source leaves alone.
RUN go build github.com/docker/docker/client github.com/go-git/go-git/v5 github.com/google/go-github/v62/github \
      github.com/spf13/cobra github.com/yuin/goldmark/extension go.yaml.in/yaml/v3
COPY . .
RUN go build -ldflags=-s -o /out/ ./cmd/action ./entrypoint

FROM ${DEBIAN_BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates git \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/action /usr/local/bin/glovebox
COPY --from=build /out/entrypoint /usr/local/bin/glovebox-entrypoint
# A post step takes no arguments, so the name that it is called by says what to do.
RUN ln -s glovebox /usr/local/bin/glovebox-post

# Root, as GitHub requires of a container action. No shell in between, since
# dash drops variables with a hyphen in their names, and so most inputs.
ENTRYPOINT ["/usr/local/bin/glovebox"]
