# It stands for a user's program, so like the guest it is built without sanitizers.
PRODUCTS += $B/lib/aimsfs/aims-trial
$(call guest_objects,monitor/trial/trial.c): FILE_FLAGS = -UAIMS_DISABLE
$B/lib/aimsfs/aims-trial: $(call guest_objects,monitor/trial/trial.c) $B/lib/libaims-probes.a
	@mkdir -p $(@D) && echo link $@ && $(CC) $(GUEST_CFLAGS) $(filter-out -fsanitize%,$(LDFLAGS)) -o $@ $^ -ldl
