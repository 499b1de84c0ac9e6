/* Users' text inside HTML and SVG. */
#ifndef LOF_PG_MARKUP_H
#define LOF_PG_MARKUP_H

#include "pg/runtime/compat.h"

/*
 * The text as an element's content, never as an attribute's value, in the current context. Past
 * `max_characters` it ends in an ellipsis. Outside a UTF-8 database the result is ASCII.
 */
char *markup_text(const char *text, int max_characters);

#endif
