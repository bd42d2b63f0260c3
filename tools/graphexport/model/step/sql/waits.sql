-- From the table, as the view hides the key by which the range is found.
SELECT coalesce((SELECT max(id) FROM execution_rows WHERE id BETWEEN src AND src_last), src),
       dst, src_node, dst_node
FROM wait_rows WHERE dst BETWEEN ?1 AND ?2 ORDER BY dst, src
