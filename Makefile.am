# Each directory lists its own sources in its build.am. Generated files go to generated/.

AM_CPPFLAGS = -D_GNU_SOURCE $(ARCH_CPPFLAGS) -I$(srcdir) -I$(builddir) $(DEPS_CFLAGS) $(OPTIONAL_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wundef -Wvla -Wwrite-strings $(WERROR)

ARFLAGS = cr

bin_PROGRAMS = tapster
tapster_SOURCES = runtime/main.c
tapster_LDADD = libtapster.a $(DEPS_LIBS)

noinst_LIBRARIES = libtapster.a
libtapster_a_SOURCES =
nodist_libtapster_a_SOURCES =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =

# Whatever is no build product goes in the tarball, so only C files need listing.
EXTRA_DIST = .clang-format .clang-tidy $(shell cd $(srcdir) && \
	find compiler runtime -name '*.h' -o -name '*.def' && \
	find benchmark doc examples testsuite -name .deps -prune -o -name __pycache__ -prune -o -type f \
		! -name '*.o' ! -name '*_test' ! -name .dirstamp ! -name '*~' -print)
EXTRA_DIST += CHANGELOG.md debian/changelog debian/control debian/rules debian/source/format

# Tools are programs that the build runs to generate sources. They are compiled for the machine that builds.
tool_objects = $(patsubst %.c,generated/tools/%.o,$(filter %.c,$(1)))
LINK_TOOL = $(AM_V_CCLD)$(CC_FOR_BUILD) -o $@ $^

generated/tools/%.o: %.c | $(BUILT_SOURCES)
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(CC_FOR_BUILD) -D_GNU_SOURCE $(ARCH_CPPFLAGS) -I$(srcdir) -I$(builddir) $(AM_CFLAGS) -g -MMD -MP -c -o $@ $<
-include $(shell find generated/tools -name '*.d' 2>/dev/null)

mostlyclean-local:
	rm -rf generated/tools generated/arm64 generated/arm64-source

include compiler/build.am
include compiler/base/build.am
include compiler/abi/build.am
include compiler/arch/build.am
include compiler/text/build.am
include compiler/syntax/build.am
include compiler/target/build.am
include compiler/probes/build.am
include compiler/bpftrace/build.am
include compiler/sema/build.am
include compiler/ir/build.am
include compiler/plan/build.am
include compiler/lower/build.am
include compiler/bpf/build.am
include runtime/lib/build.am
include runtime/kernel/build.am
include runtime/arch/build.am
include runtime/load/build.am
include runtime/attach/build.am
include runtime/store/build.am
include runtime/interp/build.am
include runtime/optional/build.am
include runtime/containers/build.am
include runtime/symbols/build.am
include runtime/render/build.am
include runtime/visit/build.am
include runtime/output/build.am
include runtime/export/build.am
include runtime/output/build.am
include runtime/session/build.am
include runtime/fleet/build.am
include runtime/cli/build.am
include runtime/shell/build.am
include tapsets/build.am
include examples/build.am
include doc/build.am
include testsuite/build.am
include testsuite/unit/build.am
include benchmark/build.am
include testsuite/fuzz/build.am
