/*
 * A class that is ordinary in the table, and falls on all groups alike, is familiar. By chance some
 * groups have it only once, which does not make it odd there. The same goes for NULLs.
 */
#ifndef LOF_AUTO_FAMILIAR_H
#define LOF_AUTO_FAMILIAR_H

#include "core/auto/auto.h"

/* Marks what is familiar in the models of the groups, which have just been fitted. */
bool lof_familiar_mark(LofEnv *env, const LofAutoModels *models);

#endif
