// A file without the note gets one note, however many pads it lacks.
// note: bti/absent
	.include "macros.inc"
	features 2
exported first
	ret
finish first

exported second
	ret
finish second
