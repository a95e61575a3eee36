// Three stacked decoders before a target of SIZE bytes. Solve it with --stdin of four times that.
#ifndef SIZE
#define SIZE 4096
#endif
#include "../../tests/cli/guests/decoders.c"
