/* The parts of the JSON report that the HTML page is made from too. */
#pragma once

#include "report/audit/writer.h"

/* Every member of a file's entry but its findings. Once json_writer has begun, `report->state` is its stream.
 */
void json_write_about_file(const struct report *report, const struct file_record *file);
json_t *finding_to_json(const struct finding_record *finding);
