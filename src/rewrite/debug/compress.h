/* Compresses a debug section that has grown. For use inside this folder. */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

/* Gives `contents` the form that `old` has: plain, zlib, zstd or .zdebug. `old` has been read without fault.
 */
void dw_compress_like(const struct section *old, struct buffer *contents);
