# Readies the `image` setting's image to be the base of the browser target in Dockerfile.
ARG BASE=debian:bookworm-slim

FROM ${BASE}
USER 0:0
# Ubuntu's chromium package is a snap, which cannot run in a container.
RUN grep -qx 'ID=debian' /etc/os-release && rm -rf /opt/glovebox
