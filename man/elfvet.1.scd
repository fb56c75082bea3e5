elfvet(1) "@RELEASE@"

# NAME

elfvet - check what the toolchain really shipped

# SYNOPSIS

*elfvet* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...++
*elfvet* [_COMMAND_] *--help*++
*elfvet* *--version*

# DESCRIPTION

*elfvet* reads the machine code, unwind tables, notes and GPU code of ELF files,
stripped or not. It never changes or runs its inputs.

Results go to standard output, or to the file of *-o*, which appears whole or
not at all. Diagnostics go to standard error. *--format json* gives one JSON
document. The number of threads never changes the output.

# COMMANDS

@COMMANDS@

# INPUTS

A _PATH_ is a file, a directory tree, a static library, a package (.deb, .rpm,
wheel, .conda), a tar or zip file, a container image tarball, or a compressed
file such as a kernel module. Nothing is unpacked to disk, and a member is shown
as _PACKAGE_!_MEMBER_.

A file that is named on the command line and holds nothing to check is an error.
Inside a directory or a package, such a file is skipped and counted. Symbolic
links are followed only when they are named.

*audit* names each skipped file that may hold code, and each program that is
packed inside another, in a _gate/unaudited_ note. *--strict* makes that an
error.

A baseline, a waiver file, a profile or a report to merge may be a pipe, or *-*
for standard input.

# EXIT STATUS

*0*
	Done, and nothing above a note. With *--fail-on error*, warnings pass too.

*1*
	Findings, differences, an address with no row, an unsupported GPU, a file
	that *gpu slim* had to copy whole, or a failed verification.

*2*
	Bad usage, or an input could not be read. The other inputs are still
	processed.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off, unless *--color always* is given.

*ELFVET_LIBLLVM*
	The libLLVM that prints instructions, instead of the newest one installed.

# FILES

_/usr/lib/debug_
	Separate debug files, for function names and source lines.

# EXAMPLES

Fail unless every function in a package has return address signing and landing
pads:

```
elfvet audit --require pac-ret,bti libfoo1_1.0-1_arm64.deb
```

Find the libraries that keep the programs of a system image from using GCS:

```
elfvet process --root sysroot --require gcs /usr/bin
```

Accept today's findings, and from then on fail on new ones only:

```
elfvet audit --format json -o baseline.json build/
elfvet audit --baseline baseline.json build/
```

# SEE ALSO

@PAGES@
