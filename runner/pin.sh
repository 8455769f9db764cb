#!/usr/bin/env bash
# Prints action.yml as a release has it: with both images pinned, so that a workflow builds neither.
set -euo pipefail

pinned='^[a-z0-9][a-z0-9._:/-]*@sha256:[0-9a-f]{64}$'
if [[ $# -ne 2 || ! $1 =~ $pinned || ! $2 =~ $pinned ]]; then
  echo "Usage: runner/pin.sh TRUSTED-IMAGE RUNNER-IMAGE, each as NAME@sha256:DIGEST" >&2
  exit 1
fi

awk -v trusted="$1" -v runner="$2" '
  $0 == "  image: Dockerfile" { $0 = "  image: docker://" trusted "\n  env:\n    GLOVEBOX_RELEASED_RUNNER: " runner }
  { print }
' "$(dirname "$0")/../action.yml"
