# One Makefile builds everything. Each folder adds its part through a local.am.

ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/src -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64

# A fused multiply-add rounds once where the spec rounds twice, hence -ffp-contract=off.
AM_CFLAGS = -std=c11 -ffp-contract=off -fvisibility=hidden -Wall -Wextra -Wconversion $(WERROR)

lib_LTLIBRARIES = libmxref.la
libmxref_la_SOURCES =
libmxref_la_LIBADD = -lm
libmxref_la_LDFLAGS = -version-info 0:0:0 -no-undefined
pkginclude_HEADERS = include/mxref/mxref.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = mxref.pc

# Programs link the library's objects. Linked against libmxref.la they would be libtool's wrapper
# scripts, and valgrind would check the shell.
LDADD = $(libmxref_la_OBJECTS) -lm

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = LICENSE scripts/bootstrap scripts/install-packages scripts/lint scripts/require \
	scripts/setup

INSTALL_PACKAGES = $(srcdir)/scripts/install-packages
REQUIRE = $(PYTHON) $(srcdir)/scripts/require
MEMCHECK = $(VALGRIND) --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all \
	--show-leak-kinds=all
LOG_COMPILER = $(if $(VALGRIND),$(MEMCHECK))

check_DATA = check-prerequisites
.PHONY: check-prerequisites
check-prerequisites:
	@for tool in $(PYTHON) $(VALGRIND); do command -v $$tool >/dev/null || { \
	  echo "error: $$tool is missing; run scripts/setup"; \
	  test $$tool = $(PYTHON) || echo "To go without memory checks: ./configure --without-valgrind"; \
	  exit 1; } >&2; done
	@$(REQUIRE) --modules $(PYTHON_MODULES)

include src/core/local.am
include src/io/local.am
include src/recordio/local.am
include src/split/local.am
include src/batch/local.am
include src/sources/local.am
include src/pack/local.am
include src/pooling/local.am
include src/cli/local.am
include src/python/local.am
include conformance/local.am
include conformance/driver/local.am
include conformance/adapters/local.am
include conformance/adapters/peers.am
include conformance/tests/c/local.am
include conformance/tests/limits/local.am
include conformance/tests/release/local.am
include conformance/fuzz/local.am
include conformance/instrumented.am
include scripts/bench/local.am
include scripts/mxref_mutants/local.am
include docs/examples/local.am
include docs/local.am
