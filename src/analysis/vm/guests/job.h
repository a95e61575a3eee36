/* How the host hands a command to the agent: CLEW_DESCRIBE fills in an item, and CLEW_FETCH gives its bytes.
 */
#ifndef CLEW_JOB_H
#define CLEW_JOB_H

enum { CLEW_PATH = 1, CLEW_ARGUMENT, CLEW_VARIABLE, CLEW_INPUT, CLEW_FILE };

struct clew_item {
  unsigned kind;
  unsigned mode;      /* of a file, with its type */
  unsigned long room; /* the most that it can have */
  char name[4080];    /* of a file or a variable */
};

#endif
