#!/usr/bin/env bash
# learn_cifar.sh TRAIN 'METHOD...' [FLAG...]: each method must reach twice the accuracy of chance.
set -euo pipefail
train=$1 methods=$2
shift 2
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT

failed=0
for method in $methods; do
  # These two start slowly: one has a temperature of 0.04, and the other no classifier.
  case $method in logitnorm | supcon) epochs=15 ;; *) epochs=3 ;; esac
  if "$train" "$method" convnet cifar10 --size 16 --limit 2000 --epochs $epochs --batch 64 \
    --ood uniform --out "$runs/$method" "$@" > "$runs/out" 2> "$runs/err"; then
    awk -v method="$method" '$1 == "accuracy" { accuracy = $2 + 0 }
      END { printf "%-10s %5.1f%s\n", method, accuracy, (accuracy >= 20 ? "" : "  TOO LOW"); exit accuracy < 20 }' \
      "$runs/out" || failed=1
  else
    printf '%-10s %s\n' "$method" "$(tail -n 1 "$runs/err")"
    failed=1
  fi
done
exit $failed
