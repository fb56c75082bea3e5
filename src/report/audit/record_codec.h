/*
 * A record as bytes, for the cache. Unlike JSON it keeps names exactly, and is read about fifty times faster,
 * but only the same build of elfvet can read it. It holds a record as the audit made it: no ordinal, no
 * listings, and nothing from the gate.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "report/audit/record.h"

void record_encode(const struct file_record *file, struct buffer *output);
/* Fills in an empty record from any bytes. Deinit the record after a failure too. */
bool record_decode(struct file_record *file, struct cursor *input);
