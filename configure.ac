AC_INIT([tapster], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl ARCH names the folder that is built under compiler/arch, runtime/arch and tapsets/arch.
AC_CANONICAL_HOST
AS_CASE([$host_cpu],
  [x86_64], [ARCH=x86_64 ARCH_CPPFLAGS=-DARCH_X86_64],
  [aarch64], [ARCH=arm64 ARCH_CPPFLAGS=-DARCH_ARM64],
  [AC_MSG_ERROR([tapster runs on x86-64 and arm64, not on $host_cpu])])
AC_SUBST([ARCH])
AC_SUBST([ARCH_CPPFLAGS])
AM_CONDITIONAL([ARCH_X86_64], [test "$ARCH" = x86_64])
AM_CONDITIONAL([ARCH_ARM64], [test "$ARCH" = arm64])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([NM], [nm])

dnl The programs that generate sources run on the machine that builds, which in a cross-build is another kind.
AC_ARG_VAR([CC_FOR_BUILD], [C compiler for programs that the build runs])
AS_IF([test -z "$CC_FOR_BUILD"], [AS_IF([test "$cross_compiling" = yes], [CC_FOR_BUILD=cc], [CC_FOR_BUILD=$CC])])
dnl The Go and C++ compilers are for the tests' workloads only.
AC_CHECK_TOOL([WORKLOAD_CXX], [g++], [g++])
AC_SUBST([GOARCH], [`echo $ARCH | sed s/x86_64/amd64/`])

dnl When clang compiles to BPF, it does not know where the architecture's kernel headers are.
ARCH_INCLUDE=`echo '#include <asm/types.h>' | $CC $CPPFLAGS -E - | sed -n 's|.*"\(.*\)/asm/types.h".*|\1|p' | sed 1q`
AC_SUBST([ARCH_INCLUDE])

AC_DEFUN([TAPSTER_NEED_PROGRAM], [
  AC_CHECK_PROGS([$1], [$2])
  AS_IF([test -z "$$1"], [AC_MSG_ERROR([$2 is needed to build tapster])])
])
TAPSTER_NEED_PROGRAM([FLEX], [flex])
TAPSTER_NEED_PROGRAM([BISON], [bison])
dnl clang compiles runtime/lib to BPF. The finished program does not need it.
TAPSTER_NEED_PROGRAM([CLANG], [clang])
dnl lowdown turns the manual into man pages.
TAPSTER_NEED_PROGRAM([LOWDOWN], [lowdown])

PKG_CHECK_MODULES([DEPS], [libbpf >= 1.1 libelf libdw libdeflate liblzma libzstd zlib])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [], [AC_MSG_ERROR([libiberty is needed to build tapster])])
AC_SEARCH_LIBS([u8_mbtoucr], [unistring], [], [AC_MSG_ERROR([libunistring is needed to build tapster])])
dnl These are not linked: runtime/optional loads each when an option needs it.
PKG_CHECK_MODULES([OPTIONAL], [jansson libdebuginfod libedit libmicrohttpd])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([without cmocka the unit tests do not build])])

dnl This makes the static file a twentieth smaller.
AC_MSG_CHECKING([whether the linker packs relocations])
saved_LDFLAGS=$LDFLAGS LDFLAGS="$LDFLAGS -Wl,--fatal-warnings,-z,pack-relative-relocs"
AC_LINK_IFELSE([AC_LANG_PROGRAM()], [PACK_RELOCATIONS=-Wl,-z,pack-relative-relocs])
LDFLAGS=$saved_LDFLAGS
AC_MSG_RESULT([${PACK_RELOCATIONS:-no}])
AC_SUBST([PACK_RELOCATIONS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
