# Makes a runner of any glibc image, for the `image` setting. It needs no network.
ARG RUNNER=glovebox-runner:dev
ARG BASE=debian:bookworm-slim

FROM ${RUNNER} AS runner

FROM ${BASE}
USER 0:0
COPY --from=runner /opt/glovebox/node /opt/glovebox/node
# This fails in an image without glibc, where no agent would start either.
RUN ["/opt/glovebox/node/bin/node", "--version"]
# Without it, opencode would try to download one.
COPY --from=runner /usr/bin/rg /opt/glovebox/node/bin/
# An older glibc may not run this one, and git fails on a filter that does not start.
COPY --from=runner /usr/bin/git-lfs /opt/glovebox/node/bin/
RUN ["/opt/glovebox/node/bin/node", "-e", "const lfs = '/opt/glovebox/node/bin/git-lfs'; if (child_process.spawnSync(lfs, ['version']).status !== 0) fs.rmSync(lfs)"]
COPY --from=runner /opt/glovebox/bin /opt/glovebox/bin
RUN ["/opt/glovebox/bin/glovebox-entrypoint", "prepare-image"]
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["/opt/glovebox/bin/glovebox-entrypoint"]
