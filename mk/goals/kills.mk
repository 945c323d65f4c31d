# The kill -9 test at its full length: 50 kills for each method, where `make test` has three.
.PHONY: test-kills
test-kills: all $(BIN)/unseen-tests
	@UNSEEN_KILLS=50 $(BIN)/unseen-tests --gtest_filter='Runs/Killed.*'
