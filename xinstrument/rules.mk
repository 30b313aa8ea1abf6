# LLVM_CONFIG=llvm-config-N picks another libclang. Debian's libclang-dev alone has no llvm-config.
LLVM_CONFIG ?= llvm-config
LLVM_PREFIX ?= $(or $(shell $(LLVM_CONFIG) --prefix 2>/dev/null),$(patsubst %/include/clang-c,%,$(lastword \
	/usr/include/clang-c $(sort $(wildcard /usr/lib/llvm-*/include/clang-c)))))
LLVM_PREFIX := $(LLVM_PREFIX)
LIBCLANG_FLAGS := $(if $(filter-out /usr,$(LLVM_PREFIX)),-isystem $(LLVM_PREFIX)/include)
LIBCLANG_LIBS := $(if $(LIBCLANG_FLAGS),-L$(LLVM_PREFIX)/lib -Xlinker -rpath -Xlinker $(LLVM_PREFIX)/lib) -lclang
$(call feature,LIBCLANG,$(call has_header,clang-c/Index.h,$(LIBCLANG_FLAGS)),libclang-dev,xinstrument parsing C)
TEST_PACKAGES += gfortran clang pvm pvm-dev pvm-examples

XINSTRUMENT_C := $(wildcard xinstrument/c/*.c)
$(call built,$(XINSTRUMENT_C)): FILE_FLAGS = $(LIBCLANG_FLAGS)
$(call archive,xinstrument,$(filter-out %/main.c,$(wildcard xinstrument/*.c xinstrument/common/*.c xinstrument/fortran/*.c)) \
	$(if $(HAVE_LIBCLANG),$(XINSTRUMENT_C)),$(if $(HAVE_LIBCLANG),$(LIBCLANG_LIBS)))
$(call program,bin/xinstrument,xinstrument/main.c,$(xinstrument_A) $(trace_A))
PRODUCTS += $B/bin/xinstrument
