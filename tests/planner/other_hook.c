/* Another library on the hooks that the extension uses. It announces each call. */
#include "postgres.h"
#include "fmgr.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "utils/selfuncs.h"

PG_MODULE_MAGIC;

static get_index_stats_hook_type previous_statistics;
static set_rel_pathlist_hook_type previous_paths;
static create_upper_paths_hook_type previous_level;

#if PG_VERSION_NUM >= 190000
#define table_hook build_simple_rel_hook
#define MORE_PARAMETERS , ExplainState *explain
#define MORE_ARGUMENTS , explain
static build_simple_rel_hook_type previous_table;

static void
on_table(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
    if (previous_table)
        previous_table(root, rel, entry);
    elog(NOTICE, "table");
}
#else
#define table_hook get_relation_info_hook
#define MORE_PARAMETERS
#define MORE_ARGUMENTS
static get_relation_info_hook_type previous_table;

static void
on_table(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
    if (previous_table)
        previous_table(root, table, is_parent, rel);
    elog(NOTICE, "table");
}
#endif

static bool
on_statistics(PlannerInfo *root, Oid index, AttrNumber column, VariableStatData *answer)
{
    elog(NOTICE, "statistics");
    return previous_statistics && previous_statistics(root, index, column, answer);
}

static void
on_paths(PlannerInfo *root, RelOptInfo *rel, Index position, RangeTblEntry *entry)
{
    if (previous_paths)
        previous_paths(root, rel, position, entry);
    elog(NOTICE, "paths");
}

static void
on_level(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
         void *extra)
{
    if (previous_level)
        previous_level(root, stage, input, output, extra);
    elog(NOTICE, "level");
}

static PlannedStmt *
on_statement(Query *query, const char *text, int options, ParamListInfo values MORE_PARAMETERS)
{
    elog(NOTICE, "statement");
    return standard_planner(query, text, options, values MORE_ARGUMENTS);
}

void
_PG_init(void)
{
    /* Citus demands this too. */
    if (planner_hook)
        elog(ERROR, "another library has set planner_hook");
    planner_hook = on_statement;
    previous_table = table_hook;
    previous_statistics = get_index_stats_hook;
    previous_paths = set_rel_pathlist_hook;
    previous_level = create_upper_paths_hook;
    table_hook = on_table;
    get_index_stats_hook = on_statistics;
    set_rel_pathlist_hook = on_paths;
    create_upper_paths_hook = on_level;
}
