// Three stacked decoders before a target of SIZE bytes. Solve it with --stdin of four times that.
#ifndef SIZE
#define SIZE 4096
#endif
// NOLINTNEXTLINE(bugprone-suspicious-include): it is the same program at another size
#include "../../tests/cli/guests/decoders.c"
