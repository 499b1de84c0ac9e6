/* A small SVG picture of a finding, in its columns' own units. */
#ifndef LOF_PG_FINDING_PICTURE_H
#define LOF_PG_FINDING_PICTURE_H

#include "pg/runtime/compat.h"

#include "pg/findings/findings.h"

/* In the current context; empty if there is nothing to draw. `words` are those of its lead row. */
char *finding_picture(const Flagged *flagged, const Finding *finding, const CauseWords *words,
                      const int32 *examples, int example_count);

#endif
