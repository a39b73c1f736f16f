-- From here on, no copy that was sent earlier can commit, whichever call sent it.
INSERT INTO d1q_rejections (id, epoch, created_at)
SELECT :id, {now}, {now} WHERE NOT EXISTS (SELECT 1 FROM d1q_operations WHERE id = :id)
ON CONFLICT (id) DO UPDATE SET epoch = epoch + 1, created_at = excluded.created_at
