-- The host lines that launched or captured kernel ?1. A launch from an installed Python package is
-- followed outwards to the program's own line, or else to the outermost one. So is one from our
-- PyTorch hook, whose frames format 1 has.
WITH RECURSIVE calls AS MATERIALIZED (
    SELECT e.src, e.dst,
           coalesce(c.file GLOB '*????-packages/*' OR c.file GLOB '*graphagent_torch/*.py', 0)
               AS is_installed
    FROM edge_rows AS e
    JOIN call_site_rows AS c ON c.node_id = e.src
    WHERE e.kind = 'calls'
), reached(id, is_installed) AS (
    SELECT src, is_installed FROM calls JOIN node_rows AS n ON n.id = dst WHERE n.function_id = ?1
    UNION
    SELECT src, calls.is_installed FROM reached JOIN calls ON dst = id WHERE reached.is_installed
)
SELECT DISTINCT c.function, c.file, c.line
FROM reached
JOIN call_sites AS c ON c.node_id = id
WHERE NOT is_installed OR id NOT IN (SELECT dst FROM calls)
ORDER BY c.file, c.line, c.function
