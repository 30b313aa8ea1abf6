$(call feature,DW,$(call has_module,libdw),libdw-dev,file and line of call sites)
FEATURE_FLAGS += $(call module_flags,libdw)
$(call archive,record,$(wildcard monitor/record/*/*.c monitor/part/*.c monitor/counters/*.c),\
	$(if $(HAVE_DW),$(call module_libs,libdw) -l:libstdc++.so.6) -ldl)
