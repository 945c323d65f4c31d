#!/usr/bin/env bash
# Builds and installs the given source tarball, deletes its sources, and uses what was installed.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
tar -xzf "$1" -C "$work/source" --strip-components=1
env -u MAKEFLAGS -u MAKELEVEL make -C "$work/source" install PREFIX="$work/prefix"
rm -rf "$work/source"
"$(dirname "$0")/use.sh" "$work/prefix"
