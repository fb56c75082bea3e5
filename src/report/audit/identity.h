/*
 * Hashes that name a file or a function in a way that a rebuild and a new version leave alone. They
 * are the same for a name and for its spelling in a JSON report. SARIF fingerprints are made from
 * them, so a change here reopens users' alerts.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t identity_of_text(const char *text);
/* Ignores versions and hashes: libz-1a2b3c4d.so.1.3 is libz.so. */
uint64_t identity_of_path(const char *path);
/* Gives a hash of each word that identity_of_path() ignores in the path's first part, and their number. */
size_t identity_of_versions(const char *path, uint64_t *words, size_t most);
/* Ignores the numbers that compilers add, as in f.part.3, and the hash of a Rust symbol. */
uint64_t identity_of_function(const char *symbol);
/* Ignores the hash of a Rust symbol, and the date in a name such as absl::lts_20260107::Cord. */
uint64_t identity_of_callee(const char *symbol);
/* The same on hosts of either byte order. */
uint64_t identity_combine(uint64_t hash, uint64_t value);
