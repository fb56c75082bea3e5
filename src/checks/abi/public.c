#include "checks/abi/abi.h"

bool abi_is_public(const struct audit *audit, uint64_t function)
{
	const evidence_set ways = EVIDENCE_BIT(EVIDENCE_EXPORTED) | EVIDENCE_BIT(EVIDENCE_ADDRESS_TAKEN) |
				  EVIDENCE_BIT(EVIDENCE_STARTUP);

	return function != audit->object.entry_point &&
	       (object_is_public(&audit->object, function) ||
		(exploration_evidence(&audit->exploration, &audit->program, function) & ways));
}
