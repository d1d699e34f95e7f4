/* Another library on the hook that the rewrite uses. It announces each table that it sees. */
#include "postgres.h"
#include "fmgr.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"

PG_MODULE_MAGIC;

static get_relation_info_hook_type previous;

static void
announce(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
    if (previous)
        previous(root, table, is_parent, rel);
    elog(NOTICE, "%s", get_rel_name(table));
}

void
_PG_init(void)
{
    previous = get_relation_info_hook;
    get_relation_info_hook = announce;
}
