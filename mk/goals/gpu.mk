# `make gpu-check` runs everything that needs a GPU. `make carry` packs the same check into carry/,
# for a machine that has a GPU, CUDA and cuDNN but cannot build: there, run carry/gpu-check.sh.
.PHONY: gpu-check carry
gpu-check: all $(BIN)/unseen-tests
	@tests/cuda/gpu-check.sh $(BIN)

carry: all $(BIN)/unseen-tests
	@mk/carry.sh $(BIN) carry
