/* Shell installers that must stay text carry their payload in base64. */
#pragma once

#include "base/buffer.h"

/* Appends what each long run of base64 in the text stands for. Line breaks do not end a run. */
void base64_decode_runs(struct span text, struct buffer *decoded);
