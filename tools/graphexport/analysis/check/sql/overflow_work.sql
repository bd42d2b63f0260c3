-- What the aggregates of (overflow) nodes do not tell apart: eager runs and their time, then
-- replays and theirs. A replay's time is there if its launch or its graph is in (overflow).
WITH folded(id) AS (
    SELECT id FROM nodes WHERE graph_id = 0 AND kind = 'other' AND name = '(overflow)'
),
replays AS (SELECT id, duration_ns, detail FROM launches WHERE node_id IN folded),
work(is_eager, duration_ns) AS (
    SELECT launch_id IS NULL, duration_ns FROM executions
    WHERE node_id IN folded OR launch_id IN (SELECT id FROM replays)
    UNION ALL
    SELECT 0, duration_ns FROM replays WHERE detail = 'whole'
)
SELECT count(*) FILTER (WHERE is_eager), sum(duration_ns) FILTER (WHERE is_eager),
       (SELECT count(*) FROM replays), sum(duration_ns) FILTER (WHERE NOT is_eager)
FROM work
