/* Turns one file on disk into items: itself, or all that is packed in it. For use inside this folder. */
#pragma once

#include "input/walk.h"

/* `options` must outlive it. */
struct unpacker *unpacker_create(const char *path, const struct walk_options *options);
/* Fills in all of an item but what it says of the file on disk. There is always a first item. */
bool unpacker_next(struct unpacker *unpacker, struct walk_item *item);
/* Safe on NULL. */
void unpacker_destroy(struct unpacker *unpacker);

/* See walk_file_hash(). */
bool unpacker_hash_file(const char *path, struct hasher *hasher);
