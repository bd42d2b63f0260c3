-- The frames of kernel ?1, each with the code and the samples of its own instructions.
WITH code AS (
    SELECT frame_id, sum(end_offset - start_offset) AS bytes
    FROM kernel_lines WHERE function_id = ?1 GROUP BY frame_id
), sampled AS (
    SELECT frame_id, sum(samples) AS samples
    FROM kernel_samples WHERE function_id = ?1 GROUP BY frame_id
)
SELECT f.frame_id, f.caller_id, f.file, f.line, f.text, f.inlined, code.bytes, sampled.samples
FROM kernel_frames AS f
LEFT JOIN code ON code.frame_id = f.frame_id
LEFT JOIN sampled ON sampled.frame_id = f.frame_id
WHERE f.function_id = ?1
ORDER BY f.frame_id
