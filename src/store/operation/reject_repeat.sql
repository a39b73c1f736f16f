-- If another call than ?2 applied it, that record could be pruned before a delayed copy of ?2 arrives.
INSERT INTO d1q_rejections (id, epoch, created_at)
SELECT id, {now}, {now} FROM d1q_operations WHERE id = ?1 AND call IS NOT ?2
ON CONFLICT (id) DO UPDATE SET epoch = epoch + 1, created_at = excluded.created_at
