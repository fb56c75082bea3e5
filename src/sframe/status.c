#include <elfvet/sframe.h>

const char *elfvet_sframe_status_text(int status)
{
	switch (status) {
	case ELFVET_SFRAME_OK:
		return "success";
	case ELFVET_SFRAME_NO_MEMORY:
		return "out of memory";
	case ELFVET_SFRAME_NOT_SFRAME:
		return "not an SFrame table";
	case ELFVET_SFRAME_UNSUPPORTED:
		return "unsupported kind of SFrame table or machine";
	case ELFVET_SFRAME_DAMAGED:
		return "damaged SFrame table";
	case ELFVET_SFRAME_TOO_SPARSE:
		return "the functions lie too far apart for an index";
	case ELFVET_SFRAME_OUTERMOST:
		return "outermost frame";
	case ELFVET_SFRAME_NO_ROW:
		return "no row for this address";
	case ELFVET_SFRAME_NO_REGISTER:
		return "the row needs a register that is not known";
	case ELFVET_SFRAME_UNREADABLE:
		return "unreadable memory";
	case ELFVET_SFRAME_BAD_STACK:
		return "the caller's frame is not above this one";
	case ELFVET_SFRAME_GUESSED:
		return "a frame was guessed from the frame pointer";
	case ELFVET_SFRAME_NOT_ELF:
		return "not a linked ELF file";
	case ELFVET_SFRAME_NO_TABLE:
		return "neither SFrame nor .eh_frame describes any code";
	default:
		return "unknown status";
	}
}
