# The program that peers/check_step.py drives. Nothing else needs it.
$(BIN)/one-step: $(BUILD)/peers/one_step.o $(OBJECTS)
	@mkdir -p $(@D) && echo '  link    $@'
	@$(LINK)

-include $(BUILD)/peers/one_step.d
