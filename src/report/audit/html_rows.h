/*
 * Packs a file's long lists for the page, in a few bytes an item. page/unpack.js reads them.
 *
 * A list is an object. Its "kinds" are what many items share, such as a rule and its message. Its "rows" are
 * a string with "KIND,STEP,MORE...;" for each item, where STEP is the distance from the item before.
 *
 * For code that was not checked, MORE is its size. For a finding it is the distances back to its function, or
 * nothing if that is the same as before, and to its witnesses. One about the whole file has only KIND. What
 * else a finding has, such as a function's name, is in "details" as [ROW, {...}].
 */
#pragma once

#include "report/audit/record.h"
#include "report/json.h"

void html_write_findings(struct json_stream *json, const struct file_record *file);
void html_write_unchecked(struct json_stream *json, const struct file_record *file);
