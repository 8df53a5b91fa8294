#!/usr/bin/env bash
# Unpacks Debian's AArch64 builds of Highway, fmt and GoogleTest into a folder. It keeps package
# lists of its own there, so the system's stay as they are.
set -euo pipefail

mkdir -p "$1/apt/lists/partial"
cd "$1/apt"
touch status
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State="$PWD" -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD")
"${apt[@]}" update
"${apt[@]}" download libhwy-dev 'libhwy1*' libfmt-dev 'libfmt[0-9]*' libgtest-dev
for package in *.deb; do dpkg-deb --extract "$package" ..; done
