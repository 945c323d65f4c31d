# `sudo make test-slurm` starts a one-node Slurm, so it is no part of `make test`.
.PHONY: test-slurm
test-slurm: all
	@tests/slurm/run.sh $(BIN)/unseen
