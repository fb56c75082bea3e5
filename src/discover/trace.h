/* The one walker of control flow. For use inside this folder. */
#pragma once

#include "discover/tracer.h"

/* Decodes all that the edge leads to, and then all that is pending. */
void trace_edge(struct tracer *tracer, struct pending_edge edge);

/* The same for an edge from an instruction that control otherwise just runs through. */
void trace_side_edge(struct tracer *tracer, uint32_t from, uint64_t to, enum edge_kind kind,
		     enum evidence evidence);
