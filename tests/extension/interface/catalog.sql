-- One line for each thing that the extension puts in a database, whatever schema it is in.
SELECT set_config('search_path', extnamespace::regnamespace::text, false) AS path
FROM pg_extension WHERE extname = 'objectid' \gset
SELECT objectid_generate() AS loads_the_library \gset

WITH member AS (
    SELECT classid, objid FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'objectid')
    -- Only newer servers count an array type as a member.
    EXCEPT SELECT tableoid, typarray FROM pg_type
), labels (classid, objid, text) AS (
    SELECT tableoid, oid, concat_ws(' ',
        CASE WHEN proargnames IS NOT NULL THEN format('(%s)', pg_get_function_arguments(oid)) END,
        format('returns %s,', pg_get_function_result(oid)),
        CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
        CASE WHEN proisstrict THEN 'strict' END,
        CASE WHEN proleakproof THEN 'leakproof' END,
        CASE WHEN prosecdef THEN 'security-definer' END,
        format('parallel=%s cost=%s', proparallel, procost),
        'support=' || nullif(prosupport, 0)::regprocedure::text,
        'settings=' || proconfig::text,
        'grants=' || proacl::text,
        CASE WHEN prokind <> 'a' THEN concat_ws(':', probin, prosrc, pg_get_function_sqlbody(oid)) END,
        (SELECT format('step=%s combine=%s final=%s state=%s start=%L sort=%s',
                       aggtransfn::regprocedure, aggcombinefn::regprocedure,
                       aggfinalfn::regprocedure, aggtranstype::regtype, agginitval,
                       aggsortop::regoperator)
         FROM pg_aggregate WHERE aggfnoid = pg_proc.oid))
    FROM pg_proc
    UNION ALL
    SELECT tableoid, oid,
        format('length=%s by-value=%s align=%s storage=%s category=%s preferred=%s array=%s '
               'in=%s out=%s receive=%s send=%s analyze=%s',
               typlen, typbyval, typalign, typstorage, typcategory, typispreferred,
               typarray::regtype, typinput::regprocedure, typoutput::regprocedure,
               typreceive::regprocedure, typsend::regprocedure, typanalyze::regprocedure)
    FROM pg_type
    UNION ALL
    SELECT tableoid, oid,
        format('function=%s commutator=%s negator=%s restrict=%s join=%s hashes=%s merges=%s',
               oprcode::regprocedure, oprcom::regoperator, oprnegate::regoperator,
               oprrest::regprocedure, oprjoin::regprocedure, oprcanhash, oprcanmerge)
    FROM pg_operator
    UNION ALL
    SELECT tableoid, oid,
        format('function=%s context=%s', castfunc::regprocedure, castcontext)
    FROM pg_cast
    UNION ALL
    SELECT tableoid, oid,
        format('type=%s default=%s storage=%s', opcintype::regtype, opcdefault, opckeytype::regtype)
    FROM pg_opclass
), family_member (classid, objid, family) AS (
    SELECT tableoid, oid, amopfamily FROM pg_amop
    UNION ALL
    SELECT tableoid, oid, amprocfamily FROM pg_amproc
)
SELECT concat_ws(' | ', pg_describe_object(classid, objid, 0), labels.text, description)
FROM member LEFT JOIN labels USING (classid, objid)
LEFT JOIN pg_description ON (classoid, objoid) = (classid, objid)
UNION ALL
SELECT pg_describe_object(classid, objid, 0) FROM family_member
WHERE family IN (SELECT objid FROM member WHERE classid = 'pg_opfamily'::regclass)
UNION ALL
SELECT format('setting %s | %s default=%s context=%s', name, vartype, boot_val, context)
FROM pg_settings WHERE name LIKE 'objectid.%'
UNION ALL
SELECT format('extension %s | relocatable=%s superuser=%s trusted=%s | %s',
              name, relocatable, superuser, trusted, comment)
FROM pg_available_extension_versions WHERE name = 'objectid' AND installed;
