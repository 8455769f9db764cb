# The runner image. Its context is the repository's root after `make build`;
# Glovebox builds the same file by itself on first use. Classic builder syntax only.
ARG DEBIAN_BASE=debian:bookworm-slim
ARG NODE_BASE=node:22-bookworm-slim
ARG UV_BASE=ghcr.io/astral-sh/uv:0.9

FROM ${NODE_BASE} AS node
FROM ${UV_BASE} AS uv

FROM ${DEBIAN_BASE} AS runner
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl git jq less make patch procps python3 python3-pip python3-venv python-is-python3 ripgrep unzip xz-utils \
 && rm -rf /var/lib/apt/lists/*
COPY --from=uv /uv /uvx /usr/local/bin/
COPY --from=node /usr/local /opt/glovebox/node

# Last, so that a new entrypoint rebuilds nothing above it.
COPY bin/glovebox-entrypoint /opt/glovebox/bin/
RUN ["/opt/glovebox/bin/glovebox-entrypoint", "prepare-image"]
ENV PATH=$PATH:/opt/glovebox/node/bin:/opt/glovebox/bin HOME=/home/agent LANG=C.UTF-8

# Agents to build in, such as "claude-code codex". Published images hold none,
# since not all may be redistributed. An empty version means the pinned one.
ARG AGENTS=
ARG CLAUDE_CODE_VERSION=
ARG CODEX_VERSION=
ARG GEMINI_VERSION=
ARG OPENCODE_VERSION=
RUN glovebox-entrypoint install $AGENTS

USER 1000:1000
WORKDIR /work
ENTRYPOINT ["/opt/glovebox/bin/glovebox-entrypoint"]
