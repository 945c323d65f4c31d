.PHONY: demo
demo: all
	@$(BIN)/unseen sweep examples/demo.toml
