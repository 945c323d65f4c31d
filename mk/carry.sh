#!/usr/bin/env bash
# Packs the programs in folder $1, and the libraries that another machine may lack, into folder $2.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/bin" "$work/lib" "$2"
for program in unseen unseen-tests; do strip -o "$work/bin/$program" "$1/$program"; done

# NVIDIA's libraries and the C and C++ runtimes are the other machine's own.
ldd "$1/unseen" "$1/unseen-tests" | awk '$2 == "=>" { print $1, $3 }' | sort -u |
  grep -Ev '^lib(cud|cublas|nv|(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so)' |
  while read -r name path; do cp -L "$path" "$work/lib/$name"; done

tar -czf "$2/unseen.tar.gz" -C "$work" bin lib
cp "$(dirname "$0")/../tests/cuda/gpu-check.sh" "$2"
echo "$2/ has $(du -sm "$2" | cut -f1) MiB. On the machine with the GPU, run $2/gpu-check.sh"
