-- The samples of kernel ?1 by line and reason: the hottest line first, each starting at rank 1.
SELECT row_number() OVER (PARTITION BY file, line ORDER BY samples DESC, reason) AS rank,
       file, line, text, sum(samples) OVER (PARTITION BY file, line) AS line_samples,
       reason, samples
FROM (
    SELECT s.file, s.line, f.text, s.reason, sum(s.samples) AS samples
    FROM kernel_samples AS s
    LEFT JOIN kernel_frames AS f ON f.function_id = ?1 AND f.frame_id = s.frame_id
    WHERE s.function_id = ?1
    GROUP BY s.file, s.line, s.reason
)
ORDER BY line_samples DESC, file, line, rank
